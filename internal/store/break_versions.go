package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// breakVersion is SQL about the break "k": a short text that changes whenever something does that a resolution could
// rest on. That is what the break says, its evidence, its resolutions, and the orders that it could be about.
const breakVersion = `left(md5(jsonb_build_array(
	k.id, k.kind, k.summary, k.payer, k.batch_id, k.order_id, k.amount, k.currency, k.sent, k.bank_said, k.difference,
	k.evidence_id, k.part, k.through_file_id,
	k.resolved_at is null, k.explained, (select max(id) from settlement.resolutions where break_id = k.id),
	array(
		select jsonb_build_array(d.payer, d.batch_id, d.order_id, d.currency, d.up_to, d.stands, ` + doubtedOrders + `)
		from (
			select payer, batch_id, order_id, currency, up_to, stands
			from settlement.break_doubts where break_id = k.id
			-- A break that the first release opened has no such rows.
			union all
			select k.payer, k.batch_id, k.order_id, '', null, null) d
		order by 1))::text), 12)`

// doubtedOrders is SQL for how things stand with the orders that the doubt "d" names. Of a whole batch, which may be
// large, it takes the latest evidence and the latest resolution, since only those change its orders' outcomes.
const doubtedOrders = `case
	when d.order_id <> '' then (
		select jsonb_agg(settlement.order_version(o) order by o.attempt)
		from settlement.order_records o
		where (o.payer, o.id) = ((select payer from settlement.batch_states where id = d.batch_id), d.order_id))
	when d.batch_id <> '' then (
		select jsonb_build_array(
			settled_orders, rejected_orders,
			(select max(evidence_id) from settlement.bank_evidence_batches where batch_id = b.id),
			(select max(id) from settlement.resolutions where batch_id = b.id and batch_id <> ''))
		from settlement.batch_states b
		where id = d.batch_id)
	end`

// BreakVersion gives a break's version. It returns ErrNotFound if there is no such break.
func BreakVersion(ctx context.Context, db postgres.DB, id int64) (string, error) {
	return collectOne(ctx, db, pgx.RowTo[string],
		"select "+breakVersion+" from settlement.breaks k where id = @id", Args{"id": id})
}
