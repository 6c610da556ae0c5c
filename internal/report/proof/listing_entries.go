package proof

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// withContent makes SQL for whole entries of a query that chooses them. That gives payer, id, attempt, amount_minor,
// digits, at, event, previous and status, and its rows keep their order.
func withContent(chosen, order string) string {
	return `
		select c.payer, c.id, c.attempt, settlement.major_units(c.amount_minor, c.digits)::text,
		       c.at, c.event, c.previous, c.status,
		       coalesce(o.payee, ''), coalesce(o.reference, ''), coalesce(o.withdrawn = 'PRUNED', false),
		       c.attempt = 1 and (
		           select true from settlement.order_endings where (payer, replaced_by) = (c.payer, c.id)) is not null
		from (` + chosen + `) c
		left join lateral (
			select payee, reference, withdrawn from settlement.order_records
			where (payer, id, attempt) = (c.payer, c.id, c.attempt)
			limit 1) o on true
		order by ` + order
}

// readEntries runs a query of withContent.
func (w *walk) readEntries(ctx context.Context, tx pgx.Tx, day Report, query string, args store.Args) error {
	var e Entry
	var c change
	var amount string
	var replaces bool
	rows, _ := tx.Query(ctx, query, planAfresh, args) // ForEachRow reports the error.
	_, err := pgx.ForEachRow(rows, []any{
		&e.Payer, &e.ID, &e.Attempt, &amount, &e.At, &e.event, &c.previous, &c.status,
		&e.Payee, &e.Reference, &e.Pruned, &replaces,
	}, func() error {
		e.businessDate, e.Part = day.BusinessDate, ReportFigure{Orders: 1, Amount: amount}
		switch {
		case w.Figure == Opening || w.Figure == Closing:
			e.Status = c.status
		case arrivals[w.Figure] != "":
			e.What = arrivalInWords(e.Attempt, replaces)
		default:
			e.What = c.inWords()
			if c.sign(w.Figure) < 0 {
				e.Part = e.Part.negated()
			}
		}
		return w.take(e)
	})
	return err
}

func arrivalInWords(attempt int, replaces bool) string {
	switch {
	case attempt > 1:
		return "sent again"
	case replaces:
		return "replaces a rejected order"
	default:
		return "new order"
	}
}

func (c change) inWords() string {
	switch {
	case c.previous == settlement.Settled && c.status == settlement.Rejected:
		return "returned by the bank"
	case c.previous == settlement.Rejected && c.status == settlement.Settled:
		return "paid after all"
	case c.status == settlement.Settled:
		return "paid by the bank"
	case c.status == settlement.Rejected:
		return "refused by the bank"
	case c.status == settlement.Cancelled:
		return "cancelled"
	default:
		return "open again"
	}
}

// selectOpenEntries sorts the candidates first, so that only as many as the page needs have their events looked at.
var selectOpenEntries = withContent(`
	with ranges as materialized (`+selectRanges+`)
	select * from (
		select c.payer, c.id, c.attempt, c.amount_minor, c.digits, c.received_at as at, 0 as event, '' as previous,
		       `+statusThen+` as status
		from (
			select * from (`+selectCandidates+`) c
			where c.received_at < @at and c.currency = @currency and c.payer = any (@payers)
			  and (@age::int < 0 or `+ageThen+` = @age)
			  and (c.payer, c.id, c.attempt) >= (@start_payer, @start_id, @start_attempt::int)
			order by c.payer, c.id, c.attempt
			offset 0) c
		offset 0) standing
	where status = coalesce(nullif(@status, ''), status)
	order by payer, id, attempt
	limit @limit`, "c.payer, c.id, c.attempt")

// readOpen lists opening or closing by payer and id. It asks for as few payers at a time as the proof says will fill
// the page.
func (w *walk) readOpen(ctx context.Context, tx pgx.Tx, days []Report) error {
	day := days[0]
	args := openArgs(day.Until, day.agedAt(w.now))
	if w.Figure == Opening {
		args["at"] = day.From
	}
	args["currency"], args["status"], args["age"] = w.Currency, string(w.Status), slices.Index(Ages, w.Age)
	args["start_payer"], args["start_id"], args["start_attempt"] = w.start.Payer, w.start.ID, w.start.Attempt

	parts := slices.DeleteFunc(w.partsOf(day), func(part tally) bool {
		return part.IsZero() || part.payer < w.start.Payer
	})
	var payers []string
	var orders int64
	for i, part := range parts {
		payers, orders = append(payers, part.payer), orders+part.Orders
		if i+1 < len(parts) {
			fillsPage := w.limit > 0 && orders > int64(w.limit-w.used)
			if !fillsPage || parts[i+1].payer == part.payer {
				continue
			}
		}
		args["payers"], args["limit"] = payers, w.rowsWanted()
		if err := w.readEntries(ctx, tx, day, selectOpenEntries, args); err != nil {
			return err
		}
		payers, orders = nil, 0
	}
	return nil
}

// maxRowsPerPage is how many of the book's rows a page may pass through. No index has a payer's orders by time, as
// intake would pay for it, so a small payer's few are found among all of a day's.
const maxRowsPerPage = 1_000_000

// readFlows lists what came in or ended, in the order in which it did.
func (w *walk) readFlows(ctx context.Context, tx pgx.Tx, days []Report) error {
	var passed int64
	for _, day := range days {
		rowsToPass, hasEntries := w.costOf(day)
		if day.BusinessDate < w.start.BusinessDate || !hasEntries {
			continue
		}
		passed += rowsToPass
		if w.limit > 0 && w.used > 0 && passed > maxRowsPerPage {
			return w.stopAt(Place{BusinessDate: day.BusinessDate})
		}
		query, args := w.flowsOf(day)
		if err := w.readEntries(ctx, tx, day, query, args); err != nil {
			return err
		}
	}
	return nil
}

// costOf says by a day's proof about how many rows have to be passed to find its entries, and whether it may have any.
func (w *walk) costOf(day Report) (rowsToPass int64, hasEntries bool) {
	for _, line := range day.Figures {
		var entries int64
		switch w.Figure {
		case Received, Paid:
			entries = line.Get(w.Figure).Orders
		case Settled:
			entries = line.Paid.Orders + line.Returned.Orders + line.Reopened.Orders
		default:
			return 0, true // A small index has them.
		}
		rowsToPass += entries
		hasEntries = hasEntries || (entries > 0 && w.covers(line.key()))
	}
	return rowsToPass, hasEntries
}

func (w *walk) flowsOf(day Report) (query string, args store.Args) {
	args = store.Args{
		"from": day.From, "until": day.Until, "currency": w.Currency, "payers": w.Payers, "limit": w.rowsWanted(),
	}
	if w.start.At.After(day.From) {
		args["from"] = w.start.At
	}
	args["start_at"] = w.start.At
	if source := arrivals[w.Figure]; source != "" {
		args["start_payer"], args["start_id"], args["start_attempt"] = w.start.Payer, w.start.ID, w.start.Attempt
		return withContent(`
			select o.payer, o.id, o.attempt, o.amount_minor, o.digits, o.received_at as at,
			       0 as event, '' as previous, '' as status
			from `+source+`
			  and o.currency = @currency and (coalesce(cardinality(@payers::text[]), 0) = 0 or o.payer = any (@payers))
			  and (o.received_at, o.payer, o.id, o.attempt) >= (@start_at, @start_payer, @start_id, @start_attempt::int)
			order by o.received_at, o.payer, o.id, o.attempt
			limit @limit`, "c.at, c.payer, c.id, c.attempt"), args
	}
	args["start_event"] = w.start.Event
	return withContent(`
		select e.payer, e.id, e.attempt, e.amount_minor, e.digits, e.at, e.n as event, e.previous, e.status
		from settlement.order_events e
		where e.at >= @from and e.at < @until and `+changesOf[w.Figure]+`
		  and e.currency = @currency and (coalesce(cardinality(@payers::text[]), 0) = 0 or e.payer = any (@payers))
		  and (e.at > @start_at or e.n >= @start_event)
		order by e.at, e.n
		limit @limit`, "c.at, c.event"), args
}
