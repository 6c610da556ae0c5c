package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// The table order_endings has a row for each rejected order that a person has replaced or closed. Rows are never
// changed. Whoever adds one has its payer's lock locks.Batching.

// Undecided is the definition of undecided, as SQL about a row o of order_records: the bank has rejected the
// attempt, and nobody has requeued, replaced or closed the order. Any later attempt decides it, even one that was
// then cancelled. A pruned order is past deciding, since no command changes it.
const Undecided = `(
	o.withdrawn is null
	and exists (select from settlement.outcome(o.payer, o.id, o.attempt) where status = 'REJECTED')
	and not exists (
		select from settlement.order_records later
		where (later.payer, later.id) = (o.payer, o.id) and later.attempt > o.attempt)
	and not exists (select from settlement.order_endings ended where (ended.payer, ended.id) = (o.payer, o.id)))`

// IDsOfPayment is SQL for an array that has the id of the order o, that of its replacement, and so on.
const IDsOfPayment = `array(
	with recursive family (id) as (
		select o.id
		union
		select ending.replaced_by from family
		join settlement.order_endings ending on (ending.payer, ending.id) = (o.payer, family.id))
	select id from family)`

// nextAttemptIsToGo is SQL about a row o of order_records: its order, or one that replaced it, has an attempt that is
// pending, held or undecided.
const nextAttemptIsToGo = `exists (
	select from (
		select * from settlement.order_records other
		where other.payer = o.payer and other.id = any (` + IDsOfPayment + `) offset 0) o
	where o.withdrawn = 'HELD' or ` + Undecided + `
	   or (o.withdrawn is null and settlement.batch_of(o) is null))`

// EndingKind is how a rejected order was ended. It is stored, so the values must never change.
type EndingKind string

// The kinds of ending.
const (
	// Replaced is an order that a corrected one, with another id, pays instead.
	Replaced EndingKind = "REPLACED"
	// Closed is an order that is not to be paid.
	Closed EndingKind = "CLOSED"
)

// Ending is how an order was ended. The zero value is no ending.
type Ending struct {
	Kind EndingKind
	// ReplacedBy is the id of the corrected order, if Kind is Replaced.
	ReplacedBy string
}

// ReadEnding gives an order's ending.
func ReadEnding(ctx context.Context, db postgres.DB, payer, id string) (Ending, error) {
	ending, err := collectOne(ctx, db, pgx.RowToStructByPos[Ending],
		"select kind, coalesce(replaced_by, '') from settlement.order_endings where (payer, id) = (@payer, @id)",
		Args{"payer": payer, "id": id})
	if errors.Is(err, ErrNotFound) {
		return Ending{}, nil
	}
	return ending, err
}

// AddEnding ends the order whose latest attempt has the key. The caller has checked that the bank rejected it.
func AddEnding(ctx context.Context, db postgres.DB, key AttemptKey, ending Ending, actor, reason string) error {
	_, err := db.Exec(ctx, `
		insert into settlement.order_endings (payer, id, attempt, kind, replaced_by, actor, reason)
		values (@payer, @id, @attempt, @kind, nullif(@replaced_by, ''), @actor, @reason)`,
		key.with(Args{"kind": ending.Kind, "replaced_by": ending.ReplacedBy, "actor": actor, "reason": reason}))
	return err
}

// OrderKey names an order, with all of its attempts.
type OrderKey struct{ Payer, ID string }

// StoppedOrder is an order that will not be paid as things stand.
type StoppedOrder struct {
	// Index is the order's place among those that were asked about.
	Index int
	// Status is that of its latest attempt: Held, Cancelled or Rejected.
	Status settlement.Status
	// BankReason is why the bank rejected it.
	BankReason string
	Pruned     bool
	Ending
	// Hold says why intake held its latest attempt, if that is Held.
	settlement.Hold
}

// ListStoppedOrders gives those of the orders that will not be paid as things stand, in the order given.
func ListStoppedOrders(ctx context.Context, db postgres.DB, orders []OrderKey) ([]StoppedOrder, error) {
	return collect(ctx, db, pgx.RowToStructByPos[StoppedOrder], `
		select k.n - 1, coalesce(outcome.status, o.withdrawn), coalesce(outcome.reason, ''),
		       coalesce(o.withdrawn = 'PRUNED', false), coalesce(ended.kind, ''), coalesce(ended.replaced_by, ''),
		       case when o.withdrawn = 'HELD' then coalesce(o.held_for, 0) else 0 end, coalesce(o.duplicate_of, '')
		from unnest(@payers::text[], @ids::text[]) with ordinality k (payer, id, n)
		cross join lateral (
			select attempt, withdrawn, held_for, duplicate_of from settlement.order_records
			where (payer, id) = (k.payer, k.id) order by attempt desc limit 1) o
		left join settlement.outcome(k.payer, k.id, o.attempt) outcome on true
		left join lateral (
			select * from settlement.order_endings
			where outcome.status = 'REJECTED' and (payer, id) = (k.payer, k.id) limit 1) ended on true
		where coalesce(outcome.status, o.withdrawn) in ('HELD', 'CANCELLED', 'REJECTED')
		  -- A later attempt is often stopped just because an earlier one turned out to be paid.
		  and not exists (
			select from generate_series(1, o.attempt - 1) earlier, settlement.outcome(k.payer, k.id, earlier)
			where status = 'SETTLED' offset 0)
		order by k.n`,
		Args{
			"payers": column(orders, func(k *OrderKey) string { return k.Payer }),
			"ids":    column(orders, func(k *OrderKey) string { return k.ID }),
		})
}
