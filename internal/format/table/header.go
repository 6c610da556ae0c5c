package table

import (
	"fmt"
	"strings"
	"unicode"
)

// NoHeaderError means that no row near the top of a file is its header.
type NoHeaderError struct {
	Name string
	// Closest is the first of the rows with the most text cells.
	Closest Record
}

func (e *NoHeaderError) Error() string {
	return fmt.Sprintf("%s: found no header in the first %d rows", e.Name, MaxTitleRows+1)
}

// Explain adds the columns that were wanted, and those of the closest row. A required "a|b" is met by either.
func (e *NoHeaderError) Explain(required []string) error {
	const maxCellsShown = 40
	wanted := strings.ReplaceAll(strings.Join(required, ", "), "|", " or ")
	shown := e.Closest.Cells[:min(len(e.Closest.Cells), maxCellsShown)]
	return fmt.Errorf("%w; it must have the columns %s, and row %d has %.40q", e, wanted, e.Closest.Number, shown)
}

// findHeader takes the source in which the header comes first, and among those
// the one that gives it the most columns.
func (t *Table) findHeader(sources []source, isHeader func([]string) bool) error {
	var nearestMiss search
	for _, records := range sources {
		result := searchHeader(records, isHeader)
		if !result.found {
			if result.nearerThan(nearestMiss) {
				nearestMiss = result
			}
			continue
		}
		if t.records == nil || isBetterHeader(result.row, t.Header) {
			t.Header = result.row
			t.records = records
		}
	}
	switch {
	case t.records != nil:
		return nil
	case nearestMiss.err != nil:
		return nearestMiss.err
	case nearestMiss.row.Number == 0:
		return fmt.Errorf("%s has no text in its first %d rows", t.Name, MaxTitleRows+1)
	}
	return &NoHeaderError{Name: t.Name, Closest: nearestMiss.row}
}

func isBetterHeader(candidate, best Record) bool {
	if candidate.Number != best.Number {
		return candidate.Number < best.Number
	}
	return candidate.Filled() > best.Filled()
}

// search is the result of looking for the header in one source.
type search struct {
	found bool
	// row is the header. If there is none, it is the first of the rows with the most text cells.
	row       Record
	textCells int
	// err is what stopped the reading, if anything did.
	err error
}

// nearerThan reports which of two failed searches better explains why there is no header.
func (s search) nearerThan(other search) bool {
	if s.textCells != other.textCells {
		return s.textCells > other.textCells
	}
	if s.err != nil || other.err != nil {
		return other.err == nil
	}
	return other.looksUnsplit() && !s.looksUnsplit()
}

// looksUnsplit is true if a cell has a separator that, unlike a comma, is seldom part of a column's name.
func (s search) looksUnsplit() bool {
	return strings.ContainsAny(strings.Join(s.row.Cells, ""), ";\t|")
}

func searchHeader(records source, isHeader func([]string) bool) search {
	var miss search
	for record, err := range records() {
		if err != nil {
			miss.err = err
			break
		}
		if record.Number > MaxTitleRows+1 {
			break
		}
		if isHeader(record.Cells) {
			return search{found: true, row: record}
		}
		textCells := countTextCells(record.Cells)
		if miss.row.Number == 0 || textCells > miss.textCells {
			miss.row = record
			miss.textCells = textCells
		}
	}
	return miss
}

func countTextCells(cells []string) (n int) {
	for _, cell := range cells {
		if strings.ContainsFunc(cell, unicode.IsLetter) {
			n++
		}
	}
	return n
}
