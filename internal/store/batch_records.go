package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/bankref"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/settlement"
)

// The table batch_records has each batch as a range of its lane, with the exact bytes of its message. Constraints
// forbid an overlap or a gap between ranges, and triggers forbid any change but pruning and taking back.

// SplitBatchID reads a batch's id, in any letter case.
func SplitBatchID(id string) (payer string, sequence int64, ok bool) {
	hyphen := strings.LastIndexByte(id, '-')
	payer, payerErr := settlement.NormalizePayer(id[:max(hyphen, 0)])
	sequence, sequenceErr := strconv.ParseInt(strings.TrimSpace(id[hyphen+1:]), 10, 64)
	return payer, sequence, payerErr == nil && sequenceErr == nil
}

// NewBatch is a batch to store. It has its lane's orders after After, up to and including Through.
type NewBatch struct {
	// Head is what its message says, but for the orders, which are not needed.
	Head           settlement.Batch
	WindowID       int64
	Lane           Lane
	After, Through Position
	OrderCount     int
	Total          settlement.Money
	Message        []byte
	// Sender is to publish it, and may be NoSender.
	Sender Sender
}

// AddBatch stores a batch, as BATCHED.
func AddBatch(ctx context.Context, db postgres.DB, b NewBatch) error {
	var key *string
	if b.Head.Rail.Format != "" {
		key = new(bankref.Key(b.Head))
	}
	_, err := db.Exec(ctx, `
		with batch as (
			insert into settlement.batch_records (
				id, source, sequence, window_id, part, payer, schedule, currency, digits,
				after_at, after_seq, through_at, through_seq, order_count, total_minor, sha256, message,
				rail, paying_group, knows_rails)
			values (
				@id, @source, @sequence, @window_id, @part, @payer, @schedule, @currency, @digits,
				@after_at, @after_seq, @through_at, @through_seq, @order_count, @total_minor, @sha256, @message,
				nullif(@rail, ''), nullif(@paying_group, ''), true)
			returning id, payer, sequence),
		keyed as (
			insert into settlement.batch_keys (batch_id, key)
			select id, @key from batch where @key::text is not null)
		insert into settlement.batch_states (id, payer, sequence, sender)
		select id, payer, sequence, nullif(@sender::int, 0) from batch`,
		b.Lane.with(Args{
			"id":           b.Head.ID,
			"source":       b.Head.Source,
			"sequence":     b.Head.Sequence,
			"window_id":    b.WindowID,
			"part":         b.Head.Window.Part,
			"digits":       b.Total.Digits(),
			"after_at":     b.After.ReadyAt,
			"after_seq":    b.After.Seq,
			"through_at":   b.Through.ReadyAt,
			"through_seq":  b.Through.Seq,
			"order_count":  b.OrderCount,
			"total_minor":  b.Total.Minor,
			"sha256":       settlement.Digest(b.Message),
			"message":      b.Message,
			"sender":       b.Sender,
			"rail":         b.Head.Rail.Format,
			"paying_group": b.Head.PayingGroup,
			"key":          key,
		}))
	if err != nil || b.Head.Rail.Format != rail.NACHA {
		return err
	}
	return addACHFile(ctx, db, b.Head, b.OrderCount)
}

// BatchSource gives the source that the book's batches carry, or ErrNotFound if it has made none.
func BatchSource(ctx context.Context, db postgres.DB) (string, error) {
	return collectOne(ctx, db, pgx.RowTo[string], "select source from settlement.batch_records limit 1", nil)
}

// LaneEnd says where a lane's next batch starts, and what its sequence follows.
type LaneEnd struct {
	Currency string
	// Batched is the end of the lane's last batch.
	Batched Position
	// LastSequence is that of the payer's last batch in any lane, or zero.
	LastSequence int64
}

// selectLaneEnds takes a table "lane" of currencies.
const selectLaneEnds = `
	select lane.currency, coalesce(last.through_at, '-infinity'), coalesce(last.through_seq, 0),
	       (select coalesce(max(sequence), 0) from settlement.batch_records where payer = @payer)
	from lane
	left join lateral (
		select through_at, through_seq from settlement.batch_records
		where payer = @payer and schedule = @schedule and currency = lane.currency
		order by through_at desc, through_seq desc
		limit 1) last on true
	where lane.currency <> ''`

func scanLaneEnd(row pgx.CollectableRow) (end LaneEnd, err error) {
	err = row.Scan(&end.Currency, &end.Batched.ReadyAt, &end.Batched.Seq, &end.LastSequence)
	return end, err
}

// QueueLaneEnds reads the end of each lane that a payer has in a schedule. Queue it after the payer's batching lock.
func QueueLaneEnds(batch *pgx.Batch, payer, schedule string, ends *[]LaneEnd) {
	batch.Queue(`
		-- Hops through the index from one currency to the next, starting before them all.
		with recursive lane (currency) as (
			select ''::text collate "C"
			union all
			select next.currency from lane, lateral (
				select o.currency from settlement.order_records o
				where o.payer = @payer and o.schedule = @schedule and o.currency > lane.currency and o.withdrawn is null
				order by o.currency
				limit 1) next)`+selectLaneEnds,
		Args{"payer": payer, "schedule": schedule}).Query(collectInto(ends, scanLaneEnd))
}

// ReadLaneEnd reads the end of one lane, which may have no orders yet.
func ReadLaneEnd(ctx context.Context, db postgres.DB, lane Lane) (LaneEnd, error) {
	return collectOne(ctx, db, scanLaneEnd,
		`with lane (currency) as (select @currency::text collate "C")`+selectLaneEnds, lane.with(Args{}))
}

// PayersWithBatches lists every payer that has a batch.
func PayersWithBatches(ctx context.Context, db postgres.DB) ([]string, error) {
	return collect(ctx, db, pgx.RowTo[string], `
		-- Hops through the index from one payer to the next.
		with recursive everyone (payer) as (
			select min(payer) from settlement.batch_records
			union all
			select (select min(payer) from settlement.batch_records where payer > e.payer)
			from everyone e where payer is not null)
		select payer from everyone where payer is not null`, nil)
}

// BatchHeader is what a batch's orders have in common, and how far it has come.
type BatchHeader struct {
	ID, Payer, Source string
	// Format is the rail that it was closed for, or else its schedule's format. It is empty if that isn't known.
	Format string
	// Key starts its line references. Only a batch with a rail has one.
	Key       string
	Total     settlement.Money
	BatchedAt time.Time
	// DeliveredAt is when it became CONSUMED, or PUBLISHED if no group is required. It is nil until then.
	DeliveredAt *time.Time
	// DeliveredAfterFile is the id of the last of the bank's files that had been read by then. It is nil also if the
	// batch was delivered under the first release's schema.
	DeliveredAfterFile *int64
	Pruned             bool
}

// ListBatchHeaders leaves out the ids that the book doesn't have.
func ListBatchHeaders(ctx context.Context, db postgres.DB, ids []string) ([]BatchHeader, error) {
	scan := func(row pgx.CollectableRow) (h BatchHeader, err error) {
		err = row.Scan(&h.ID, &h.Payer, &h.Source, &h.Format, &h.Key, &h.Total.Currency, &h.Total.Minor,
			DigitsOf(&h.Total), &h.BatchedAt, &h.DeliveredAt, &h.DeliveredAfterFile, &h.Pruned)
		return h, err
	}
	return collect(ctx, db, scan, `
		select b.id, b.payer, b.source,
		       coalesce(b.rail, (
		           select definition ->> 'format' from settlement.schedules
		           -- A batch with no rail is from before its schedule was given one.
		           where name = b.schedule and definition ->> 'format' not in (@sepa, @nacha)), ''),
		       coalesce((select key from settlement.batch_keys where batch_id = b.id), ''),
		       b.currency, b.total_minor, b.digits, b.batched_at,
		       `+DeliveredAt+`, `+deliveredAfterFile+`, s.pruned_at is not null
		from settlement.batch_records b
		cross join lateral (select * from settlement.batch_states where id = b.id limit 1) s
		where b.id = any (@ids)`,
		Args{"ids": ids, "sepa": rail.SEPA, "nacha": rail.NACHA})
}

// EachRecentOrder calls each for the orders of the latest batches, up to a limit.
func EachRecentOrder(ctx context.Context, db postgres.DB, limit int, each func(source, batchID, orderID string)) error {
	rows, _ := db.Query(ctx, `
		select recent.source, recent.id, o.id
		from settlement.batch_records recent, lateral (select id from settlement.orders_in(recent) offset 0) o
		order by recent.window_id desc
		limit @limit`,
		Args{"limit": limit})
	var source, batchID, orderID string
	_, err := pgx.ForEachRow(rows, []any{&source, &batchID, &orderID}, func() error {
		each(source, batchID, orderID)
		return nil
	})
	return err
}

// StoredBatch is a batch's message, with what its headers need. The message of a pruned batch is empty.
type StoredBatch struct {
	ID, Payer      string
	Sequence       int64
	Source, SHA256 string
	Message        []byte
}

// Outgoing is some batches of one payer, in order, with what decides whether they may be sent.
type Outgoing struct {
	Batches []StoredBatch
	// More is true if a limit may have left some out.
	More bool
	// Frozen and Incarnation were read together with the batches.
	Frozen      bool
	Incarnation string
}

// Outgoing ends at either limit, which bounds the memory that one payer takes.
const (
	maxOutgoingBatches = 16
	maxOutgoingBytes   = 2 << 20
)

// ReadUnpublished reads a payer's earliest batches that have no acknowledgment, up to and including a sequence.
func ReadUnpublished(ctx context.Context, db postgres.Batcher, payer string, through int64) (Outgoing, error) {
	return readOutgoing(ctx, db, `
		select id, payer, sequence, source, sha256,
		       -- Null once the messages before it have reached the limit.
		       case when sum(length(message)) over (order by sequence) - length(message) < @max_bytes then message end
		from (
			select id from settlement.batch_states s
			where payer = @payer and sequence <= @through and `+Unpublished+`
			order by sequence
			limit @max_batches) s,
		lateral (
			select payer, sequence, source, sha256, message from settlement.batch_records where id = s.id limit 1) b`,
		Args{"payer": payer, "through": through, "max_batches": maxOutgoingBatches, "max_bytes": maxOutgoingBytes})
}

// ReadBatchToSend reads one batch whatever its status. It returns ErrNotFound for one that the book doesn't have,
// and refuses one that is pruned.
func ReadBatchToSend(ctx context.Context, db postgres.Batcher, id string) (Outgoing, error) {
	out, err := readOutgoing(ctx, db,
		"select id, payer, sequence, source, sha256, message from settlement.batch_records where id = @id",
		Args{"id": id})
	switch {
	case err != nil:
		return out, fmt.Errorf("read batch %s: %w", id, err)
	case len(out.Batches) == 0:
		return out, fmt.Errorf("batch %.60q: %w", id, ErrNotFound)
	case len(out.Batches[0].Message) == 0:
		return out, fmt.Errorf("batch %s is finished and pruned; its message is in the archive", id)
	}
	return out, nil
}

// readOutgoing takes a query for the fields of StoredBatch. A null message means that the batch is left for later.
func readOutgoing(ctx context.Context, db postgres.Batcher, chosen string, args Args) (out Outgoing, err error) {
	var b StoredBatch
	fields := []any{&b.ID, &b.Payer, &b.Sequence, &b.Source, &b.SHA256, &b.Message, &out.Frozen, &out.Incarnation}
	batch := postgres.OnIndexes()
	query := "select b.*, " + frozen("b.payer") + ", " + currentIncarnation +
		" from (" + chosen + ") b order by sequence"
	batch.Queue(query, args).Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, fields, func() error {
			if b.Message != nil {
				out.Batches = append(out.Batches, b)
			}
			out.More = b.Message == nil || len(out.Batches) == maxOutgoingBatches
			return nil
		})
		return err
	})
	err = db.SendBatch(ctx, batch).Close()
	return out, err
}

// fromFinishedBatches is SQL for the batches "b" that the consumers and the bank were done with before @horizon.
var fromFinishedBatches = `
	from settlement.batch_states s join settlement.batch_records b using (id)
	where s.pruned_at is null and s.answered_at < @horizon and s.published_at < @horizon
	  and (s.consumed_at < @horizon or not ` + ReceiptsRequired + `)
	  and not ` + frozen("s.payer") + `
	  and not exists (select from settlement.breaks where batch_id = s.id and ` + BreakIsOpen + `)
	  and not exists (select from ` + standingDoubts + ` d where (d.payer, d.batch_id) = (s.payer, s.id))
	  and not exists (
		select from settlement.orders_in(b) o, settlement.outcome(o.payer, o.id, o.attempt) e
		-- The bank may have changed an answer after it had answered for every order.
		where e.at >= @horizon
		   -- Until the next attempt has gone, a late debit of a rejected one must still be able to stop it.
		   or (e.status = 'REJECTED' and ` + nextAttemptIsToGo + `))`

// FinishedBatch is a batch that may be pruned.
type FinishedBatch struct {
	ID         string
	OrderCount int64
	// FirstReceived is when its earliest order came in.
	FirstReceived *time.Time
}

// ListFinishedBatches gives those that were finished before the horizon, in the order that the bank answered them.
func ListFinishedBatches(ctx context.Context, db postgres.DB, horizon time.Time) ([]FinishedBatch, error) {
	return collect(ctx, db, pgx.RowToStructByPos[FinishedBatch], `
		select s.id, b.order_count, (select min(received_at) from settlement.orders_in(b))`+fromFinishedBatches+`
		order by s.answered_at`,
		Args{"horizon": horizon})
}

// ReadArchive gives the JSON to keep of a finished batch. It returns ErrNotFound if the batch is pruned already, or
// is no longer finished.
func ReadArchive(ctx context.Context, db postgres.DB, id string, horizon time.Time) ([]byte, error) {
	return collectOne(ctx, db, pgx.RowTo[[]byte], `
		select json_build_object(
			'schema', 'settlement.archive.v1',
			'sha256', b.sha256,
			'message', convert_from(b.message, 'UTF8'),
			'orders', (
				select json_agg(json_build_object(
					'id', o.id, 'attempt', o.attempt, 'received_at', o.received_at,
					'status', e.status, 'reason', e.reason, 'answered_at', e.at))
				from settlement.orders_in(b) o, settlement.outcome(o.payer, o.id, o.attempt) e),
			'metadata', (select json_object_agg(id, metadata) from settlement.orders_in(b) where metadata is not null),
			'evidence', `+evidenceToArchive+`,
			'resolutions', `+resolutionsToArchive+`)::text`+
		fromFinishedBatches+` and s.id = @id`,
		Args{"id": id, "horizon": horizon})
}

// PruneBatch removes a batch's message, its orders' texts and its evidence. Its archive must be on the disk first.
func PruneBatch(ctx context.Context, tx pgx.Tx, id string) error {
	var steps pgx.Batch
	// Without this setting a trigger refuses to change a batch.
	steps.Queue("select set_config('settlement.pruning', 'on', true)")
	queuePruneOrders(&steps, id)
	steps.Queue("update settlement.batch_records set message = '' where id = @id", Args{"id": id})
	queueMarkPruned(&steps, id)
	queuePruneEvidence(&steps, id)
	return tx.SendBatch(ctx, &steps).Close()
}
