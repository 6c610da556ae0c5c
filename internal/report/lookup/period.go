package lookup

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/settlebatch/internal/format/table"
)

// Period is some dates as a person gave them: a month, or from one date to another, both included.
type Period struct {
	From, To, Month string
}

// Dates gives the first and the last date, like 2026-12-28. Either is empty if it was left out.
func (p Period) Dates() (first, last string, err error) {
	if p.Month != "" {
		if p.From != "" || p.To != "" {
			return "", "", fmt.Errorf("%w: give either a month, or from and to", ErrBadQuery)
		}
		return datesOfMonth(p.Month)
	}
	if first, err = ReadDate("from", p.From); err != nil {
		return "", "", err
	}
	if last, err = ReadDate("to", p.To); err != nil {
		return "", "", err
	}
	if last != "" && last < first {
		return "", "", fmt.Errorf("%w: from is %s, which is after to, %s", ErrBadQuery, first, last)
	}
	return first, last, nil
}

// firstDate is the earliest that the book can have.
const firstDate = "1970-01-01"

// ReadDate is ParseDate for the part of a query that has this name.
func ReadDate(name, text string) (string, error) {
	date, err := ParseDate(text)
	if err != nil {
		return "", fmt.Errorf("%w: %s: %w", ErrBadQuery, name, err)
	}
	return date, nil
}

// ParseDate takes any spelling that has only one meaning.
func ParseDate(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	readings := table.ReadDate(strings.TrimSpace(text))
	dates := slices.DeleteFunc(readings[:], func(date string) bool { return date < firstDate })
	slices.Sort(dates)
	switch dates = slices.Compact(dates); len(dates) {
	case 0:
		return "", fmt.Errorf("%.40q is not a date such as 2026-12-28", text)
	case 1:
		return dates[0], nil
	}
	return "", fmt.Errorf("%.40q could be %s; write the one that you mean", text, strings.Join(dates, " or "))
}

var monthLayouts = []string{"2006-1", "2006/1", "1/2006", "1.2006", "1-2006", "Jan 2006", "January 2006"}

func datesOfMonth(text string) (first, last string, err error) {
	for _, layout := range monthLayouts {
		start, err := time.Parse(layout, strings.TrimSpace(text))
		if first = start.Format(time.DateOnly); err == nil && first >= firstDate {
			return first, start.AddDate(0, 1, -1).Format(time.DateOnly), nil
		}
	}
	return "", "", fmt.Errorf("%w: month: %.40q is not a month such as 2026-12", ErrBadQuery, text)
}
