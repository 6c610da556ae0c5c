// Package orderfile reads payment orders from a file as people save it. It never
// guesses about money: what the file doesn't prove is refused, with the flag
// that would remove the doubt.
package orderfile

import (
	"errors"
	"math"

	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/format/table"
)

// maxIgnored bounds the list that Ignored gives.
const maxIgnored = 100

// File is an open file of orders.
type File struct {
	options Options
	input   *table.Input
	// transfers are those of a pain.001.
	transfers []iso20022.Transfer
	debtors   []Debtor

	// table is nil for a pain.001.
	table  *table.Table
	layout layout
	// headerUnit is the currency that the amount's header names, if any.
	headerUnit table.Unit

	// detailLayout is that of the first header.
	detailLayout detailLayout
	// metadataColumns are too.
	metadataColumns []metadataColumn

	// The rest is what the first pass found.
	// misfits has, for each detail, why its values are not that detail's, or nil.
	misfits [detailCount]error
	// filled is true of the details that some row has.
	filled [detailCount]bool
	// These two are about the column "metadata". The second is the first row in which it has no object, or 0.
	hasMetadataObjects bool
	firstMetadataText  int

	decimals, dates *table.Convention
	// fewestCells is the fewest cells that a payment's row has.
	fewestCells int
	hasTotals   bool
	ignored     []Ignored
	dataRows    int
}

// Ignored is a row that has text but is not a header or a data row.
type Ignored struct {
	Number int `json:"row"`
	// Kind is "total" or "note".
	Kind  string   `json:"kind"`
	Cells []string `json:"cells"`
}

// Open finds the header and the mapping, and reads the file once to learn how
// it writes numbers and dates. A wrong option is a *UsageError.
func Open(path string, options Options) (*File, error) {
	return OpenWith(options, func(saving table.Options) (*table.Input, error) { return table.OpenInput(path, saving) })
}

// OpenWith is Open for any input, such as one in memory.
func OpenWith(options Options, open func(table.Options) (*table.Input, error)) (*File, error) {
	options, err := options.normalized()
	if err != nil {
		return nil, err
	}
	f := &File{options: options, fewestCells: math.MaxInt}
	f.decimals, err = table.NewDecimalConvention(fieldNames[fieldAmount], options.Decimal)
	if err != nil {
		return nil, asUsage(err)
	}
	f.dates, err = table.NewDateConvention(fieldNames[fieldSettleOn], options.DateOrder)
	if err != nil {
		return nil, asUsage(err)
	}
	f.input, err = open(options.Options)
	if err != nil {
		return nil, asUsage(err)
	}
	if err := f.prepare(); err != nil {
		return nil, errors.Join(asUsage(err), f.Close())
	}
	return f, nil
}

// prepare makes the first pass over the file.
func (f *File) prepare() error {
	document, err := f.input.XML()
	if err != nil {
		return err
	}
	if document != nil {
		err = f.prepareInitiation(*document)
	} else {
		err = f.prepareTable()
	}
	if err != nil {
		return err
	}
	if f.GeneratedIDs() {
		return checkIDPrefix(f.options.IDPrefix, f.dataRows)
	}
	return nil
}

func (f *File) prepareTable() error {
	if err := f.readHeader(); err != nil {
		return err
	}
	for l, err := range f.lines() {
		if err != nil {
			return err
		}
		f.count(l)
		if err := f.observe(l); err != nil {
			return f.at(l.Number, err)
		}
	}
	for _, convention := range []*table.Convention{f.decimals, f.dates} {
		row, err := convention.Choose()
		if err != nil {
			return f.at(row, err)
		}
	}
	return nil
}

func (f *File) readHeader() (err error) {
	f.table, err = f.input.Table(f.options.isHeader)
	if missing, ok := errors.AsType[*table.NoHeaderError](err); ok {
		// It helps more to say what the row that is most like a header lacks.
		if _, why := f.options.layoutOf(missing.Closest.Cells); why != nil {
			return table.At(missing.Name, missing.Closest.Number, why)
		}
	}
	if err != nil {
		return err
	}
	f.layout, err = f.options.layoutOf(f.table.Header.Cells)
	if err != nil {
		return f.at(f.table.Header.Number, err)
	}
	f.detailLayout, err = f.options.detailLayoutOf(f.table.Header.Cells)
	if err != nil {
		return f.at(f.table.Header.Number, err)
	}
	f.metadataColumns, err = f.options.metadataColumnsOf(f.table.Header.Cells)
	if err != nil {
		return f.at(f.table.Header.Number, err)
	}
	_, f.headerUnit = table.CutUnit(f.cell(f.table.Header, fieldAmount))
	return nil
}

// count adds a row to the data rows or to the ignored ones.
func (f *File) count(l line) {
	if l.kind == total || l.kind == totalOrPayment {
		f.hasTotals = true
	}
	if l.kind.isDataRow() {
		f.dataRows++
		return
	}
	if len(f.ignored) >= maxIgnored {
		return
	}
	ignored := Ignored{Number: l.Number, Kind: "note", Cells: l.Trimmed()}
	if l.kind == total {
		ignored.Kind = "total"
	}
	f.ignored = append(f.ignored, ignored)
}

// observe takes what one row shows about how the file writes numbers and dates, and how wide its rows are.
func (f *File) observe(l line) error {
	// Cells that may stand in the wrong columns prove nothing.
	if l.kind == note || l.kind == aboveHeader || f.overflows(l.Record) {
		return nil
	}
	if l.kind != total {
		f.observeDetails(l.Number, l.details)
		f.observeMetadata(l.Number, l.metadata)
		if l.amount.Readings.Any() {
			f.fewestCells = min(f.fewestCells, len(l.Cells))
		}
		if date := f.cell(l.Record, fieldSettleOn); date != "" {
			if err := f.dates.Observe(l.Number, date, table.ReadDate(date)); err != nil {
				return err
			}
		}
	}
	return f.decimals.Observe(l.Number, f.cell(l.Record, fieldAmount), l.amount.Readings)
}

// Header gives the names of the file's columns, which go with each Row's Cells.
func (f *File) Header() []string {
	if f.table == nil {
		return f.transferHeader()
	}
	return f.table.Header.Trimmed()
}

// DataRows is how many rows Rows gives.
func (f *File) DataRows() int { return f.dataRows }

// Ignored gives the first hundred totals, titles and notes, so that a
// person can see that no payment is among them.
func (f *File) Ignored() []Ignored { return f.ignored }

// GeneratedIDs reports whether ids come from IDPrefix and the rows' positions.
func (f *File) GeneratedIDs() bool { return f.options.IDPrefix != "" }

// Name is the file's name, without its folder.
func (f *File) Name() string { return f.input.Name }

// SHA256 is the hash of the file's bytes, in hex.
func (f *File) SHA256() (string, error) { return f.input.SHA256() }

// Close releases the file.
func (f *File) Close() error { return f.input.Close() }

func (f *File) cell(r table.Record, fld field) string { return r.Cell(f.layout[fld]) }

func (f *File) at(row int, err error) error { return table.At(f.table.Name, row, err) }
