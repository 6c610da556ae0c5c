package lookup

import (
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// These part the REJECTED orders by what a person has decided. No order has one of them as its status.
const (
	Undecided settlement.Status = "UNDECIDED"
	Replaced                    = settlement.Status(store.Replaced)
	Closed                      = settlement.Status(store.Closed)
)

// OrderStatuses are all that a filter can name.
var OrderStatuses = []settlement.Status{
	settlement.Pending, settlement.Held, settlement.Cancelled,
	settlement.Batched, settlement.Published, settlement.Consumed,
	settlement.Settled, settlement.Rejected, Undecided, Replaced, Closed,
}

// unansweredStatuses are those that an order takes from its batch, until the bank answers.
var unansweredStatuses = []settlement.Status{settlement.Batched, settlement.Published, settlement.Consumed}

// batchOfOrder is settlement.batch_of for an order "o". As a call it would take longer than all the rest of a filter.
const batchOfOrder = `(
	select id from settlement.batch_records b
	where coalesce(o.withdrawn, 'PRUNED') = 'PRUNED'
	  and (b.payer, b.schedule, b.currency) = (o.payer, o.schedule, o.currency)
	  and (b.through_at, b.through_seq) >= (o.ready_at, o.seq)
	order by b.through_at, b.through_seq limit 1)`

// More SQL about an order "o". Each is null if the order has no such thing.
const (
	outcomeOfOrder = "(select status from settlement.outcome(o.payer, o.id, o.attempt))"
	endingOfOrder  = `(
		select kind from settlement.order_endings where (payer, id) = (o.payer, o.id) and attempt <= o.attempt)`
	statusOfOrder = "coalesce(" + outcomeOfOrder + `, o.withdrawn,
		(select status from settlement.batch_states where id = ` + batchOfOrder + "))"
)

// hasStatus is SQL about an order "o", for each of OrderStatuses.
var hasStatus = map[settlement.Status]string{
	settlement.Pending:   "o.withdrawn is null and " + batchOfOrder + " is null",
	settlement.Held:      "o." + store.Held,
	settlement.Cancelled: "o.withdrawn = 'CANCELLED'",
	settlement.Batched:   statusOfOrder + " = 'BATCHED'",
	settlement.Published: statusOfOrder + " = 'PUBLISHED'",
	settlement.Consumed:  statusOfOrder + " = 'CONSUMED'",
	settlement.Settled:   outcomeOfOrder + " = 'SETTLED'",
	settlement.Rejected:  outcomeOfOrder + " = 'REJECTED'",
	Undecided:            store.Undecided,
	Replaced:             outcomeOfOrder + " = 'REJECTED' and " + endingOfOrder + " = 'REPLACED'",
	Closed:               outcomeOfOrder + " = 'REJECTED' and " + endingOfOrder + " = 'CLOSED'",
}
