package bankfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"example.com/settlebatch/internal/format/table"
)

// This file is about columns that --map gives by number, as in amount=3, because they have no name.

// columnNumber reads a column's number, which counts from 1.
func columnNumber(column string) (int, bool) {
	number, err := strconv.Atoi(column)
	return number, err == nil && number >= 1 && number <= table.MaxColumns
}

func (m columnMap) numbered() table.Positions {
	at := table.Positions{}
	for field, column := range m {
		if number, ok := columnNumber(column); ok {
			at[field] = number - 1
		}
	}
	return at
}

// nameBlankColumns changes the header, so that a row may fill a last column that has no name.
func (m columnMap) nameBlankColumns(header []string) {
	for _, i := range m.numbered() {
		if i < len(header) && header[i] == "" {
			header[i] = strconv.Itoa(i + 1)
		}
	}
}

func numberedHeader(width int) []string {
	header := make([]string, width)
	for i := range header {
		header[i] = strconv.Itoa(i + 1)
	}
	return header
}

// findNumberedTable needs no header. The table starts at the first row that has a value where the map says.
func (s schema) findNumberedTable(in *table.Input, given columnMap) (*table.Table, layout, error) {
	at := given.numbered()
	for field, column := range given {
		if column != "" && !at.Has(field) {
			return nil, layout{}, optionErrorf("--map gives the main columns by number, so no header is read; "+
				"give %s by number too", field)
		}
	}
	t, err := in.Table(func(cells []string) bool {
		row := table.Row{Record: table.Record{Cells: cells}}.With(at)
		return given.missingFrom(numberedHeader(len(cells))) == "" && hasValue(row)
	})
	if missing, ok := errors.AsType[*table.NoHeaderError](err); ok {
		return nil, layout{}, fmt.Errorf("%s: no row near the top has values in the columns that --map gives; "+
			"row %d has %s", in.Name, missing.Closest.Number, listColumns(missing.Closest.Cells))
	}
	if err != nil {
		return nil, layout{}, err
	}
	start, err := startOfTable(t, at)
	if err != nil {
		return nil, layout{}, err
	}
	t.Header = table.Record{Number: start - 1, Cells: numberedHeader(len(t.Header.Cells))}
	l := s.layoutOf(t.Header.Cells, given)
	l.headless = true
	return t, l, nil
}

// startOfTable gives the number of the table's first row. That may stand above the first row with every column, as
// some banks leave out the empty cells at the end of a row.
func startOfTable(t *table.Table, at table.Positions) (int, error) {
	for record, err := range t.Records() {
		if err != nil {
			return 0, err
		}
		if record.Number >= t.Header.Number || hasAmountOrStatus(table.Row{Record: record}.With(at)) {
			return record.Number, nil
		}
	}
	return t.Header.Number, nil
}

// hasValue tells a row of entries or statuses from a title. One value is enough, so that a first row with a fault in
// it is refused, and not passed over.
func hasValue(row table.Row) bool { return hasAmountOrStatus(row) || isDate(row.Text("date")) }

func hasAmountOrStatus(row table.Row) bool {
	hasAmount := slices.ContainsFunc(amountFields, func(field string) bool {
		written, _ := number(row, field)
		return written.Readings.Any()
	})
	return hasAmount || isStatus(row.Text("status"))
}

// explainExtraCells adds the --map to try, if the header ends in a column with no name.
func (l layout) explainExtraCells(err error) error {
	named := len(table.Record{Cells: l.header}.Trimmed())
	if !errors.Is(err, table.ErrExtraCells) || named == len(l.header) {
		return err
	}
	return fmt.Errorf("%w, or give the column with no name by its number, as in --map direction=%d", err, named+1)
}
