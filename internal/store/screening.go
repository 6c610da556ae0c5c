package store

import (
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// That orders have passed screening is an entry in the audit record, with those orders in audit_orders.

// ScreeningPass is the action of that entry.
const ScreeningPass = "screening.pass"

// heldForScreening is SQL about a row o of order_records: hold_all held it at intake, whatever has happened since.
var heldForScreening = "o.held_for & " + strconv.Itoa(int(settlement.HeldForScreening)) + " <> 0"

// ScreenedBy is SQL about a row o of order_records: the name of the key that passed it in screening, or null.
var ScreenedBy = `case when ` + heldForScreening + ` then (
	select entry.actor from settlement.audit_orders passed,
	lateral (select actor, action from settlement.audit where id = passed.audit_id limit 1) entry
	where (passed.payer, passed.id) = (o.payer, o.id) and entry.action = '` + ScreeningPass + `'
	limit 1) end`

// UnscreenedOrders is SQL for whole rows of order_records: those that are still held and have not passed screening,
// in order of payer and id. Its parameters are @after_payer, @after_id and @payers, which is empty or null for all.
//
// It sorts the keys of all held orders, and looks at the rest only as far as the caller's limit. An index in this
// order would spare it that, but would slow intake down.
var UnscreenedOrders = `
	select whole.* from (
		select * from (
			select payer, id, attempt, held_for from settlement.order_records where ` + Held + ` offset 0) o
		where ` + heldForScreening + ` and (o.payer, o.id) > (@after_payer, @after_id)
		  and (coalesce(cardinality(@payers::text[]), 0) = 0 or o.payer = any (@payers))
		order by o.payer, o.id
		offset 0) o,
	lateral (
		select * from settlement.order_records
		where (payer, id, attempt) = (o.payer, o.id, o.attempt) limit 1) whole
	where ` + ScreenedBy + ` is null
	order by o.payer, o.id`

// ScreeningState is where an order stands that was held for screening.
type ScreeningState struct {
	AttemptKey
	// Withdrawn is Held, Cancelled, Pruned or empty.
	Withdrawn settlement.Status
	// BatchID is empty unless it is in a batch.
	BatchID   string
	HasPassed bool
	Version   string
}

// ReadScreeningStates gives the states of those of the orders whose latest attempt was held for screening.
func ReadScreeningStates(ctx context.Context, db postgres.DB, keys []OrderKey) (map[OrderKey]ScreeningState, error) {
	rows, _ := db.Query(ctx, `
		select o.payer, o.id, o.attempt, coalesce(o.withdrawn, ''), coalesce(o.batch_id, ''),
		       `+ScreenedBy+` is not null, o.version
		from unnest(@payers::text[], @ids::text[]) k (payer, id),
		lateral (
			select o.*, settlement.batch_of(o) as batch_id, settlement.order_version(o) as version
			from settlement.order_records o
			where (o.payer, o.id) = (k.payer, k.id) order by attempt desc limit 1) o
		where `+heldForScreening,
		Args{
			"payers": column(keys, func(k *OrderKey) string { return k.Payer }),
			"ids":    column(keys, func(k *OrderKey) string { return k.ID }),
		})
	states := map[OrderKey]ScreeningState{}
	var s ScreeningState
	fields := []any{&s.Payer, &s.ID, &s.Attempt, &s.Withdrawn, &s.BatchID, &s.HasPassed, &s.Version}
	_, err := pgx.ForEachRow(rows, fields, func() error {
		states[OrderKey{Payer: s.Payer, ID: s.ID}] = s
		return nil
	})
	return states, err
}
