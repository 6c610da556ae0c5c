package proof

import (
	"cmp"
	"maps"
	"slices"
)

// sums has the terms of each line.
type sums map[lineKey]terms

type lineKey struct{ payer, currency string }

func (k lineKey) compare(other lineKey) int {
	return cmp.Or(cmp.Compare(k.payer, other.payer), cmp.Compare(k.currency, other.currency))
}

func (s sums) add(payer, currency string, name Figure, amount decimal) {
	key := lineKey{payer: payer, currency: currency}
	if s[key] == nil {
		s[key] = terms{}
	}
	s[key][name] = s[key][name].plus(amount)
}

// lines gives them in order of payer and currency.
func (s sums) lines() []ReportLine {
	lines := []ReportLine{}
	for _, key := range slices.SortedFunc(maps.Keys(s), lineKey.compare) {
		lines = append(lines, s[key].line(key))
	}
	return lines
}

// terms has a line's amounts. One that is missing is zero.
type terms map[Figure]decimal

func (t terms) sum(names ...Figure) (total decimal) {
	for _, name := range names {
		total = total.plus(t[name])
	}
	return total
}

// line writes each amount with the most decimals that any of them has.
func (t terms) line(key lineKey) ReportLine {
	digits := 0
	for _, amount := range t {
		digits = max(digits, amount.digits())
	}
	written := func(name Figure) string { return t[name].withDigits(digits) }
	toAccountFor := t.sum(Opening, Received)
	accountedFor := t.sum(Settled, Rejected, Cancelled, Closing)
	return ReportLine{
		Payer:     key.payer,
		Currency:  key.currency,
		Opening:   written(Opening),
		Received:  written(Received),
		Settled:   written(Settled),
		Rejected:  written(Rejected),
		Cancelled: written(Cancelled),
		Closing:   written(Closing),
		Balanced:  toAccountFor.equals(accountedFor),
	}
}
