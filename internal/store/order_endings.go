package store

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
