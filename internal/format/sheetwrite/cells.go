package sheetwrite

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

const (
	// TextFormat is the cell format that shows a value as it was written.
	TextFormat = "@"
	// maxDigits is how many digits of a number a spreadsheet keeps.
	maxDigits = 15
)

// NumberFormat gives the cell format that shows all of a decimal's places. It reports false if a spreadsheet would
// round the decimal, which must then be stored as text.
func NumberFormat(decimal string) (format string, fits bool) {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(decimal, "-"), ".")
	format = "#,##0"
	if fraction != "" {
		format += "." + strings.Repeat("0", len(fraction))
	}
	return format, len(whole)+len(fraction) <= maxDigits
}

// cellOf gives a workbook's value and cell format. What a workbook can't hold exactly as its kind stays text.
func cellOf(kind Kind, text string) (value any, format string) {
	switch kind {
	case Number:
		// excelize streams a number only from a float64, and writes the shortest digits that give that float. For a
		// decimal of up to 15 digits those are the decimal's own, so the file has the exact amount.
		format, fits := NumberFormat(text)
		if number, err := strconv.ParseFloat(text, 64); err == nil && fits {
			return number, format
		}
	case Date:
		if day, err := time.Parse(time.DateOnly, text); err == nil {
			return day, "yyyy-mm-dd"
		}
	case Time:
		if moment, err := time.Parse(TimeLayout, text); err == nil {
			return moment, "yyyy-mm-dd hh:mm:ss"
		}
	}
	return text, TextFormat
}

// fitsCell counts bytes, of which a text never has fewer than it has characters as a workbook counts them.
func fitsCell(text string) bool { return len(text) <= excelize.TotalCellChars }

// cutToFit gives one or more parts that each fit a cell.
func cutToFit(text string) (parts []string) {
	for !fitsCell(text) {
		end := excelize.TotalCellChars
		for !utf8.RuneStart(text[end]) {
			end--
		}
		parts = append(parts, text[:end])
		text = text[end:]
	}
	return append(parts, text)
}
