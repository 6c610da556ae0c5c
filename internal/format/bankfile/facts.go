package bankfile

import (
	"cmp"
	"fmt"

	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/settlement"
)

// setFacts reads what a row says beside its amount and references. The line must have its amount.
func (s statementSheet) setFacts(l *line, row table.Row) (err error) {
	row = s.whole(row)
	isDebit := l.Amount.Minor < 0
	l.Code = cmp.Or(codeOf(row.Text("code"), isDebit), codeOf(row.Text("type"), isDebit))
	l.OwnCode = cmp.Or(row.Text("type"), row.Text("code"))
	l.Counterparty = row.Text("counterparty")

	currency := l.Amount.Currency
	if l.Balance, err = s.fact(row, "balance", currency); err != nil {
		return err
	}
	charges, err := s.fact(row, "charges", cmp.Or(s.unitOf(row, "charges"), currency))
	if err != nil {
		return err
	}
	if charges != nil && charges.Minor != 0 {
		charges.Minor = abs(charges.Minor)
		l.Charges = []settlement.Money{*charges}
	}
	currency = cmp.Or(row.Text("instructed_currency"), s.unitOf(row, "instructed_amount"), currency)
	if l.Instructed, err = s.fact(row, "instructed_amount", currency); err != nil {
		return err
	}
	if l.Instructed != nil {
		l.Instructed.Minor = abs(l.Instructed.Minor)
	}
	// Some exports have a zero in place of an empty cell.
	if l.Instructed != nil && l.Instructed.Minor == 0 {
		l.Instructed = nil
	}
	return nil
}

// fact gives nil for a cell that isn't money if the first release passed over its column, since that must not refuse
// the file now.
func (s statementSheet) fact(row table.Row, field, currency string) (*settlement.Money, error) {
	m, err := s.money(row, field, currency)
	if err != nil && s.layout.digested.Has(field) {
		return nil, fmt.Errorf("%w; pass --map %s= to leave that column out", err, field)
	}
	return m, nil
}
