package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// LetterFacts are what the book knows of a dead letter's batch.
type LetterFacts struct {
	OrderCount int
	Total      settlement.Money
	// Resends is how often reconcile or a replay has sent the batch again.
	Resends int
	// Required is true if the batch waits for the letter's group.
	Required bool
	// GroupIsDone is true if the group has confirmed or skipped the batch, passes it over, or has a waiver for it.
	GroupIsDone bool
	// BlocksElsewhere is true of a conflict that may still block its payer, in a database that the book can't see.
	BlocksElsewhere bool
	// AwaitsAnswer is true if the batch was sent again after the group last answered.
	AwaitsAnswer bool
}

// ReadLetterFacts gives them by index, and leaves out the letters whose batches are not this book's.
func ReadLetterFacts(ctx context.Context, db postgres.DB, letters []DeadLetter) (map[int]LetterFacts, error) {
	rows, _ := db.Query(ctx, `
		select l.n - 1, b.order_count, b.total_minor, b.currency, b.digits, s.resends,
		       `+isRequired("l.consumer_group")+`,
		       coalesce(r.confirms or r.outcome = 'skipped', false)
		           or `+passesOver("l.consumer_group")+` or `+isWaived("l.consumer_group")+`,
		       case when l.error_type = 'conflict' and not `+isWaived("l.consumer_group")+`
		           then `+blocksElsewhere+` else false end,
		       coalesce(s.resent_at > r.received_at and not r.confirms, false)
		from unnest(
			@sources::text[], @ids::text[], @groups::text[], @digests::text[], @types::text[], @times::timestamptz[])
			with ordinality l (source, batch_id, consumer_group, sha256, error_type, at, n)
		cross join lateral (
			select payer, sequence, schedule, paying_group, order_count, total_minor, currency, digits
			from settlement.batch_records where id = l.batch_id and source = l.source limit 1) b
		cross join lateral (select * from settlement.batch_states where id = l.batch_id limit 1) s
		left join lateral (
			select * from settlement.receipts
			where batch_id = l.batch_id and consumer_group = l.consumer_group limit 1) r on true`,
		Args{
			"sources": column(letters, func(l *DeadLetter) string { return l.Source }),
			"ids":     column(letters, func(l *DeadLetter) string { return l.BatchID }),
			"groups":  column(letters, func(l *DeadLetter) string { return l.Group }),
			"digests": column(letters, func(l *DeadLetter) string { return l.SHA256 }),
			"types":   column(letters, func(l *DeadLetter) string { return l.ErrorType }),
			"times":   column(letters, func(l *DeadLetter) time.Time { return l.At }),
		})
	var (
		index, digits int
		minor         int64
		currency      string
		f             LetterFacts
	)
	fields := []any{
		&index, &f.OrderCount, &minor, &currency, &digits, &f.Resends,
		&f.Required, &f.GroupIsDone, &f.BlocksElsewhere, &f.AwaitsAnswer,
	}
	byIndex := map[int]LetterFacts{}
	_, err := pgx.ForEachRow(rows, fields, func() error {
		f.Total = settlement.StoredMoney(minor, currency, digits)
		byIndex[index] = f
		return nil
	})
	return byIndex, err
}
