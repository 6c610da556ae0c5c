package settlement

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// The longest values of an order's fields, in characters. They are those of the
// ISO 20022 elements that the fields end up in.
const (
	maxIDLength        = 35
	maxPayerLength     = 20
	maxPayeeLength     = 140
	maxReferenceLength = 140
	maxTypeLength      = 35
	maxAccountLength   = 34
	maxAgentLength     = 35
	maxScheduleLength  = 32
)

// Order is an instruction to pay. Its key is (Payer, ID).
type Order struct {
	// ID is the payer's own reference, 1 to 35 characters.
	ID string
	// Payer is a participant's code: 1 to 20 of A-Z 0-9 _ -.
	Payer string
	// Payee is a code or a name, up to 140 characters.
	Payee string
	// Amount must be above zero.
	Amount Money

	// Reference is optional text for the payee, up to 140 characters.
	Reference string
	// Type is an optional label of the payer's choice, up to 35 characters.
	Type string
	// PayeeAccount is an optional IBAN or account number, up to 34 characters.
	PayeeAccount string
	// PayeeAgent is an optional code of the payee's bank, up to 35 characters.
	PayeeAgent string
	// SettleOn is an optional date, as 2006-01-02 in the schedule's zone, before
	// which the order is not batched.
	SettleOn string
	// Schedule names the schedule that batches the order; empty means the first.
	Schedule string
}

// Normalize checks the order and returns it in the form that is stored and
// compared: text trimmed, payer and currency in upper case, schedule in lower
// case. The error is a *FieldError.
func (o Order) Normalize() (Order, error) {
	var c checker
	o.ID = c.text("id", o.ID, maxIDLength, true)
	if c.err == nil {
		o.Payer, c.err = NormalizePayer(o.Payer)
	}
	o.Payee = c.text("payee", o.Payee, maxPayeeLength, true)
	o.Amount = c.amount(o.Amount)
	o.Reference = c.text("reference", o.Reference, maxReferenceLength, false)
	o.Type = c.text("type", o.Type, maxTypeLength, false)
	o.PayeeAccount = c.text("payee_account", o.PayeeAccount, maxAccountLength, false)
	o.PayeeAgent = c.text("payee_agent", o.PayeeAgent, maxAgentLength, false)
	o.SettleOn = c.date("settle_on", o.SettleOn)
	o.Schedule = strings.ToLower(c.text("schedule", o.Schedule, maxScheduleLength, false))
	if c.err != nil {
		return Order{}, c.err
	}
	return o, nil
}

// NormalizePayer checks a participant's code and returns it in upper case.
func NormalizePayer(payer string) (string, error) {
	code := upperASCII(strings.TrimSpace(payer))
	if code == "" {
		return "", fieldErrorf("payer", "is required")
	}
	valid := len(code) <= maxPayerLength
	for i := 0; valid && i < len(code); i++ {
		c := code[i]
		valid = c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '_' || c == '-'
	}
	if !valid {
		return "", fieldErrorf("payer", "%.40q must be a code of 1 to %d of A-Z 0-9 _ -", payer, maxPayerLength)
	}
	return code, nil
}

// upperASCII leaves other scripts alone: strings.ToUpper would turn "ſ" into "S"
// and so let two spellings name one payer.
func upperASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' {
			return r - 'a' + 'A'
		}
		return r
	}, s)
}

// checker keeps the first error of a run of field checks.
type checker struct{ err error }

func (c *checker) failf(field, format string, args ...any) {
	if c.err == nil {
		c.err = fieldErrorf(field, format, args...)
	}
}

func (c *checker) text(field, value string, maxLength int, required bool) string {
	value = strings.TrimSpace(value)
	if value == "" && required {
		c.failf(field, "is required")
	}
	length := 0
	for _, r := range value {
		length++
		if r >= ' ' && r <= '~' {
			continue
		}
		// U+FFFD stands for bytes that were not text; XML can't carry U+FFFE and U+FFFF.
		if r == utf8.RuneError {
			c.failf(field, "is not valid UTF-8 at character %d", length)
		} else if unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF {
			c.failf(field, "has the control character %U at character %d", r, length)
		}
	}
	if length > maxLength {
		c.failf(field, "has %d characters; the limit is %d", length, maxLength)
	}
	return value
}

func (c *checker) amount(m Money) Money {
	code, _, err := parseCurrency(m.Currency)
	m.Currency = code
	switch {
	case c.err != nil:
	case err != nil:
		c.err = err
	case m.Minor <= 0:
		c.failf("amount", "must be above zero")
	case m.Minor > MaxMinorUnits:
		c.failf("amount", "is above the limit of %s", Money{MaxMinorUnits, code})
	}
	return m
}

func (c *checker) date(field, value string) string {
	value = strings.TrimSpace(value)
	if value == "" {
		return ""
	}
	day, err := time.Parse(time.DateOnly, value)
	if err != nil {
		c.failf(field, "%.40q is not a date such as 2026-12-28", value)
	} else if day.Year() < 1970 || day.Year() > 2199 {
		c.failf(field, "%q must be in the years 1970 to 2199", value)
	}
	return value
}

// FieldError says which field of an order is wrong, and why.
type FieldError struct {
	// Field is the field's JSON name, such as "amount".
	Field string
	// Reason reads on from the field's name: "is required".
	Reason string
}

func (e *FieldError) Error() string { return e.Field + " " + e.Reason }

func fieldErrorf(field, format string, args ...any) error {
	return &FieldError{Field: field, Reason: fmt.Sprintf(format, args...)}
}
