package proof

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
)

// TrendDays is how many days a trend goes back, today and days off included.
const TrendDays = 30

// TrendDay is what came in and ended on one business date.
type TrendDay struct {
	BusinessDate string
	// Totals has the currencies of the day. Only their flows can be relied on, not Opening, Closing or Balanced.
	Totals []ReportFigures
}

// TotalIn gives the day's total in a currency, which is all zeros if nothing happened in it.
func (d TrendDay) TotalIn(currency string) ReportFigures {
	for _, total := range d.Totals {
		if total.Currency == currency {
			return total
		}
	}
	return ReportFigures{Currency: currency}.withSameDigits()
}

// Trend gives the latest business dates, the oldest first. With payers, it has only what is theirs. It stores nothing.
func Trend(ctx context.Context, pool *pgxpool.Pool, payers []string) ([]TrendDay, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	schedules, now, err := scheduler.Load(ctx, pool)
	if err != nil {
		return nil, err
	}
	schedule := schedules[0]
	dates := businessDatesFrom(schedule, now.In(schedule.Location()).AddDate(0, 0, 1-TrendDays), now)
	stored, err := storedTotals(ctx, pool, dates[0], payers)
	if err != nil {
		return nil, err
	}
	// A date with a stored report keeps it, even if the calendar has since made that date a day off.
	for date := range stored {
		dates = append(dates, date)
	}
	slices.Sort(dates)

	var days []TrendDay
	for _, date := range slices.Compact(dates) {
		totals, isStored := stored[date]
		if !isStored {
			if totals, err = totalsOfFlows(ctx, pool, date, payers); err != nil {
				return nil, fmt.Errorf("add up %s: %w", date, err)
			}
		}
		days = append(days, TrendDay{BusinessDate: date, Totals: totals})
	}
	return days, nil
}

// storedTotals gives by date the totals of the days that have a summary, from a date on.
func storedTotals(
	ctx context.Context, pool *pgxpool.Pool, first string, payers []string,
) (map[string][]ReportFigures, error) {
	rows, _ := pool.Query(ctx, `
		select to_char(business_date, 'YYYY-MM-DD'), case when @of_all then totals else summary -> 'figures' end
		from settlement.day_summaries where business_date >= @first::text::date`,
		store.Args{"first": first, "of_all": len(payers) == 0}) // ForEachRow reports the error.
	totals := map[string][]ReportFigures{}
	var date string
	var figures []ReportFigures
	_, err := pgx.ForEachRow(rows, []any{&date, &figures}, func() error {
		totals[date], figures = Report{Figures: figures, Totals: figures}.Of(payers).Totals, nil
		return nil
	})
	return totals, err
}

func totalsOfFlows(ctx context.Context, pool *pgxpool.Pool, date string, payers []string) ([]ReportFigures, error) {
	day, _, err := findDay(ctx, pool, date)
	if err != nil {
		return nil, err
	}
	err = postgres.SnapshotTx.InTx(ctx, pool, func(tx pgx.Tx) error {
		flows, err := flowsBetween(ctx, tx, day.From, day.Until)
		if day.Final {
			day.setFigures(talliesOf(flows))
		} else {
			day.setLines(talliesOf(flows))
		}
		return err
	})
	return day.Of(payers).Totals, err
}
