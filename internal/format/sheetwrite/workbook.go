package sheetwrite

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/xuri/excelize/v2"
)

const (
	// MaxSheetRows is how many rows fit under the header of one sheet.
	MaxSheetRows = excelize.TotalRows - 1
	columnWidth  = 20
)

// Workbook is an XLSX file in the making. Its rows wait in temporary files, which Close removes.
type Workbook struct {
	// RowsPerSheet is where a table goes on in another sheet. It starts as MaxSheetRows.
	RowsPerSheet int

	file     *excelize.File
	scratch  string
	hasSheet bool
	// styles has the id of the style for each cell format that is in use.
	styles map[string]int
}

// NewWorkbook makes one with no sheets.
func NewWorkbook() (*Workbook, error) {
	// If excelize can't make a temporary file, it keeps the rows in memory and says nothing. This fails first.
	scratch, err := os.MkdirTemp("", "settlebatch-workbook-")
	if err != nil {
		return nil, fmt.Errorf("a workbook needs a folder for temporary files; set TMPDIR to one: %w", err)
	}
	return &Workbook{
		RowsPerSheet: MaxSheetRows,
		file:         excelize.NewFile(excelize.Options{TmpDir: scratch}),
		scratch:      scratch,
		styles:       map[string]int{},
	}, nil
}

// AddTable starts a sheet. Rows that don't fit go on in the sheets "NAME 2", "NAME 3" and so on, each with the header.
// End one table before you add the next.
func (b *Workbook) AddTable(name string, columns []Column) (Table, error) {
	t := &sheetTable{book: b, name: name, columns: columns}
	return t, t.startSheet()
}

// Save writes the workbook, once its tables have ended.
func (b *Workbook) Save(w io.Writer) error {
	// excelize would put the whole archive together in memory, so the archive is sent past its buffer.
	b.file.SetZipWriter(func(io.Writer) excelize.ZipWriter { return zip.NewWriter(w) })
	return b.file.Write(io.Discard)
}

// Close removes the temporary files.
func (b *Workbook) Close() error { return errors.Join(b.file.Close(), os.RemoveAll(b.scratch)) }

func (b *Workbook) addSheet(name string) (*excelize.StreamWriter, error) {
	// A new file already has one sheet, which becomes our first.
	if !b.hasSheet {
		b.hasSheet = true
		if err := b.file.SetSheetName("Sheet1", name); err != nil {
			return nil, err
		}
	}
	if _, err := b.file.NewSheet(name); err != nil {
		return nil, err
	}
	return b.file.NewStreamWriter(name)
}

func (b *Workbook) styleOf(format string) (int, error) {
	if style, known := b.styles[format]; known {
		return style, nil
	}
	custom := format
	style, err := b.file.NewStyle(&excelize.Style{CustomNumFmt: &custom})
	b.styles[format] = style
	return style, err
}

type sheetTable struct {
	book    *Workbook
	name    string
	columns []Column

	sheet *excelize.StreamWriter
	// sheets counts the table's sheets, and rows those under the header of the last.
	sheets, rows int
}

// startSheet writes the names of the columns in bold, in a row that stays in view.
func (t *sheetTable) startSheet() (err error) {
	t.sheets++
	t.rows = 0
	name := t.name
	if t.sheets > 1 {
		name = fmt.Sprint(t.name, " ", t.sheets)
	}
	if t.sheet, err = t.book.addSheet(name); err != nil {
		return err
	}
	bold, err := t.book.file.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}})
	if err != nil {
		return err
	}
	var header []any
	for _, column := range t.columns {
		header = append(header, excelize.Cell{StyleID: bold, Value: column.Name})
	}
	return errors.Join(
		t.sheet.SetColWidth(1, len(t.columns), columnWidth),
		t.sheet.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}),
		t.sheet.SetRow("A1", header),
	)
}

// AddRow lets a last column's text that is too long for a cell go on in the cells to its right.
func (t *sheetTable) AddRow(cells []string) error {
	if t.rows == t.book.RowsPerSheet {
		if err := t.End(); err != nil {
			return err
		}
		if err := t.startSheet(); err != nil {
			return err
		}
	}
	last := len(cells) - 1
	cells = append(cells[:last:last], cutToFit(cells[last])...)
	values := make([]any, len(cells))
	for i, text := range cells {
		if text == "" {
			continue
		}
		column := t.columns[min(i, last)]
		if !fitsCell(text) {
			return fmt.Errorf("a text in the column %s is too long for a workbook; write CSV instead", column.Name)
		}
		value, format := cellOf(column.Kind, text)
		style, err := t.book.styleOf(format)
		if err != nil {
			return err
		}
		values[i] = excelize.Cell{StyleID: style, Value: value}
	}
	t.rows++
	return t.sheet.SetRow(fmt.Sprint("A", t.rows+1), values)
}

func (t *sheetTable) End() error { return t.sheet.Flush() }
