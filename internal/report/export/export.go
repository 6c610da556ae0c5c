// Package export writes the orders of a range of days, and the audit record, as files for a spreadsheet. Memory doesn't
// grow with the rows.
//
// After an error the writer may have part of a file, so a caller must hold it back until the export has returned.
// Package wholefile does that.
package export

import (
	"errors"
	"io"
	"time"

	"example.com/settlebatch/internal/format/sheetwrite"
)

// Timeout bounds one export.
const Timeout = time.Hour

// Format is the kind of file.
type Format string

// The formats.
const (
	CSV  Format = "csv"
	XLSX Format = "xlsx"
)

// filler adds all of a table's rows. It may give more tables, which only a workbook has room for.
type filler func(sheetwrite.Table) (more []extraSheet, err error)

type extraSheet interface {
	AddTo(*sheetwrite.Workbook) error
}

func write(w io.Writer, format Format, name string, columns []sheetwrite.Column, fill filler) error {
	if format == XLSX {
		return writeWorkbook(w, name, columns, fill)
	}
	table, err := sheetwrite.NewCSV(w, columns)
	if err != nil {
		return err
	}
	if _, err := fill(table); err != nil {
		return err
	}
	return table.End()
}

func writeWorkbook(w io.Writer, name string, columns []sheetwrite.Column, fill filler) (err error) {
	book, err := sheetwrite.NewWorkbook()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, book.Close()) }()
	table, err := book.AddTable(name, columns)
	if err != nil {
		return err
	}
	more, err := fill(table)
	if err != nil {
		return err
	}
	if err := table.End(); err != nil {
		return err
	}
	for _, sheet := range more {
		if err := sheet.AddTo(book); err != nil {
			return err
		}
	}
	return book.Save(w)
}

// column is a heading, and how to get its cell from a row of the type T.
type column[T any] struct {
	name string
	kind sheetwrite.Kind
	cell func(T) string
}

func headingsOf[T any](columns []column[T]) []sheetwrite.Column {
	headings := make([]sheetwrite.Column, len(columns))
	for i, c := range columns {
		headings[i] = sheetwrite.Column{Name: c.name, Kind: c.kind}
	}
	return headings
}

func cellsOf[T any](columns []column[T], row T) []string {
	cells := make([]string, len(columns))
	for i, c := range columns {
		cells[i] = c.cell(row)
	}
	return cells
}

// Short names for the lists of columns.
const (
	text   = sheetwrite.Text
	number = sheetwrite.Number
	date   = sheetwrite.Date
	moment = sheetwrite.Time
)

func timeCell(t *time.Time, zone *time.Location) string {
	if t == nil {
		return ""
	}
	return t.In(zone).Format(sheetwrite.TimeLayout)
}
