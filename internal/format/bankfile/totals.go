package bankfile

import (
	"errors"
	"slices"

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
	isDated := len(s.daysOf(row)) > 0
	isSum := isEntry && above.has(entry.Amount.Minor)

	var movedMoney bool
	switch {
	case found == noLabel:
		// An unknown label, or none at all, may still stand by a total.
		mayBeTotal := s.dated && !isDated && (startsAsTotal(row) || (isEntry && !s.hasReference(row)))
		movedMoney = !mayBeTotal || (isEntry && !isSum)
	case isEntry && (isDated || !s.dated) && s.isPayment(row, entry):
		movedMoney = true
	case found == totalLabel && isDated:
		// Total is also a company's name, but an entry is seldom the sum of several above it.
		isTotal := (isSum && above.count > 1) || (isEntry && above.leadsTo(entry.Amount.Minor))
		movedMoney = !isTotal && !errors.Is(err, errNoAmount) && !errors.Is(err, errBothAmounts)
	case found == totalLabel:
		movedMoney = !s.dated && isEntry && !isSum
	}

	switch {
	case movedMoney:
		return entry, err
	case isEntry && s.layout.wasKnown:
		// The first release took it for an entry, so it has to stay in the statement's digest.
		entry.IsTotal = true
		return entry, nil
	case found == openingLabel || found == closingLabel:
		return s.balanceLine(row, found)
	}
	return line{label: totalLabel}, nil
}

// isPayment is true of a row whose label is only a payment's text, as "Final balance" may be. Such a row has another
// reference too, or an amount beside its balance.
func (s statementSheet) isPayment(row table.Row, entry line) bool {
	size := abs(entry.Amount.Minor)
	changesBalance := entry.Balance != nil && size != 0 && size != abs(entry.Balance.Minor)
	return changesBalance || s.hasReference(row)
}

// hasReference reports whether a row has text that may be an id, and is not a label.
func (s statementSheet) hasReference(row table.Row) bool {
	row = s.whole(row)
	return slices.ContainsFunc(referenceFields, func(field string) bool {
		cell := row.Text(field)
		return table.HasContent(cell) && laterLabel(cell) == noLabel
	})
}

// rowSums adds up the entries so far, whatever their currencies, as a spreadsheet would. It only helps to recognise a
// total, so an overflow does no harm.
type rowSums struct {
	count           int
	debits, credits int64
	// opening is nil until a row has given the opening balance.
	opening *int64
}

func (s *rowSums) add(l line) {
	if l.label == openingLabel {
		s.opening = &l.balance.Minor
	}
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
	return s.count > 0 && (size == s.debits || size == s.credits || size == abs(s.credits-s.debits))
}

// leadsTo reports whether an amount is the balance after the entries.
func (s rowSums) leadsTo(minor int64) bool {
	return s.opening != nil && minor == *s.opening+s.credits-s.debits
}
