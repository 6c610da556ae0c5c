package table

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxNumberBytes = 80
	// minusSigns are the hyphen, the minus, the en dash and an accountant's parentheses.
	minusSigns = "-\u2212\u2013()"
	// thousandsMarks include the curly apostrophe, and the spaces that are narrow or don't break.
	thousandsMarks = ",. '\u2019\u00A0\u202F\u2009"
)

// Number is a cell that contains an amount of money.
type Number struct {
	// Readings are unsigned plain decimals, for a Convention to choose from.
	// There are none if the cell is not a number.
	Readings Readings
	// Negative is set by a minus on either side, or by parentheses.
	Negative bool
	// Before and After are the currency signs or codes around the digits.
	Before, After Unit
}

// ReadNumber reads "1,234.50", "R$ 1.234,50", "(1 234,50 EUR)" and the like.
func ReadNumber(cell string) Number {
	start := strings.IndexFunc(cell, isDigit)
	if start < 0 || len(cell) > maxNumberBytes {
		return Number{}
	}
	end := strings.LastIndexFunc(cell, isDigit) + 1
	if endsInDecimalMark(cell[:start]) {
		start--
	}
	// A leading apostrophe is how a spreadsheet marks a number as text.
	prefix := strings.TrimPrefix(cell[:start], "'")
	digits := cell[start:end]
	suffix := cell[end:]

	before, ok := unitOf(prefix)
	if !ok {
		return Number{}
	}
	after, ok := unitOf(suffix)
	if !ok {
		return Number{}
	}
	return Number{
		Readings: Readings{plainDecimal(digits, "."), plainDecimal(digits, ",")},
		Negative: hasMinus(prefix) || hasMinus(suffix),
		Before:   before,
		After:    after,
	}
}

var scientific = regexp.MustCompile(`^-?\d([.,]\d+)?E\+\d\d$`)

// HasExponent is true of a long number as a spreadsheet shows it, such as 1.23457E+11. It may have lost digits.
func HasExponent(cell string) bool {
	// The first test saves running the slow pattern on every cell.
	return strings.Contains(cell, "E+") && scientific.MatchString(cell)
}

// NotANumber says why a field's cell can't be read as money.
func NotANumber(field, cell string) error {
	if HasExponent(cell) {
		return fmt.Errorf("%s %.40q has an exponent, so a spreadsheet may have rounded it; export all its digits",
			field, cell)
	}
	return fmt.Errorf("%s %.40q is not a number such as 1500.25", field, cell)
}

// endsInDecimalMark looks at the text before the first digit. The point of ".50" belongs to the number, and that
// of "Rs.50" to the currency's sign.
func endsInDecimalMark(prefix string) bool {
	if !strings.HasSuffix(prefix, ".") && !strings.HasSuffix(prefix, ",") {
		return false
	}
	beforeMark, _ := utf8.DecodeLastRuneInString(prefix[:len(prefix)-1])
	return !unicode.IsLetter(beforeMark)
}

func hasMinus(affix string) bool { return affix != "" && strings.ContainsAny(affix, minusSigns) }

// unitOf reads the text on one side of the digits. It reports false if that is more than a sign and a currency.
func unitOf(affix string) (Unit, bool) {
	if affix == "" {
		return "", true
	}
	text := strings.TrimFunc(affix, func(r rune) bool {
		return isPadding(r) || r == '+' || strings.ContainsRune(minusSigns, r)
	})
	if text == "" {
		return "", true
	}
	return ReadUnit(text)
}

// plainDecimal reads digits and marks with the given decimal mark, or gives "".
func plainDecimal(text, mark string) string {
	whole, fraction, hasMark := strings.Cut(text, mark)
	if hasMark && !allDigits(fraction) {
		return ""
	}
	switch {
	case allDigits(whole):
		if !hasMark || mark == "." {
			// It is plain already.
			return text
		}
	case whole == "":
		whole = "0"
	default:
		whole = ungroup(whole)
		if whole == "" {
			return ""
		}
	}
	if !hasMark {
		return whole
	}
	return whole + "." + fraction
}

// ungroup removes thousands marks, or gives "" unless one mark sets off groups of
// three (1,234,567) or, as in India, pairs and then three (12,34,567).
func ungroup(whole string) string {
	markAt := strings.IndexFunc(whole, func(r rune) bool { return !isDigit(r) })
	mark, _ := utf8.DecodeRuneInString(whole[markAt:])
	if whole[0] == '0' || !strings.ContainsRune(thousandsMarks, mark) {
		return ""
	}
	groups := strings.Split(whole, string(mark))
	if !wellGrouped(groups) {
		return ""
	}
	digits := strings.Join(groups, "")
	if !allDigits(digits) {
		return ""
	}
	return digits
}

// wellGrouped checks the lengths of two or more groups of digits.
func wellGrouped(groups []string) bool {
	size := len(groups[1])
	if size != 2 && size != 3 {
		return false
	}
	first, last := groups[0], groups[len(groups)-1]
	if first == "" || len(first) > size || len(last) != 3 {
		return false
	}
	for _, group := range groups[1 : len(groups)-1] {
		if len(group) != size {
			return false
		}
	}
	return true
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func allDigits(s string) bool {
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return false
		}
	}
	return s != ""
}
