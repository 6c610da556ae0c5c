package proof

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
)

// Dates is a range if its Period has anything, and otherwise one Date as Make takes it.
type Dates struct {
	Date string
	lookup.Period
}

// IsRange reports whether it is a range, even one of a single day.
func (d Dates) IsRange() bool { return d.Period != lookup.Period{} }

// MakeWithoutPositions is Make or MakeRange for a reader who doesn't need the net positions.
func MakeWithoutPositions(ctx context.Context, pool *pgxpool.Pool, dates Dates) (r Report, err error) {
	if dates.IsRange() {
		r, err = makeRange(ctx, pool, dates.Period, withoutPositions)
	} else {
		r, err = makeDay(ctx, pool, dates.Date, withoutPositions)
	}
	r.Positions = nil
	return r, err
}

// MakePositions gives a report that has only its dates and its net positions.
func MakePositions(ctx context.Context, pool *pgxpool.Pool, dates Dates) (Report, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	days, err := findDates(ctx, pool, dates)
	if err != nil {
		return Report{}, err
	}
	r := days.heading(dates)
	err = postgres.SnapshotTx.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
		for _, day := range days.days {
			if !day.Final {
				if day.Positions, err = positionsBetween(ctx, tx, day.From, day.Until); err != nil {
					return err
				}
			}
			r.Positions = append(r.Positions, day.Positions...)
		}
		return nil
	})
	if dates.IsRange() {
		r.Positions = netOverWindows(r.Positions)
	}
	return r, err
}

// findDates is FindRange for a range. One date becomes a range of the business date that it counts in.
func findDates(ctx context.Context, pool *pgxpool.Pool, dates Dates) (*Range, error) {
	if dates.IsRange() {
		return FindRange(ctx, pool, dates.Period)
	}
	day, now, err := findDay(ctx, pool, dates.Date)
	if err != nil {
		return nil, err
	}
	if day.Final {
		err = day.checkClock(now)
	}
	return &Range{first: day.BusinessDate, last: day.BusinessDate, days: []Report{day}, now: now, pool: pool}, err
}

// heading gives a report that has only the range's dates, its span and whether it is final.
func (r *Range) heading(asked Dates) Report {
	first, last := r.days[0], r.days[len(r.days)-1]
	report := Report{
		BusinessDate: r.first, Timezone: last.Timezone, From: first.From, Until: last.Until, Final: !r.hasDaysToCome,
	}
	if asked.IsRange() {
		report.BusinessDate += "/" + r.last
	}
	for _, day := range r.days {
		report.Final = report.Final && day.Final
	}
	return report
}
