package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// The table day_reports has the final proof of each business date. A trigger refuses any change to a row, except that
// a rewind removes the proofs of days that are not over.

// DaySummary is a row of day_summaries, which has what a stored proof has no room for. It goes when its proof does.
type DaySummary struct {
	Date string
	// Summary and Totals are stored as JSON.
	Summary, Totals any
}

func (s DaySummary) args() Args {
	return Args{"date": s.Date, "summary": s.Summary, "totals": s.Totals}
}

// AddDayReport stores a proof.Report with its summary, unless its date has one already.
func AddDayReport(ctx context.Context, db postgres.DB, from, until time.Time, report any, summary DaySummary) error {
	args := summary.args()
	args["from"], args["until"], args["report"] = from, until, report
	_, err := db.Exec(ctx, `
		with added as (
			insert into settlement.day_reports (business_date, starts_at, ends_at, report)
			values (@date::text::date, @from, @until, @report)
			on conflict do nothing
			returning business_date)
		insert into settlement.day_summaries (business_date, summary, totals)
		select business_date, @summary::json, @totals::json from added`, args)
	return err
}

// AddDaySummary stores the summary of a proof that an earlier release stored, unless it has one already.
func AddDaySummary(ctx context.Context, db postgres.DB, summary DaySummary) error {
	_, err := db.Exec(ctx, `
		insert into settlement.day_summaries (business_date, summary, totals)
		values (@date::text::date, @summary, @totals)
		on conflict do nothing`, summary.args())
	return err
}

// RemovedProof is a stored proof that was taken out of the book.
type RemovedProof struct {
	BusinessDate string          `json:"business_date"`
	Report       json.RawMessage `json:"report"`
}

// RemoveProofsAfter removes the stored proofs of days that are not over.
func RemoveProofsAfter(ctx context.Context, tx pgx.Tx, now time.Time) ([]RemovedProof, error) {
	return collect(ctx, tx, pgx.RowToStructByPos[RemovedProof], `
		with removed as (delete from settlement.day_reports where ends_at > @now returning *)
		select to_char(business_date, 'YYYY-MM-DD'), report from removed order by business_date`,
		Args{"now": now})
}
