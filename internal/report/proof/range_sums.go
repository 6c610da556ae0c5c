package proof

import (
	"cmp"
	"maps"
	"slices"
)

// ReportDay is one business date of a range, as its own proof has it.
type ReportDay struct {
	BusinessDate string       `json:"business_date"`
	Final        bool         `json:"final"`
	Balanced     bool         `json:"balanced"`
	Lines        []ReportLine `json:"lines" nullable:"false"`
}

// IsRange reports whether it is the proof of a range, even one of a single day.
func (r Report) IsRange() bool { return len(r.Days) > 0 }

// join makes one report of one or more days in a row.
func join(days []Report, gaps []Gap) Report {
	first, last := days[0], days[len(days)-1]
	r := Report{
		Timezone: last.Timezone,
		From:     first.From,
		Until:    last.Until,
		Final:    true,
		Balanced: len(withoutAccepted(gaps)) == 0,
		Closing:  last.Closing,
		Gaps:     gaps,
	}
	for _, day := range days {
		r.Final = r.Final && day.Final
		r.Balanced = r.Balanced && day.Balanced
		r.Positions = append(r.Positions, day.Positions...)
		r.Days = append(r.Days,
			ReportDay{BusinessDate: day.BusinessDate, Final: day.Final, Balanced: day.Balanced, Lines: day.Lines})
	}
	r.Positions = netOverWindows(r.Positions)
	r.Lines = r.linesOfDays()
	r.setFigures(talliesOfDays(days))
	return r
}

// talliesOfDays takes the opening of the first day, the flows of all, and the closing of the last.
func talliesOfDays(days []Report) tallies {
	all := tallies{}
	for i, day := range days {
		for _, line := range day.Figures {
			for _, name := range AllFigures {
				isInside := (name == Opening && i > 0) || (name == Closing && i < len(days)-1)
				if !isInside {
					all.add(tally{line.key(), name, *line.field(name)})
				}
			}
		}
	}
	return all
}

// linesOfDays takes the opening of the first day, the flows of all, and the closing of the last.
//
// A line balances if each day's does, and no open gap lies between them. Its own sum would be a weaker test, since two
// faults can cancel out, and it would be out by the amount of any gap that a person has accepted.
func (r Report) linesOfDays() []ReportLine {
	all := sums{}
	unbalanced := map[lineKey]bool{}
	for i, day := range r.Days {
		for _, line := range day.Lines {
			if i > 0 {
				line.Opening = ""
			}
			if i < len(r.Days)-1 {
				line.Closing = ""
			}
			all.addLine(line)
			unbalanced[line.key()] = unbalanced[line.key()] || !line.Balanced
		}
	}
	for _, gap := range r.OpenGaps() {
		if gap.At.After(r.From) && gap.At.Before(r.Until) {
			unbalanced[lineKey{payer: gap.Payer, currency: gap.Currency}] = true
		}
	}
	lines := all.lines()
	for i := range lines {
		lines[i].Balanced = !unbalanced[lines[i].key()]
	}
	return lines
}

// gapsOf gives, each once, the gaps that the days show. It also compares each day with the next, as a day's own proof
// does only if the two meet.
func gapsOf(days []Report) []Gap {
	var found []Gap
	for i := 1; i < len(days); i++ {
		earlier, later := &days[i-1], &days[i]
		found = append(found, compare(earlier.Until, earlier.closing(), later.opening())...)
	}
	for _, day := range days {
		found = append(found, day.Gaps...)
	}
	var gaps []Gap
	seen := map[string]bool{}
	for _, gap := range found {
		if !seen[gap.key()] {
			seen[gap.key()] = true
			gaps = append(gaps, gap)
		}
	}
	slices.SortStableFunc(gaps, func(a, b Gap) int { return a.At.Compare(b.At) })
	return gaps
}

// netOverWindows adds up each participant's positions in a schedule and currency. A sum has the last of its cutoffs.
func netOverWindows(positions []Position) []Position {
	type key struct{ schedule, currency, participant string }
	netted := map[key]Position{}
	for _, p := range positions {
		k := key{p.Schedule, p.Currency, p.Participant}
		sum := netted[k]
		p.Pays = string(decimal(p.Pays).plus(decimal(sum.Pays)))
		p.Receives = string(decimal(p.Receives).plus(decimal(sum.Receives)))
		p.Net = string(decimal(p.Net).plus(decimal(sum.Net)))
		if sum.Cutoff.After(p.Cutoff) {
			p.Cutoff = sum.Cutoff
		}
		netted[k] = p
	}
	sorted := slices.AppendSeq([]Position{}, maps.Values(netted))
	slices.SortFunc(sorted, func(a, b Position) int {
		return cmp.Or(
			cmp.Compare(a.Schedule, b.Schedule),
			cmp.Compare(a.Currency, b.Currency),
			cmp.Compare(a.Participant, b.Participant))
	})
	return sorted
}
