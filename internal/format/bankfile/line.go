package bankfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/settlement"
)

// The labels of the rows that have a balance in place of an entry.
const (
	openingLabel = "opening"
	closingLabel = "closing"
)

var balanceLabel = regexp.MustCompile(`(?i)^(opening|closing)([ _]balance)?:?$`)

// The words of a statement's table, in upper case.
var (
	debitWords    = []string{"D", "DR", "DBIT", "DEBIT"}
	creditWords   = []string{"C", "CR", "CRDT", "CREDIT"}
	bookedWords   = []string{"", "BOOK", "BOOKED", "COMPLETED", "POSTED", "CLEARED", "SETTLED", "PAID"}
	unbookedWords = []string{"PENDING", "PDNG", "INFO", "FAILED", "DECLINED", "REJECTED", "CANCELLED", "CANCELED"}
)

// line is a row of a statement's table: an entry, or a labelled balance.
type line struct {
	iso20022.Entry
	// label is empty for an entry.
	label string
	// balance is nil if the row has none. That of an entry is the balance after it.
	balance *settlement.Money
	// showsDirection is true if the row itself says which way the money went.
	showsDirection bool
}

func (l line) balanceBefore() int64 { return l.balance.Minor - l.Amount.Minor }

// amounts has a row's amountFields. An empty cell is nil.
type amounts map[string]*settlement.Money

func (s sheet) line(row table.Row, o Options) (line, error) {
	currency := cmp.Or(row.Text("currency"), o.Currency)
	if currency == "" {
		return line{}, errors.New("has no currency; pass --currency CODE")
	}
	if o.Currency != "" && !strings.EqualFold(currency, o.Currency) {
		return line{}, fmt.Errorf("currency %.12q disagrees with --currency %s", currency, o.Currency)
	}
	given := amounts{}
	for _, field := range amountFields {
		amount, err := s.money(row, field, currency)
		if err != nil {
			return line{}, err
		}
		given[field] = amount
	}
	for _, cell := range row.Cells {
		if match := balanceLabel.FindStringSubmatch(cell); match != nil {
			return balanceLine(row, strings.ToLower(match[1]), given)
		}
	}
	return s.entryLine(row, o, given)
}

func balanceLine(row table.Row, label string, given amounts) (line, error) {
	balance := cmp.Or(given["balance"], given["amount"])
	if balance == nil {
		return line{}, fmt.Errorf("the %s balance has no amount", label)
	}
	if slices.Contains(debitWords, strings.ToUpper(row.Text("direction"))) {
		balance.Minor = -abs(balance.Minor)
	}
	l := line{label: label, balance: balance}
	l.Amount.Currency = balance.Currency
	return l, nil
}

func (s sheet) entryLine(row table.Row, o Options, given amounts) (line, error) {
	status := strings.ToUpper(row.Text("status"))
	booked := slices.Contains(bookedWords, status)
	if !booked && !slices.Contains(unbookedWords, status) {
		return line{}, fmt.Errorf("status %.40q doesn't say whether money moved; write booked, pending or failed",
			row.Text("status"))
	}
	kind := strings.ToUpper(row.Text("type"))
	l := line{balance: given["balance"]}
	l.Booked = booked
	l.Reversal = strings.HasPrefix(kind, "REVERS")
	l.Return = strings.HasPrefix(kind, "RETURN")
	l.Details = []iso20022.Detail{{
		Refs: iso20022.Refs{
			BatchIDs: filledCells(row, "batch_id"),
			OrderID:  row.Text("order_id"),
			Texts:    filledCells(row, "reference", "text"),
		},
		Return: l.Return,
		Reason: row.Text("reason"),
	}}
	s.identify(&l, row)
	err := l.setAmount(row, o, given)
	return l, err
}

func filledCells(row table.Row, fields ...string) (texts []string) {
	for _, field := range fields {
		if text := row.Text(field); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// identify sets what tells the entry apart from others, so that a file that repeats it is recognised.
func (s sheet) identify(l *line, row table.Row) {
	date := table.ReadDate(row.Text("date"))
	l.BankRef = row.Text("bank_ref")
	switch {
	case l.BankRef != "":
		l.Date = s.dates.Read(date)
	case l.balance != nil && date.Any():
		// The balance can stand in for a reference, since a second payment would have left another. Books store a
		// digest of this text, so it must never change.
		references := []string{row.Text("reference"), row.Text("text"), row.Text("batch_id"), row.Text("order_id")}
		l.BankRef = fmt.Sprintf("%v %s %q", date, l.balance, references)
	}
}

// setAmount makes the amount negative for money that left.
func (l *line) setAmount(row table.Row, o Options, given amounts) error {
	amount, direction, err := amountAndDirection(row, given)
	if err != nil {
		return err
	}
	l.Amount = amount
	l.showsDirection = direction != "" || amount.Minor < 0
	switch {
	case direction == "":
		if o.Debits == "positive" {
			l.Amount.Minor = -amount.Minor
		}
	case slices.Contains(debitWords, direction):
		l.Amount.Minor = -abs(amount.Minor)
	case !slices.Contains(creditWords, direction):
		return fmt.Errorf("direction %.20q is not debit or credit", direction)
	case amount.Minor < 0:
		return errors.New("is a credit, but its amount is below zero")
	}
	return nil
}

// amountAndDirection prefers the columns for debits and credits to the one for both. The direction is empty if only
// the amount's sign can show it.
func amountAndDirection(row table.Row, given amounts) (amount settlement.Money, direction string, err error) {
	debit, credit := given["debit"], given["credit"]
	notZero := func(m *settlement.Money) bool { return m != nil && m.Minor != 0 }
	switch {
	case notZero(debit) && notZero(credit):
		return amount, "", errors.New("has both a debit and a credit")
	case notZero(debit):
		return *debit, "D", nil
	case credit != nil || debit != nil:
		return *cmp.Or(credit, debit), "C", nil
	case given["amount"] == nil:
		return amount, "", errors.New("amount is required")
	}
	direction = strings.ToUpper(row.Text("direction"))
	kind := strings.ToUpper(row.Text("type"))
	kindIsDirection := slices.Contains(debitWords, kind) || slices.Contains(creditWords, kind)
	if direction == "" && kindIsDirection {
		direction = kind
	}
	return *given["amount"], direction, nil
}

func abs(minor int64) int64 { return max(minor, -minor) }
