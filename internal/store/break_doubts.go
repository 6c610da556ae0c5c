package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// The table break_doubts has the attempts that each break could be about. While a doubt stands, the rule in
// pay_again.go lets none of those orders be paid again.

// Doubt names some attempts. An empty text stands for any.
//
// One with no BatchID is about the attempts that were batched before its break's file was read. With UpTo, it is only
// about those that a debit of that size could cover: in Currency, or in any other if the doubt has a Payer.
type Doubt struct {
	Payer, BatchID, OrderID string
	Currency, UpTo          string
}

// firstReleaseDoubts is SQL for the doubts of the breaks that the first release opened, which has no rows for them.
// Each such break has one for as long as it is open, if it names a batch, or is a debit or a whole statement.
const firstReleaseDoubts = `
	select id as break_id, payer, batch_id, order_id, currency collate "C" as currency,
	       case when batch_id = '' and kind <> 'unbalanced' then -amount::numeric end as up_to
	from settlement.breaks
	where key is null and ` + BreakIsOpen + ` and (batch_id <> '' or kind = 'unbalanced' or amount like '-%')`

// standingDoubts is SQL for a table of every doubt that stands.
const standingDoubts = `(
	select break_id, payer, batch_id, order_id, currency, up_to from settlement.break_doubts where stands
	union all` + firstReleaseDoubts + `)`

// KeepFirstReleaseDoubt gives a row to the doubt of a break that the first release opened, so that it can outlast the
// break. It does nothing for any other break. Call it before the break is closed.
func KeepFirstReleaseDoubt(ctx context.Context, db postgres.DB, breakID int64) error {
	_, err := db.Exec(ctx, `
		insert into settlement.break_doubts
		select *, true from (`+firstReleaseDoubts+`) d where break_id = @id`,
		Args{"id": breakID})
	return err
}

// SetDoubtsStanding lifts the breaks' doubts, or lets them stand again.
func SetDoubtsStanding(ctx context.Context, db postgres.DB, breakIDs []int64, stand bool) error {
	_, err := db.Exec(ctx,
		"update settlement.break_doubts set stands = @stand where break_id = any (@ids) and stands <> @stand",
		Args{"ids": breakIDs, "stand": stand})
	return err
}

// ListDoubts gives a break's doubts, whether or not they stand.
func ListDoubts(ctx context.Context, db postgres.DB, breakID int64) ([]Doubt, error) {
	return collect(ctx, db, pgx.RowToStructByPos[Doubt], `
		select payer, batch_id, order_id, currency, coalesce(up_to::text, '')
		from settlement.break_doubts where break_id = @id`,
		Args{"id": breakID})
}

// replaceDoubts gives the breaks their findings' doubts, all standing.
func replaceDoubts(ctx context.Context, tx pgx.Tx, findings []Finding) error {
	var breakIDs []int64
	var doubts []Doubt
	for _, f := range findings {
		for _, d := range f.Doubts {
			breakIDs = append(breakIDs, f.ID)
			doubts = append(doubts, d)
		}
	}
	var steps pgx.Batch
	steps.Queue("delete from settlement.break_doubts where break_id = any (@ids)",
		Args{"ids": column(findings, func(f *Finding) int64 { return f.ID })})
	steps.Queue(`
		insert into settlement.break_doubts
		select unnest(@ids::bigint[]), unnest(@payers::text[]), unnest(@batch_ids::text[]), unnest(@order_ids::text[]),
		       unnest(@currencies::text[]), nullif(unnest(@up_tos::text[]), '')::numeric, true`,
		Args{
			"ids":        breakIDs,
			"payers":     column(doubts, func(d *Doubt) string { return d.Payer }),
			"batch_ids":  column(doubts, func(d *Doubt) string { return d.BatchID }),
			"order_ids":  column(doubts, func(d *Doubt) string { return d.OrderID }),
			"currencies": column(doubts, func(d *Doubt) string { return d.Currency }),
			"up_tos":     column(doubts, func(d *Doubt) string { return d.UpTo }),
		})
	return tx.SendBatch(ctx, &steps).Close()
}
