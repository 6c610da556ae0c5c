package ops

import (
	"context"
	"slices"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

// SetPreview is the answer to a dry run, with a page of its orders.
type SetPreview struct {
	SetAnswer
	// Page has first the orders that stand in the way, then those that would be changed, and then the rest.
	Page []PreviewedOrder
	Next string
}

// PreviewedOrder is an order, and what the action would do with it. One that the book doesn't have has no amount.
type PreviewedOrder struct {
	SetOrder
	Verdict      book.Verdict
	BatchID, Why string
}

// PreviewOrders is a dry run of ChangeListed that can list every order, or only those that have one verdict.
func (s *Service) PreviewOrders(
	ctx context.Context, caller Caller, f OrderFilter, action book.Action, only book.Verdict, paging Paging,
) (SetPreview, error) {
	if err := caller.Check(keys.Operate); err != nil {
		return SetPreview{}, err
	}
	if only != "" && !slices.Contains(outcomesInOrder, only) {
		return SetPreview{}, invalid("outcome", "must be changeable, already, batched, refused or skipped")
	}
	list := cursor.For[uint32]("orders of a preview", f, action, only)
	skip, err := startOfPage(list, paging)
	if err != nil {
		return SetPreview{}, err
	}
	answer, err := s.ChangeListed(ctx, caller, f, SetChange{Action: action, DryRun: true})
	if err != nil {
		return SetPreview{}, err
	}
	preview := SetPreview{SetAnswer: answer}
	listed := byOutcome(answer.verdicts, only)
	listed = listed[min(int(skip), len(listed)):]
	if len(listed) > paging.Limit {
		listed = listed[:paging.Limit]
		preview.Next = list.After(skip + uint32(paging.Limit))
	}
	preview.Page, err = s.readPreviewedOrders(ctx, listed)
	return preview, err
}

// byOutcome sorts the orders as outcomesInOrder does. With a verdict it gives only those that have it.
func byOutcome(orders []book.OrderVerdict, only book.Verdict) (sorted []*book.OrderVerdict) {
	for _, outcome := range outcomesInOrder {
		for i := range orders {
			if orders[i].Verdict == outcome && (only == "" || only == outcome) {
				sorted = append(sorted, &orders[i])
			}
		}
	}
	return sorted
}

func (s *Service) readPreviewedOrders(ctx context.Context, verdicts []*book.OrderVerdict) ([]PreviewedOrder, error) {
	attempts := make([]store.AttemptKey, len(verdicts))
	for i, o := range verdicts {
		attempts[i] = store.AttemptKey{Payer: o.Payer, ID: o.ID, Attempt: o.Attempt}
	}
	orders, err := s.readSetOrders(ctx, attempts)
	if err != nil {
		return nil, err
	}
	page := make([]PreviewedOrder, len(verdicts))
	for i, o := range verdicts {
		orders[i].Payer, orders[i].ID = o.Payer, o.ID
		page[i] = PreviewedOrder{SetOrder: orders[i], Verdict: o.Verdict, BatchID: o.BatchID, Why: o.Why}
	}
	return page, nil
}
