package settlement

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxMessageBytes is the largest batch message that DecodeBatch reads.
const MaxMessageBytes = 64 << 20

var sourcePattern = regexp.MustCompile(`^[A-Za-z0-9._-]{1,64}$`)

type wireBatch struct {
	Schema       string     `json:"schema"`
	Source       string     `json:"source"`
	ID           string     `json:"id"`
	Payer        string     `json:"payer"`
	PayerDetails Party      `json:"payer_details"`
	Sequence     int64      `json:"sequence"`
	Window       Window     `json:"window"`
	Currency     string     `json:"currency"`
	Count        int        `json:"count"`
	Total        string     `json:"total"`
	Orders       []wireLine `json:"orders"`
}

type wireLine struct {
	ID           string `json:"id"`
	Attempt      int    `json:"attempt"`
	Payee        string `json:"payee"`
	Amount       string `json:"amount"`
	Reference    string `json:"reference"`
	Type         string `json:"type"`
	PayeeAccount string `json:"payee_account"`
	PayeeAgent   string `json:"payee_agent"`
	SettleOn     string `json:"settle_on"`
}

// DecodeBatch reads a batch message and checks it against itself: every order is
// valid and appears once, and the count and total are those of the orders. It
// ignores fields that it doesn't know. Its errors name the place and the rule
// but quote nothing from an order, so they are safe to log.
func DecodeBatch(message []byte) (Batch, error) {
	if len(message) > MaxMessageBytes {
		return Batch{}, fmt.Errorf("message has %d bytes; the limit is %d", len(message), MaxMessageBytes)
	}
	var w wireBatch
	if err := unmarshal(message, &w); err != nil {
		return Batch{}, err
	}
	if err := w.checkHead(); err != nil {
		return Batch{}, err
	}
	total, err := ParseMoney(w.Total, w.Currency)
	if err != nil || total.Currency != w.Currency {
		return Batch{}, errors.New("total and currency are not an amount of an ISO 4217 currency")
	}
	lines, err := w.lines(total)
	if err != nil {
		return Batch{}, err
	}
	return Batch{Source: w.Source, ID: w.ID, Payer: w.Payer, PayerDetails: w.PayerDetails, Sequence: w.Sequence, Window: w.Window, Total: total, Orders: lines}, nil
}

// unmarshal refuses repeated names and bytes that are not UTF-8, so that two
// readers can't find different amounts in one message.
func unmarshal(message []byte, into any) error {
	err := json.Unmarshal(message, into)
	if err == nil {
		return nil
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("value at byte %d (%.60q) has the wrong type", semantic.ByteOffset, semantic.JSONPointer)
	}
	if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("not valid JSON at byte %d", syntactic.ByteOffset)
	}
	return errors.New("not valid JSON")
}

func (w *wireBatch) checkHead() error {
	var c checker
	c.text("window.schedule", w.Window.Schedule, maxScheduleLength, true)
	c.date("window.business_date", w.Window.BusinessDate)
	payer, payerErr := NormalizePayer(w.Payer)
	_, detailsErr := w.PayerDetails.Normalize()
	switch {
	case w.Schema != BatchSchema:
		return fmt.Errorf("schema is %.40q, not %q", w.Schema, BatchSchema)
	case !sourcePattern.MatchString(w.Source):
		return errors.New("source must be 1 to 64 of A-Z a-z 0-9 . _ -")
	case payerErr != nil || payer != w.Payer:
		return errors.New("payer must be 1 to 20 of A-Z 0-9 _ -")
	case detailsErr != nil:
		return errors.New("payer_details is not valid")
	case w.Sequence < 1 || w.ID != BatchID(w.Payer, w.Sequence):
		return errors.New("id must be the payer, a hyphen and a sequence of 1 or more")
	case c.err != nil:
		return c.err
	case w.Window.Cutoff.IsZero() || w.Window.BusinessDate == "" || w.Window.Part < 1:
		return errors.New("window must have a cutoff, a business date and a part of 1 or more")
	case w.Count < 1 || w.Count != len(w.Orders):
		return fmt.Errorf("count says %d orders, but there are %d", w.Count, len(w.Orders))
	}
	return nil
}

func (w *wireBatch) lines(total Money) ([]Line, error) {
	lines := make([]Line, len(w.Orders))
	seen := make(map[string]struct{}, len(w.Orders))
	digits, left := total.Digits(), total.Minor
	for i, l := range w.Orders {
		line, err := l.check(total.Currency, digits)
		if field, ok := errors.AsType[*FieldError](err); ok {
			return nil, fmt.Errorf("orders[%d].%s is not valid", i, field.Field)
		}
		if seen[line.ID] = struct{}{}; len(seen) != i+1 {
			return nil, fmt.Errorf("orders[%d] repeats the id of an earlier order", i)
		}
		if left -= line.Amount.Minor; left < 0 {
			return nil, errors.New("total is less than the sum of the orders")
		}
		lines[i] = line
	}
	if left != 0 {
		return nil, errors.New("total is more than the sum of the orders")
	}
	return lines, nil
}

func (l wireLine) check(currencyCode string, digits int) (Line, error) {
	var c checker
	var minor int64
	if minor, c.err = parseMinor(l.Amount, currencyCode, digits); minor == 0 {
		c.failf("amount", "must be above zero")
	}
	if l.Attempt < 0 {
		c.failf("attempt", "must be 1 or more")
	}
	line := Line{
		ID:           c.text("id", l.ID, maxIDLength, true),
		Attempt:      max(l.Attempt, 1),
		Payee:        c.text("payee", l.Payee, maxPayeeLength, true),
		Amount:       Money{Minor: minor, Currency: currencyCode},
		Reference:    c.text("reference", l.Reference, maxReferenceLength, false),
		Type:         c.text("type", l.Type, maxTypeLength, false),
		PayeeAccount: c.text("payee_account", l.PayeeAccount, maxAccountLength, false),
		PayeeAgent:   c.text("payee_agent", l.PayeeAgent, maxAgentLength, false),
		SettleOn:     c.date("settle_on", l.SettleOn),
	}
	return line, c.err
}
