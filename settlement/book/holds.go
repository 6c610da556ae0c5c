package book

import (
	"context"
	"fmt"

	"example.com/settlebatch/internal/store"
)

// Why no order gets round a limit or the check for duplicates:
//
// A transaction takes its payers' TURNS before the controls judge its orders, and keeps them until it ends. So each is
// judged against all that were accepted before it. A turn is the update of a row, so PostgreSQL also refuses it to a
// transaction whose snapshot lacks the one before.
//
// Turns are taken in one statement, in order of payer. Whoever has one takes no batching lock afterwards, and a cancel
// or a release takes no turn, so none of these can deadlock.

// ExpectPayers prepares a transaction that will submit orders of several payers in more than one call. Where controls
// make a payer's transactions take turns, two that met their payers in different orders would otherwise deadlock.
func (tx *Tx) ExpectPayers(ctx context.Context, payers []string) error {
	if err := store.TakeTurns(ctx, tx.pg, payers); err != nil {
		return fmt.Errorf("wait for other intake of the same payers: %w", err)
	}
	return nil
}

// The values of store.Check.MayRepeat.
const (
	assumeNew      = false
	lookForRepeats = true
)

// applyControls gives each order its hold. The orders are in order of key, and of their place in the call.
func (s *submission) applyControls(ctx context.Context, tx *Tx, orders []store.NewOrder, mayRepeat bool) error {
	if !s.hasControls {
		return nil
	}
	check := store.Check{
		Orders:    make([]*store.NewOrder, 0, len(orders)),
		At:        s.stamp.Now,
		MayRepeat: mayRepeat,
		Replaces:  s.originOf(0).replaces,
	}
	for i := range orders {
		order := &orders[i]
		order.Hold = s.originOf(s.indexOf(order.Seq)).askedHold() // This forgets what an earlier try found.
		// Of the orders with one key, only the first can be stored.
		if i == 0 || order.Order.ID != orders[i-1].Order.ID || order.Order.Payer != orders[i-1].Order.Payer {
			check.Orders = append(check.Orders, order)
		}
	}
	if err := store.CheckOrders(ctx, tx.pg, check); err != nil {
		return fmt.Errorf("apply the controls: %w", err)
	}
	return nil
}
