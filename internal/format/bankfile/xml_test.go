package bankfile_test

import (
	"encoding/base64"
	"html"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/format/iso20022"
)

const (
	declaration = `<?xml version="1.0" encoding="UTF-8"?>` + "\n"
	appHeader   = `<AppHdr xmlns="urn:iso:std:iso:20022:tech:xsd:head.001.001.02"><BizMsgIdr>H1</BizMsgIdr></AppHdr>`
)

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestIntradayReportClosesOnItsInterimBalance(t *testing.T) {
	files := read(t, bankfile.Statement, camt052, bankfile.Options{})
	expect(t, files, camt052Says)
	if kind := files[0].Statements[0].Kind; kind != iso20022.Intraday || files[0].Summaries[0].Unbalanced() {
		t.Errorf("got a %s with %+v", kind, files[0].Summaries[0])
	}
}

func pacs004(content string) string { return "<Document><PmtRtr>" + content + "</PmtRtr></Document>" }

func TestReturnRejectsTheOriginalAmount(t *testing.T) {
	const payment = `<OrgnlGrpInf><OrgnlMsgId>A-1</OrgnlMsgId></OrgnlGrpInf><OrgnlEndToEndId>P1</OrgnlEndToEndId>
		<RtrdIntrBkSttlmAmt Ccy="EUR">95</RtrdIntrBkSttlmAmt><RtrRsnInf><Rsn><Cd>AC04</Cd></Rsn></RtrRsnInf>`
	for _, c := range []struct{ more, amount, charges string }{
		{"", "95.00", ""},
		{`<OrgnlIntrBkSttlmAmt Ccy="EUR">100</OrgnlIntrBkSttlmAmt>`, "100.00", "5.00"},
		{`<ChrgsInf><Amt Ccy="EUR">2</Amt></ChrgsInf><ChrgsInf><Amt Ccy="USD">9</Amt></ChrgsInf>`, "97.00", "2.00"},
	} {
		files := read(t, bankfile.StatusReport, pacs004("<TxInf>"+payment+c.more+"</TxInf>"), bankfile.Options{})
		expect(t, files, "A-1 P1 RJCT AC04 EUR "+c.amount)
		if a := files[0].Answers[0]; a.Charges != c.charges || !a.Returned || !a.MovesMoney {
			t.Errorf("with %q got %+v", c.more, a)
		}
	}
}

func TestReturnWithNoTransactionIsOfTheWholeFileUnlessItSaysNot(t *testing.T) {
	const whole = `<GrpHdr><GrpRtr>true</GrpRtr><TtlRtrdIntrBkSttlmAmt Ccy="EUR">7.00</TtlRtrdIntrBkSttlmAmt></GrpHdr>
		<OrgnlGrpInf><OrgnlMsgId>A-1</OrgnlMsgId></OrgnlGrpInf>`
	expect(t, read(t, bankfile.StatusReport, pacs004(whole), bankfile.Options{}), "A-1 RJCT EUR 7.00")

	partial := pacs004(strings.Replace(whole, "true", "false", 1))
	expectRefusal(t, bankfile.StatusReport, partial, bankfile.Options{}, "doesn't return a whole file")
}

func TestMessageIsReadInAnyEnvelope(t *testing.T) {
	prefixed := strings.NewReplacer("</", "</d:", "<", "<d:", "xmlns=", "xmlns:d=").Replace(pain002)
	coded := inBase64(declaration + pain002)
	for name, envelope := range map[string]string{
		"none":            pain002,
		"a header before": appHeader + "\n" + pain002,
		"a bank's":        "<Message>\n  " + appHeader + pain002 + "</Message>",
		"SWIFT's": `<Saa:DataPDU xmlns:Saa="urn:swift:saa:xsd:saa.2.0"><Saa:Revision>2.0.13</Saa:Revision>` +
			"<Saa:Body>" + appHeader + prefixed + "</Saa:Body></Saa:DataPDU>",
		"escaped":         "<Reply><Body>" + html.EscapeString(appHeader+pain002) + "</Body></Reply>",
		"CDATA":           "<Reply><Body>\n<![CDATA[" + declaration + pain002 + "]]></Body></Reply>",
		"Base64 in lines": "<Reply><Id>1234</Id><Content>\n " + coded[:70] + "\n " + coded[70:] + "</Content></Reply>",
		"Base64 with a header apart": "<Reply><Head>" + inBase64(appHeader) + "</Head>" +
			"<Content>" + coded + "</Content></Reply>",
		"a copy attached": "<Reply>" + pain002 + "<SignedCopy>" + coded + "</SignedCopy></Reply>",
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, read(t, bankfile.StatusReport, envelope, bankfile.Options{}), pain002Says)
			expect(t, read(t, bankfile.StatusReport, declaration+envelope, bankfile.Options{}), pain002Says)
		})
	}
}

func TestEveryDocumentOfAFileIsRead(t *testing.T) {
	for name, file := range map[string]string{
		"in an envelope":      "<Files>" + pain002 + camt052 + pain002 + "</Files>",
		"one after the other": declaration + pain002 + declaration + camt052 + "\uFEFF" + declaration + pain002,
		"in Base64": "<Files><F>" + inBase64(pain002) + "</F><F>" + inBase64(camt052) + "</F>" +
			"<F>" + inBase64(pain002) + "</F></Files>",
	} {
		t.Run(name, func(t *testing.T) {
			files := read(t, bankfile.Statement, file, bankfile.Options{})
			expect(t, files, pain002Says+"; "+pain002Says+"; "+camt052Says)
		})
	}
}

func encode(t *testing.T, as encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := as.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestXMLIsReadInItsDeclaredEncoding(t *testing.T) {
	for name, as := range map[string]encoding.Encoding{
		"ISO-8859-1":   charmap.ISO8859_1,
		"ISO-8859-15":  charmap.ISO8859_15,
		"windows-1252": charmap.Windows1252,
		"UTF-16":       unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"UTF-8":        unicode.UTF8BOM,
	} {
		file := encode(t, as, strings.Replace(declaration, "UTF-8", name, 1)+pain002)
		// A saved map's encoding is for tables.
		expect(t, read(t, bankfile.StatusReport, file, bankfile.Options{TableEncoding: "koi8-r"}), pain002Says)
	}
}

func TestBadXMLIsRefusedWithTheCause(t *testing.T) {
	wrapped := func(text string) string { return "<Reply><Content>" + text + "</Content></Reply>" }
	const ourOwnFile = "<Document><CstmrCdtTrfInitn/></Document>"
	for file, want := range map[string]string{
		pain002 + pain002[:200]:                      "is not valid XML",
		wrapped(inBase64(pain002[:200])):             "document 1 of the envelope: line 4 is not valid XML",
		wrapped(inBase64(pain002)[:200] + "****"):    "document 1 of the envelope: illegal base64",
		wrapped("nothing new"):                       "this XML is not pain.002, pacs.002, pacs.004, camt.052",
		ourOwnFile:                                   "this is pain.001, not pain.002",
		camt052:                                      "is a statement; read it with `bank statement`",
		encode(t, charmap.Windows1252, pain002):      "is not UTF-8 text; pass --encoding",
		`<?xml version="1.0" encoding="x"?><Reply/>`: "pass --encoding",
		strings.Repeat("<a>", 100):                   "nested deeper than the limit of 64",
		pacs004("<TxInf><RtrId>1</RtrId></TxInf>"):   "return 1: has 0 amounts",
	} {
		expectRefusal(t, bankfile.StatusReport, file, bankfile.Options{}, want)
	}
}
