package ops

import (
	"cmp"
	"context"
	"fmt"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// screeningDecision is a screening service's release or cancellation of some orders, each of which it has once.
type screeningDecision struct {
	caller Caller
	action book.Action
	orders []ScreenedOrder
	reason string
}

// carryOut keeps out the orders that the service may not decide about, and leaves the rest to the book.
func (d screeningDecision) carryOut(ctx context.Context, tx *book.Tx) (ScreeningAnswer, error) {
	states, err := d.lockOrders(ctx, tx)
	if err != nil {
		return ScreeningAnswer{}, err
	}
	refusals := map[store.OrderKey]string{}
	var toChange []book.OrderKey
	var passing []store.AttemptKey
	for _, order := range d.orders {
		state, wasHeld := states[order.key()]
		if why := d.whyRefuse(order, state, wasHeld); why != "" {
			refusals[order.key()] = why
			continue
		}
		if state.Withdrawn != settlement.Held {
			continue // It is already as asked.
		}
		toChange = append(toChange, book.OrderKey(order.key()))
		if d.action == book.Release && !state.HasPassed {
			passing = append(passing, state.AttemptKey)
		}
	}
	if err := d.recordPass(ctx, tx, passing); err != nil {
		return ScreeningAnswer{}, err
	}
	changes, err := tx.DoAll(ctx, book.SetCommand{
		Action:   d.action,
		Orders:   toChange,
		Named:    true,
		Partial:  true,
		Standing: book.Screener,
		Actor:    d.caller.name,
		Person:   d.caller.person,
		Reason:   d.reason,
	})
	if err != nil {
		return ScreeningAnswer{}, err
	}
	return d.answer(refusals, changes), nil
}

// lockOrders gives the states of the orders that hold_all held. They can't change until the transaction ends.
func (d screeningDecision) lockOrders(
	ctx context.Context, tx *book.Tx,
) (map[store.OrderKey]store.ScreeningState, error) {
	var payers []string
	var orders []store.OrderKey
	for _, order := range d.orders {
		payers = append(payers, order.Payer)
		orders = append(orders, order.key())
	}
	if err := tx.LockPayers(ctx, d.action, payers); err != nil {
		return nil, err
	}
	return store.ReadScreeningStates(ctx, tx, orders)
}

// whyRefuse is empty for an order that the service may decide about, and for one that is already as asked.
func (d screeningDecision) whyRefuse(order ScreenedOrder, state store.ScreeningState, wasHeld bool) string {
	isHeld := state.Withdrawn == settlement.Held
	isCancelled := state.Withdrawn == settlement.Cancelled
	switch {
	case !wasHeld:
		// The service may read no other order, so it isn't told whether this one exists.
		return "no such order is held for screening"
	case isHeld && cmp.Or(order.Version, state.Version) != state.Version:
		return fmt.Sprintf("it has changed since you saw it: it is HELD, and its version is %s", state.Version)
	case isHeld:
		return ""
	case d.action == book.Release && isCancelled:
		return "it is cancelled"
	case d.action == book.Release || isCancelled:
		return ""
	case state.BatchID != "":
		return "it has been released, and is already in batch " + state.BatchID
	default:
		return "it has been released; an operator can still cancel it until its cutoff"
	}
}

// recordPass takes the orders off the service's list, whether or not they stay held.
func (d screeningDecision) recordPass(ctx context.Context, tx *book.Tx, passing []store.AttemptKey) error {
	if len(passing) == 0 {
		return nil
	}
	entry := store.AuditEntry{
		Actor:   d.caller.name,
		Person:  d.caller.person,
		Action:  store.ScreeningPass,
		Subject: "screening",
		Reason:  d.reason,
		Detail:  detail{"orders": len(passing)},
	}
	return store.RecordAuditOfOrders(ctx, tx, entry, passing)
}

func (d screeningDecision) answer(refusals map[store.OrderKey]string, changes book.SetResult) (a ScreeningAnswer) {
	unchanged := map[store.OrderKey]string{}
	for _, order := range changes.Orders {
		if order.Verdict != book.Changed {
			unchanged[store.OrderKey(order.OrderKey)] = order.Why
		}
	}
	for _, order := range d.orders {
		result := ScreeningResult{Payer: order.Payer, ID: order.ID}
		refusal, isRefused := refusals[order.key()]
		obstacle, isUnchanged := unchanged[order.key()]
		switch {
		case isUnchanged && d.action == book.Release:
			result.Result, result.Why = "held", "it has passed screening, but stays held: "+obstacle
			a.Held++
		case isRefused || isUnchanged:
			result.Result, result.Why = "refused", cmp.Or(refusal, obstacle)
			a.Refused++
		case d.action == book.Release:
			result.Result = "released"
			a.Released++
		default:
			result.Result = "cancelled"
			a.Cancelled++
		}
		a.Orders = append(a.Orders, result)
	}
	return a
}
