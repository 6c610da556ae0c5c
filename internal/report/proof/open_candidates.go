package proof

import "example.com/settlebatch/internal/store"

// This SQL finds the attempts that were open at the moment @at, for a proof's sums and for its lists alike.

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

// selectRanges gives the ranges of the lanes that may have had open orders at @at: what is in no batch, and each batch
// that the bank had not fully answered. With @payers, it has only theirs.
//
// "stage" is the status then of an order in the range, unless it was held or had ended. "all_open" says that none was.
const selectRanges = `
	select payer, schedule, currency, after_at, after_seq, 'infinity' as through_at, 0 as through_seq,
	       'PENDING' as stage, ` + nothingHappenedSince + ` as all_open
	from settlement.open_lanes()
	where @payers::text[] is null or payer = any (@payers)

	union all
	select b.payer, b.schedule, b.currency, b.after_at, b.after_seq, b.through_at, b.through_seq,
	       ` + statusOfBatchThen + `, ` + batchHadNoAnswer + `
	from settlement.batch_states s
	join settlement.batch_records b using (id)
	where (s.answered_at is null or s.answered_at >= @at) and b.after_at < @at
	  and (@payers::text[] is null or s.payer = any (@payers)) and ` + batchMayHaveStatus

// inRange is SQL that is true of an attempt "c" that has its place in the range "r", and before @at.
const inRange = `
	(c.payer, c.schedule, c.currency) = (r.payer, r.schedule, r.currency) and c.withdrawn is null
	and (c.ready_at, c.seq) > (r.after_at, r.after_seq) and (c.ready_at, c.seq) <= (r.through_at, r.through_seq)
	and c.ready_at <= least(r.through_at, @at::timestamptz - interval '1 microsecond')`

// selectCandidates gives, each once, the attempts that may have been open at @at, given a table "ranges" with rows of
// selectRanges. It reads neither what had finished by then nor what came in later, so the rest of the book costs next
// to nothing.
//
// "stage" is as for a range. "known" is PENDING or HELD where it takes no look at the attempt's events to tell that.
const selectCandidates = `
	-- "offset 0" makes it one scan of the index for each range.
	select ` + candidateColumns + `, r.stage, case when r.all_open then 'PENDING' end as known
	from ranges r, lateral (select * from settlement.order_records c where ` + inRange + ` offset 0) o

	union all
	-- Those of batches that have been pruned since. No range finds their orders, but the answers do.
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
