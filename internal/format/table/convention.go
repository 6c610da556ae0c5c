package table

import (
	"fmt"
	"slices"
	"strings"
)

const maxConventions = 3

// Readings are what a cell means under each way of writing its kind of value:
// a plain decimal or an ISO date, or "" where it can't be written that way.
// The zero value is a cell that nothing can read.
type Readings [maxConventions]string

// Any reports whether some convention can read the cell.
func (r Readings) Any() bool { return r != Readings{} }

// Convention works out how a column writes its values, from all of them. Call
// Observe for each cell and then Choose, and only then Read.
type Convention struct {
	field string
	flag  string
	// names are the flag's values, in the order of Readings.
	names []string
	// meanings say in words what each name stands for.
	meanings []string
	// given is the flag's value, if there was one.
	given string
	// ruledOut has, for each convention, the first cell that it can't read.
	ruledOut [maxConventions]sighting
	// differ has, for each pair of conventions, the first cell that they read differently.
	differ [maxConventions][maxConventions]sighting
	// doubtful are the first few cells that have several readings.
	doubtful []sighting
	// chosen is the convention that Read uses.
	chosen int
}

// sighting is a cell that proved something. The zero value means that no cell has.
type sighting struct {
	row      int
	cell     string
	readings Readings
}

func (s sighting) happened() bool { return s.row != 0 }

// NewDecimalConvention is for a column of numbers. decimal is "", "." or ",".
func NewDecimalConvention(field, decimal string) (*Convention, error) {
	return checkFlag(&Convention{
		field:    field,
		flag:     "--decimal",
		names:    []string{".", ","},
		meanings: []string{"a decimal point", "a decimal comma"},
		given:    decimal,
	})
}

var dateOrders = []string{"dmy", "mdy", "ymd"}

// NewDateConvention is for a column of dates. order is "", "dmy", "mdy" or "ymd".
func NewDateConvention(field, order string) (*Convention, error) {
	return checkFlag(&Convention{
		field:    field,
		flag:     "--date-order",
		names:    dateOrders,
		meanings: []string{"the day first", "the month first", "the year first"},
		given:    strings.ToLower(order),
	})
}

func checkFlag(c *Convention) (*Convention, error) {
	if c.given != "" && !slices.Contains(c.names, c.given) {
		return nil, optionErrorf(`%s %.40q must be "%s"`, c.flag, c.given, strings.Join(c.names, `" or "`))
	}
	return c, nil
}

// possible reports whether the flag and the cells so far allow the i-th convention.
func (c *Convention) possible(i int) bool {
	if c.ruledOut[i].happened() {
		return false
	}
	return c.given == "" || c.given == c.names[i]
}

// Observe takes a cell as evidence. It fails if the cell contradicts the flag or
// an earlier cell: then no other value of the column can be trusted either.
func (c *Convention) Observe(row int, cell string, readings Readings) error {
	if !readings.Any() {
		return nil
	}
	seen := sighting{row: row, cell: cell, readings: readings}
	fits := false
	for i := range c.names {
		if !c.possible(i) {
			continue
		}
		if readings[i] == "" {
			c.ruledOut[i] = seen
			continue
		}
		fits = true
		for j := range i {
			differs := readings[j] != "" && readings[j] != readings[i]
			if differs && !c.differ[j][i].happened() {
				c.differ[j][i] = seen
			}
			if differs {
				c.noteDoubtful(seen)
			}
		}
	}
	if !fits {
		return c.contradiction(seen)
	}
	return nil
}

func (c *Convention) noteDoubtful(seen sighting) {
	isSame := func(earlier sighting) bool { return earlier.cell == seen.cell }
	if len(c.doubtful) < maxSamples && !slices.ContainsFunc(c.doubtful, isSame) {
		c.doubtful = append(c.doubtful, seen)
	}
}

// contradiction says what ruled out the convention that a cell is written in.
func (c *Convention) contradiction(seen sighting) error {
	own := slices.IndexFunc(seen.readings[:], func(reading string) bool { return reading != "" })
	if c.given != "" {
		return fmt.Errorf("%s %.40q has %s, but %s is %q", c.field, seen.cell, c.meanings[own], c.flag, c.given)
	}
	earlier := c.ruledOut[own]
	return fmt.Errorf("%s %.40q has %s, but %.40q in row %d does not; write the whole column one way",
		c.field, seen.cell, c.meanings[own], earlier.cell, earlier.row)
}

// Choose picks the convention. If those that are left disagree about a cell, it
// gives an *AmbiguityError and that cell's row.
func (c *Convention) Choose() (row int, err error) {
	for i := range c.names {
		if !c.possible(i) {
			continue
		}
		c.chosen = i
		for j := range i {
			seen := c.differ[j][i]
			if seen.happened() && c.possible(j) {
				return seen.row, c.ambiguity(seen.cell, seen.readings[j], seen.readings[i])
			}
		}
	}
	return 0, nil
}

func (c *Convention) ambiguity(cell, one, other string) error {
	// A number's whole reading comes first: 1234 or 1.234.
	if strings.Contains(one, ".") {
		one, other = other, one
	}
	doubt := &AmbiguityError{
		Field: c.field,
		Flag:  c.flag,
		text:  fmt.Sprintf("%s %.40q could be %s or %s; pass %s", c.field, cell, one, other, c.flag),
	}
	for _, seen := range c.doubtful {
		doubt.Samples = append(doubt.Samples, Sample{Row: seen.row, Cell: seen.cell})
	}
	for i, name := range c.names {
		if !c.possible(i) {
			continue
		}
		doubt.Choices = append(doubt.Choices, Choice{Value: name, Meaning: c.meanings[i]})
		for k, seen := range c.doubtful {
			doubt.Samples[k].Readings = append(doubt.Samples[k].Readings, seen.readings[i])
		}
	}
	return doubt
}

// Read gives a cell's value under the chosen convention, or "" if it has none.
func (c *Convention) Read(readings Readings) string { return readings[c.chosen] }
