package export

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/proof"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// attempt is a row of selectAttempts.
type attempt struct {
	Payer, ID    string
	Attempt      int
	RunNumber    int64
	Payee        string
	PayeeAccount string
	PayeeAgent   string
	Reference    string
	Currency     string
	Amount       string
	Pruned       bool
	Metadata     settlement.Metadata

	// IsNew is true if it was received in the range. Otherwise EndedBefore is how it had ended by the range's start, if
	// it had.
	IsNew       bool
	EndedBefore settlement.Status

	// The rest is as it was at the range's end. Reason is the bank's for a rejection, and a person's for a hold or a
	// cancellation.
	Status settlement.Status
	Reason string
	// HeldFor and DuplicateOf are intake's reasons, if those are what still held it.
	HeldFor     settlement.HoldReasons
	DuplicateOf string

	BatchID                            string
	ReceivedAt                         time.Time
	BatchedAt, AnsweredAt, CancelledAt *time.Time
	// Decision is REQUEUED, REPLACED or CLOSED, if a person had decided so after a rejection.
	Decision, ReplacedBy, Replaces string
}

// partInProof goes by where the attempt stood at the two ends of the range. The proof adds up each change instead, so
// the two are a check on one another.
func (a attempt) partInProof() proof.ReportLine {
	part := proof.ReportLine{Payer: a.Payer, Currency: a.Currency}
	columnOf := func(status settlement.Status) *string {
		switch status {
		case settlement.Settled:
			return &part.Settled
		case settlement.Rejected:
			return &part.Rejected
		case settlement.Cancelled:
			return &part.Cancelled
		}
		return &part.Closing
	}
	switch {
	case a.IsNew:
		part.Received = a.Amount
	case a.EndedBefore == "":
		part.Opening = a.Amount
	case a.EndedBefore == a.Status:
		return part
	default:
		// As for a return, the earlier outcome is taken back.
		*columnOf(a.EndedBefore) = "-" + a.Amount
	}
	*columnOf(a.Status) = a.Amount
	return part
}

// selectCandidates gives the keys of the attempts that may have a part in the range. Any other had ended before @from,
// and has not changed since, so a book's finished past costs nothing.
const selectCandidates = `
	select payer, id, attempt from settlement.order_records where received_at >= @from and received_at < @until

	union
	select payer, id, attempt from settlement.order_events where at >= @from

	union
	-- Those that are still held, pending, or in a batch that the bank has not fully answered.
	select payer, id, attempt from settlement.order_records where ` + store.Held + ` and received_at < @from

	union
	select o.payer, o.id, o.attempt
	from settlement.open_lanes() l,
	-- "offset 0" makes it one range of the index for each lane.
	lateral (
		select * from settlement.order_records o
		where (o.payer, o.schedule, o.currency) = (l.payer, l.schedule, l.currency)
		  and o.withdrawn is null
		  and (o.ready_at, o.seq) > (l.after_at, l.after_seq)
		offset 0) o
	where o.received_at < @from

	union
	select o.payer, o.id, o.attempt
	from settlement.batch_states s
	join settlement.batch_records b using (id),
	lateral (select * from settlement.orders_in(b) offset 0) o
	where s.answered_at is null and o.received_at < @from`

// selectHistory sums up the events of the attempt "o" before @until. It gives one row, even if there are none.
const selectHistory = `
	select (array_agg(status order by n desc))[1] as last_status,
	       (array_agg(status order by n desc) filter (where at < @from))[1] as status_before,
	       -- The first release stored a person's note as the reason, which is not the bank's.
	       (array_agg(case when authority = @by_person and has_evidence is null then '' else reason end
	                  order by n desc))[1] as last_reason,
	       max(at) filter (where status <> previous) as changed_at,
	       bool_or(at >= @from) as has_news,
	       bool_or(status = 'PENDING') as was_released
	from settlement.order_events e
	where (e.payer, e.id, e.attempt) = (o.payer, o.id, o.attempt) and at < @until`

// selectBatch gives the batch that the attempt "o" was in at @until, with the status that it had then.
const selectBatch = `
	select b.id, b.sequence, b.batched_at,
	       case
	           when s.consumed_at < @until then 'CONSUMED'
	           when s.published_at < @until then 'PUBLISHED'
	           else 'BATCHED'
	       end as status
	from (
		-- As in settlement.batch_of, it is the first of the lane that ends at or after the attempt.
		select id, sequence, batched_at from settlement.batch_records b
		where coalesce(o.withdrawn, 'PRUNED') = 'PRUNED'
		  and (b.payer, b.schedule, b.currency) = (o.payer, o.schedule, o.currency)
		  and (b.through_at, b.through_seq) >= (o.ready_at, o.seq)
		order by b.through_at, b.through_seq
		limit 1) b
	join settlement.batch_states s using (id)
	where b.batched_at < @until
	limit 1`

// personsReason is SQL for why a person cancelled or held the attempt "o", alone or among many.
const personsReason = `(
	select reason from (
		-- The index of subjects serves only their own collation.
		select id, at, action, reason from settlement.audit
		where subject = ('order:' || o.payer || '/' || o.id) collate "default"
		  and coalesce((detail ->> 'attempt')::int, o.attempt) = o.attempt
		union all
		select entry.id, entry.at, entry.action, entry.reason
		from settlement.audit_orders among
		join settlement.audit entry on entry.id = among.audit_id
		where (among.payer, among.id, among.attempt) = (o.payer, o.id, o.attempt)) done
	where split_part(action, '.', 2) = case standing.status when 'HELD' then 'hold' else 'cancel' end and at < @until
	order by id desc
	limit 1)`

// decisionAfterRejection is SQL for what a person had decided about the rejected attempt "o".
const decisionAfterRejection = `coalesce(ending.kind, (
	select 'REQUEUED' from settlement.order_records later
	where (later.payer, later.id) = (o.payer, o.id) and later.attempt > o.attempt and later.received_at < @until
	limit 1))`

// selectAttempts gives each payer's attempts batch by batch, and then those that were in none.
const selectAttempts = `
	select o.payer, o.id, o.attempt, coalesce(` + store.RunOfOrder + `, 0),
	       o.payee, o.payee_account, o.payee_agent, o.reference,
	       o.currency, settlement.major_units(o.amount_minor, o.digits)::text,
	       coalesce(o.withdrawn = 'PRUNED', false), o.metadata,
	       o.received_at >= @from, standing.ended_before, standing.status,
	       coalesce(case
	           when standing.status = 'REJECTED' then history.last_reason
	           when standing.status in ('HELD', 'CANCELLED') then ` + personsReason + `
	       end, ''),
	       case when standing.status = 'HELD' and history.was_released is not true
	            then coalesce(o.held_for, 0) else 0 end,
	       coalesce(o.duplicate_of, ''),
	       coalesce(batch.id, ''), o.received_at, batch.batched_at,
	       case when standing.status in ('SETTLED', 'REJECTED') then history.changed_at end,
	       case when standing.status = 'CANCELLED' then history.changed_at end,
	       coalesce(case when standing.status = 'REJECTED' then ` + decisionAfterRejection + ` end, ''),
	       coalesce(ending.replaced_by, ''), coalesce(replaced.id, '')
	from (` + selectCandidates + `) candidate
	join settlement.order_records o using (payer, id, attempt)
	cross join lateral (` + selectHistory + `) history
	left join lateral (` + selectBatch + `) batch on true
	cross join lateral (
		select case when history.status_before in ('SETTLED', 'REJECTED', 'CANCELLED')
		            then history.status_before else '' end as ended_before,
		       case
		           when history.last_status in ('SETTLED', 'REJECTED', 'CANCELLED', 'HELD') then history.last_status
		           -- Intake writes no event for an order that it stores as held.
		           when history.last_status is null and o.held_for is not null and batch.id is null then 'HELD'
		           else coalesce(batch.status, 'PENDING')
		       end as status) standing
	left join settlement.order_endings ending
	  on (ending.payer, ending.id, ending.attempt) = (o.payer, o.id, o.attempt) and ending.at < @until
	left join settlement.order_endings replaced on (replaced.payer, replaced.replaced_by) = (o.payer, o.id)
	where o.received_at < @until
	  and (standing.ended_before = '' or history.has_news)
	  and (@payers::text[] is null or o.payer = any (@payers))
	order by o.payer, batch.sequence, o.seq, o.id, o.attempt`

func openAttempts(
	ctx context.Context, tx pgx.Tx, from, until time.Time, payers []string,
) (postgres.Cursor[attempt], error) {
	if len(payers) == 0 {
		payers = nil
	}
	return postgres.OpenCursor(ctx, tx, pgx.RowToStructByPos[attempt], selectAttempts,
		store.Args{"from": from, "until": until, "payers": payers, "by_person": int16(store.ByPerson)})
}
