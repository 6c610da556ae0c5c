package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/settlebatch/internal/store/locks"
)

// These statements bring back to the present a book that has times in the future. They cut across the tables, so they
// are here and not in each table's file. Package rewind says how they fit together.

// BeginRewind waits for whatever may stamp an order, record a window or store a batch, and keeps all of that out until
// the transaction ends. Readers go on.
func BeginRewind(ctx context.Context, tx pgx.Tx) error {
	if err := locks.Bank.Take(ctx, tx); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `
		-- Intake shares the rows of schedules before it takes its stamp.
		lock settlement.schedules, settlement.batch_records, settlement.windows, settlement.order_events,
		     settlement.day_reports in exclusive mode;
		set local settlement.rewinding = on;
		-- Most of these times have no index.
		set local enable_seqscan = on;
		set local enable_bitmapscan = on;
		set local enable_sort = on`)
	return err
}

// RewindPositions moves the positions that are after now to just after now, those of orders and those that bound
// batches alike. The nth of their times becomes now plus n microseconds, so no position passes another and each batch
// keeps exactly its orders. Only an order that is in no batch may stay further on, at the start of its settle_on.
func RewindPositions(ctx context.Context, tx pgx.Tx, now time.Time) (orders, batches int64, err error) {
	days, err := settleDaysAfter(ctx, tx, now)
	if err != nil {
		return 0, 0, err
	}
	err = tx.QueryRow(ctx, `
		with ahead as (
			select o.payer, o.id, o.attempt, o.ready_at,
			       case when day.starts_at is not null and settlement.batch_of(o) is null
			            then day.starts_at end as not_before
			from settlement.order_records o
			left join unnest(@schedules::text[], @dates::text[], @starts::timestamptz[]) day (schedule, date, starts_at)
			  on (day.schedule, day.date) = (o.schedule, o.settle_on)
			-- A held or cancelled order has no place in its lane. A release gives it a new one.
			where o.ready_at > @now and coalesce(o.withdrawn, 'PRUNED') = 'PRUNED'),
		to_move as (select * from ahead where not_before is null or not_before < ready_at),
		moves as (
			select old, @now::timestamptz + row_number() over (order by old) * interval '1 microsecond' as new
			from (
				select ready_at from to_move
				union
				select through_at from settlement.batch_records where through_at > @now) times (old)),
		orders as (
			update settlement.order_records o set ready_at = greatest(moves.new, m.not_before)
			from to_move m join moves on moves.old = m.ready_at
			where (o.payer, o.id, o.attempt) = (m.payer, m.id, m.attempt)
			returning 1),
		batches as (
			update settlement.batch_records b set after_at = coalesce(after.new, b.after_at), through_at = through.new
			from settlement.batch_records was
			join moves through on through.old = was.through_at
			left join moves after on after.old = was.after_at
			where b.id = was.id
			returning 1)
		select (select count(*) from orders), (select count(*) from batches)`,
		Args{
			"now":       now,
			"schedules": column(days, func(d *settleDay) string { return d.schedule }),
			"dates":     column(days, func(d *settleDay) string { return d.date }),
			"starts":    column(days, func(d *settleDay) time.Time { return d.startsAt }),
		}).Scan(&orders, &batches)
	return orders, batches, err
}

// settleDay is when a settle_on begins in a schedule.
type settleDay struct {
	schedule, date string
	startsAt       time.Time
}

// settleDaysAfter lists the dates of the orders in lanes whose positions are after now.
func settleDaysAfter(ctx context.Context, tx pgx.Tx, now time.Time) ([]settleDay, error) {
	scan := func(row pgx.CollectableRow) (d settleDay, err error) {
		var rules ScheduleRules
		if err := row.Scan(&d.schedule, &rules.Timezone, &d.date); err != nil {
			return d, err
		}
		d.startsAt, err = rules.StartOfDay(d.date)
		return d, err
	}
	return collect(ctx, tx, scan, `
		select distinct s.name, s.timezone, o.settle_on
		from settlement.order_records o join settlement.schedules s on s.name = o.schedule
		where o.ready_at > @now and o.withdrawn is null and o.settle_on <> ''`,
		Args{"now": now})
}

// BatchesPaidEarly lists the batches of windows in the future that have an order whose settle_on has not begun. Call
// it before RewindPositions.
func BatchesPaidEarly(ctx context.Context, tx pgx.Tx, now time.Time) ([]string, error) {
	days, err := settleDaysAfter(ctx, tx, now)
	if err != nil {
		return nil, err
	}
	days = slices.DeleteFunc(days, func(d settleDay) bool { return !d.startsAt.After(now) })
	return collect(ctx, tx, pgx.RowTo[string], `
		select b.id from settlement.batch_records b
		where b.through_at > @now and exists (
			select from settlement.orders_in(b) o
			where (o.schedule, o.settle_on) in (select * from unnest(@schedules::text[], @dates::text[])))
		order by b.payer, b.sequence`,
		Args{
			"now":       now,
			"schedules": column(days, func(d *settleDay) string { return d.schedule }),
			"dates":     column(days, func(d *settleDay) string { return d.date }),
		})
}

// RewindWindows undoes the windows whose cutoffs are after now, so that each is recorded again when its time comes.
//
// One that has batches must stay, since their messages name its cutoff. It becomes a manual window, which leaves room
// for the real one.
func RewindWindows(ctx context.Context, tx pgx.Tx, now time.Time) (removed, kept int64, err error) {
	args := Args{"now": now}
	var steps pgx.Batch
	steps.Queue(`
		-- A cutoff has only one manual window, and an earlier rewind may have made it.
		update settlement.batch_records b set window_id = twin.id
		from settlement.windows w
		join settlement.windows twin using (schedule, cutoff)
		where w.id = b.window_id and w.cutoff > @now and w.kind <> 'manual' and twin.kind = 'manual'`, args)
	steps.Queue(`
		delete from settlement.windows w
		where cutoff > @now and not exists (select from settlement.batch_records where window_id = w.id)`,
		args).Exec(countInto(&removed))
	steps.Queue(`
		update settlement.windows w
		set kind = 'manual', rewound_at = @now, closed_at = @now,
		    recorded_at = least(@now, (select min(batched_at) from settlement.batch_records where window_id = w.id))
		where cutoff > @now and rewound_at is null`, args).Exec(countInto(&kept))
	// The proof finds a day's batches through the windows that were open during it.
	steps.Queue("update settlement.windows set closed_at = @now where cutoff > @now or closed_at > @now", args)
	steps.Queue("update settlement.windows set recorded_at = cutoff where recorded_at > @now", args)
	steps.Queue("update settlement.schedules set decided_through = @now where decided_through > @now", args)
	err = tx.SendBatch(ctx, &steps).Close()
	return removed, kept, err
}

// datedColumns say when something happened, and decide on which day the proof counts it or when it is looked at again.
var datedColumns = []struct{ table, column string }{
	{"order_events", "at"},
	{"order_endings", "at"},
	{"batch_records", "batched_at"},
	{"batch_states", "published_at"},
	{"batch_states", "sent_at"},
	{"batch_states", "resent_at"},
	{"batch_states", "consumed_at"},
	{"batch_states", "answered_at"},
	{"batch_states", "pruned_at"},
	{"receipts", "received_at"},
	{"bank_files", "read_at"},
	{"breaks", "opened_at"},
	{"breaks", "resolved_at"},
	{"resolutions", "at"},
	{"pauses", "paused_at"},
	{"pauses", "lifted_at"},
	// An event's own timestamp stays, since readers have seen it.
	{"event_log", "kept_from"},
	// A trigger moves the totals of the controls along with the orders.
	{"recent_payments", "received_at"},
	{"known_accounts", "known_at"},
}

// RewindDates dates now whatever is said to have happened later. Now is the nearest time that is known not to be
// before it happened.
func RewindDates(ctx context.Context, tx pgx.Tx, now time.Time) error {
	args := Args{"now": now}
	var steps pgx.Batch
	for _, dated := range datedColumns {
		const update = "update settlement.%[1]s set %[2]s = @now where %[2]s > @now"
		steps.Queue(fmt.Sprintf(update, dated.table, dated.column), args)
	}
	steps.Queue(`
		-- No order may be received after it has ended, or the day on which it ended would never balance.
		update settlement.order_records o
		set received_at = least(@now, (
			select min(at) from settlement.order_events e
			where (e.payer, e.id, e.attempt) = (o.payer, o.id, o.attempt)
			  and status in ('SETTLED', 'REJECTED', 'CANCELLED')))
		where received_at > @now`, args)
	queueRewindRuns(&steps, now)
	return tx.SendBatch(ctx, &steps).Close()
}

// countInto is the reader of a queued statement that changes rows.
func countInto(count *int64) func(pgconn.CommandTag) error {
	return func(tag pgconn.CommandTag) error {
		*count = tag.RowsAffected()
		return nil
	}
}

// LowerSeal lets orders be stamped from now on. It takes effect at once, and a rollback doesn't undo it.
func LowerSeal(ctx context.Context, tx pgx.Tx, now time.Time) error {
	_, err := tx.Exec(ctx, "select setval('settlement.sealed_through', @microseconds)",
		Args{"microseconds": now.UnixMicro()})
	return err
}
