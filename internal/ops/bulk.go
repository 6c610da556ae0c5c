package ops

import (
	"context"
	"errors"

	"example.com/settlebatch/internal/intake/runs"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// Bulk is the orders of one request.
type Bulk struct {
	Orders []settlement.Order
	// SHA256 is that of the request's body, in hex.
	SHA256 string
	// Hold stores the new orders as held, for review.
	Hold bool
}

// StoredBulk is the book's answer to a bulk.
type StoredBulk struct {
	Results []book.Result
	runs.Naming
}

// SubmitBulk is SubmitOrders that makes a run of the new orders.
func (s *Service) SubmitBulk(ctx context.Context, caller Caller, bulk Bulk) (StoredBulk, error) {
	if err := checkMaySubmit(caller, bulk.Orders); err != nil {
		return StoredBulk{}, err
	}
	source := runs.Source{
		Kind: store.BulkRun, Actor: caller.name, Person: caller.person, SHA256: bulk.SHA256, Hold: bulk.Hold,
	}
	var naming runs.Naming
	results, err := s.tryInTurn(ctx, sharerOf(caller, bulk.Orders), func() ([]book.Result, error) {
		draft := runs.Start(source)
		finish := func(tx *book.Tx, results []book.Result) (err error) {
			draft.Add(results)
			naming, err = draft.Finish(ctx, tx)
			return err
		}
		results, err := s.book.TrySubmitThen(ctx, draft.Origin(), bulk.Orders, finish)
		if errors.Is(err, store.ErrRunNumberTaken) {
			return nil, book.ErrBusy // The next try draws another.
		}
		return results, err
	})
	if err != nil {
		return StoredBulk{}, submitFault(err)
	}
	return StoredBulk{Results: results, Naming: naming}, nil
}
