package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// The table receipts has each consumer group's latest answer to a batch. One that confirms the batch is final.

// Route is how a consumer came by a batch.
type Route int

const (
	// FromTopic proves that the batch is on the topic, even if its acknowledgment was lost.
	FromTopic Route = iota
	// ByHand leaves the batch to be published, for other groups.
	ByHand
)

// RecordReceipts stores receipts, given oldest first, and marks CONSUMED the batches that every required group has
// confirmed. It returns the batch ids that the book doesn't have.
func RecordReceipts(
	ctx context.Context, tx pgx.Tx, receipts []settlement.Receipt, route Route,
) (unknown []string, err error) {
	if len(receipts) == 0 {
		return nil, nil
	}
	ids := column(receipts, func(r *settlement.Receipt) string { return r.BatchID })
	digests := column(receipts, func(r *settlement.Receipt) string { return r.SHA256 })

	var steps pgx.Batch
	QueueHostTime(&steps)
	// Without the locks, two transactions with one group's receipt each would both miss the other's.
	queueLockStates(&steps, ids, &unknown)
	if route == FromTopic {
		queueMarkSeenOnTopic(&steps, ids, digests)
	}
	steps.Queue(insertReceipts, Args{
		"ids":      ids,
		"digests":  digests,
		"groups":   column(receipts, func(r *settlement.Receipt) string { return r.Group }),
		"outcomes": column(receipts, func(r *settlement.Receipt) string { return string(r.Outcome) }),
		"counts":   column(receipts, func(r *settlement.Receipt) int { return r.Count }),
		"totals":   column(receipts, func(r *settlement.Receipt) string { return r.Total }),
	})
	queueConfirm(&steps, ids)
	if err := tx.SendBatch(ctx, &steps).Close(); err != nil {
		return nil, fmt.Errorf("record receipts: %w", err)
	}
	return unknown, nil
}

const insertReceipts = `
	with given as (
		-- A receipt confirms a batch if it says "done" with the batch's own hash, count and total.
		select r.*, (r.outcome, r.sha256, r.order_count, r.total::numeric)
		          = ('done', b.sha256, b.order_count, settlement.major_units(b.total_minor, b.digits)) as confirms
		from unnest(
			@ids::text[], @groups::text[], @outcomes::text[], @digests::text[], @counts::bigint[], @totals::text[])
		with ordinality r (batch_id, consumer_group, outcome, sha256, order_count, total, n),
		lateral (
			select sha256, order_count, total_minor, digits from settlement.batch_records
			where id = r.batch_id limit 1) b)
	insert into settlement.receipts as old (batch_id, consumer_group, outcome, sha256, order_count, total, confirms)
	-- Of a group's several receipts for one batch, one that confirms it wins, and otherwise the latest.
	select distinct on (batch_id, consumer_group)
		batch_id, consumer_group, outcome, sha256, order_count, total::numeric, confirms
	from given
	order by batch_id, consumer_group, confirms desc, n desc
	on conflict (batch_id, consumer_group) do update
	set outcome = excluded.outcome,
	    sha256 = excluded.sha256,
	    order_count = excluded.order_count,
	    total = excluded.total,
	    confirms = excluded.confirms,
	    received_at = excluded.received_at
	where not old.confirms`

// GroupHasConfirmed reports whether the group's receipt says that it has the batch.
func GroupHasConfirmed(ctx context.Context, db postgres.DB, group, batchID string) (bool, error) {
	return collectOne(ctx, db, pgx.RowTo[bool], `
		select exists (
			select from settlement.receipts where (batch_id, consumer_group) = (@batch_id, @group) and confirms)`,
		Args{"batch_id": batchID, "group": group})
}

// GroupHasReceipts reports whether a consumer group has ever answered for a batch.
func GroupHasReceipts(ctx context.Context, db postgres.DB, group string) (bool, error) {
	return collectOne(ctx, db, pgx.RowTo[bool],
		"select exists (select from settlement.receipts where consumer_group = @group)", Args{"group": group})
}

// GroupBatch names a batch, as a consumer group saw it.
type GroupBatch struct{ Source, BatchID, Group string }

// RestoreInboxRows gives the inbox a row for each of these batches that a group has confirmed as a file, and counts
// the rows that it lacked. Only groups with a folder get rows: a handler's effect is in the database, so a restore
// has taken it back together with its inbox row.
func RestoreInboxRows(ctx context.Context, db postgres.DB, source string, batchIDs []string) (int64, error) {
	tag, err := db.Exec(ctx, `
		insert into settlement_consumer.inbox (consumer_group, source, batch_id, sha256, owner, finished_at)
		select consumer_group, source, batch_id, sha256, 'receipt', received_at
		from settlement.receipts join settlement_consumer.folders using (consumer_group)
		where batch_id = any (@ids) and confirms and source = @source
		on conflict do nothing`,
		Args{"ids": batchIDs, "source": source})
	return tag.RowsAffected(), err
}
