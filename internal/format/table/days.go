package table

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// anyTime matches a time of day, with whatever follows it.
var anyTime = regexp.MustCompile(`(T|,?\pZ+)\d\d?:\d\d.*$`)

// The places of the orders of a date in its Readings.
const (
	dayFirst = iota
	monthFirst
	yearFirst
)

// Days reads a column of dates for a caller that can live with doubt. Unlike a Convention it refuses nothing, and
// gives every day that a cell could be. It takes a date as it is written, whatever time and zone follow it.
//
// Call Observe for each cell, and only then Read.
type Days struct {
	ruledOut [maxConventions]bool
	given    bool
}

// NewDays takes the order that a flag gave: "dmy", "mdy", "ymd" or "".
func NewDays(order string) *Days {
	days := &Days{given: order != ""}
	for i, name := range dateOrders {
		days.ruledOut[i] = days.given && !strings.EqualFold(order, name)
	}
	return days
}

// Observe rules out the orders that can't read a date.
func (d *Days) Observe(cell string) {
	readings := d.readings(cell)
	if d.given || !readings.Any() {
		return
	}
	for i, reading := range readings {
		d.ruledOut[i] = d.ruledOut[i] || reading == ""
	}
}

// Read gives the days that a cell could be, the earliest first. There are none if it is not a date. If the column
// is not all written one way, each cell speaks only for itself.
func (d *Days) Read(cell string) []string {
	var allowed, all []string
	for i, reading := range d.readings(cell) {
		if reading == "" {
			continue
		}
		all = append(all, reading)
		if !d.ruledOut[i] {
			allowed = append(allowed, reading)
		}
	}
	if allowed == nil {
		allowed = all
	}
	slices.Sort(allowed)
	return slices.Compact(allowed)
}

// SerialDay reads the number that a spreadsheet shows for a date that has lost its format. It gives "" unless that is
// a day of the years 2000 to 2099.
func SerialDay(cell string) string {
	const firstOf2000, lastOf2099 = 36526, 73050
	serial, err := strconv.Atoi(cell)
	if err != nil || serial < firstOf2000 || serial > lastOf2099 {
		return ""
	}
	return time.Date(2000, time.January, 1+serial-firstOf2000, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func (d *Days) readings(cell string) Readings {
	if strings.Contains(cell, ":") {
		cell = anyTime.ReplaceAllString(cell, "")
	}
	readings := ReadDate(cell)
	// Nearly every date such as 28.12.26 could also start with its year, but a year of two digits comes first only
	// before a hyphen, as in 26-12-28.
	differs := readings[dayFirst] != readings[yearFirst] || readings[monthFirst] != readings[yearFirst]
	hasOther := readings[dayFirst] != "" || readings[monthFirst] != ""
	if differs && hasOther && !d.given && !strings.Contains(cell, "-") {
		readings[yearFirst] = ""
	}
	return readings
}
