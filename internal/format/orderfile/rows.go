package orderfile

import (
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/settlement"
)

// Row is one data row: an order, or the reason why it is not one.
type Row struct {
	// Number counts the file's rows from 1, blank ones included.
	Number int
	// Order is normalised. It is empty if the row is invalid. It lacks the details that File.LeftOut lists.
	Order settlement.Order
	// Strict is the row's details with none left out, for a rail that needs them.
	Strict StrictDetails
	Cells  []string
	// Err is set if the row is invalid: `row 14: amount "-5" must be above zero`.
	Err error
}

// Rows gives the data rows, and can be ranged more than once. An error is fatal
// for the whole file, the rows already given included: a total is checked only
// when it is reached.
func (f *File) Rows() iter.Seq2[Row, error] {
	if f.table == nil {
		return f.transferRows
	}
	return f.tableRows
}

func (f *File) tableRows(yield func(Row, error) bool) {
	sums := totals{file: f}
	position := 0
	for l, err := range f.lines() {
		if err != nil {
			yield(Row{}, err)
			return
		}
		if l.kind == total {
			if err := sums.check(l); err != nil {
				yield(Row{}, err)
				return
			}
		}
		if !l.kind.isDataRow() {
			continue
		}
		position++
		var order settlement.Order
		invalid := sums.add(l)
		if invalid == nil {
			order, invalid = f.order(l, position)
		}
		if !yield(f.newRow(l.Number, l.Cells, order, l.details, invalid), nil) {
			return
		}
	}
	if err := sums.finish(); err != nil {
		yield(Row{}, err)
	}
}

// newRow makes a row of an order or, if invalid is set, of that reason.
func (f *File) newRow(number int, cells []string, order settlement.Order, details []detailCell, invalid error) Row {
	var strict StrictDetails
	if invalid == nil && len(details) > 0 {
		order.Details, strict, invalid = f.readDetails(details)
	}
	if invalid != nil {
		return Row{Number: number, Cells: cells, Err: fmt.Errorf("row %d: %w", number, invalid)}
	}
	return Row{Number: number, Cells: cells, Order: order, Strict: strict}
}

func generatedID(prefix string, position int) string { return prefix + "-" + strconv.Itoa(position) }

// order reads the data row that has this position among the data rows.
func (f *File) order(l line, position int) (settlement.Order, error) {
	if err := f.checkValues(l.Record); err != nil {
		return settlement.Order{}, err
	}
	if err := f.checkShape(l); err != nil {
		return settlement.Order{}, err
	}
	amount, err := f.money(l)
	if err != nil {
		return settlement.Order{}, err
	}
	if amount.Minor <= 0 {
		return settlement.Order{}, fmt.Errorf("amount %.40q must be above zero", f.cell(l.Record, fieldAmount))
	}
	payer, err := f.cellOrFlag(l.Record, fieldPayer, f.options.Payer)
	if err != nil {
		return settlement.Order{}, err
	}
	schedule, err := f.cellOrFlag(l.Record, fieldSchedule, f.options.Schedule)
	if err != nil {
		return settlement.Order{}, err
	}
	settleOn, err := f.settleOn(l.Record)
	if err != nil {
		return settlement.Order{}, err
	}
	order := settlement.Order{
		ID:           f.cell(l.Record, fieldID),
		Payer:        payer,
		Payee:        f.cell(l.Record, fieldPayee),
		Amount:       amount,
		Reference:    f.cell(l.Record, fieldReference),
		Type:         f.cell(l.Record, fieldType),
		PayeeAccount: f.cell(l.Record, fieldPayeeAccount),
		PayeeAgent:   f.cell(l.Record, fieldPayeeAgent),
		SettleOn:     settleOn,
		Schedule:     schedule,
	}
	if order.Metadata, err = f.readMetadata(l.metadata); err != nil {
		return settlement.Order{}, err
	}
	if f.GeneratedIDs() {
		order.ID = generatedID(f.options.IDPrefix, position)
	}
	return order.Normalize()
}

// settleOn reads a row's date, or gives "" if it has none.
func (f *File) settleOn(r table.Record) (string, error) {
	cell := f.cell(r, fieldSettleOn)
	if cell == "" {
		return "", nil
	}
	date := f.dates.Read(table.ReadDate(cell))
	if date == "" {
		return "", fmt.Errorf("settle_on %.40q is not a date such as 2026-12-28", cell)
	}
	return date, nil
}

// cellOrFlag takes the flag's value for an empty cell, and refuses a cell that says something else.
func (f *File) cellOrFlag(r table.Record, fld field, flag string) (string, error) {
	cell := f.cell(r, fld)
	switch {
	case cell == "":
		return flag, nil
	case flag != "" && !strings.EqualFold(cell, flag):
		return "", fmt.Errorf("%s %.40q disagrees with %s %s", fieldNames[fld], cell, flagNames[fld], flag)
	}
	return cell, nil
}

// money reads a row's amount, with its sign.
func (f *File) money(l line) (settlement.Money, error) {
	cell := f.cell(l.Record, fieldAmount)
	decimal := f.decimals.Read(l.amount.Readings)
	if decimal == "" {
		return settlement.Money{}, whyNotAnAmount(cell)
	}
	code, err := f.cellOrFlag(l.Record, fieldCurrency, f.options.Currency)
	if err != nil {
		return settlement.Money{}, err
	}
	m, err := settlement.ParseMoney(decimal, code)
	if err != nil {
		return settlement.Money{}, err
	}
	if !canBeIn(l.amount, m.Currency) {
		return settlement.Money{}, fmt.Errorf("amount %.40q is not in %s", cell, m.Currency)
	}
	if !f.headerUnit.Fits(m.Currency) {
		return settlement.Money{}, fmt.Errorf("amount is in %s by its header, not in %s", f.headerUnit, m.Currency)
	}
	if l.amount.Negative {
		m.Minor = -m.Minor
	}
	return m, nil
}

func whyNotAnAmount(cell string) error {
	if cell == "" {
		return errors.New("amount is required")
	}
	return table.NotANumber("amount", cell)
}

// canBeIn reports whether the currency signs around an amount allow this currency.
func canBeIn(amount table.Number, currency string) bool {
	return amount.Before.Fits(currency) && amount.After.Fits(currency)
}
