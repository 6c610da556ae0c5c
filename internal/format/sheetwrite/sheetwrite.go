// Package sheetwrite writes tables of any length for a spreadsheet, a row at a time. Text stays text, whatever it
// starts with, and a number keeps its digits.
package sheetwrite

import (
	"encoding/csv"
	"io"

	"example.com/settlebatch/internal/format/csvtext"
)

// Kind says what a column holds. Every cell is given as a string, and an empty one stays empty.
type Kind int

// The kinds of column.
const (
	Text Kind = iota
	// Number is a plain decimal, such as -1500.20.
	Number
	// Date is like 2026-12-28.
	Date
	// Time is written with TimeLayout. A workbook has no zones, so it gets the time without the offset.
	Time
)

// TimeLayout is the form of a cell of the kind Time.
const TimeLayout = "2006-01-02 15:04:05 -07:00"

// Column is a heading, and the kind of the cells under it.
type Column struct {
	Name string
	Kind Kind
}

// Table takes rows that have a cell for each column. It is whole once End has returned nil.
type Table interface {
	AddRow(cells []string) error
	End() error
}

type csvTable struct {
	out     *csv.Writer
	columns []Column
	record  []string
}

// NewCSV starts a CSV file with its header.
func NewCSV(w io.Writer, columns []Column) (Table, error) {
	t := &csvTable{out: csv.NewWriter(w), columns: columns, record: make([]string, len(columns))}
	for i, column := range columns {
		t.record[i] = column.Name
	}
	return t, t.out.Write(t.record)
}

func (t *csvTable) AddRow(cells []string) error {
	for i, cell := range cells {
		// Escaping a negative number would turn it into text.
		if t.columns[i].Kind != Number {
			cell = csvtext.Escape(cell)
		}
		t.record[i] = cell
	}
	return t.out.Write(t.record)
}

func (t *csvTable) End() error {
	t.out.Flush()
	return t.out.Error()
}
