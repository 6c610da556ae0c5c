package bankfile

import (
	"cmp"

	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/settlement"
)

// assemble takes the balances from labelled rows, or else from a running balance.
func assemble(lines []line) (s iso20022.Statement) {
	s.Kind = iso20022.Export
	var booked []line
	for _, l := range lines {
		if len(l.Days) == 1 {
			s.Day = max(s.Day, l.Days[0])
		}
		switch l.label {
		case openingLabel:
			s.Opening = cmp.Or(s.Opening, l.balance)
		case closingLabel:
			s.Closing = l.balance
		default:
			s.Entries = append(s.Entries, l.Entry)
			if l.Booked {
				booked = append(booked, l)
			}
		}
	}
	opening, closing := endsOfRunningBalance(booked)
	s.Opening = cmp.Or(s.Opening, opening)
	s.Closing = cmp.Or(s.Closing, closing)
	return s
}

// endsOfRunningBalance gives nil for both if the first or the last line has no balance.
func endsOfRunningBalance(lines []line) (opening, closing *settlement.Money) {
	if len(lines) == 0 {
		return nil, nil
	}
	oldest, newest := lines[0], lines[len(lines)-1]
	if oldest.balance == nil || newest.balance == nil {
		return nil, nil
	}
	if isNewestFirst(lines) {
		oldest, newest = newest, oldest
	}
	return &settlement.Money{Minor: oldest.balanceBefore(), Currency: oldest.Amount.Currency}, newest.balance
}

// isNewestFirst goes by the first two lines. The first must have a balance.
func isNewestFirst(lines []line) bool {
	if len(lines) < 2 || lines[1].balance == nil {
		return false
	}
	runsDown := lines[1].balanceBefore() == lines[0].balance.Minor
	runsUp := lines[0].balanceBefore() == lines[1].balance.Minor
	return runsUp && !runsDown
}
