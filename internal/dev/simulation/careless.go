package simulation

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// sweepPercent is how often, after a file, the careless operator closes every open break unread.
const sweepPercent = 4

var careless = ops.ShellUser("careless", nil)

// beCareless is an operator who wants every list empty, and stops only where the product refuses.
func (w *world) beCareless(ctx context.Context) error {
	if w.mishap(sweepPercent) {
		if err := w.sweepBreaksAway(ctx); err != nil {
			return err
		}
	}
	waiting, err := w.rejectedOrHeld(ctx)
	if err != nil {
		return err
	}
	for _, order := range waiting {
		action, allowed, refused := book.Requeue, requeueAllowed, requeueRefused
		if order.Status == settlement.Held {
			action, allowed, refused = book.Release, releaseAllowed, releaseRefused
		}
		change := ops.OrderChange{Action: action, Payer: order.Payer, ID: order.ID, Reason: "it must be paid"}
		result, err := w.service.ChangeOrder(ctx, careless, change)
		switch {
		case err == nil && result.Changed:
			w.report.Events[allowed]++
		case err == nil || ops.KindOf(err) == ops.Refused:
			w.report.Events[refused]++
		default:
			return fmt.Errorf("%s order %s of %s: %w", action, order.ID, order.Payer, err)
		}
	}
	return nil
}

// sweepBreaksAway closes the open breaks with only a reason.
func (w *world) sweepBreaksAway(ctx context.Context) error {
	page, err := w.service.Breaks(ctx, careless, ops.BreakFilter{Limit: lookup.MaxLimit})
	if err != nil {
		return fmt.Errorf("list the breaks: %w", err)
	}
	for _, b := range page.Breaks {
		_, err := w.service.ResolveBreaks(ctx, careless, ops.Resolution{IDs: []int64{b.ID}, Reason: "looks fine"})
		switch {
		case err == nil:
			w.report.Events[closedUnread]++
		case ops.KindOf(err) != ops.Refused:
			return fmt.Errorf("close break %d: %w", b.ID, err)
		}
	}
	return nil
}

type orderStatus struct {
	orderKey
	Status settlement.Status
}

// rejectedOrHeld lists the orders whose latest attempt shows one of those statuses. This runs after every file, so it
// asks the view only about orders to which such a thing has ever happened.
func (w *world) rejectedOrHeld(ctx context.Context) ([]orderStatus, error) {
	rows, _ := w.pool.Query(ctx, `
		select o.payer, o.id, o.status
		from (
			select distinct payer, id, attempt from settlement.order_events e
			where status in ('REJECTED', 'HELD') and not exists (
				select from settlement.order_records later
				where (later.payer, later.id) = (e.payer, e.id) and later.attempt > e.attempt offset 0)) e,
		lateral (
			select payer, id, status from settlement.orders
			where (payer, id, attempt) = (e.payer, e.id, e.attempt) offset 0) o
		where o.status in ('REJECTED', 'HELD')
		order by o.payer, o.id`)
	orders, err := pgx.CollectRows(rows, pgx.RowToStructByPos[orderStatus])
	if err != nil {
		return nil, fmt.Errorf("list the rejected and held orders: %w", err)
	}
	return orders, nil
}
