// Package render lays out a command's answer for people at a terminal.
package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// Page collects lines and tables. The zero value is empty.
type Page struct{ out strings.Builder }

func (p *Page) String() string { return p.out.String() }

// Linef adds a line.
func (p *Page) Linef(format string, args ...any) {
	p.out.WriteString(printable(fmt.Sprintf(format, args...)) + "\n")
}

// Facts adds a line for each pair of label and value. It leaves out a pair whose value is empty.
func (p *Page) Facts(pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		label, value := pair[0], pair[1]
		if value != "" {
			p.Linef("  %-14s %s", label, value)
		}
	}
}

// Table adds a table, set off from what came before; with no rows it adds nothing.
// A heading that starts with ">" aligns its column to the right.
func (p *Page) Table(headings []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	t := newTable(headings)
	for _, cells := range rows {
		row := make(table.Row, len(cells))
		for i, cell := range cells {
			row[i] = printable(cell)
		}
		t.AppendRow(row)
	}
	if p.out.Len() > 0 {
		p.out.WriteString("\n")
	}
	p.out.WriteString(t.Render() + "\n")
}

// newTable starts a table with no borders, and two spaces between its columns.
func newTable(headings []string) table.Writer {
	style := table.StyleDefault
	style.Options = table.OptionsNoBordersAndSeparators
	style.Box.PaddingLeft = ""
	style.Box.PaddingRight = "  "

	var header table.Row
	var columns []table.ColumnConfig
	for i, heading := range headings {
		name, alignRight := strings.CutPrefix(heading, ">")
		header = append(header, name)
		if alignRight {
			column := table.ColumnConfig{Number: i + 1, Align: text.AlignRight, AlignHeader: text.AlignRight}
			columns = append(columns, column)
		}
	}

	t := table.NewWriter()
	t.SetStyle(style)
	t.SuppressTrailingSpaces()
	t.AppendHeader(header)
	t.SetColumnConfigs(columns)
	return t
}

// printable turns control characters into spaces, so that text from users can't send commands to the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, s)
}

// Number writes a count with thousands marks.
func Number[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	sign := ""
	if n < 0 {
		sign = "-"
		digits = digits[1:]
	}
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return sign + digits
}

// Count writes "1 batch" or "1,200 batches".
func Count[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Number(n) + " " + many
}

// Age writes a duration in its one or two largest units: "14m", "2d 3h".
func Age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < day:
		return fmt.Sprintf("%dh %dm", d/time.Hour, d%time.Hour/time.Minute)
	default:
		return fmt.Sprintf("%dd %dh", d/day, d%day/time.Hour)
	}
}
