package iso20022

import (
	"encoding/xml"
	"slices"

	"example.com/settlebatch/internal/format/xmlread"
)

// The kinds of message that a bank sends.
var (
	statusKinds    = []string{"pain.002", "pacs.002", "pacs.004"}
	statementKinds = []string{"camt.052", "camt.053", "camt.054"}
)

// BankMessages is what the messages of one document say.
type BankMessages struct {
	Answers    []Answer
	Statements []Statement
}

// ReadBankMessages reads status reports, returns and statements, in any mixture.
//
// It reads them as a stream. The elements that can be many, such as Ntry, are decoded by list types whose UnmarshalXML
// turns each into its value at once, so that only one is in memory as XML.
func ReadBankMessages(d xmlread.Decoder) (BankMessages, error) {
	return readBankMessages(d, slices.Concat(statusKinds, statementKinds))
}

// ReadStatus reads a pain.002, a pacs.002 or a pacs.004.
func ReadStatus(d xmlread.Decoder) ([]Answer, error) {
	all, err := readBankMessages(d, statusKinds)
	return all.Answers, err
}

// ReadStatements reads a camt.052, a camt.053 or a camt.054.
func ReadStatements(d xmlread.Decoder) ([]Statement, error) {
	all, err := readBankMessages(d, statementKinds)
	return all.Statements, err
}

// bankMessage is a message that has been decoded.
type bankMessage interface{ addTo(*BankMessages) error }

func readBankMessages(d xmlread.Decoder, wanted []string) (all BankMessages, err error) {
	search := messageSearch{wanted: wanted}
	search.read = func(d xmlread.Decoder, kind string, root *xml.StartElement) error {
		var message bankMessage
		switch kind {
		case "pain.002", "pacs.002":
			message = &statusReport{}
		case "pacs.004":
			message = &paymentReturn{}
		default:
			message = &accountMessage{}
		}
		if err := d.DecodeElement(message, root); err != nil {
			return err
		}
		return message.addTo(&all)
	}
	err = search.conclude(search.inEnvelope(d))
	return all, err
}
