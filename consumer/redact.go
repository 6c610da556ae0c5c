package consumer

import (
	"cmp"
	"slices"
	"strings"

	"example.com/settlebatch/settlement"
)

const (
	maxErrorBytes = 1000
	// Shorter values would match the words and numbers of any message.
	minRedactedBytes = 4
)

// redacted is an error whose text is fit for a log and a dead letter.
type redacted struct {
	text  string
	cause error
}

func (e *redacted) Error() string { return e.text }
func (e *redacted) Unwrap() error { return e.cause }

// redact takes the orders' values out of a handler's error. Even a careful handler passes on
// errors from PostgreSQL, which quotes a value that it can't convert.
func redact(err error, orders []settlement.Line) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	// This cut is longer than the final one, so that a value that lies across that one is still found.
	text = text[:min(len(text), 4*maxErrorBytes)]
	var found []string
	for _, o := range orders {
		values := [...]string{
			o.ID, settlement.ShortID(o.ID), o.Payee, o.Amount.Decimal(), o.Reference, o.PayeeAccount, o.PayeeAgent,
			o.PayeeStreet, o.PayeePostcode, o.PayeeTown, o.CreditorReference,
		}
		for _, value := range values {
			if len(value) >= minRedactedBytes && strings.Contains(text, value) {
				found = append(found, value)
			}
		}
	}
	// Longest first, as one value may be part of another.
	slices.SortFunc(found, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, value := range found {
		text = strings.ReplaceAll(text, value, "***")
	}
	text = text[:min(len(text), maxErrorBytes)]
	return &redacted{text: strings.ToValidUTF8(text, "?"), cause: err}
}
