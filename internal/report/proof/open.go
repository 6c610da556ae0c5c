package proof

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// statusOfBatchThen is SQL for the status at @at of the orders in the batch "b", whose state is "s".
const statusOfBatchThen = `
	case
		when b.batched_at >= @at then 'PENDING'
		when s.consumed_at < @at then 'CONSUMED'
		when s.published_at < @at then 'PUBLISHED'
		else 'BATCHED'
	end`

// selectOpen groups the orders that were open at @at by their status then, and by their age at @aged_at. It starts
// from those that are still open or have ended since, so a book's finished past costs nothing.
const selectOpen = `
	with unbatched as (
		-- The pending orders. "offset 0" makes it one range of the index for each lane.
		select o.*
		from settlement.open_lanes() l,
		lateral (
			select * from settlement.order_records o
			where (o.payer, o.schedule, o.currency) = (l.payer, l.schedule, l.currency)
			  and o.withdrawn is null
			  and (o.ready_at, o.seq) > (l.after_at, l.after_seq)
			offset 0) o

		union all
		select * from settlement.order_records where ` + store.Held + `

		union all
		-- Those that have been cancelled since.
		select o.*
		from (
			select distinct payer, id, attempt from settlement.order_events
			where at >= @at and status = 'CANCELLED') e
		join settlement.order_records o using (payer, id, attempt)
		where withdrawn = 'CANCELLED'),

	candidate as (
		select payer, id, attempt, currency, amount_minor, digits, received_at, held_for, 'PENDING' as status
		from unbatched

		union all
		-- The orders of each batch that the bank had not fully answered, with the status that the batch had.
		select o.payer, o.id, o.attempt, o.currency, o.amount_minor, o.digits, o.received_at, o.held_for,
		       ` + statusOfBatchThen + `
		from settlement.batch_states s
		join settlement.batch_records b using (id),
		settlement.orders_in(b) o
		where s.answered_at is null or s.answered_at >= @at

		union all
		-- The same for batches that have been pruned since. No range finds their orders, but the answers do.
		select o.payer, o.id, o.attempt, o.currency, o.amount_minor, o.digits, o.received_at, o.held_for,
		       ` + statusOfBatchThen + `
		from (
			select distinct payer, id, attempt from settlement.order_events
			where at >= @at
			  and exists (select from settlement.batch_states where answered_at >= @at and pruned_at is not null)) e
		join settlement.order_records o using (payer, id, attempt)
		join settlement.batch_records b on b.id = settlement.batch_of(o)
		join settlement.batch_states s on s.id = b.id
		where o.withdrawn = 'PRUNED' and s.answered_at >= @at),

	open as (
		-- An order's last event before that time says whether it was held then, or had ended. With no event, it
		-- was as intake stored it.
		select c.payer, c.currency, settlement.major_units(c.amount_minor, c.digits) as amount,
		       case when last_event.status = 'HELD' or last_event.status is null and c.held_for is not null
		            then 'HELD' else c.status end as status,
		       width_bucket(@aged_at::timestamptz - c.received_at, '{1 day, 3 days, 8 days}'::interval[]) as age
		from candidate c
		left join lateral (
			select status from settlement.order_events e
			where (e.payer, e.id, e.attempt) = (c.payer, c.id, c.attempt) and at < @at
			order by n desc
			limit 1) last_event on true
		where c.received_at < @at and coalesce(last_event.status, '') not in ('SETTLED', 'REJECTED', 'CANCELLED'))

	select payer, currency, status,
	       (array['under 1 day', '1 to 2 days', '3 to 7 days', 'over 7 days'])[age + 1],
	       count(*), sum(amount)::text
	from open
	group by payer, currency, status, age
	order by payer, currency, array_position('{HELD, PENDING, BATCHED, PUBLISHED, CONSUMED}', status), age`

// openGroup is a row of selectOpen.
type openGroup struct {
	Payer, Currency string
	Status          settlement.Status
	Age             string
	Orders          int64
	Total           decimal
}

func openOrders(ctx context.Context, tx pgx.Tx, at, agedAt time.Time) ([]openGroup, error) {
	rows, _ := tx.Query(ctx, selectOpen, store.Args{"at": at, "aged_at": agedAt}) // CollectRows reports the error.
	return pgx.CollectRows(rows, pgx.RowToStructByPos[openGroup])
}

func (g openGroup) closingPart() ClosingPart {
	return ClosingPart{
		Payer:    g.Payer,
		Currency: g.Currency,
		Status:   g.Status,
		Age:      g.Age,
		Orders:   g.Orders,
		Total:    string(g.Total),
	}
}
