package ops

import (
	"context"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/report/lookup"
)

// Batch gives a batch and its receipts.
func (s *Service) Batch(ctx context.Context, caller Caller, id string) (lookup.BatchDetail, error) {
	if err := caller.checkFor(keys.Read, payerOfBatch(id)); err != nil {
		return lookup.BatchDetail{}, err
	}
	return lookup.FindBatch(ctx, s.pool, id)
}

// payerOfBatch returns "" for text that is no batch's id.
func payerOfBatch(id string) string {
	payer, _, ok := lookup.SplitBatchID(id)
	if !ok {
		return ""
	}
	return payer
}

// BatchFilter chooses batches. An empty field chooses all, and letter case doesn't matter.
type BatchFilter struct {
	Payer  string
	Status string
	// Unanswered chooses those that the bank is late in answering.
	Unanswered bool
	// Cursor is the Next of the page before.
	Cursor string
	Limit  int
}

// Batches lists a page of the caller's payers' batches, the newest window's first.
func (s *Service) Batches(ctx context.Context, caller Caller, filter BatchFilter) (lookup.BatchPage, error) {
	if err := caller.checkFor(keys.Read, filter.Payer); err != nil {
		return lookup.BatchPage{}, err
	}
	payer, err := checkOptionalPayer(filter.Payer)
	if err != nil {
		return lookup.BatchPage{}, err
	}
	payers := caller.payers
	if payer != "" {
		payers = []string{payer}
	}
	return lookup.Batches(ctx, s.pool, lookup.BatchQuery{
		Payers:     payers,
		Status:     normalStatus(filter.Status),
		Unanswered: filter.Unanswered,
		Cursor:     filter.Cursor,
		Limit:      filter.Limit,
	})
}
