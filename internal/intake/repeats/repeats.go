// Package repeats finds the repeated orders that will not be paid.
//
// Intake accepts a repeat and stores nothing. Its sender takes that to mean that the payment is on its way, which is
// not so if the order has since been held, cancelled or rejected.
package repeats

import (
	"cmp"
	"context"
	"fmt"

	"example.com/settlebatch/internal/format/reasons"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// Unpaid is a repeat of an order that will not be paid as things stand.
type Unpaid struct {
	// Index is its place among the results.
	Index      int    `json:"-"`
	Payer      string `json:"payer"`
	ID         string `json:"id"`
	State      string `json:"state" doc:"HELD, CANCELLED, REJECTED, REPLACED or CLOSED."`
	ReplacedBy string `json:"replaced_by,omitempty" doc:"The id of the corrected order that replaces it."`
	Why        string `json:"why" doc:"What became of it and what to do, in words for people, which may change."`
	// Hold has a reason if the order is Held, and it was intake that held it.
	Hold settlement.Hold `json:"-"`
}

// FindUnpaid looks at the results that are repeats, in one query. With none, it asks the book nothing.
func FindUnpaid(ctx context.Context, db postgres.DB, results []book.Result) ([]Unpaid, error) {
	var repeated []store.OrderKey
	var indexes []int
	for i := range results {
		if result := &results[i]; result.Err == nil && !result.New {
			repeated = append(repeated, store.OrderKey{Payer: result.Order.Payer, ID: result.Order.ID})
			indexes = append(indexes, i)
		}
	}
	if len(repeated) == 0 {
		return nil, nil
	}
	stopped, err := store.ListStoppedOrders(ctx, db, repeated)
	if err != nil {
		return nil, fmt.Errorf("look up the repeated orders: %w", err)
	}
	unpaid := make([]Unpaid, len(stopped))
	for i, order := range stopped {
		unpaid[i] = Unpaid{
			Index:      indexes[order.Index],
			Payer:      repeated[order.Index].Payer,
			ID:         repeated[order.Index].ID,
			State:      cmp.Or(string(order.Kind), string(order.Status)),
			ReplacedBy: order.ReplacedBy,
			Why:        why(order),
			Hold:       order.Hold,
		}
	}
	return unpaid, nil
}

// why ends a sentence that starts with the order's name.
func why(order store.StoppedOrder) string {
	const giveNewID = "if it is still owed, give it a new id"
	rejected := "was rejected"
	if order.BankReason != "" {
		rejected += " with " + reasons.Explain(order.BankReason)
	}
	switch {
	case order.Reasons != 0:
		return fmt.Sprintf("is held, because %s; to pay it, release it", order.Hold)
	case order.Status == settlement.Held:
		return "is held; to pay it, release it"
	case order.Status == settlement.Cancelled:
		return "is cancelled; " + giveNewID
	case order.Kind == store.Replaced:
		return fmt.Sprintf("%s, and is replaced by order %s", rejected, order.ReplacedBy)
	case order.Kind == store.Closed:
		return rejected + ", and is closed as not to be paid"
	case order.Pruned:
		return rejected + ", and is archived; " + giveNewID
	default:
		return rejected + "; to pay it, requeue or replace it"
	}
}
