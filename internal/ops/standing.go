package ops

import (
	"context"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/standing"
)

// A standing names other payers' pauses, consumer groups and people, so only a caller who may see all may have one.

// OrderStanding takes what Order gave, and says in plain words where the order stands.
func (s *Service) OrderStanding(ctx context.Context, caller Caller, story lookup.Story) (standing.Order, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return standing.Order{}, err
	}
	return standing.OfOrder(ctx, s.pool, story)
}

// BatchStanding takes what Batch gave, and says in plain words where the batch stands.
func (s *Service) BatchStanding(ctx context.Context, caller Caller, batch lookup.Batch) (standing.Standing, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return standing.Standing{}, err
	}
	return standing.OfBatch(ctx, s.pool, batch)
}

// RejectedQueue is a page of the rejected orders that wait for a decision.
type RejectedQueue struct {
	Rejections []standing.Rejection
	// Totals are those of every page.
	Totals []tally.Total
	// Next is the cursor of the next page, if there is one.
	Next string
}

// Rejected lists the undecided orders, the latest rejection first. The payer and the currency may be empty.
func (s *Service) Rejected(
	ctx context.Context, caller Caller, payer, currency string, paging Paging,
) (queue RejectedQueue, err error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return queue, err
	}
	status := string(lookup.Undecided)
	given := SetFilter{Status: &status, Payer: unlessEmpty(payer), Currency: unlessEmpty(currency)}
	var r filterReader
	payer, currency = r.payer(given.Payer), r.currency(given.Currency)
	if r.err != nil {
		return queue, r.err
	}
	if queue.Totals, err = lookup.SumRejectedQueue(ctx, s.pool, payer, currency); err != nil || len(queue.Totals) == 0 {
		return queue, err
	}
	page, err := s.Orders(ctx, caller, OrderFilter{SetFilter: given}, paging)
	if err != nil {
		return queue, err
	}
	queue.Next = page.Next
	queue.Rejections, err = standing.OfRejections(ctx, s.pool, page.Orders)
	return queue, err
}

// PayersCalled gives the payers that a person may mean by a code or a name. Text that is nobody's gives none.
func (s *Service) PayersCalled(ctx context.Context, caller Caller, text string) ([]lookup.NamedPayer, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return nil, err
	}
	var r filterReader
	if text = r.text("payer", &text); r.err != nil {
		return nil, r.err
	}
	return lookup.PayersCalled(ctx, s.pool, text)
}
