// Package rail is the one list of formats that a batch can be written in, with what each demands of an order.
//
// # Adding a format
//
// A format is one file and one line. The file, in this folder, declares a Format:
//
//	var plainText = Format{Name: "text", Extension: "txt", Write: writeText}
//
//	func writeText(w io.Writer, batch settlement.Batch) error {
//		out := bufio.NewWriter(w)
//		for _, order := range batch.Orders {
//			id := settlement.ShortID(order.ID) // The bank's answers are matched on this.
//			fmt.Fprintf(out, "%q %q %s %s\n", id, order.Payee, order.Amount.Decimal(), order.Amount.Currency)
//		}
//		return out.Flush()
//	}
//
// The line adds plainText to the end of formats, in rail.go. The --format flag, a schedule's format and intake all
// read that list. If a bank can't pay every order from such a file, also set the Format's check, as iso20022.go
// does. A writer that is long, or that shares code with a reader, belongs in a package under internal/format.
//
// Ids, names and references are the user's text, so escape them as the format requires. If the file may be opened
// as a spreadsheet, also pass them through csvtext.Escape.
//
// The tests in rail_test.go run for every format in the list. They can't know how a format spells its values, so
// add a test that checks every amount and account in a file, as csv_test.go does.
package rail

import (
	"fmt"
	"io"
	"strings"

	"example.com/settlebatch/settlement"
)

// formats is the list, in the order in which people are shown it.
var formats = []Format{
	csvFormat,
	pacs009,
	pacs008,
	pain001,
	sepaFormat,
	nachaFormat,
}

// Default is the name of the format that a consumer writes unless it is given another.
const Default = "csv"

// Format is one way to write a batch, together with its rules for an order.
type Format struct {
	// Name is what --format and a schedule's format call it, in lower case.
	Name string
	// Extension ends a file's name. It has no dot in it.
	Extension string
	// Write must give the same bytes whenever it is given the same batch, so it uses no clock and nothing random.
	// On a batch that passes CheckBatch it fails only if the io.Writer does, so an error is taken for an outage.
	Write func(io.Writer, settlement.Batch) error
	// Carries is the references that its files have. Only in those can an id of the bank's disagree with ours.
	Carries References
	// check says why a bank could not pay the order from such a file, or returns nil. payer is nil in a book with
	// no directory of participants. A format that can carry any order leaves check out.
	check func(order settlement.Order, payer *settlement.Party) *settlement.FieldError
	// checkTerms says why no file can be written on the terms in batch.Rail, or returns nil. Only a Scheme has it.
	checkTerms func(batch settlement.Batch) error
}

// References are what a file may have beside each order's id.
type References struct {
	// MessageID and BlockID are true if the batch's id goes to the bank as MsgId, and as PmtInfId.
	MessageID, BlockID bool
	UETR               bool
}

// Carried gives the references in files of the named format. Of a format that is not named or not known, it assumes
// no more than of the default.
func Carried(name string) References {
	format, known := lookup(name)
	if !known {
		return csvFormat.Carries
	}
	return format.Carries
}

// Names lists the formats' names.
func Names() []string {
	names := make([]string, len(formats))
	for i, format := range formats {
		names[i] = format.Name
	}
	return names
}

// Find returns the format of that name.
func Find(name string) (Format, error) {
	format, known := lookup(name)
	if !known {
		names := Names()
		last := len(names) - 1
		return Format{}, fmt.Errorf("%.40q is not %s or %s", name, strings.Join(names[:last], ", "), names[last])
	}
	return format, nil
}

func lookup(name string) (format Format, known bool) {
	for _, format := range formats {
		if format.Name == name {
			return format, true
		}
	}
	return Format{}, false
}

// CheckOrder says, as a *settlement.FieldError, why a bank could not pay the order from a file of the named format.
// payer is nil in a book with no directory of participants.
func CheckOrder(name string, order settlement.Order, payer *settlement.Party) error {
	// A schedule need not name a format. It may also name one that is newer than this build, and a service that
	// links book.SubmitTx must go on working without an upgrade.
	format, known := lookup(name)
	if !known || format.check == nil {
		return nil
	}
	refusal := format.check(order, payer)
	if refusal == nil {
		return nil
	}
	return &settlement.FieldError{
		Field:  refusal.Field,
		Reason: refusal.Reason + ", and the schedule's files are " + name,
	}
}
