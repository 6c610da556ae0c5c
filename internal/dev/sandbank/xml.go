package sandbank

import (
	"html"
	"slices"
	"strings"
)

// tag puts elements inside a path such as "Acct/Id". With nothing inside it gives nothing, so an optional element
// needs no test.
func tag(path string, children ...string) string {
	inside := strings.Join(children, "")
	if inside == "" {
		return ""
	}
	for _, name := range slices.Backward(strings.Split(path, "/")) {
		inside = "<" + name + ">" + inside + "</" + name + ">"
	}
	return inside
}

// field is a tag with text in it.
func field(path, text string) string { return tag(path, html.EscapeString(text)) }

// money is an element with an amount and no sign.
func money(name, currency string, cents int64) string {
	return "<" + name + ` Ccy="` + currency + `">` + decimal(cents) + "</" + name + ">"
}

func direction(cents int64) string {
	if cents < 0 {
		return field("CdtDbtInd", "DBIT")
	}
	return field("CdtDbtInd", "CRDT")
}

func (a *account) groupHeader(messageID string, more ...string) string {
	return tag("GrpHdr", field("MsgId", messageID), field("CreDtTm", a.bank.now()), strings.Join(more, "")) + "\n"
}

// document makes a whole file of a message, such as a camt.053.001.08.
func (a *account) document(version, message string) []byte {
	const namespace = "urn:iso:std:iso:20022:tech:xsd:"
	document := `<Document xmlns="` + namespace + version + "\">\n" + message + "\n</Document>\n"
	if !a.envelopes {
		return []byte(`<?xml version="1.0" encoding="UTF-8"?>` + "\n" + document)
	}
	a.bank.did(envelope)
	header := `<AppHdr xmlns="` + namespace + `head.001.001.02">` +
		field("Fr/FIId/FinInstnId/BICFI", bic) +
		field("To/OrgId/Nm", a.Code) +
		field("BizMsgIdr", a.bank.newID("ENV")) +
		field("MsgDefIdr", version) +
		field("CreDt", a.bank.now()) +
		"</AppHdr>\n"
	return []byte(tag("Envelope", "\n", header, document))
}
