package lookup

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// TODAY'S ORDERS are those that are not finished, and those that were finished today. Each counts once, under the
// status of its latest attempt:
//
//   - all that are pending or held, and those that were cancelled today;
//   - those in today's batches, which todaysBatches defines;
//   - a rejected order of an earlier batch, while it is undecided and on the day that it is replaced or closed.
//
// The SQL here takes @from, which is the start of the day.

// AwaitBankDays is how long a delivered batch that the bank doesn't answer stays among today's. Some books never read
// a file of the bank's.
const AwaitBankDays = 30

var (
	awaitBankSince = fmt.Sprintf("(@from::timestamptz - interval '%d days')", AwaitBankDays)

	// todaysBatches is SQL for the batch_states rows "s" of the batches that are not delivered, that wait for the
	// bank, or whose last order the bank has answered today.
	todaysBatches = `(
		select s.* from settlement.batch_states s
		where ` + store.Unpublished + ` and status = 'BATCHED'
		union all
		select s.* from settlement.batch_states s
		where ` + store.AwaitingReceipts + ` and status = 'PUBLISHED' and published_at < ` + awaitBankSince + `
		union all
		select s.* from settlement.batch_states s
		where answered_at is null and coalesce(consumed_at, published_at) >= ` + awaitBankSince + `
		union all
		select s.* from settlement.batch_states s
		where answered_at >= @from and pruned_at is null) s`
)

// onceRejected is SQL for the attempts "o" that the bank has ever rejected, whatever has become of them.
const onceRejected = `
	(select distinct payer, id, attempt from settlement.order_events where status = 'REJECTED') rejection
	cross join lateral (
		select currency, digits, amount_minor, schedule, ready_at, seq, withdrawn, payer, id, attempt
		from settlement.order_records
		where (payer, id, attempt) = (rejection.payer, rejection.id, rejection.attempt) limit 1) o`

// cancelledToday is SQL for those orders "o".
const cancelledToday = `
	(select distinct payer, id, attempt from settlement.order_events
	 where status = 'CANCELLED' and at >= @from) cancellation
	cross join lateral (
		select * from settlement.order_records o
		where (payer, id, attempt) = (cancellation.payer, cancellation.id, cancellation.attempt)
		  and withdrawn = 'CANCELLED' and ` + isLatestAttempt + `
		limit 1) o`

// staysRejected is SQL about a rejected attempt "o". It is true of one that counts even if its batch is not today's.
const staysRejected = `(
	o.withdrawn is null
	and coalesce((select at >= @from from settlement.order_endings where (payer, id) = (o.payer, o.id)), true))`

// selectTodaysSums adds up whole batches, and then corrects that for the few attempts that were ever rejected. So it
// reads a batch's orders only if the bank has settled some of them and not answered others.
var selectTodaysSums = `
	with batch as materialized (
		select s.id, b.currency, b.order_count, settlement.major_units(b.total_minor, b.digits) as total,
		       case when s.answered_at is null then s.status else 'SETTLED' end as counted_as,
		       s.answered_at is null and s.settled_orders > 0 as is_partly_settled
		from ` + todaysBatches + `,
		lateral (
			select currency, order_count, total_minor, digits from settlement.batch_records
			where id = s.id limit 1) b),

	rejected as materialized (
		select o.currency, settlement.major_units(o.amount_minor, o.digits) as amount,
		       ` + batchOfOrder + ` as batch_id, ` + outcomeOfOrder + ` as outcome,
		       ` + isLatestAttempt + ` as is_latest, ` + staysRejected + ` as stays
		from ` + onceRejected + `),

	term (status, currency, orders, amount) as (
		select 'PENDING', l.currency, pending.*
		from settlement.open_lanes() l,
		lateral (
			select count(*), settlement.major_units(sum(amount_minor), digits)
			from settlement.order_records o
			where ` + pendingInLane + `
			group by digits) pending

		union all
		select 'HELD', currency, count(*), settlement.major_units(sum(amount_minor), digits)
		from settlement.order_records
		where ` + store.Held + `
		group by currency, digits

		union all
		select 'CANCELLED', o.currency, 1, settlement.major_units(o.amount_minor, o.digits)
		from ` + cancelledToday + `

		union all
		select counted_as, currency, order_count, total from batch

		union all
		-- The settled orders of a batch that is partly settled move from its status to theirs.
		select move.status, batch.currency, move.sign * settled.orders, move.sign * settled.amount
		from (select * from batch where is_partly_settled offset 0) batch,
		lateral (
			select count(*) as orders, settlement.major_units(sum(o.amount_minor), o.digits) as amount
			from settlement.batch_records b, settlement.orders_in(b) o
			where b.id = batch.id and ` + outcomeOfOrder + ` = 'SETTLED'
			group by o.digits) settled,
		lateral (values (batch.counted_as, -1), ('SETTLED', 1)) move (status, sign)

		union all
		-- An attempt that is rejected, or that a later one has followed, leaves the status that it was counted as.
		select case outcome when 'SETTLED' then outcome else batch.counted_as end, r.currency, -1, -r.amount
		from rejected r join batch on batch.id = r.batch_id
		where outcome = 'REJECTED' or not is_latest

		union all
		select 'REJECTED', r.currency, 1, r.amount
		from rejected r left join batch on batch.id = r.batch_id
		where outcome = 'REJECTED' and is_latest and (stays or batch.id is not null))

	-- The row with no status is the currency's total.
	select coalesce(status, ''), currency, sum(orders)::bigint, sum(amount)::text
	from term
	group by currency, rollup (status)
	having sum(orders) <> 0
	order by currency`

// CurrencyToday is today's orders in one currency.
type CurrencyToday struct {
	tally.Total
	// ByStatus adds up to the total. It leaves out a status that no order has.
	ByStatus map[settlement.Status]tally.Total
}

// sumToday gives the currencies in order. One statement reads them all, so no order can move between two sums.
func sumToday(ctx context.Context, pool *pgxpool.Pool, from time.Time) (currencies []CurrencyToday, err error) {
	sums, err := collect(ctx, pool, pgx.RowToStructByPos[Stage], selectTodaysSums, store.Args{"from": from})
	if err != nil {
		return nil, fmt.Errorf("add up today's orders: %w", err)
	}
	for i, sum := range sums {
		if i == 0 || sum.Currency != sums[i-1].Currency {
			currencies = append(currencies, CurrencyToday{ByStatus: map[settlement.Status]tally.Total{}})
		}
		currency := &currencies[len(currencies)-1]
		total := tally.Total{Currency: sum.Currency, Orders: sum.Orders, Total: sum.Total}
		if sum.Status == "" {
			currency.Total = total
		} else {
			currency.ByStatus[sum.Status] = total
		}
	}
	return currencies, nil
}
