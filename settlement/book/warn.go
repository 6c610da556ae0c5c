package book

import (
	"context"

	"example.com/settlebatch/internal/intake/admission"
)

// warn gives the orders that were accepted their warnings. In a book with no notification of change it does nothing.
func (s *submission) warn(ctx context.Context, tx *Tx, read admission.ChangesReader) error {
	if !s.hasAccountChanges {
		return nil
	}
	var accepted []admission.Accepted
	var results []*Result
	for i := range s.results {
		if result := &s.results[i]; result.Err == nil {
			accepted = append(accepted, admission.Accepted{Order: &result.Order, ReceivedAt: result.ReceivedAt})
			results = append(results, result)
		}
	}
	warnings, err := admission.WarningsFrom(ctx, tx, read, accepted)
	for i, warning := range warnings {
		results[i].Warning = warning
	}
	return err
}
