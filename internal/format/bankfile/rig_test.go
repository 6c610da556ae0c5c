package bankfile_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/format/table"
)

func input(t *testing.T, content string) *table.Input {
	t.Helper()
	in, err := table.InputOf("file", []byte(content), table.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return in
}

// mapped makes options of a currency, and of pairs such as amount=Betrag.
func mapped(currency string, pairs ...string) bankfile.Options {
	o := bankfile.Options{Currency: currency, Map: map[string]string{}}
	for _, pair := range pairs {
		field, column, _ := strings.Cut(pair, "=")
		o.Map[field] = column
	}
	return o
}

func read(t *testing.T, kind bankfile.Kind, content string, o bankfile.Options) []bankfile.File {
	t.Helper()
	files, err := bankfile.Read(kind, input(t, content), o)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func expectRefusal(t *testing.T, kind bankfile.Kind, content string, o bankfile.Options, want string) {
	t.Helper()
	files, err := bankfile.Read(kind, input(t, content), o)
	if err == nil || files != nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.80q gives %s, %v\nwant the error %s", content, describe(files), err, want)
	}
}

func expect(t *testing.T, files []bankfile.File, want string) {
	t.Helper()
	if got := describe(files); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// describe gives the values of each status and entry, and the balances of each statement that has both.
func describe(files []bankfile.File) string {
	var parts []string
	for _, file := range files {
		for _, a := range file.Answers {
			parts = append(parts, words(a.MessageID, a.OrderID, a.Status, a.Reason, a.Currency, a.Amount))
		}
		for _, s := range file.Statements {
			for _, entry := range s.Entries {
				if !entry.IsTotal {
					parts = append(parts, describeEntry(entry))
				}
			}
			if s.Opening != nil && s.Closing != nil {
				parts = append(parts, fmt.Sprintf("from %s to %s", s.Opening.Decimal(), s.Closing.Decimal()))
			}
		}
	}
	return strings.Join(parts, "; ")
}

func describeEntry(e iso20022.Entry) string {
	values := []string{strings.Join(e.Days, " or "), e.Amount.Currency, e.Amount.Decimal()}
	for _, d := range e.Details {
		values = append(values, words(d.BatchIDs...), d.OrderID, words(d.Texts...))
	}
	if !e.Booked {
		values = append(values, "(not booked)")
	}
	return words(values...)
}

func words(values ...string) string {
	return strings.Join(strings.Fields(strings.Join(values, " ")), " ")
}

// Made-up messages, and what they say.
const (
	pain002 = `<Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.002.001.10"><CstmrPmtStsRpt>
		<OrgnlGrpInfAndSts><OrgnlMsgId>A-1</OrgnlMsgId></OrgnlGrpInfAndSts>
		<OrgnlPmtInfAndSts><TxInfAndSts>
			<OrgnlEndToEndId>Pé</OrgnlEndToEndId><TxSts>RJCT</TxSts><StsRsnInf><Rsn><Cd>AC04</Cd></Rsn></StsRsnInf>
		</TxInfAndSts></OrgnlPmtInfAndSts>
	</CstmrPmtStsRpt></Document>`
	pain002Says = "A-1 Pé RJCT AC04"

	camt052 = `<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.052.001.08"><BkToCstmrAcctRpt><Rpt>
		<Bal><Tp><CdOrPrtry><Cd>OPBD</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">100</Amt><CdtDbtInd>CRDT</CdtDbtInd></Bal>
		<Bal><Tp><CdOrPrtry><Cd>ITBD</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">87.5</Amt><CdtDbtInd>CRDT</CdtDbtInd></Bal>
		<Ntry>
			<Amt Ccy="EUR">12.50</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts><Cd>BOOK</Cd></Sts>
			<BookgDt><Dt>2026-12-28</Dt></BookgDt>
			<NtryDtls><TxDtls><Refs><MsgId>A-1</MsgId><EndToEndId>P2</EndToEndId></Refs></TxDtls></NtryDtls>
		</Ntry>
		<Ntry><Amt Ccy="EUR">3</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts><Cd>PDNG</Cd></Sts></Ntry>
	</Rpt></BkToCstmrAcctRpt></Document>`
	camt052Says = "2026-12-28 EUR -12.50 A-1 P2; EUR -3.00 (not booked); from 100.00 to 87.50"
)
