package sepa

import (
	"strings"

	"example.com/settlebatch/internal/format/bankref"
	"example.com/settlebatch/internal/format/latin"
	"example.com/settlebatch/settlement"
)

const (
	maxIDLength = 35
	// maxReadableLength leaves room in an id for a dot and the line's reference.
	maxReadableLength = maxIDLength - 1 - bankref.Length
)

// EndToEndID is the id under which the order at an index of a batch travels to the payee. It is the order's ShortID if
// that would come back unchanged and can't be mistaken. Otherwise it is a readable part of the id, a dot, and the
// line's reference from package bankref.
func EndToEndID(batch settlement.Batch, index int) string {
	return endToEndID(batch.Orders[index].ID, bankref.Line(bankref.Key(batch), index))
}

func endToEndID(orderID, lineReference string) string {
	orderID = settlement.ShortID(orderID)
	if travelsUnchanged(orderID) && !bankref.IsPlaceholder(orderID) && !looksDerived(orderID) {
		return orderID
	}
	return readablePart(orderID) + "." + lineReference
}

// travelsUnchanged reports an id or a reference that keeps the scheme's rules on characters and slashes, and has no
// spaces that a bank might trim or join.
func travelsUnchanged(id string) bool {
	return allAllowed(id) && len(id) <= maxIDLength && strings.Trim(id, "/ ") == id &&
		!strings.Contains(id, "//") && !strings.Contains(id, "  ")
}

// looksDerived reports an id that could be taken for the derived id of another order.
func looksDerived(id string) bool {
	_, _, isLine := bankref.ParseLine(id)
	return isLine && strings.Contains(id, ".")
}

// readablePart is the start of the id's letters and digits, with a hyphen for whatever stands between them.
func readablePart(id string) string {
	ascii, _ := latin.ASCII(id) // It is only for people to read, so what has no spelling may be left out.
	words := strings.FieldsFunc(ascii, func(r rune) bool { return !isLetterOrDigit(r) })
	part := strings.Join(words, "-")
	if part == "" {
		return "ID"
	}
	return strings.TrimSuffix(part[:min(len(part), maxReadableLength)], "-")
}
