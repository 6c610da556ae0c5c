package proof

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/scheduler"
)

// MaxRangeDays is the most dates that a range may have, days off included.
const MaxRangeDays = 366

// Range is some business dates in a row. Its proof is put together from their own proofs, so it can't disagree with
// them, and it is never stored itself.
type Range struct {
	// first and last are the dates that were asked for.
	first, last string
	// days are those that have begun. One that is not Final has only its date and span.
	days []Report
	// hasDaysToCome is true if some of its business dates have not begun.
	hasDaysToCome bool
	now           time.Time
	pool          *pgxpool.Pool
}

// MakeRange gives the proof of the business dates in a period.
func MakeRange(ctx context.Context, pool *pgxpool.Pool, period lookup.Period) (Report, error) {
	return makeRange(ctx, pool, period, withPositions)
}

func makeRange(
	ctx context.Context, pool *pgxpool.Pool, period lookup.Period, positions detail,
) (report Report, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	days, err := FindRange(ctx, pool, period)
	if err != nil {
		return Report{}, err
	}
	err = postgres.SnapshotTx.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
		report, err = days.addUp(ctx, tx, positions)
		return err
	})
	if err != nil {
		return Report{}, err
	}
	err = report.addBreaks(ctx, pool)
	return report, err
}

// FindRange finds the business dates in a period, and stores the proof of each that can be final, as Make would.
// A date that is left out is today's business date.
func FindRange(ctx context.Context, pool *pgxpool.Pool, period lookup.Period) (*Range, error) {
	schedules, now, err := scheduler.Load(ctx, pool)
	if err != nil {
		return nil, err
	}
	r := &Range{now: now, pool: pool}
	if err := r.setDates(period, schedules[0].BusinessDate(now)); err != nil {
		return nil, err
	}
	if err := r.findDays(ctx, pool, schedules[0]); err != nil {
		return nil, err
	}
	return r, r.storePastDays(ctx, pool)
}

func (r *Range) setDates(period lookup.Period, today string) (err error) {
	if r.first, r.last, err = period.Dates(); err != nil {
		return err
	}
	switch {
	case r.first == "" && r.last != "":
		return fmt.Errorf("%w: to needs from, the first date", lookup.ErrBadQuery)
	case r.first == "":
		r.first, r.last = today, today
	case r.last == "":
		r.last = max(r.first, today)
	}
	return nil
}

// findDays leaves out the days off, which count in the next business date. So two ranges that follow one another share
// no moment, and miss none.
func (r *Range) findDays(ctx context.Context, pool *pgxpool.Pool, schedule *scheduler.Schedule) error {
	first, err := noonOf(r.first, schedule.Location())
	if err != nil {
		return err
	}
	last, err := noonOf(r.last, schedule.Location())
	if err != nil {
		return err
	}
	if !last.Before(first.AddDate(0, 0, MaxRangeDays)) {
		return fmt.Errorf("%w: a range may have up to %d days; ask for a year at a time",
			lookup.ErrBadQuery, MaxRangeDays)
	}
	stored, err := storedBriefs(ctx, pool, r.first, r.last)
	if err != nil {
		return err
	}
	for noon := first; !noon.After(last) && !r.hasDaysToCome; noon = noon.AddDate(0, 0, 1) {
		if err := r.addDate(ctx, pool, schedule, noon, stored); err != nil {
			return err
		}
	}
	switch {
	case len(r.days) > 0:
		return nil
	case r.hasDaysToCome:
		return fmt.Errorf("%w: %s has not begun", lookup.ErrBadQuery, r.first)
	}
	return fmt.Errorf("%w: there is no business date from %s to %s; those days count in %s",
		lookup.ErrBadQuery, r.first, r.last, schedule.BusinessDate(last))
}

func (r *Range) addDate(
	ctx context.Context, pool *pgxpool.Pool, schedule *scheduler.Schedule, noon time.Time, stored map[string]Report,
) (err error) {
	date := noon.Format(time.DateOnly)
	// A date with a stored report keeps it, even if the calendar has since made that date a day off.
	day := stored[date]
	switch {
	case day.Final:
		err = day.checkClock(r.now)
	case schedule.BusinessDate(noon) != date:
		return nil
	default:
		day, err = unstoredDay(ctx, pool, schedule, date)
	}
	if err != nil {
		return err
	}
	if !day.Final && day.From.After(r.now) {
		r.hasDaysToCome = true
		return nil
	}
	r.days = append(r.days, day)
	return nil
}

// withoutLists drops what a range doesn't use of each day, or a year of them would have to fit in memory.
func (r Report) withoutLists() Report {
	r.Breaks = nil
	r.Positions = netOverWindows(r.Positions)
	return r
}

func (r *Range) storePastDays(ctx context.Context, pool *pgxpool.Pool) error {
	var past []*Report
	for i, day := range r.days {
		if !day.Final && !r.now.Before(day.Until) {
			past = append(past, &r.days[i])
		}
	}
	if len(past) == 0 {
		return nil
	}
	// If nothing more can be added to the last, the same goes for the others. So there is one wait, not one a day.
	complete, err := dayIsComplete(ctx, pool, past[len(past)-1].Until, r.now)
	if err != nil || !complete {
		return err
	}
	for _, day := range past {
		report, err := addUpAndStore(ctx, pool, *day, complete, r.now, withPositions)
		if err != nil {
			return err
		}
		if report.Final {
			*day = report.withoutLists()
		}
	}
	return nil
}

// AddUp gives the range's proof, without its breaks. The days that aren't stored are added up as tx sees the book.
func (r *Range) AddUp(ctx context.Context, tx pgx.Tx) (Report, error) {
	return r.addUp(ctx, tx, withPositions)
}

func (r *Range) addUp(ctx context.Context, tx pgx.Tx, positions detail) (Report, error) {
	var days []Report
	for i, day := range r.days {
		var err error
		if day.Final {
			err = day.addMissingFigures(ctx, tx)
		} else {
			err = day.addUp(ctx, r.pool, tx, r.now, positions)
		}
		if err != nil {
			return Report{}, fmt.Errorf("add up %s: %w", day.BusinessDate, err)
		}
		if before, after, known := r.storedAround(i); known {
			err = day.addGapsWith(ctx, tx, before, after)
		} else {
			err = day.addGaps(ctx, tx)
		}
		if err != nil {
			return Report{}, fmt.Errorf("compare %s with the days next to it: %w", day.BusinessDate, err)
		}
		if !positions {
			day.Positions = nil
		}
		if !day.Final {
			day = day.withoutLists()
		}
		days = append(days, day)
	}
	gaps := gapsOf(days)
	if err := markAccepted(ctx, tx, gaps); err != nil {
		return Report{}, err
	}
	report := join(days, gaps)
	report.BusinessDate = r.first + "/" + r.last
	report.Final = report.Final && !r.hasDaysToCome
	return report, nil
}

// storedAround gives the days on both sides of one, if the range has them and both are stored.
func (r *Range) storedAround(i int) (before, after *Report, known bool) {
	if i == 0 || i == len(r.days)-1 {
		return nil, nil, false
	}
	before, after = &r.days[i-1], &r.days[i+1]
	return before, after, before.Final && after.Final
}
