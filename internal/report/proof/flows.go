package proof

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// The flows are the figures between opening and closing: what came in, and what ended.

// receivedIn is SQL that is true of an attempt "o" that came in between @from and @until.
const receivedIn = "o.received_at >= @from and o.received_at < @until"

// arrivals has, for each figure of what came in, SQL that selects its rows "o" of order_records.
var arrivals = map[Figure]string{
	Received: "settlement.order_records o where " + receivedIn,

	// A restore can give an order a later attempt's number too, but then no rejection came before it.
	Requeued: "settlement.order_records o where o.attempt > 1 and " + receivedIn + `
		and (select true from settlement.order_events e
		     where (e.payer, e.id) = (o.payer, o.id) and e.attempt < o.attempt
		       and e.status = 'REJECTED' and e.at <= o.received_at
		     limit 1)`,

	Replacements: `settlement.order_endings ending,
		lateral (
			select * from settlement.order_records o
			where (o.payer, o.id, o.attempt) = (ending.payer, ending.replaced_by, 1)
			limit 1) o
		where ending.replaced_by is not null and ` + receivedIn,
}

// countArrivals adds up one of the figures in arrivals.
func countArrivals(ctx context.Context, tx pgx.Tx, name Figure, from, until time.Time) ([]tally, error) {
	rows, _ := tx.Query(ctx, `
		select o.payer, o.currency, count(*), settlement.major_units(sum(o.amount_minor), o.digits)::text
		from `+arrivals[name]+`
		group by o.payer, o.currency, o.digits`,
		planAfresh, store.Args{"from": from, "until": until}) // CollectRows reports the error.
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (tally, error) {
		t := tally{name: name}
		err := row.Scan(&t.payer, &t.currency, &t.Orders, &t.Amount)
		return t, err
	})
}

// planAfresh keeps a query from being prepared. A plan that is kept would be made without the dates, and so without
// knowing how little of the book they cover.
const planAfresh = pgx.QueryExecModeDescribeExec

// change is an event's step from one status to another.
type change struct{ previous, status settlement.Status }

// sign is 1 if the change adds its order to the figure, -1 if it takes it out, and otherwise 0. So a return lowers the
// settled amount of the day on which it came. changesOf says the same in SQL.
func (c change) sign(name Figure) int {
	net := func(status settlement.Status) int { return oneIf(c.status == status) - oneIf(c.previous == status) }
	switch name {
	case Settled:
		return net(settlement.Settled)
	case Rejected:
		return net(settlement.Rejected)
	case Cancelled:
		return net(settlement.Cancelled)
	case Paid:
		return oneIf(net(settlement.Settled) > 0)
	case Returned:
		return oneIf(c.previous == settlement.Settled && c.status == settlement.Rejected)
	case Reopened:
		return oneIf(net(settlement.Settled) < 0 && c.status != settlement.Rejected)
	case Overturned:
		return oneIf(net(settlement.Rejected) < 0)
	default:
		return 0
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// isUnusual is the condition of the index order_event_unusual, for the event "e".
const isUnusual = `e.status <> e.previous
	and (e.status in ('REJECTED', 'CANCELLED') or e.previous in ('SETTLED', 'REJECTED', 'CANCELLED'))`

// changesOf has, for each figure of what ended, SQL that is true of an event "e" whose sign is not 0.
var changesOf = map[Figure]string{
	Settled:    "e.status <> e.previous and 'SETTLED' in (e.status, e.previous)",
	Paid:       "e.status <> e.previous and e.status = 'SETTLED'",
	Returned:   isUnusual + " and e.previous = 'SETTLED' and e.status = 'REJECTED'",
	Reopened:   isUnusual + " and e.previous = 'SETTLED' and e.status <> 'REJECTED'",
	Rejected:   isUnusual + " and 'REJECTED' in (e.status, e.previous)",
	Overturned: isUnusual + " and e.previous = 'REJECTED'",
	Cancelled:  isUnusual + " and 'CANCELLED' in (e.status, e.previous)",
}

const selectChanges = `
	select payer, currency, previous, status, count(*), settlement.major_units(sum(amount_minor), digits)::text
	from settlement.order_events
	where at >= @from and at < @until
	group by payer, currency, digits, previous, status`

var endings = []settlement.Status{settlement.Settled, settlement.Rejected, settlement.Cancelled}

// countChanges adds up all the figures in changesOf.
func countChanges(ctx context.Context, tx pgx.Tx, from, until time.Time) (parts []tally, err error) {
	var key lineKey
	var c change
	var sum ReportFigure
	rows, _ := tx.Query(ctx, selectChanges, planAfresh, store.Args{"from": from, "until": until})
	_, err = pgx.ForEachRow(rows, []any{&key.payer, &key.currency, &c.previous, &c.status, &sum.Orders, &sum.Amount},
		func() error {
			parts = append(parts, c.parts(key, sum)...)
			return nil
		})
	return parts, err
}

// parts gives what some orders that made the change add to each figure of their line.
func (c change) parts(key lineKey, sum ReportFigure) (parts []tally) {
	// A statement that only confirms an outcome changes no figure, but its payer has a line that day.
	if c.previous == c.status && slices.Contains(endings, c.status) {
		return []tally{{key, Settled, sum.plus(sum.negated())}}
	}
	for _, name := range AllFigures {
		switch c.sign(name) {
		case 1:
			parts = append(parts, tally{key, name, sum})
		case -1:
			parts = append(parts, tally{key, name, sum.negated()})
		}
	}
	return parts
}

func flowsBetween(ctx context.Context, tx pgx.Tx, from, until time.Time) ([]tally, error) {
	flows, err := countChanges(ctx, tx, from, until)
	if err != nil {
		return nil, err
	}
	for name := range arrivals {
		arrived, err := countArrivals(ctx, tx, name, from, until)
		if err != nil {
			return nil, err
		}
		flows = append(flows, arrived...)
	}
	return flows, nil
}
