package proof

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/store"
)

// statusOfBatchThen is SQL for the status at @at of the orders in the batch "b", whose state is "s".
const statusOfBatchThen = `
	case
		when b.batched_at >= @at then 'PENDING'
		when s.consumed_at < @at then 'CONSUMED'
		when s.published_at < @at then 'PUBLISHED'
		else 'BATCHED'
	end`

// batchMayHaveStatus is SQL that is false of a batch in which no order had the status @status at @at.
const batchMayHaveStatus = "(@status::text = '' or replace(@status, 'HELD', 'PENDING') = " + statusOfBatchThen + ")"

// nothingHappenedSince is SQL that is true if every order has the standing now that it had at @at.
const nothingHappenedSince = "(select coalesce(max(at) < @at, true) from settlement.order_events)"

// batchHadNoAnswer is SQL that is true only if each order of the batch "b" was open and not held at @at. Either the
// batch has no answer yet, or no order of the book had an event from when the batch was made until then. Of its two
// times this takes the earlier, since the clock may have been corrected.
const batchHadNoAnswer = `(
	s.settled_orders + s.rejected_orders = 0 and ` + nothingHappenedSince + `
	or b.batched_at < @at and least(b.batched_at, b.through_at) > (
		select coalesce(max(at), '-infinity') from settlement.order_events where at < @at))`

const candidateColumns = "o.payer, o.id, o.attempt, o.currency, o.amount_minor, o.digits, o.received_at, o.held_for"

// selectCandidates gives, each once, the attempts that may have been open at @at. It reads neither what had finished
// by then nor what came in later, so the rest of the book costs next to nothing.
//
// "stage" is the attempt's status then, unless it was held or had ended. "known" is PENDING or HELD where it takes no
// look at its events to tell that. With @payers, it has only theirs.
const selectCandidates = `
	-- The pending orders whose place in the lane is before that time. "offset 0" makes each lane one range of the index.
	select o.*, 'PENDING' as stage, case when ` + nothingHappenedSince + ` then 'PENDING' end as known
	from settlement.open_lanes() l,
	lateral (
		select ` + candidateColumns + ` from settlement.order_records o
		where (o.payer, o.schedule, o.currency) = (l.payer, l.schedule, l.currency) and o.withdrawn is null
		  and (o.ready_at, o.seq) > (l.after_at, l.after_seq) and o.ready_at < @at
		offset 0) o
	where @payers::text[] is null or l.payer = any (@payers)

	union all
	-- The same in each batch that the bank had not fully answered.
	select o.*, b.stage, b.known
	from (
		select b.payer, b.schedule, b.currency, b.after_at, b.after_seq, b.through_at, b.through_seq,
		       ` + statusOfBatchThen + ` as stage,
		       case when ` + batchHadNoAnswer + ` then 'PENDING' end as known
		from settlement.batch_states s
		join settlement.batch_records b using (id)
		where (s.answered_at is null or s.answered_at >= @at) and b.after_at < @at
		  and (@payers::text[] is null or s.payer = any (@payers)) and ` + batchMayHaveStatus + `
		offset 0) b,
	lateral (
		select ` + candidateColumns + ` from settlement.order_records o
		where (o.payer, o.schedule, o.currency) = (b.payer, b.schedule, b.currency) and o.withdrawn is null
		  and (o.ready_at, o.seq) > (b.after_at, b.after_seq) and (o.ready_at, o.seq) <= (b.through_at, b.through_seq)
		  -- The second bound is the one that ends the scan: a bound on two columns doesn't if a looser one is there.
		  and o.ready_at < @at and o.ready_at <= b.through_at
		offset 0) o

	union all
	-- The same for batches that have been pruned since. No range finds their orders, but the answers do.
	select ` + candidateColumns + `, ` + statusOfBatchThen + `, null
	from (
		select distinct payer, id, attempt from settlement.order_events
		where at >= @at and (@payers::text[] is null or payer = any (@payers))
		  and at <= (
			select max(s.answered_at) from settlement.batch_states s join settlement.batch_records b using (id)
			where s.answered_at >= @at and s.pruned_at is not null and b.after_at < @at)) e,
	lateral (
		select *, settlement.batch_of(o) as batch_id from settlement.order_records o
		where (o.payer, o.id, o.attempt) = (e.payer, e.id, e.attempt) and o.withdrawn = 'PRUNED' and o.ready_at < @at
		limit 1) o
	join settlement.batch_records b on b.id = o.batch_id
	join settlement.batch_states s on s.id = b.id
	where s.answered_at >= @at

	union all
	-- Those whose place is later, as they waited for their settle_on or were released since.
	select ` + candidateColumns + `, 'PENDING', null
	from settlement.order_records o
	where o.ready_at > o.received_at and o.ready_at >= @at and coalesce(o.withdrawn, 'PRUNED') = 'PRUNED'

	union all
	select ` + candidateColumns + `, 'PENDING', case when ` + nothingHappenedSince + ` then 'HELD' end
	from settlement.order_records o where ` + store.Held + `

	union all
	-- Those that have been cancelled since.
	select o.*, 'PENDING', null
	from (
		select distinct payer, id, attempt from settlement.order_events e
		where e.at >= @at and e.status = 'CANCELLED' and e.status <> e.previous) e,
	lateral (
		select ` + candidateColumns + ` from settlement.order_records o
		where (o.payer, o.id, o.attempt) = (e.payer, e.id, e.attempt) and o.withdrawn = 'CANCELLED'
		limit 1) o`

// statusThen is SQL for the status at @at of the candidate "c", or null if it had ended. Its last event before that
// time says whether it was held or had ended. With no event, it was as intake stored it.
const statusThen = `
	case coalesce(
			c.known,
			(select status from settlement.order_events e
			 where (e.payer, e.id, e.attempt) = (c.payer, c.id, c.attempt) and at < @at
			 order by n desc
			 limit 1),
			case when c.held_for is not null then 'HELD' end)
		when 'SETTLED' then null
		when 'REJECTED' then null
		when 'CANCELLED' then null
		when 'HELD' then 'HELD'
		else c.stage
	end`

// Ages are those of a ClosingPart, from the youngest.
var Ages = []string{"under 1 day", "1 to 2 days", "3 to 7 days", "over 7 days"}

// ageThen is SQL for the place in Ages of the candidate "c".
const ageThen = `
	case
		when c.received_at > @one_day_before then 0
		when c.received_at > @three_days_before then 1
		when c.received_at > @eight_days_before then 2
		else 3
	end`

// openArgs chooses all the orders that were open at a time, and has their ages taken at another.
func openArgs(at, agedAt time.Time) store.Args {
	const day = 24 * time.Hour
	return store.Args{
		"at":                at,
		"payers":            []string(nil),
		"status":            "",
		"one_day_before":    agedAt.Add(-day),
		"three_days_before": agedAt.Add(-3 * day),
		"eight_days_before": agedAt.Add(-8 * day),
	}
}

const selectOpen = `
	with counted as materialized (
		select payer, currency, digits, ` + statusThen + ` as status, ` + ageThen + ` as age,
		       count(*) as orders, sum(amount_minor) as minor
		from (` + selectCandidates + `) c
		where c.received_at < @at
		group by payer, currency, digits, status, age)
	select payer, currency, status, age, sum(orders)::bigint, sum(settlement.major_units(minor, digits))::text
	from counted
	where status is not null
	group by payer, currency, status, age
	order by payer, currency, array_position('{HELD, PENDING, BATCHED, PUBLISHED, CONSUMED}', status), age`

// openOrders groups the orders that were open at a time by their status then, and by their age at agedAt.
func openOrders(ctx context.Context, tx pgx.Tx, at, agedAt time.Time) ([]ClosingPart, error) {
	rows, _ := tx.Query(ctx, selectOpen, planAfresh, openArgs(at, agedAt)) // CollectRows reports the error.
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (part ClosingPart, err error) {
		var age int
		err = row.Scan(&part.Payer, &part.Currency, &part.Status, &age, &part.Orders, &part.Total)
		part.Age = Ages[age]
		return part, err
	})
}

// talliesOfOpen counts open orders in the figure Opening or Closing.
func talliesOfOpen(name Figure, parts []ClosingPart) []tally {
	open := make([]tally, len(parts))
	for i, part := range parts {
		open[i] = tally{lineKey{part.Payer, part.Currency}, name, ReportFigure{Orders: part.Orders, Amount: part.Total}}
	}
	return open
}

// ClosingOf adds up a currency's closing parts over the report's payers, by status and age.
func (r Report) ClosingOf(currency string) (parts []ClosingPart) {
	for _, status := range OpenStatuses {
		for _, age := range Ages {
			sum := ClosingPart{Currency: currency, Status: status, Age: age}
			for _, part := range r.Closing {
				if part.Currency == currency && part.Status == status && part.Age == age {
					sum.Orders += part.Orders
					sum.Total = string(decimal(sum.Total).plus(decimal(part.Total)))
				}
			}
			if sum.Orders > 0 {
				parts = append(parts, sum)
			}
		}
	}
	return parts
}
