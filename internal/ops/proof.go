package ops

import (
	"context"
	"errors"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/proof"
	"example.com/settlebatch/internal/store"
)

// Proof gives the report of a business date, written as 2026-12-28, or with none today's. It covers the given
// payers, or with none all of the caller's.
func (s *Service) Proof(ctx context.Context, caller Caller, date string, payers ...string) (proof.Report, error) {
	codes, err := caller.payersToInspect(payers)
	if err != nil {
		return proof.Report{}, err
	}
	report, err := proof.Make(ctx, s.pool, date)
	if err != nil {
		return proof.Report{}, refuseWrongClock(err)
	}
	return report.Of(codes), nil
}

// ProofOfRange is Proof for the business dates in a period.
func (s *Service) ProofOfRange(
	ctx context.Context, caller Caller, period lookup.Period, payers ...string,
) (proof.Report, error) {
	codes, err := s.knownPayersToInspect(ctx, caller, payers)
	if err != nil {
		return proof.Report{}, err
	}
	report, err := proof.MakeRange(ctx, s.pool, period)
	if err != nil {
		return proof.Report{}, refuseWrongClock(err)
	}
	return report.Of(codes), nil
}

// knownPayersToInspect is payersToInspect, but refuses a misspelt code, whose month would be empty and balance.
func (s *Service) knownPayersToInspect(ctx context.Context, caller Caller, payers []string) ([]string, error) {
	codes, err := caller.payersToInspect(payers)
	if err != nil {
		return nil, err
	}
	for _, code := range codes {
		if err := s.checkPayerIsKnown(ctx, caller, code, "check its spelling"); err != nil {
			return nil, err
		}
	}
	return codes, nil
}

// payersToInspect gives the codes of the payers, or with none the caller's own. No codes stand for every payer.
func (c Caller) payersToInspect(payers []string) (codes []string, err error) {
	if err := c.Check(keys.Inspect); err != nil {
		return nil, err
	}
	if len(payers) == 0 {
		return c.payers, nil
	}
	for _, payer := range payers {
		if err := c.checkFor(keys.Inspect, payer); err != nil {
			return nil, err
		}
		code, err := checkPayer(payer)
		if err != nil {
			return nil, err
		}
		codes = append(codes, code)
	}
	return codes, nil
}

// refuseWrongClock lets the caller see an error about the clock. It leaves any other as it is.
func refuseWrongClock(err error) error {
	if errors.Is(err, store.ErrClock) {
		return withKind(Refused, err)
	}
	return err
}
