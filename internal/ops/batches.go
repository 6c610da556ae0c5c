package ops

import (
	"context"
	"strings"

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
	Payer    string
	Status   string
	Currency string
	Schedule string
	// From and To are the first and the last business date.
	From, To string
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
	var r filterReader
	query := lookup.BatchQuery{
		Payers:     payers,
		Status:     normalStatus(filter.Status),
		Currency:   r.currency(unlessEmpty(filter.Currency)),
		Schedule:   strings.ToLower(r.text("schedule", unlessEmpty(filter.Schedule))),
		From:       r.date("from", unlessEmpty(filter.From)),
		To:         r.date("to", unlessEmpty(filter.To)),
		Unanswered: filter.Unanswered,
		Cursor:     filter.Cursor,
		Limit:      filter.Limit,
	}
	if query.To != "" && query.To < query.From {
		r.refuse("from", "is %s, which is after the last day, %s", query.From, query.To)
	}
	if r.err != nil {
		return lookup.BatchPage{}, r.err
	}
	return lookup.Batches(ctx, s.pool, query)
}

// unlessEmpty makes a field for a filterReader, to which nil means no condition.
func unlessEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
