package bankfile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"example.com/settlebatch/internal/format/table"
)

// label is what a row says that it has in place of an entry.
type label int

const (
	noLabel label = iota
	openingLabel
	closingLabel
	// dailyLabel is that of a balance between two days' entries.
	dailyLabel
	// totalLabel is that of a sum, or of a balance that doesn't say which it is.
	totalLabel
)

// firstLabel matches the labels that the first release knew.
var firstLabel = regexp.MustCompile(`(?i)^(opening|closing)([ _]balance)?:?$`)

var laterLabels = meanings(map[label][]string{
	openingLabel: names("opening balance, beginning balance, starting balance, previous balance",
		"balance brought forward, brought forward, anfangssaldo, alter kontostand, alter saldo, solde initial",
		"letzter kontostand, saldovortrag",
		"ancien solde, solde precedent, beginsaldo, saldo anterior, saldo inicial"),
	closingLabel: names("closing balance, ending balance, final balance, balance carried forward, carried forward",
		"endsaldo, schlusssaldo, neuer kontostand, neuer saldo, solde final, nouveau solde, eindsaldo, saldo final"),
	dailyLabel: names("daily balance, tagessaldo, saldo do dia"),
	totalLabel: names("total, totals, grand total, subtotal, sub total, sum, total amount, total debits",
		"total credits, summe, gesamt, gesamtsumme, gesamtbetrag, zwischensumme, total general, totaux, totaal",
		"total geral, totais, totales, suma, balance, kontostand, saldo, solde"),
})

// beforeDate matches the words that lead from a label to its date, as in "Opening balance as of 1/12/2026".
var beforeDate = regexp.MustCompile(` (as of|as at|at|on|am|per|vom|au|op|em|al)$`)

var dateWithin = regexp.MustCompile(`\d[./-]\d\d?[./-]\d`)

const maxLabelBytes = 60

// labelOf also reports whether the first release knew the label.
func labelOf(row table.Row) (found label, wasKnown bool) {
	for _, cell := range row.Cells {
		if len(cell) > maxLabelBytes || !strings.ContainsFunc(cell, unicode.IsLetter) {
			continue
		}
		if match := firstLabel.FindStringSubmatch(cell); match != nil {
			if strings.EqualFold(match[1], "opening") {
				return openingLabel, true
			}
			return closingLabel, true
		}
		found = cmp.Or(found, laterLabel(cell))
	}
	return found, false
}

// spacedOut matches "s a l d o".
var spacedOut = regexp.MustCompile(`^\pL( \pL)+$`)

// startsAsTotal is true of a row whose first text is such as "Total (2 transactions)".
func startsAsTotal(row table.Row) bool {
	text := row.Cell(slices.IndexFunc(row.Cells, table.HasContent))
	word, _, _ := strings.Cut(text, " ")
	return len(text) <= maxLabelBytes && laterLabel(word) == totalLabel
}

func laterLabel(cell string) label {
	words := phrase(cell)
	if spacedOut.MatchString(words) {
		words = strings.ReplaceAll(words, " ", "")
	}
	if !strings.ContainsFunc(cell, unicode.IsDigit) {
		return laterLabels[words]
	}
	// Any number but a date may be an id, as in "Final balance 1042".
	if !dateWithin.MatchString(cell) {
		return noLabel
	}
	bare := beforeDate.ReplaceAllString(words, "")
	// So may "SUM-2026-12-28".
	if laterLabels[bare] == totalLabel && bare == words {
		return noLabel
	}
	return laterLabels[bare]
}

// withoutNotes leaves out the rows of prose that end a file, such as "Exported on 28 December".
func withoutNotes(rows []table.Row, contentFields ...string) []table.Row {
	for len(rows) > 0 && isNote(rows[len(rows)-1], contentFields) {
		rows = rows[:len(rows)-1]
	}
	return rows
}

var (
	// prose starts with words. It has no separator, so it is not a row that was written with another.
	prose = regexp.MustCompile(`^[#*(\s]*(\pL[\pL']*[:\s]|\d+ \pL{4,}\)?$)[^;\t|]*$`)
	// wholeRow matches a row that has commas between its cells, and was quoted as one cell.
	wholeRow = regexp.MustCompile(`,[^\s\d]|,\d+\.\d`)
)

// isNote is true of a row that starts with prose, and has nothing in the fields that a real row must fill.
func isNote(row table.Row, contentFields []string) bool {
	start := slices.IndexFunc(row.Cells, table.HasContent)
	text := row.Cell(start)
	hasContent := slices.ContainsFunc(contentFields, func(field string) bool {
		cell := row.Text(field)
		return (cell != text && table.HasContent(cell)) || isNumber(cell) || isDate(cell)
	})
	found, _ := labelOf(row)
	return !hasContent && found == noLabel && prose.MatchString(text) && !wholeRow.MatchString(text)
}
