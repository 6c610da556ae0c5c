package bankfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/settlement"
)

// line is a row of a statement's table: an entry, or a labelled balance.
type line struct {
	iso20022.Entry
	// label is noLabel for an entry.
	label label
	// balance is nil if the row has none. That of an entry is the balance after it.
	balance *settlement.Money
	// showsDirection is true if the row itself says which way the money went.
	showsDirection bool
}

func (l line) balanceBefore() int64 { return l.balance.Minor - l.Amount.Minor }

var (
	errNoAmount    = errors.New("amount is required")
	errBothAmounts = errors.New("has both a debit and a credit")
)

// amounts are those of a row. An empty cell is nil.
type amounts struct{ amount, debit, credit, balance *settlement.Money }

func (s statementSheet) amounts(row table.Row) (given amounts, err error) {
	currency, err := s.currency(row)
	if err != nil {
		return amounts{}, err
	}
	var errs [4]error
	given.amount, errs[0] = s.money(row, "amount", currency)
	given.debit, errs[1] = s.money(row, "debit", currency)
	given.credit, errs[2] = s.money(row, "credit", currency)
	given.balance, errs[3] = s.money(row, "balance", currency)
	return given, cmp.Or(errs[:]...)
}

func (s statementSheet) currency(row table.Row) (string, error) {
	flag := s.options.Currency
	currency := cmp.Or(row.Text("currency"), flag)
	for _, field := range []string{"amount", "debit", "credit", "balance"} {
		if currency == "" {
			currency = s.unitOf(row, field)
		}
	}
	if currency == "" && row.Has("currency") {
		return "", errors.New("has no currency, since that cell is empty; fill it in, or pass --currency CODE")
	}
	if currency == "" {
		return "", fmt.Errorf("has no currency; pass --currency CODE or %s; the columns are %s",
			s.adviser().flagsFor("currency"), listColumns(s.layout.header))
	}
	if flag != "" && !strings.EqualFold(currency, flag) {
		return "", fmt.Errorf("currency %.12q disagrees with --currency %s", currency, flag)
	}
	return currency, nil
}

func (s statementSheet) balanceLine(row table.Row, found label) (line, error) {
	given, err := s.amounts(row)
	if err == nil && given == (amounts{}) {
		given, err = s.amounts(s.whole(row))
	}
	if err != nil {
		return line{}, err
	}
	balance := cmp.Or(given.balance, given.amount)
	way := directionOf(row.Text("direction"))
	if balance == nil {
		var amount settlement.Money
		if amount, way, err = amountAndDirection(row, given); err != nil {
			return line{}, errors.New("names a balance, but doesn't give one amount for it")
		}
		balance = &amount
	}
	if way == moneyOut {
		balance.Minor = -abs(balance.Minor)
	}
	l := line{label: found, balance: balance}
	l.Amount.Currency = balance.Currency
	l.Days = s.daysOf(row)
	return l, nil
}

func (s statementSheet) entryLine(row table.Row) (line, error) {
	given, err := s.amounts(row)
	if err != nil {
		return line{}, err
	}
	status := cmp.Or(row.Text("status"), "booked")
	booked, known := isBooked[plainWords(status)]
	if !known {
		return line{}, fmt.Errorf("status %.40q doesn't say whether money moved; write booked, pending or failed",
			status)
	}
	kind := strings.ToUpper(row.Text("type"))
	l := line{balance: given.balance}
	l.Booked = booked && !s.isMarkedPending(row)
	l.Reversal = strings.HasPrefix(kind, "REVERS")
	l.Return = strings.HasPrefix(kind, "RETURN")
	if err := l.setAmount(row, s.options, given); err != nil {
		return line{}, err
	}
	if err := s.setFacts(&l, row); err != nil {
		return line{}, err
	}
	l.Details = []iso20022.Detail{{Refs: s.refs(row), Return: l.Return, Reason: row.Text("reason"), Facts: l.Facts}}
	s.identify(&l, row)
	return l, nil
}

// isMarkedPending is for a table with no column of statuses. Some banks write "pending" in place of the date, and
// others in a column with a name such as Info.
func (s statementSheet) isMarkedPending(row table.Row) bool {
	if s.layout.wasKnown || row.Has("status") || s.given.leavesOut("status") {
		return false
	}
	for i, cell := range row.Cells {
		isFree := !usesColumn(s.layout.all, i) && !slices.Contains(s.layout.moreTexts, i)
		if (isFree || cell == row.Text("date")) && slices.Contains(pendingWords, plainWords(cell)) {
			return true
		}
	}
	return false
}

func (s statementSheet) refs(row table.Row) iso20022.Refs {
	refs := iso20022.Refs{
		BatchIDs:  filled(row.Text("batch_id")),
		BlockIDs:  filled(row.Text("batch_id")),
		OrderID:   row.Text("order_id"),
		TableUETR: strings.ToLower(s.whole(row).Text("uetr")),
		Texts:     filled(row.Text("reference"), row.Text("description")),
	}
	for _, column := range s.layout.moreTexts {
		refs.MoreTexts = append(refs.MoreTexts, filled(row.Cell(column))...)
	}
	return refs
}

func filled(cells ...string) (texts []string) {
	for _, cell := range cells {
		if cell != "" {
			texts = append(texts, cell)
		}
	}
	return texts
}

// identify sets what tells the entry apart from others, so that a file that repeats it is recognised.
func (s statementSheet) identify(l *line, row table.Row) {
	// A spreadsheet rounds many references to the same one, and that must not make an entry a repeat of another.
	if ref := s.whole(row).Text("bank_reference"); !table.HasExponent(ref) {
		l.OwnRef = ref
	}
	l.Days = s.daysOf(row)

	date := table.ReadDate(row.Text("date"))
	l.BankRef = l.OwnRef
	if s.layout.wasKnown {
		l.BankRef = row.Text("bank_reference")
	}
	switch {
	case l.BankRef != "" && s.layout.wasKnown:
		l.Date = s.dates.Read(date)
	case l.BankRef != "" && len(l.Days) == 1:
		l.Date = l.Days[0]
	case l.BankRef == "" && l.balance != nil && date.Any():
		// The balance can stand in for a reference, since a second payment would have left another. Books store a
		// digest of this text, so it must never change.
		references := []string{
			row.Text("reference"), row.Text("description"), row.Text("batch_id"), row.Text("order_id"),
		}
		l.BankRef = fmt.Sprintf("%v %s %q", date, l.balance, references)
	}
}

// setAmount makes the amount negative for money that left.
func (l *line) setAmount(row table.Row, o Options, given amounts) error {
	amount, way, err := amountAndDirection(row, given)
	if err != nil {
		return err
	}
	l.Amount = amount
	l.showsDirection = way != unstated || amount.Minor < 0
	// A bank may mark only its credits, so such a mark doesn't show what a bare amount is.
	if _, suffix := number(row, "amount"); way == unstated {
		way = suffix
	}
	switch {
	case way == unstated && o.Debits == "positive":
		l.Amount.Minor = -amount.Minor
	case way == moneyOut:
		l.Amount.Minor = -abs(amount.Minor)
	case way == moneyIn && amount.Minor < 0:
		return errors.New("is a credit, but its amount is below zero")
	}
	return nil
}

// amountAndDirection prefers the columns for debits and credits to the one for both. The direction is unstated if only
// the amount can show it.
func amountAndDirection(row table.Row, given amounts) (amount settlement.Money, way direction, err error) {
	notZero := func(m *settlement.Money) bool { return m != nil && m.Minor != 0 }
	switch {
	case notZero(given.debit) && notZero(given.credit):
		return amount, unstated, errBothAmounts
	case notZero(given.debit):
		return *given.debit, moneyOut, nil
	case given.credit != nil || given.debit != nil:
		return *cmp.Or(given.credit, given.debit), moneyIn, nil
	case given.amount == nil:
		return amount, unstated, errNoAmount
	}
	word := row.Text("direction")
	if word == "" {
		return *given.amount, typeDirections[strings.ToUpper(row.Text("type"))], nil
	}
	if directionOf(word) == unstated {
		return amount, unstated, fmt.Errorf("direction %.20q is not debit or credit", word)
	}
	return *given.amount, directionOf(word), nil
}

func abs(minor int64) int64 { return max(minor, -minor) }
