package store

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// This file has the queries of a person who works through the breaks.

// BreakQueueQuery chooses breaks. The zero value, given a limit, chooses the open ones.
type BreakQueueQuery struct {
	// All, Blocking and OpenAt are as in BreakQuery, and Resolved chooses those that are not open.
	All, Blocking, Resolved bool
	OpenAt                  time.Time
	// Each of these applies if it is set. ReadingID is the first of some files that were read together.
	Kind, Payer       string
	FileID, ReadingID int64
	// After is the id of the last break on the page before.
	After int64
	Limit int
}

// IsHistory is true of a list that only ever grows. It has the latest first, and is not counted.
func (q BreakQueueQuery) IsHistory() bool { return q.All || q.Resolved }

// conditions has only those that apply, so that each mix of them gets a plan of its own.
func (q BreakQueueQuery) conditions() (sql string, args Args) {
	args = Args{}
	switch {
	case !q.OpenAt.IsZero():
		sql = breakWasOpen
		args["open_at"] = q.OpenAt
	case q.Blocking:
		sql = breakBlocks
	case q.Resolved:
		sql = "not " + BreakIsOpen
	case q.All:
		sql = "true"
	default:
		sql = BreakIsOpen
	}
	if q.Kind != "" {
		sql += " and kind = @kind"
		args["kind"] = q.Kind
	}
	if q.Payer != "" {
		sql += " and payer = @payer"
		args["payer"] = q.Payer
	}
	if q.FileID != 0 {
		sql += " and file_id = @file_id"
		args["file_id"] = q.FileID
	}
	if q.ReadingID != 0 {
		sql += ` and file_id = any (array(
			select file_id from settlement.bank_file_reports where first_file_id = @reading))`
		args["reading"] = q.ReadingID
	}
	return sql, args
}

// ListBreakQueue gives a page of breaks. Call it in a transaction, whose settings keep it on the indexes.
func ListBreakQueue(ctx context.Context, tx pgx.Tx, q BreakQueueQuery) ([]Break, error) {
	conditions, args := q.conditions()
	args["limit"] = q.Limit
	if q.IsHistory() {
		args["before"] = cmp.Or(q.After, math.MaxInt64)
		return collect(ctx, tx, scanBreak(), `
			select `+breakColumns+` from (
				select * from settlement.breaks where `+conditions+` and id < @before order by id desc limit @limit) k
			order by id desc`, args)
	}
	args["after"] = q.After
	// Without "offset 0", PostgreSQL would walk every break in order of id, the resolved ones too.
	return collect(ctx, tx, scanBreak(), `
		select `+breakColumns+` from (
			select * from (select * from settlement.breaks where `+conditions+` offset 0) chosen
			where id > @after order by id limit @limit) k
		order by id`, args)
}

// CountBreakQueue counts the breaks of all pages.
func CountBreakQueue(ctx context.Context, tx pgx.Tx, q BreakQueueQuery) (int, error) {
	conditions, args := q.conditions()
	return collectOne(ctx, tx, pgx.RowTo[int],
		"select count(*) from settlement.breaks where "+conditions, args)
}

// NextOpenBreak gives the open break that follows one, going round to the oldest. It gives zero if no other is open.
func NextOpenBreak(ctx context.Context, db postgres.DB, id int64) (int64, error) {
	return collectOne(ctx, db, pgx.RowTo[int64], `
		select coalesce(min(id) filter (where id > @id), min(id) filter (where id < @id), 0)
		from settlement.breaks where `+BreakIsOpen, Args{"id": id})
}

// Sent is an attempt or, with no OrderID, a whole batch, as it stands.
type Sent struct {
	Payer, BatchID, OrderID string
	// Amount is a plain decimal.
	Amount, Currency string
	Status           settlement.Status
	Delivered        bool
	// Archived is true if its batch has been pruned. Little else is known of an order then.
	Archived bool
	// Orders counts those of the batch.
	Orders int
	// These are an order's.
	Attempt          int
	Payee, Reference string
}

// ReadSent returns ErrNotFound if the book has no such batch, or the batch no such order.
func ReadSent(ctx context.Context, db postgres.DB, batchID, orderID string) (Sent, error) {
	return collectOne(ctx, db, pgx.RowToStructByPos[Sent], `
		select b.payer, b.id, coalesce(o.id, ''),
		       settlement.major_units(coalesce(o.amount_minor, b.total_minor), b.digits)::text, b.currency,
		       coalesce((select status from settlement.outcome(o.payer, o.id, o.attempt)), s.status),
		       `+DeliveredAt+` is not null, s.pruned_at is not null, b.order_count,
		       coalesce(o.attempt, 0), coalesce(o.payee, ''), coalesce(o.reference, '')
		from settlement.batch_records b
		join settlement.batch_states s using (id)
		left join lateral (
			select * from settlement.order_records o
			where (o.payer, o.id) = (b.payer, @order_id) and (o.schedule, o.currency) = (b.schedule, b.currency)
			  and (o.ready_at, o.seq) > (b.after_at, b.after_seq)
			  and (o.ready_at, o.seq) <= (b.through_at, b.through_seq)
			  and coalesce(o.withdrawn, 'PRUNED') = 'PRUNED'
			offset 0) o on true
		where b.id = @batch_id and (o.id is not null or @order_id = '')`,
		Args{"batch_id": batchID, "order_id": orderID})
}
