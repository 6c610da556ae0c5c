package lookup

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/format/reasons"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// Story is an order's latest attempt, and all that has happened to any of them.
type Story struct {
	Order
	AtBank
	AccountChanges []AccountChange `json:"account_changes,omitempty" doc:"What the payee's bank wants changed."`
	// WhyNotPay is set only for an order that is undecided or held.
	WhyNotPay string  `json:"why_not_pay,omitempty" doc:"What keeps it from being requeued, replaced or released."`
	Events    []Event `json:"events" nullable:"false"`
}

// Event is one step in an order's story.
type Event struct {
	At      time.Time `json:"at"`
	Attempt int       `json:"attempt"`
	What    string    `json:"what" example:"batched" doc:"In words for people, which may change."`
	// Origin is the run, request, batch, consumer group, file or break that it came from.
	Origin     string `json:"origin,omitempty"`
	Actor      string `json:"actor,omitempty"`
	Reason     string `json:"reason,omitempty"`
	ReasonText string `json:"reason_text,omitempty" doc:"A bank's or a delivery's reason, with codes in words."`
	// About is the run, approval, batch, break, order or audit subject that has more on it, as in "batch:ACME-1".
	About string `json:"-"`
}

// Topic splits About into a kind and a name.
func (e Event) Topic() (kind, name string) {
	kind, name, _ = strings.Cut(e.About, ":")
	return kind, name
}

// ResolvedBreak is the origin of an outcome that a person decided.
const ResolvedBreak = "a resolved break"

// askedFor starts the event of a request for approval.
const askedFor = "asked a second person for "

// selectStory has a part for each table that records something about an order. A part gives a null time for a step
// that has not happened, and a null "what" for an action that is not told. The column bank_reason repeats the
// reason if that is the bank's.
const selectStory = `
	with attempts as (
		select attempt::int, received_at, run, settlement.batch_of(o) as batch_id
		from settlement.order_records o
		where (payer, id) = (@payer, @id))
	select * from (
		select received_at as at, attempt, 'received' as what, coalesce('run ' || r.id, '') as origin,
		       coalesce(r.actor, '') as actor, '' as reason, '' as bank_reason,
		       coalesce('run:' || r.id, '') as about
		from attempts
		left join lateral (select * from settlement.runs where number = attempts.run limit 1) r on true

		union all
		-- What people did to it. An entry that names no attempt is about the latest one at that time.
		select at,
		       coalesce((detail ->> 'attempt')::int, (select max(attempt) from attempts where received_at <= at)),
		       case action
		           when 'approval.ask' then '` + askedFor + `' || (detail ->> 'action')
		           when 'order.cancel' then 'cancelled'
		           when 'order.hold' then 'held'
		           when 'order.release' then 'released'
		           when 'order.requeue' then 'requeued'
		       end,
		       '', actor, reason, '', coalesce('approval:' || (detail ->> 'approval'), 'audit:' || subject)
		from settlement.audit
		where subject = @subject

		union all
		-- What people did to it together with other orders. Of such a subject only a run's says anything to a reader.
		select a.at, member.attempt,
		       case a.action
		           when 'orders.cancel' then 'cancelled'
		           when 'orders.hold' then 'held'
		           when 'orders.release' then 'released'
		           when 'orders.requeue' then 'requeued'
		           when 'screening.pass' then 'passed screening'
		       end,
		       case when a.subject like 'run:%' then replace(a.subject, ':', ' ') else 'a set of orders' end,
		       a.actor, a.reason, '', case when a.subject like 'run:%' then a.subject else 'audit:' || a.subject end
		from settlement.audit_orders member,
		lateral (select * from settlement.audit where id = member.audit_id limit 1) a
		where (member.payer, member.id) = (@payer, @id)

		union all
		-- The requests for approval that covered it. For one about this order alone, the audit gave the asking above,
		-- and the action that was approved.
		select step.at, covered.attempt, step.what, 'approval ' || r.id, step.actor, step.reason, '',
		       'approval:' || r.id
		from settlement.approval_orders covered,
		lateral (select * from settlement.approval_requests where number = covered.request limit 1) r,
		lateral (
			select r.asked_at, '` + askedFor + `' || r.action, r.actor, r.reason
			where r.subject <> @subject
			union all
			select r.ended_at, 'request ' || lower(r.status), r.ended_by, r.end_reason
			where r.subject <> @subject or r.status <> 'APPROVED'
		) step (at, what, actor, reason)
		where (covered.payer, covered.id) = (@payer, @id)

		union all
		-- Its ending.
		select at, attempt,
		       case kind when 'REPLACED' then 'replaced by order ' || replaced_by else 'closed, not to be paid' end,
		       '', actor, reason, '', coalesce('order:' || replaced_by, '')
		from settlement.order_endings
		where (payer, id) = (@payer, @id)

		union all
		-- The pauses that it has waited for.
		select *, '' from (` + selectPauseSteps + `) pause_steps

		union all
		-- The ending that it came from.
		select at, 1, 'replaces order ' || id, '', actor, reason, '', 'order:' || id
		from settlement.order_endings
		where (payer, replaced_by) = (@payer, @id)

		union all
		-- Its batch's way to Kafka.
		select step.at, attempt, step.what, batch_id, '', '', '', 'batch:' || batch_id
		from attempts
		join settlement.batches b on b.id = attempts.batch_id,
		lateral (values (batched_at, 'batched'), (published_at, 'published')) step (at, what)

		union all
		-- The consumers' answers to its batch.
		select r.received_at, attempt,
		       case when confirms then 'consumed' else 'not consumed' end,
		       consumer_group, '',
		       case when confirms then '' else outcome end, '', 'batch:' || batch_id
		from attempts
		join settlement.receipts r using (batch_id)

		union all
		-- What people did to its batch. The index of subjects serves only their own collation.
		select at, attempt,
		       case action when 'batch.deliver' then 'delivered by hand' else 'taken back after a restore' end,
		       batch_id, actor, reason, '', 'batch:' || batch_id
		from attempts
		join settlement.audit
		  on subject = ('batch:' || batch_id) collate "default" and action in ('batch.deliver', 'batch.take_back')

		union all
		-- The bank's answers. The events with no authority are people's actions, which the audit gave above.
		select at, attempt,
		       case status
		           when 'BATCHED' then 'no longer ' || lower(previous)
		           when previous then 'still ' || lower(status)
		           else lower(status)
		       end,
		       coalesce((select name from settlement.bank_files f where f.id = file_id), '` + ResolvedBreak + `'),
		       -- The first release kept a person's note here.
		       '', reason, case when file_id is null and has_evidence is null then '' else reason end, ''
		from settlement.order_events
		where (payer, id) = (@payer, @id) and authority > 0

		union all
		-- The breaks about it or its whole batch, and those that it is one of the readings of.
		select step.at, attempt, step.what, 'break ' || k.id, step.actor, step.reason, '', 'break:' || k.id
		from attempts a
		join settlement.breaks k on k.id = any (array(
			select id from settlement.breaks k
			where batch_id = a.batch_id and order_id in ('', @id) and (key is null or exists (
				select from settlement.break_doubts where break_id = k.id and order_id in ('', @id)))
			union
			select break_id from settlement.break_doubts
			where stands and (payer, batch_id) = (@payer, a.batch_id) and order_id in ('', @id))),
		lateral (
			select opened_at, 'break opened', '', summary
			union all
			select r.at, 'break resolved', r.actor, r.reason from settlement.resolutions r where r.break_id = k.id
			union all
			-- It closed itself, or the first release resolved it.
			select resolved_at, 'break resolved', resolved_by, resolution
			where not exists (select from settlement.resolutions where break_id = k.id)
		) step (at, what, actor, reason)
	) story
	where at is not null and what is not null
	order by at, attempt`

// OrderHistory looks up an order's whole story.
func OrderHistory(ctx context.Context, pool *pgxpool.Pool, payer, id string) (Story, error) {
	order, err := FindOrder(ctx, pool, payer, id)
	if err != nil {
		return Story{}, err
	}
	events, err := collect(ctx, pool, pgx.RowToStructByPos[Event], selectStory, store.Args{
		"payer":   order.Payer,
		"id":      order.ID,
		"subject": store.OrderSubject(order.Payer, order.ID),
	})
	if err != nil {
		return Story{}, fmt.Errorf("look up the order's story: %w", err)
	}
	if events, err = withIntakeHolds(ctx, pool, order, events); err != nil {
		return Story{}, fmt.Errorf("look up why intake held the order: %w", err)
	}
	for i := range events {
		if action, isRequest := strings.CutPrefix(events[i].What, askedFor); isRequest {
			events[i].What = askedFor + approval.ActionInWords(action)
		}
		inUTC(&events[i].At)
		events[i].ReasonText = reasons.Explain(events[i].ReasonText)
	}
	if err := explainDelivery(ctx, pool, order, events); err != nil {
		return Story{}, fmt.Errorf("look up why the order's batch is not delivered: %w", err)
	}
	story := Story{Order: order, Events: events}
	if story.AtBank, err = atBank(ctx, pool, order); err != nil {
		return Story{}, err
	}
	if story.AccountChanges, err = accountChanges(ctx, pool, order); err != nil {
		return Story{}, err
	}
	story.WhyNotPay, err = whyNotPay(ctx, pool, order)
	return story, err
}

func whyNotPay(ctx context.Context, pool *pgxpool.Pool, o Order) (why string, err error) {
	key := store.AttemptKey{Payer: o.Payer, ID: o.ID, Attempt: o.Attempt}
	if o.Undecided {
		key.Attempt++
	} else if o.Status != settlement.Held {
		return "", nil
	}
	err = postgres.InTx(ctx, pool, func(tx pgx.Tx) error {
		why, err = store.WhyNotPayAgain(ctx, tx, key)
		return err
	})
	return why, err
}
