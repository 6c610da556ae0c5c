package bankfile

import (
	"fmt"

	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/settlement"
)

// maxRows limits a table of statuses or entries, which is kept in memory.
const maxRows = 2_000_000

// The headers that tables of statuses and of entries share.
var (
	batchHeaders    = []string{"batch id", "batch", "message id", "msg id"}
	orderHeaders    = []string{"order id", "end to end id", "order", "payment id"}
	currencyHeaders = []string{"currency", "currency code", "ccy"}
	reasonHeaders   = []string{"reason", "reason code", "return reason"}
)

var amountFields = []string{"amount", "debit", "credit", "balance"}

// sheet is a table's rows, with the way that it writes amounts and dates.
type sheet struct {
	rows            []table.Row
	decimals, dates *table.Convention
}

// readSheet reads every row before any is interpreted, since the last may show how the first writes its numbers.
func readSheet(in *table.Input, o Options, columns table.Columns, required ...string) (s sheet, err error) {
	s.decimals, err = table.NewDecimalConvention("amount", o.Decimal)
	if err != nil {
		return s, err
	}
	s.dates, err = table.NewDateConvention("date", o.DateOrder)
	if err != nil {
		return s, err
	}
	for row, err := range in.Rows(columns, required...) {
		if err != nil {
			return s, err
		}
		if len(s.rows) == maxRows {
			return s, fmt.Errorf("%s has more than the limit of %d rows; split it", in.Name, maxRows)
		}
		s.rows = append(s.rows, row)
		if err := s.observe(row); err != nil {
			return s, table.At(in.Name, row.Number, err)
		}
	}
	for _, convention := range []*table.Convention{s.decimals, s.dates} {
		if row, err := convention.Choose(); err != nil {
			return s, table.At(in.Name, row, err)
		}
	}
	return s, nil
}

func (s sheet) observe(row table.Row) error {
	for _, field := range amountFields {
		if err := s.decimals.Observe(row.Number, row.Text(field), row.Amount(field).Readings); err != nil {
			return err
		}
	}
	// A date matters only where it helps the bank's reference to tell one entry from another.
	if row.Text("bank_ref") == "" {
		return nil
	}
	date := row.Text("date")
	return s.dates.Observe(row.Number, date, table.ReadDate(date))
}

// decimal gives a field's number without its sign, or "" for an empty cell.
func (s sheet) decimal(row table.Row, field string) (string, error) {
	decimal := s.decimals.Read(row.Amount(field).Readings)
	if decimal == "" && table.HasContent(row.Text(field)) {
		return "", fmt.Errorf("%s %.40q is not a number such as 1500.25", field, row.Text(field))
	}
	return decimal, nil
}

// money gives a field's amount with its sign, or nil for an empty cell.
func (s sheet) money(row table.Row, field, currency string) (*settlement.Money, error) {
	decimal, err := s.decimal(row, field)
	if err != nil || decimal == "" {
		return nil, err
	}
	m, err := settlement.ParseMoney(decimal, currency)
	if err != nil {
		return nil, err
	}
	written := row.Amount(field)
	if !written.Before.Fits(m.Currency) || !written.After.Fits(m.Currency) {
		return nil, fmt.Errorf("%s %.40q is not in %s", field, row.Text(field), m.Currency)
	}
	if written.Negative {
		m.Minor = -m.Minor
	}
	return &m, nil
}
