package bankfile

import (
	"example.com/settlebatch/internal/format/table"
)

// line reads a row as an entry, a balance or a total. A row that is to be left out gets totalLabel.
func (s statementSheet) line(row table.Row, above rowSums) (line, error) {
	found, labelWasKnown := labelOf(row)
	if labelWasKnown {
		return s.balanceLine(row, found)
	}
	entry, err := s.entryLine(row)
	isEntry := err == nil
	if found == noLabel || (found == totalLabel && !s.isTotal(row, entry, isEntry, above)) {
		return entry, err
	}
	switch {
	case isEntry && s.layout.wasKnown:
		// The first release took it for an entry, so it has to stay in the statement's digest.
		entry.IsTotal = true
		return entry, nil
	case found == openingLabel || found == closingLabel:
		return s.balanceLine(row, found)
	}
	return line{label: totalLabel}, nil
}

// isTotal decides a row that has the word "Total", which is also a company's name. An entry has a date if the others
// do, and is seldom the sum of those above it.
func (s statementSheet) isTotal(row table.Row, entry line, isEntry bool, above rowSums) bool {
	if len(s.daysOf(row)) > 0 {
		return isEntry && above.count > 1 && above.has(entry.Amount.Minor)
	}
	return s.dated || !isEntry || above.has(entry.Amount.Minor)
}

// rowSums adds up the entries so far, whatever their currencies, as a spreadsheet would. It only helps to recognise a
// total, so an overflow does no harm.
type rowSums struct {
	count           int
	debits, credits int64
}

func (s *rowSums) add(l line) {
	if l.label != noLabel || l.IsTotal {
		return
	}
	s.count++
	s.debits -= min(l.Amount.Minor, 0)
	s.credits += max(l.Amount.Minor, 0)
}

// has reports whether an amount is that of the debits, the credits or their net, with either sign.
func (s rowSums) has(minor int64) bool {
	size := abs(minor)
	return size == s.debits || size == s.credits || size == abs(s.credits-s.debits)
}
