package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
)

// searchRows is how many of a payer's batches a search gives.
const searchRows = 100

// Found is what a search found.
type Found struct {
	// Orders have the text as their id or, if none has, as the reference or the trace number that the bank knows.
	Orders []lookup.Order
	// Batches is the batch that has the text as its id, or else the newest ones of the payer that has it as its code.
	Batches lookup.BatchPage
}

// Search looks for text among the ids of orders and batches, the bank's references, and the codes of payers.
func (s *Service) Search(ctx context.Context, caller Caller, text string) (Found, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return Found{}, err
	}
	text = strings.TrimSpace(text)
	orders, err := lookup.OrdersWithID(ctx, s.pool, text)
	if err == nil && len(orders) == 0 {
		orders, err = lookup.OrdersAtBank(ctx, s.pool, text)
	}
	if err != nil {
		return Found{}, err
	}
	batches, err := s.searchBatches(ctx, text)
	return Found{Orders: orders, Batches: batches}, err
}

// OrderByAnyName is Order for a person, who may have only the reference or the trace number that the bank quotes.
func (s *Service) OrderByAnyName(ctx context.Context, caller Caller, payer, name string) (lookup.Story, error) {
	story, notFound := s.Order(ctx, caller, payer, name)
	if !errors.Is(notFound, lookup.ErrNotFound) {
		return story, notFound
	}
	orders, err := lookup.OrdersAtBank(ctx, s.pool, strings.TrimSpace(name))
	if err != nil {
		return story, err
	}
	code, _ := settlement.NormalizePayer(payer) // One that is no code has no orders.
	orders = slices.DeleteFunc(orders, func(o lookup.Order) bool { return o.Payer != code })
	switch len(orders) {
	case 0:
		return story, notFound
	case 1:
		return s.Order(ctx, caller, payer, orders[0].ID)
	}
	return story, fmt.Errorf("%w; orders %q and %q have both gone to the bank under that number",
		notFound, orders[0].ID, orders[1].ID)
}

func (s *Service) searchBatches(ctx context.Context, text string) (lookup.BatchPage, error) {
	batch, err := lookup.FindBatch(ctx, s.pool, text)
	if err == nil {
		return lookup.BatchPage{Batches: []lookup.Batch{batch.Batch}}, nil
	}
	if !errors.Is(err, lookup.ErrNotFound) {
		return lookup.BatchPage{}, err
	}
	if payer, err := settlement.NormalizePayer(text); err == nil {
		return lookup.Batches(ctx, s.pool, lookup.BatchQuery{Payers: []string{payer}, Limit: searchRows})
	}
	return lookup.BatchPage{}, nil
}
