package importer

import (
	"context"
	"fmt"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// hold gives each result that is new to the file the hold that the book would answer with.
func (b pretendBook) hold(ctx context.Context, results []book.Result) error {
	var fresh []*book.Result
	for i := range results {
		if results[i].New {
			fresh = append(fresh, &results[i])
		}
	}
	if b.known.Book != nil {
		var err error
		if fresh, err = b.answerStored(ctx, fresh); err != nil {
			return err
		}
		if err := b.askControls(ctx, fresh); err != nil {
			return err
		}
	}
	if b.holdsAll {
		for _, result := range fresh {
			result.Hold.Reasons |= settlement.HeldForReview
		}
	}
	return nil
}

// answerStored gives the results whose orders the book lacks. The others would be repeats, which no control looks at
// again, so they keep the hold that they have.
func (b pretendBook) answerStored(ctx context.Context, results []*book.Result) (rest []*book.Result, err error) {
	keys := make([]store.AttemptKey, len(results))
	for i, result := range results {
		keys[i] = store.AttemptKey{Payer: result.Order.Payer, ID: result.Order.ID, Attempt: 1}
	}
	isStored := make([]bool, len(results))
	err = store.EachAttempt(ctx, b.known.Book, keys, func(i int, stored store.Attempt) {
		isStored[i] = true
		if stored.Withdrawn == settlement.Held {
			results[i].Hold = stored.Hold
		}
	})
	if err != nil {
		return nil, fmt.Errorf("look for the rows' orders: %w", err)
	}
	for i, result := range results {
		if !isStored[i] {
			rest = append(rest, result)
		}
	}
	return rest, nil
}

func (b pretendBook) askControls(ctx context.Context, results []*book.Result) error {
	orders := make([]settlement.Order, len(results))
	for i, result := range results {
		orders[i] = result.Order
	}
	holds, err := b.controls.Holds(ctx, orders)
	for i, hold := range holds {
		results[i].Hold = hold
	}
	return err
}
