package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// The table unknown_batches has the batches that are on the topic but not in the book, as after a restore.
//
// A payer is FROZEN while it has one that nobody has dismissed. Orders that look pending may have been paid, so
// nothing of that payer's is batched, sent, changed or pruned.

// freezingBatches is the definition of frozen, as SQL for a table. All else derives from it.
const freezingBatches = `(select * from settlement.unknown_batches where dismissed_at is null) freezing`

const (
	// AnyPayerFrozen is SQL that is true if some payer is frozen.
	AnyPayerFrozen = `exists (select from ` + freezingBatches + `)`
	// FrozenPayerCodes is SQL for the list of the frozen payers.
	FrozenPayerCodes = `(select payer from ` + freezingBatches + `)`
	// FrozenPayerCount is SQL for the number of frozen payers.
	FrozenPayerCount = `(select count(distinct payer) from ` + freezingBatches + `)`
)

// ErrFrozen refuses work on a frozen payer. Its text is stored in close_failures and looked for there.
var ErrFrozen = errors.New("the payer is frozen, as the topic has batches that the book doesn't know; " +
	"run `settlebatch restore check`")

// frozen is SQL that is true if a payer is frozen. payer is a parameter, or a column with its table's alias.
func frozen(payer string) string {
	return `exists (select from ` + freezingBatches + ` where freezing.payer = ` + payer + `)`
}

var selectFrozen = "select " + frozen("@payer")

// IsFrozen reports whether a payer is frozen.
func IsFrozen(ctx context.Context, db postgres.DB, payer string) (bool, error) {
	return collectOne(ctx, db, pgx.RowTo[bool], selectFrozen, Args{"payer": payer})
}

// QueueIsFrozen is IsFrozen in a batch.
func QueueIsFrozen(batch *pgx.Batch, payer string, isFrozen *bool) {
	batch.Queue(selectFrozen, Args{"payer": payer}).QueryRow(scanInto(isFrozen))
}

// UnknownBatch is a batch that freezes its payer.
type UnknownBatch struct {
	ID, Payer, SHA256 string
	OrderCount        int
	Total             settlement.Money
	Location          Location
	// Age is the time since it was found.
	Age time.Duration
	// ReceiptTotal is set if only a receipt tells of the batch. Total is then zero, in no currency.
	ReceiptTotal string
}

// Arguments of ListUnknownBatches.
const (
	AllPayers = ""
	NoLimit   = 0
)

// ListUnknownBatches gives them in order of payer and sequence.
func ListUnknownBatches(ctx context.Context, db postgres.DB, payer string, limit int) ([]UnknownBatch, error) {
	scan := func(row pgx.CollectableRow) (u UnknownBatch, err error) {
		err = row.Scan(&u.ID, &u.Payer, &u.SHA256, &u.OrderCount, &u.Total.Minor, &u.Total.Currency,
			&u.Location.Partition, &u.Location.Offset, &u.Age, &u.ReceiptTotal)
		return u, err
	}
	batches, err := collect(ctx, db, scan, `
		select id, payer, sha256, order_count, total_minor, currency,
		       kafka_partition, kafka_offset, clock_timestamp() - found_at, coalesce(receipt_total, '')
		from `+freezingBatches+`
		where @payer in ('', payer)
		order by payer, sequence
		limit nullif(@limit, 0)`,
		Args{"payer": payer, "limit": limit})
	for i := 0; i < len(batches) && err == nil; i++ {
		err = batches[i].checkDigits(ctx, db)
	}
	return batches, err
}

// checkDigits takes the total from the message if its currency has changed its decimals, as the table has no digits.
func (u *UnknownBatch) checkDigits(ctx context.Context, db postgres.DB) error {
	if digits, _ := settlement.CurrencyDigits(u.Total.Currency); len(digits) < 2 { // A receipt names no currency.
		return nil
	}
	message, err := collectOne(ctx, db, pgx.RowTo[[]byte],
		"select message from settlement.unknown_batches where sha256 = @sha256", Args{"sha256": u.SHA256})
	if err != nil {
		return err
	}
	batch, err := settlement.DecodeBatch(message)
	u.Total = batch.Total
	return err
}

// NoteBatchOnTopic compares a message on the topic with the book. If the book doesn't have those very bytes, it
// keeps them as an unknown batch, and isNew says whether this is the first that it has seen of them.
func NoteBatchOnTopic(
	ctx context.Context, db postgres.DB, batch settlement.Batch, message []byte, at Location,
) (known, isNew bool, err error) {
	err = db.QueryRow(ctx, `
		with known as (
			select from settlement.batch_records where id = @id and sha256 = @sha256),
		kept as (
			insert into settlement.unknown_batches (`+unknownBatchColumns+`)
			select @sha256, @id, @payer, @sequence, @currency, @order_count, @total_minor, @partition, @offset, @message
			where not exists (select from known)
			  -- If take-back adopted it just now, the insert would meet no conflict, and freeze the payer again.
			  and not exists (select from settlement.unknown_batches where sha256 = @sha256 and receipt_total is null)
			-- The message may turn up after its receipt.
			on conflict (sha256) do update
			set currency = excluded.currency, total_minor = excluded.total_minor, message = excluded.message,
			    kafka_partition = excluded.kafka_partition, kafka_offset = excluded.kafka_offset, receipt_total = null
			where unknown_batches.receipt_total is not null
			returning id)
		select exists (select from known), exists (select from kept)`,
		Args{
			"sha256":      settlement.Digest(message),
			"id":          batch.ID,
			"payer":       batch.Payer,
			"sequence":    batch.Sequence,
			"currency":    batch.Total.Currency,
			"order_count": len(batch.Orders),
			"total_minor": batch.Total.Minor,
			"partition":   at.Partition,
			"offset":      at.Offset,
			"message":     message,
		}).Scan(&known, &isNew)
	return known, isNew, err
}

// NoteReceiptsOfUnknownBatches keeps, as an unknown batch, each that a consumer has done and the book doesn't have.
func NoteReceiptsOfUnknownBatches(ctx context.Context, db postgres.DB, receipts []settlement.Receipt) error {
	_, err := db.Exec(ctx, `
		insert into settlement.unknown_batches (`+unknownBatchColumns+`, receipt_total)
		select r.sha256, r.id, substring(r.id from '^(.*)-'), substring(r.id from '[0-9]+$')::bigint,
		       'XXX', -- ISO's code for no currency
		       r.order_count, 0, -1, -1, '', r.total
		from unnest(@ids::text[], @digests::text[], @outcomes::text[], @counts::bigint[], @totals::text[])
			r (id, sha256, outcome, order_count, total)
		where r.outcome = 'done'
		  -- Larger numbers are no batch's, and would not fit their columns.
		  and r.order_count <= 1000000 and r.id !~ '[0-9]{19}$'
		  -- A receipt with another hash for a batch that we did send is a consumer's fault, which reconcile shows.
		  and not exists (
			select from settlement.batch_records b join settlement.batch_states s using (id)
			where b.id = r.id and (b.sha256 = r.sha256 or not `+Unpublished+`)
			offset 0)
		on conflict do nothing`,
		Args{
			"ids":      column(receipts, func(r *settlement.Receipt) string { return r.BatchID }),
			"digests":  column(receipts, func(r *settlement.Receipt) string { return r.SHA256 }),
			"outcomes": column(receipts, func(r *settlement.Receipt) string { return string(r.Outcome) }),
			"counts":   column(receipts, func(r *settlement.Receipt) int { return r.Count }),
			"totals":   column(receipts, func(r *settlement.Receipt) string { return r.Total }),
		})
	return err
}

const unknownBatchColumns = `
	sha256, id, payer, sequence, currency, order_count, total_minor, kafka_partition, kafka_offset, message`

// DismissUnknownBatch declares that one is not this book's, and gives its id. It returns ErrNotFound if no batch
// with that hash freezes a payer.
func DismissUnknownBatch(ctx context.Context, db postgres.DB, sha256 string) (batchID string, err error) {
	return collectOne(ctx, db, pgx.RowTo[string], `
		update settlement.unknown_batches set dismissed_at = clock_timestamp()
		where sha256 = @sha256 and dismissed_at is null
		returning id`,
		Args{"sha256": sha256})
}

// RemoveUnknownBatch gives up a batch's message, for a caller that makes it the book's own in the same transaction.
func RemoveUnknownBatch(ctx context.Context, tx pgx.Tx, sha256 string) (message []byte, err error) {
	return collectOne(ctx, tx, pgx.RowTo[[]byte],
		"delete from settlement.unknown_batches where sha256 = @sha256 returning message", Args{"sha256": sha256})
}

// MakeRoomForUnknownBatches removes a payer's batches from its first unknown sequence on, and gives the ids of
// those that were never sent. A restored book can also make a batch with the very bytes of one that is on the topic.
// Such a batch counts as sent, so it becomes unknown too, to be taken back with the rest.
func MakeRoomForUnknownBatches(ctx context.Context, tx pgx.Tx, payer string) (voided []string, err error) {
	const inTheWay = `
		payer = @payer and sequence >= (select min(sequence) from ` + freezingBatches + ` where payer = @payer)`
	args := Args{"payer": payer}
	var steps pgx.Batch
	// Without this setting a trigger refuses to delete a batch.
	steps.Queue("select set_config('settlement.taking_back', 'on', true)")
	steps.Queue(`
		select id from settlement.batch_states where status = 'BATCHED' and `+inTheWay+`
		order by sequence`, args).Query(collectInto(&voided, pgx.RowTo[string]))
	steps.Queue(`
		insert into settlement.unknown_batches (`+unknownBatchColumns+`)
		select sha256, id, payer, sequence, currency, order_count, total_minor,
		       coalesce(kafka_partition, -1), coalesce(kafka_offset, -1), message
		from settlement.batch_records join settlement.batch_states using (id, payer, sequence)
		where status <> 'BATCHED' and `+inTheWay+`
		-- It may have been found, or its receipt may, just before the book made it again.
		on conflict (sha256) do update
		set currency = excluded.currency, total_minor = excluded.total_minor, message = excluded.message,
		    receipt_total = null, dismissed_at = null`, args)
	steps.Queue(`
		delete from settlement.receipts
		where batch_id in (select id from settlement.batch_records where `+inTheWay+`)`, args)
	steps.Queue("delete from settlement.batch_states where "+inTheWay, args)
	steps.Queue("delete from settlement.batch_records where "+inTheWay, args)
	err = tx.SendBatch(ctx, &steps).Close()
	return voided, err
}

// FrozenPayers lists the payers that are frozen.
func FrozenPayers(ctx context.Context, db postgres.DB) ([]string, error) {
	return collect(ctx, db, pgx.RowTo[string], "select distinct payer from "+freezingBatches, nil)
}
