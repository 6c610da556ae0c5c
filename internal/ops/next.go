package ops

import (
	"context"
	"strings"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/report/lookup"
)

// Next says what the next window of each schedule will pay, and what it will leave. The schedule and the payer may be
// empty. A key that is limited to some payers gets only those.
func (s *Service) Next(ctx context.Context, caller Caller, schedule, payer string) (lookup.Forecast, error) {
	if err := caller.checkFor(keys.Inspect, payer); err != nil {
		return lookup.Forecast{}, err
	}
	query := lookup.NextQuery{Schedule: strings.TrimSpace(schedule), Payers: caller.payers}
	if payer != "" {
		code, err := checkPayer(payer)
		if err != nil {
			return lookup.Forecast{}, err
		}
		// For a misspelt payer, "nothing to pay" would leave the real one's account unfunded.
		if err := s.checkPayerIsKnown(ctx, caller, code, "check its spelling"); err != nil {
			return lookup.Forecast{}, err
		}
		query.Payers = []string{code}
	}
	if err := s.endLapsedRequests(ctx, ""); err != nil {
		return lookup.Forecast{}, err
	}
	return lookup.Next(ctx, s.pool, query)
}
