package table

import (
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const maxDateBytes = 60

const (
	midnightWithZone = `00:00(:00(\.0+)?)? ?(Z|UTC|[+-]\d\d:?\d\d)`
	timeWithoutZone  = `\d\d?:\d\d(:\d\d(\.\d+)?)?(\pZ?[AP]M)?`
	weekday          = `mon|tues?|wed|thu(rs?)?|fri|sat|sun|(mon|tues|wednes|thurs|fri|satur|sun)day`
)

var (
	// timeOfDay matches a time that can be dropped from a date. A time with a zone can't be, unless it is
	// midnight, because the day that such an instant falls on depends on the reader's zone.
	timeOfDay = regexp.MustCompile(`(?i)(T|,?\pZ+)(` + midnightWithZone + `|` + timeWithoutZone + `)$`)
	ordinal   = regexp.MustCompile(`^(\d\d?)(st|nd|rd|th|er)$`)
	// filler is the words of a long date that say nothing: "Mon, 4 de maio de 2026".
	filler = regexp.MustCompile(`^(of|de|` + weekday + `)$`)
)

// monthNames are in English, Portuguese, Spanish, German and French.
var monthNames = [12]string{
	"january janeiro enero januar janvier",
	"february fevereiro febrero februar février",
	"march março marzo märz mrz mars",
	"april abril avril",
	"may maio mayo mai",
	"june junho junio juni juin",
	"july julho julio juli juillet",
	"august agosto août",
	"september setembro septiembre septembre",
	"october outubro octubre oktober octobre",
	"november novembro noviembre novembre",
	"december dezembro diciembre dezember décembre",
}

// ReadDate reads "2026-12-28", "28/12/26", "28-Dec-26", "December 28, 2026" and
// the like, and drops a time of day. There are no readings if it is not a date.
func ReadDate(cell string) Readings {
	if len(cell) > maxDateBytes {
		return Readings{}
	}
	if _, err := time.Parse(time.DateOnly, cell); err == nil {
		return certain(cell)
	}
	parts := dateParts(cell)
	if len(parts) != 3 {
		return Readings{}
	}
	first, middle, last := parts[0], parts[1], parts[2]
	switch {
	case allDigits(first) && len(first) == 4:
		return certain(isoDate(first, middle, last))
	case !allDigits(first):
		// The month's name comes first.
		return certain(isoDate(last, first, middle))
	case !allDigits(middle):
		// Spreadsheets write 30-Mar-11 with the day first in every locale.
		return certain(isoDate(last, middle, first))
	}
	return Readings{
		dayFirst:   isoDate(last, middle, first),
		monthFirst: isoDate(last, first, middle),
		yearFirst:  isoDate(first, middle, last),
	}
}

// certain is a date that reads the same under every convention.
func certain(date string) Readings { return Readings{date, date, date} }

// isCompactDate matches a date such as 20261228.
func isCompactDate(cell string) bool {
	if len(cell) != 8 || !allDigits(cell) {
		return false
	}
	century := cell[:2]
	return century == "19" || century == "20"
}

// dateParts gives the numbers and names in a date, as they stand.
func dateParts(cell string) []string {
	if strings.Contains(cell, ":") {
		cell = timeOfDay.ReplaceAllString(cell, "")
	}
	if isCompactDate(cell) {
		return []string{cell[:4], cell[4:6], cell[6:]}
	}
	words := strings.FieldsFunc(strings.ToLower(cell), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("/-.,'年月日", r)
	})
	parts := words[:0]
	for _, word := range words {
		if allDigits(word) {
			parts = append(parts, word)
		} else if !filler.MatchString(word) {
			parts = append(parts, ordinal.ReplaceAllString(word, "$1"))
		}
	}
	return parts
}

// isoDate gives "" unless the calendar has that day. The month may be a number or a name.
func isoDate(yearText, monthText, dayText string) string {
	year := yearNumber(yearText)
	day := smallNumber(dayText, 2)
	month := smallNumber(monthText, 2)
	if month < 0 {
		month = monthNumber(monthText)
	}
	if year < 0 || month < 1 || month > 12 || day < 1 {
		return ""
	}
	// time.Date turns 31 April into 1 May.
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if date.Day() != day {
		return ""
	}
	return date.Format(time.DateOnly)
}

// yearNumber reads four digits, or two as a year from 1970 to 2069. It gives -1 for anything else.
func yearNumber(text string) int {
	year := smallNumber(text, 4)
	switch {
	case year < 0:
		return -1
	case len(text) == 4:
		return year
	case len(text) != 2:
		return -1
	case year < 70:
		return 2000 + year
	}
	return 1900 + year
}

// smallNumber gives -1 unless the text is a number of at most so many digits.
func smallNumber(text string, maxDigits int) int {
	if len(text) > maxDigits || !allDigits(text) {
		return -1
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		return -1
	}
	return n
}

// monthNumber takes a name, or three or more of its letters if only one month
// starts with them. It gives 0 for anything else.
func monthNumber(word string) (month int) {
	if len(word) < 3 {
		return 0
	}
	for i, names := range monthNames {
		if strings.HasPrefix(names, word) || strings.Contains(names, " "+word) {
			if month != 0 {
				return 0
			}
			month = i + 1
		}
	}
	return month
}
