package proof

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// storeReport gives back the report that is stored, which is someone else's if they stored that day first.
func storeReport(ctx context.Context, pool *pgxpool.Pool, r Report) (Report, error) {
	summary := r.summary()
	r.Figures, r.Totals = nil, nil
	if err := store.AddDayReport(ctx, pool, r.From, r.Until, r, summary); err != nil {
		return Report{}, fmt.Errorf("store the report of %s: %w", r.BusinessDate, err)
	}
	return storedReport(ctx, pool, r.BusinessDate)
}

// summary is what is stored beside the report.
func (r Report) summary() store.DaySummary {
	brief := r.withoutLists()
	brief.Totals = nil
	return store.DaySummary{Date: r.BusinessDate, Summary: brief, Totals: r.Totals}
}

// storedReport gives the zero Report, which is not Final, if none is stored for the date. One that was stored with no
// summary has no Figures.
func storedReport(ctx context.Context, pool *pgxpool.Pool, date string) (r Report, err error) {
	var figures, totals []ReportFigures
	err = pool.QueryRow(ctx, `
		select report, summary -> 'figures', totals
		from settlement.day_reports left join settlement.day_summaries using (business_date)
		where business_date = @date::text::date`,
		store.Args{"date": date}).Scan(&r, &figures, &totals)
	if errors.Is(err, pgx.ErrNoRows) {
		return Report{}, nil
	}
	r.Figures, r.Totals = figures, totals
	return r, err
}

// fromSummaries is SQL for the stored days. "brief" is a day's summary, or its whole report if it has none.
const fromSummaries = `
	from settlement.day_reports left join settlement.day_summaries using (business_date),
	lateral (select coalesce(summary, report)) either (brief)`

// storedBriefs gives by date the stored reports from one date to another, without their lists.
func storedBriefs(ctx context.Context, pool *pgxpool.Pool, first, last string) (map[string]Report, error) {
	rows, _ := pool.Query(ctx,
		"select brief"+fromSummaries+" where business_date between @first::text::date and @last::text::date",
		store.Args{"first": first, "last": last}) // ForEachRow reports the error.
	briefs := map[string]Report{}
	var day Report
	_, err := pgx.ForEachRow(rows, []any{&day}, func() error {
		if day.Figures == nil {
			day = day.withoutLists()
		}
		briefs[day.BusinessDate], day = day, Report{}
		return nil
	})
	return briefs, err
}

// storedEndingAt gives the stored report that ends where a day starts, or nil if there is none.
func storedEndingAt(ctx context.Context, db postgres.DB, day *Report) (r *Report, err error) {
	err = db.QueryRow(ctx, `
		select (select brief`+fromSummaries+`
		        where ends_at = @from and business_date < @date::text::date
		        order by business_date desc limit 1)`,
		store.Args{"from": day.From, "date": day.BusinessDate}).Scan(&r)
	return r, err
}

// linkColumns are the parts of a stored report that the chain is checked with. They are taken from the report itself,
// never from its summary, in one pass through its text.
const linkColumns = `(
	select row_to_json(link)
	from json_to_record(report) link (business_date json, "from" json, until json, lines json))`

// storedBefore gives the lines and span of the last stored report before a date, or nil if there is none.
func storedBefore(ctx context.Context, db postgres.DB, date string) (*Report, error) {
	return firstStored(ctx, db, "business_date < @date::text::date order by business_date desc", date)
}

// storedAfter is storedBefore for the first after a date.
func storedAfter(ctx context.Context, db postgres.DB, date string) (*Report, error) {
	return firstStored(ctx, db, "business_date > @date::text::date order by business_date", date)
}

func firstStored(ctx context.Context, db postgres.DB, choice, date string) (r *Report, err error) {
	chosen := "(select report from settlement.day_reports where " + choice + " limit 1) chosen"
	query := "select (select " + linkColumns + " from " + chosen + ")"
	err = db.QueryRow(ctx, query, store.Args{"date": date}).Scan(&r)
	if r != nil {
		r.Final = true
	}
	return r, err
}

// fitBetweenStored gives the day's span, moved to meet the stored reports before and after it. They may have been made
// under another zone or calendar, and days must neither overlap nor leave a gap. A stored report counts if it overlaps
// the day, or is of the very next business date on that side.
func fitBetweenStored(ctx context.Context, pool *pgxpool.Pool, day businessDay) (from, until time.Time, err error) {
	err = pool.QueryRow(ctx, `
		with neighbours as (
			select (select max(ends_at) from settlement.day_reports
			        where business_date < @date::text::date
			          and (ends_at > @from or business_date = @previous_date::text::date)) as earlier_ends,
			       (select min(starts_at) from settlement.day_reports
			        where business_date > @date::text::date
			          and (starts_at < @until or business_date = @next_date::text::date)) as later_starts),
		span as (
			select coalesce(earlier_ends, least(@from, later_starts)) as starts_at,
			       coalesce(later_starts, @until) as ends_at
			from neighbours)
		-- A day that its neighbours cover entirely is empty, and lies where they meet it.
		select starts_at, greatest(starts_at, ends_at) from span`,
		store.Args{
			"date":          day.date,
			"from":          day.from,
			"until":         day.until,
			"previous_date": day.previousDate,
			"next_date":     day.nextDate,
		}).Scan(&from, &until)
	return from.UTC(), until.UTC(), err
}
