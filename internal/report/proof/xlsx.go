package proof

import (
	"errors"
	"io"

	"github.com/xuri/excelize/v2"

	"example.com/settlebatch/internal/format/sheetwrite"
)

const columnWidth = 22

// WriteXLSX writes a workbook with a sheet for each section.
func WriteXLSX(w io.Writer, sections []Section) (err error) {
	file := workbook{File: excelize.NewFile(), styles: map[string]int{}}
	defer func() { err = errors.Join(err, file.Close()) }()
	// A new workbook already has one sheet, which becomes the first section's.
	if err := file.SetSheetName("Sheet1", sections[0].Name); err != nil {
		return err
	}
	for _, s := range sections {
		if err := file.addSheet(s); err != nil {
			return err
		}
	}
	return file.Write(w)
}

type workbook struct {
	*excelize.File
	// styles has the id of the style for each cell format that is in use.
	styles map[string]int
}

func (w workbook) addSheet(s Section) error {
	if _, err := w.NewSheet(s.Name); err != nil {
		return err
	}
	if err := w.setHeader(s); err != nil {
		return err
	}
	for i, row := range s.Rows {
		// Rows count from 1, and the first is the header.
		if err := w.setRow(s, i+2, row); err != nil {
			return err
		}
	}
	return nil
}

// setHeader writes the names of the columns in bold, in a row that stays in view.
func (w workbook) setHeader(s Section) error {
	bold, err := w.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}})
	if err != nil {
		return err
	}
	names := s.columnNames()
	lastColumn, err := excelize.ColumnNumberToName(len(names))
	if err != nil {
		return err
	}
	return errors.Join(
		w.SetSheetRow(s.Name, "A1", &names),
		w.SetRowStyle(s.Name, 1, 1, bold),
		w.SetColWidth(s.Name, "A", lastColumn, columnWidth),
		w.SetPanes(s.Name, &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}),
	)
}

func (w workbook) setRow(s Section, number int, row []string) error {
	for column, text := range row {
		if text == "" {
			continue
		}
		cell, err := excelize.CoordinatesToCellName(column+1, number)
		if err != nil {
			return err
		}
		if s.isNumeric(column) {
			err = w.setNumber(s.Name, cell, text)
		} else {
			err = w.setText(s.Name, cell, text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// setNumber stores a decimal's own digits, so that it never passes through a float here. A decimal that a
// spreadsheet would round is stored as text.
func (w workbook) setNumber(sheet, cell, decimal string) error {
	format, fits := sheetwrite.NumberFormat(decimal)
	if !fits {
		return w.setText(sheet, cell, decimal)
	}
	if err := w.SetCellDefault(sheet, cell, decimal); err != nil {
		return err
	}
	return w.setFormat(sheet, cell, format)
}

func (w workbook) setText(sheet, cell, text string) error {
	if err := w.SetCellStr(sheet, cell, text); err != nil {
		return err
	}
	return w.setFormat(sheet, cell, sheetwrite.TextFormat)
}

func (w workbook) setFormat(sheet, cell, format string) error {
	if _, known := w.styles[format]; !known {
		style, err := w.NewStyle(&excelize.Style{CustomNumFmt: &format})
		if err != nil {
			return err
		}
		w.styles[format] = style
	}
	return w.SetCellStyle(sheet, cell, cell, w.styles[format])
}
