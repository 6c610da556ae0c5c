package verify

// A run has the count and totals of the orders that it stored, and they are all within its times, by which they are
// found.
const selectDifferingRuns = `
	with stored as (
		select r.id, o.currency, count(*) as orders, sum(settlement.major_units(o.amount_minor, o.digits)) as total
		from settlement.order_records o
		join settlement.runs r on r.number = o.run and o.received_at between r.first_received_at and r.last_received_at
		group by r.id, o.currency),
	recorded as (
		select r.id, t.currency, t.orders, t.total
		from settlement.runs r, jsonb_to_recordset(r.totals) t (currency text, orders bigint, total numeric))
	select distinct 'run ' || id, 'does not agree with its orders'
	from stored full join recorded using (id, currency)
	where (stored.orders, stored.total) is distinct from (recorded.orders, recorded.total)`
