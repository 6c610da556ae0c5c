package settlement

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxMessageBytes is the largest batch message that DecodeBatch reads.
const MaxMessageBytes = 64 << 20

var sourcePattern = regexp.MustCompile(`^[A-Za-z0-9._-]{1,64}$`)

// wireBatch is a batch message as it was written, before any check.
type wireBatch struct {
	Schema       string     `json:"schema"`
	Source       string     `json:"source"`
	ID           string     `json:"id"`
	Payer        string     `json:"payer"`
	PayerDetails Party      `json:"payer_details"`
	Sequence     int64      `json:"sequence"`
	Window       Window     `json:"window"`
	PayingGroup  string     `json:"paying_group"`
	Rail         Rail       `json:"rail"`
	Currency     string     `json:"currency"`
	Count        int        `json:"count"`
	Total        string     `json:"total"`
	Orders       []wireLine `json:"orders"`
}

type wireLine struct {
	ID           string `json:"id"`
	FullID       string `json:"full_id"`
	Attempt      int    `json:"attempt"`
	Payee        string `json:"payee"`
	Amount       string `json:"amount"`
	Reference    string `json:"reference"`
	Type         string `json:"type"`
	PayeeAccount string `json:"payee_account"`
	PayeeAgent   string `json:"payee_agent"`
	SettleOn     string `json:"settle_on"`
	Details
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
	total, lines, err := w.amounts()
	if err != nil {
		return Batch{}, err
	}
	return Batch{
		Source:       w.Source,
		ID:           w.ID,
		Payer:        w.Payer,
		PayerDetails: w.PayerDetails,
		Sequence:     w.Sequence,
		Window:       w.Window,
		PayingGroup:  w.PayingGroup,
		Rail:         w.Rail,
		Total:        total,
		Orders:       lines,
	}, nil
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

// checkHead checks everything but the total and the orders themselves.
func (w *wireBatch) checkHead() error {
	if w.Schema != BatchSchema {
		return fmt.Errorf("schema is %.40q, not %q", w.Schema, BatchSchema)
	}
	if !sourcePattern.MatchString(w.Source) {
		return errors.New("source must be 1 to 64 of A-Z a-z 0-9 . _ -")
	}
	payer, err := NormalizePayer(w.Payer)
	if err != nil || payer != w.Payer {
		return errors.New("payer must be 1 to 20 of A-Z 0-9 _ -")
	}
	if _, err := w.PayerDetails.Normalize(); err != nil {
		return errors.New("payer_details is not valid")
	}
	if w.Sequence < 1 || w.ID != BatchID(w.Payer, w.Sequence) {
		return errors.New("id must be the payer, a hyphen and a sequence of 1 or more")
	}
	if err := checkWindow(w.Window); err != nil {
		return err
	}
	if err := w.checkWayToBank(); err != nil {
		return err
	}
	if w.Count < 1 || w.Count != len(w.Orders) {
		return fmt.Errorf("count says %d orders, but there are %d", w.Count, len(w.Orders))
	}
	return nil
}

// checkWayToBank leaves a rail's own terms to the writer of its files, since a reader may be older than the rail.
func (w *wireBatch) checkWayToBank() error {
	var c checker
	c.optional("paying_group", w.PayingGroup, maxGroupLength)
	c.date("rail.execution_date", w.Rail.ExecutionDate)
	return c.err
}

func checkWindow(window Window) error {
	var c checker
	c.required("window.schedule", window.Schedule, maxScheduleLength)
	c.date("window.business_date", window.BusinessDate)
	if c.err != nil {
		return c.err
	}
	if window.Cutoff.IsZero() || window.BusinessDate == "" || window.Part < 1 {
		return errors.New("window must have a cutoff, a business date and a part of 1 or more")
	}
	return nil
}

// amounts reads the total and the orders, all with the same decimals: the currency's own, unless some amount needs
// those that it used to have.
func (w *wireBatch) amounts() (total Money, lines []Line, err error) {
	total, err = ParseStoredMoney(w.Total, w.Currency)
	if err != nil || total.Currency != w.Currency {
		return Money{}, nil, errors.New("total and currency are not an amount of an ISO 4217 currency")
	}
	lines, err = w.lines(total)
	if former, changed := formerDigits[w.Currency]; err != nil && changed {
		if finer, exact := total.WithDigits(former); exact {
			total = finer
			lines, err = w.lines(total)
		}
	}
	return total, lines, err
}

// lines checks each order, and that together they come to the total.
func (w *wireBatch) lines(total Money) ([]Line, error) {
	lines := make([]Line, len(w.Orders))
	ids := make(map[string]struct{}, len(w.Orders))
	digits := total.Digits()
	// Counting down from the total can't overflow, as adding up could.
	remaining := total.Minor
	for i, order := range w.Orders {
		line, err := order.check(total, digits)
		if field, ok := errors.AsType[*FieldError](err); ok {
			return nil, fmt.Errorf("orders[%d].%s is not valid", i, field.Field)
		}
		// A repeated id doesn't make the set grow. This way costs one lookup for each order, not two.
		ids[strings.TrimSpace(order.ID)] = struct{}{}
		if len(ids) != i+1 {
			return nil, fmt.Errorf("orders[%d] repeats the id of an earlier order", i)
		}
		remaining -= line.Amount.Minor
		if remaining < 0 {
			return nil, errors.New("total is less than the sum of the orders")
		}
		lines[i] = line
	}
	if remaining != 0 {
		return nil, errors.New("total is more than the sum of the orders")
	}
	return lines, nil
}

// check returns the order as a Line, in the currency and digits of the total. The error is a *FieldError.
func (l wireLine) check(total Money, digits int) (Line, error) {
	var c checker
	minor, err := parseMinor(l.Amount, total.Currency, digits)
	c.fail(err)
	amount := total
	amount.Minor = minor
	if minor == 0 {
		c.failf("amount", "must be above zero")
	}
	// A first attempt leaves the field out, and so is read as 0.
	if l.Attempt < 0 {
		c.failf("attempt", "must be 1 or more")
	}
	line := Line{
		ID:           l.checkID(&c),
		Attempt:      max(l.Attempt, 1),
		Payee:        c.required("payee", l.Payee, maxPayeeLength),
		Amount:       amount,
		Reference:    c.optional("reference", l.Reference, maxReferenceLength),
		Type:         c.optional("type", l.Type, maxTypeLength),
		PayeeAccount: c.optional("payee_account", l.PayeeAccount, maxAccountLength),
		PayeeAgent:   c.optional("payee_agent", l.PayeeAgent, maxAgentLength),
		SettleOn:     c.date("settle_on", l.SettleOn),
		Details:      c.details(l.Details),
	}
	return line, c.err
}

// checkID gives the order's full id. A reader that ignores full_id must name the same order to the bank as one that
// uses it, so the id beside it has to be its short form.
func (l wireLine) checkID(c *checker) string {
	id := c.required("id", l.ID, maxShortIDLength)
	if l.FullID == "" {
		return id
	}
	fullID := c.required("full_id", l.FullID, maxIDLength)
	if ShortID(fullID) != id {
		c.failf("full_id", "must have the id as its short form")
	}
	return fullID
}
