package verify

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/store"
)

// checkRelations looks for rows that disagree with other rows. Each query gives a subject and its problem.
func (c *checker) checkRelations(ctx context.Context) error {
	queries := []string{
		selectSequenceGaps,
		selectRangeGaps,
		selectLostRows,
		selectDifferingReceipts,
		selectDifferingHistories,
		selectPaidTwice,
		selectDifferingRuns,
		selectMissingEvents,
	}
	for _, query := range queries {
		var subject, problem string
		rows, _ := c.tx.Query(ctx, query) // ForEachRow reports the error.
		_, err := pgx.ForEachRow(rows, []any{&subject, &problem}, func() error {
			c.differs(subject, problem)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// A payer's batches are numbered from 1, with no gap.
const selectSequenceGaps = `
	select 'batch ' || payer || '-' || sequence,
	       'follows ' || coalesce('batch ' || previous, 'nothing') || ', so its sequence has a gap'
	from (
		select payer, sequence, lag(sequence) over (partition by payer order by sequence) as previous
		from settlement.batch_records) b
	where sequence <> coalesce(previous, 0) + 1`

// A lane's ranges form one chain, which starts before every order.
const selectRangeGaps = `
	select 'batch ' || id, 'does not start where the one before it ends'
	from (
		select id, after_at, after_seq,
		       lag(through_at, 1, '-infinity') over lane as previous_at,
		       lag(through_seq, 1, 0::bigint) over lane as previous_seq
		from settlement.batch_records
		window lane as (partition by payer, schedule, currency order by sequence)) b
	where (after_at, after_seq) <> (previous_at, previous_seq)`

// A batch has both a record and a state.
const selectLostRows = `
	select 'batch ' || id, 'has lost its record or its status'
	from settlement.batch_records b
	full join settlement.batch_states s using (id)
	where (b.payer, b.sequence) is distinct from (s.payer, s.sequence)`

// A batch still has the hash, count and total that its consumers confirmed.
const selectDifferingReceipts = `
	select 'batch ' || id, 'differs from what ' || consumer_group || ' confirmed'
	from settlement.receipts r
	join settlement.batches b on b.id = r.batch_id
	where confirms and (r.sha256, r.order_count, r.total) <> (b.sha256, b.order_count, b.total)`

// An attempt "o" agrees with its latest event "e".
const selectDifferingHistories = `
	select format('order %s of %s', to_json(id), payer), 'does not agree with its history'
	from (
		select distinct on (payer, id, attempt) *
		from settlement.order_events
		order by payer, id, attempt, n desc) e
	full join settlement.order_records o using (payer, id, attempt)
	where case
		-- Without an event it is as intake stored it: held if it has a reason, and otherwise in its lane.
		when e.n is null then o.withdrawn is distinct from (case when o.held_for is not null then 'HELD' end)
		-- The event's attempt is gone.
		when o.seq is null then true
		-- It is held or cancelled exactly if the event says so.
		when nullif(o.withdrawn, 'PRUNED')
			is distinct from (case when e.status in ('HELD', 'CANCELLED') then e.status end) then true
		-- It has the event's amount. A PENDING event may be of an attempt that a restore has since renumbered.
		else e.status <> 'PENDING' and (e.currency <> o.currency
			or settlement.major_units(e.amount_minor, e.digits) <> settlement.major_units(o.amount_minor, o.digits))
	end`

// No order has been paid twice, unless a person has resolved the break that says so. An attempt stays REJECTED if the
// bank contradicts itself after the requeue, so the second part finds those whose next attempt is settled.
const selectPaidTwice = `
	select 'break ' || id, 'says that an order has gone out twice; see settlebatch breaks show ' || id
	from settlement.breaks
	where kind = 'paid_twice' and ` + store.BreakIsOpen + `

	union all
	select format('order %s of %s', to_json(o.id), o.payer),
	       'was paid again, and may have been paid before; see settlebatch breaks show ' || k.id
	from settlement.breaks k
	join settlement.break_doubts d on d.break_id = k.id
	join settlement.order_records o on (o.payer, o.id) = (d.payer, d.order_id) and settlement.batch_of(o) = d.batch_id
	join settlement.outcome(o.payer, o.id, o.attempt) e on e.status = 'REJECTED' and e.debits >= 0
	where k.kind = 'contradiction' and k.` + store.BreakIsOpen + ` and exists (
		select from settlement.order_records later, settlement.outcome(later.payer, later.id, later.attempt)
		where status = 'SETTLED' and later.payer = o.payer and later.id = any (` + store.IDsOfPayment + `)
		  and (later.id <> o.id or later.attempt > o.attempt))`
