package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store/checksum"
	"example.com/settlebatch/settlement"
)

// This file is for taking a batch back after a restore. Package restore says how the steps fit together.

// MakeRoomAfter moves on, by a microsecond, the lane's orders that have the time of a position and a later number.
func MakeRoomAfter(ctx context.Context, db postgres.DB, lane Lane, after Position) error {
	_, err := db.Exec(ctx, `
		update settlement.order_records set ready_at = ready_at + '1 microsecond'
		where (payer, schedule, currency) = (@payer, @schedule, @currency) and withdrawn is null
		  and ready_at = @after_at and seq > @after_seq`,
		lane.with(Args{"after_at": after.ReadyAt, "after_seq": after.Seq}))
	return err
}

// withPaidLines is SQL for two tables: "paid" has the lines of a message, and "kept" the book's attempts with the
// same keys. Its parameters come from paidLineArgs.
const withPaidLines = `
	with paid as (
		select * from unnest(
			@ids::text[], @attempts::int[], @amounts::bigint[], @payees::text[], @references::text[],
			@types::text[], @accounts::text[], @agents::text[], @settle_ons::text[], @details::jsonb[])
		with ordinality p (
			id, attempt, amount_minor, payee, reference, type, payee_account, payee_agent, settle_on, details, n)),
	kept as (
		select o.*,
		       (o.currency, o.payee, o.reference, o.type, o.payee_account, o.payee_agent, o.settle_on)
		    <> (@currency, p.payee, p.reference, p.type, p.payee_account, p.payee_agent, p.settle_on)
		    or o.details is distinct from p.details
		    or settlement.major_units(o.amount_minor, o.digits) <> settlement.major_units(p.amount_minor, @digits)
		       as differs
		from paid p, lateral (
			select * from settlement.order_records where (payer, id, attempt) = (@payer, p.id, p.attempt) limit 1) o)`

// paidLineArgs takes one or more lines of one message, which all have the same decimals.
func paidLineArgs(lane Lane, lines []settlement.Line) Args {
	return Args{
		"payer":      lane.Payer,
		"currency":   lane.Currency,
		"digits":     lines[0].Amount.Digits(),
		"ids":        column(lines, func(l *settlement.Line) string { return l.ID }),
		"attempts":   column(lines, func(l *settlement.Line) int { return l.Attempt }),
		"amounts":    column(lines, func(l *settlement.Line) int64 { return l.Amount.Minor }),
		"payees":     column(lines, func(l *settlement.Line) string { return l.Payee }),
		"references": column(lines, func(l *settlement.Line) string { return l.Reference }),
		"types":      column(lines, func(l *settlement.Line) string { return l.Type }),
		"accounts":   column(lines, func(l *settlement.Line) string { return l.PayeeAccount }),
		"agents":     column(lines, func(l *settlement.Line) string { return l.PayeeAgent }),
		"settle_ons": column(lines, func(l *settlement.Line) string { return l.SettleOn }),
		"details":    column(lines, func(l *settlement.Line) []byte { return detailsJSON(l.Details) }),
	}
}

// FirstAlreadyBatched gives the id of a line whose attempt the book has in a batch already, or "".
func FirstAlreadyBatched(ctx context.Context, db postgres.DB, lane Lane, lines []settlement.Line) (string, error) {
	return collectOne(ctx, db, pgx.RowTo[string], withPaidLines+`
		select coalesce(min(id), '') from kept o
		where withdrawn is null and exists (
			select from settlement.batch_records b
			where (b.payer, b.schedule, b.currency) = (o.payer, o.schedule, o.currency)
			  and (b.through_at, b.through_seq) >= (o.ready_at, o.seq))`,
		paidLineArgs(lane, lines))
}

// SetAsideDiffering finds the attempts that have a line's key but other content. It gives each the order's next
// attempt number, holds it unless it is cancelled, and returns their ids.
func SetAsideDiffering(ctx context.Context, db postgres.DB, lane Lane, lines []settlement.Line) ([]string, error) {
	args := paidLineArgs(lane, lines)
	args["held"] = settlement.Held
	return collect(ctx, db, pgx.RowTo[string], withPaidLines+`
		update settlement.order_records o
		set withdrawn = coalesce(o.withdrawn, @held),
		    attempt = 1 + (select max(attempt) from settlement.order_records where (payer, id) = (o.payer, o.id))
		from kept
		where kept.differs and (o.payer, o.id, o.attempt) = (kept.payer, kept.id, kept.attempt)
		returning o.id`, args)
}

// PlacePaidLines gives up to 10,000 lines consecutive positions at one time, and returns the last. It moves the
// attempts that the book has, and adds those that it lost as received at receivedAt. If that day's proof is already
// stored without them, they count in the first day after the stored ones.
func PlacePaidLines(
	ctx context.Context, db postgres.DB, lane Lane, lines []settlement.Line, readyAt, receivedAt time.Time,
) (last Position, err error) {
	firstSeq, err := collectOne(ctx, db, pgx.RowTo[int64], "select nextval('settlement.order_numbers')", nil)
	if err != nil {
		return last, err
	}
	args := lane.with(paidLineArgs(lane, lines))
	args["checksums"] = column(lines, func(l *settlement.Line) int64 { return checksum.Of(lane.Payer, *l) })
	args["first_seq"] = firstSeq
	args["ready_at"] = readyAt
	args["received_at"] = receivedAt
	_, err = db.Exec(ctx, withPaidLines+`
		insert into settlement.order_records (
			payer, currency, id, attempt, amount_minor, payee, reference, type, payee_account, payee_agent, settle_on,
			details, metadata, metadata_checksum, checksum, seq, ready_at, received_at, digits, schedule, schedule_sent)
		select @payer, @currency, id, attempt, amount_minor,
		       payee, reference, type, payee_account, payee_agent, settle_on, details,
		       earlier.metadata, earlier.metadata_checksum,
		       (@checksums::bigint[])[n], @first_seq::bigint + n - 1, @ready_at,
		       greatest(@received_at, (select max(ends_at) from settlement.day_reports)), @digits, @schedule,
		       -- A message doesn't say whether the sender named the schedule. Only for the first was there no need to.
		       @schedule <> (select name from settlement.schedules order by position limit 1)
		from paid
		-- A message has no metadata, but the book may still have the attempt that a lost requeue copied.
		left join lateral (
			select metadata, metadata_checksum from settlement.order_records o
			where (o.payer, o.id, o.attempt) = (@payer, paid.id, paid.attempt - 1) and o.metadata is not null
			  and o.checksum = (@checksums::bigint[])[paid.n]
			limit 1) earlier on true
		on conflict on constraint order_key do update
		set seq = excluded.seq, ready_at = excluded.ready_at, schedule = excluded.schedule, withdrawn = null`, args)
	return PositionAt(readyAt, firstSeq+int64(len(lines))-1), err
}
