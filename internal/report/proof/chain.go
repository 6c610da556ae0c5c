package proof

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// The days form a chain: each opens at the amounts at which the one before closed. Reports that are added up together
// can't help doing so. A stored one can differ from the next, if the book has lost or changed an order in between.

// balances is what was open at one moment, for each payer and currency.
type balances map[lineKey]decimal

// balancesAt gives what the book, as it is today, had open at a moment.
type balancesAt func(context.Context, time.Time) (balances, error)

// side is how one day closes or opens. Its date is empty if that day has no report, and the book stands in for it.
type side struct {
	date    string
	amounts balances
}

func (r *Report) opening() side { return r.side(func(l ReportLine) string { return l.Opening }) }
func (r *Report) closing() side { return r.side(func(l ReportLine) string { return l.Closing }) }

func (r *Report) side(amountOf func(ReportLine) string) side {
	s := side{date: r.BusinessDate, amounts: balances{}}
	for _, line := range r.Lines {
		s.amounts[lineKey{payer: line.Payer, currency: line.Currency}] = decimal(amountOf(line))
	}
	return s
}

// meet reports whether there are two reports, with no time between them.
func meet(earlier, later *Report) bool {
	return earlier != nil && later != nil && !earlier.Until.Before(later.From)
}

// gapsBetween compares two reports that have no stored one between them. Either may be nil. If they don't meet, each
// that is stored is compared with the book instead, from which the days between them would be added up.
func gapsBetween(ctx context.Context, earlier, later *Report, book balancesAt) (gaps []Gap, err error) {
	if meet(earlier, later) {
		return compare(earlier.Until, earlier.closing(), later.opening()), nil
	}
	if earlier != nil && earlier.Final {
		opening, err := book(ctx, earlier.Until)
		if err != nil {
			return nil, err
		}
		gaps = compare(earlier.Until, earlier.closing(), side{amounts: opening})
	}
	if later != nil && later.Final {
		closing, err := book(ctx, later.From)
		if err != nil {
			return nil, err
		}
		gaps = append(gaps, compare(later.From, side{amounts: closing}, later.opening())...)
	}
	return gaps, nil
}

func compare(at time.Time, closing, opening side) (gaps []Gap) {
	both := maps.Clone(closing.amounts)
	maps.Copy(both, opening.amounts)
	for _, key := range slices.SortedFunc(maps.Keys(both), lineKey.compare) {
		closes, opens := closing.amounts[key], opening.amounts[key]
		if closes.equals(opens) {
			continue
		}
		digits := max(closes.digits(), opens.digits())
		gaps = append(gaps, Gap{
			At:          at.UTC(),
			Payer:       key.payer,
			Currency:    key.currency,
			ClosingDate: closing.date,
			Closing:     closes.withDigits(digits),
			OpeningDate: opening.date,
			Opening:     opens.withDigits(digits),
		})
	}
	return gaps
}

// addGaps compares the report with the stored ones before and after it. A report that is stored itself is compared
// only with those that it meets: what has become of the book since is for the next day, and verify, to show.
func (r *Report) addGaps(ctx context.Context, tx pgx.Tx) error {
	before, err := storedBefore(ctx, tx, r.BusinessDate)
	if err != nil {
		return err
	}
	after, err := storedAfter(ctx, tx, r.BusinessDate)
	if err != nil {
		return err
	}
	return r.addGapsWith(ctx, tx, before, after)
}

// addGapsWith is addGaps for a caller that has those two reports. Either may be nil.
func (r *Report) addGapsWith(ctx context.Context, tx pgx.Tx, before, after *Report) error {
	for _, pair := range []struct{ earlier, later *Report }{{before, r}, {r, after}} {
		if r.Final && !meet(pair.earlier, pair.later) {
			continue
		}
		gaps, err := gapsBetween(ctx, pair.earlier, pair.later, fromOpenOrders(tx))
		if err != nil {
			return err
		}
		r.Gaps = append(r.Gaps, gaps...)
	}
	if err := markAccepted(ctx, tx, r.Gaps); err != nil {
		return err
	}
	r.Balanced = r.Balanced && len(r.OpenGaps()) == 0
	return nil
}

// CheckChain compares every stored report with the next, and gives the gaps that nobody has accepted.
func CheckChain(ctx context.Context, tx pgx.Tx) ([]Gap, error) {
	var all []Gap
	book := fromFlows(tx)
	var earlier *Report
	for date := "-infinity"; ; date = earlier.BusinessDate {
		later, err := storedAfter(ctx, tx, date)
		if err != nil {
			return nil, err
		}
		gaps, err := gapsBetween(ctx, earlier, later, book)
		if err != nil {
			return nil, err
		}
		all = append(all, gaps...)
		if later == nil {
			break
		}
		earlier = later
	}
	if err := markAccepted(ctx, tx, all); err != nil {
		return nil, err
	}
	return withoutAccepted(all), nil
}

// fromOpenOrders works back from the orders that are open now, which is quick for a recent moment.
func fromOpenOrders(tx pgx.Tx) balancesAt {
	return func(ctx context.Context, at time.Time) (balances, error) {
		groups, err := openOrders(ctx, tx, at, at)
		open := balances{}
		for _, group := range groups {
			key := lineKey{payer: group.Payer, currency: group.Currency}
			open[key] = open[key].plus(decimal(group.Total))
		}
		return open, err
	}
}

// fromFlows adds up all that came in and ended. It goes on from the moment that it was last asked about, so a walk
// along the whole chain reads the book once.
func fromFlows(tx pgx.Tx) balancesAt {
	var reached time.Time
	open := balances{}
	return func(ctx context.Context, at time.Time) (balances, error) {
		if at.Before(reached) {
			reached, open = time.Time{}, balances{}
		}
		flows, err := flowsBetween(ctx, tx, reached, at)
		for _, f := range flows {
			switch f.name {
			case Received:
				open[f.lineKey] = open[f.lineKey].plus(decimal(f.Amount))
			case Settled, Rejected, Cancelled:
				open[f.lineKey] = open[f.lineKey].minus(decimal(f.Amount))
			default: // The other figures are parts of those.
			}
		}
		reached = at
		return maps.Clone(open), err
	}
}
