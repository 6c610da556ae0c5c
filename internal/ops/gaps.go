package ops

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/report/proof"
)

// AcceptGaps decides that the proofs go on despite the gaps that verify and the report of a date show, and gives those
// gaps. It changes no figure, and covers only these amounts. With no open gap it does nothing.
func (s *Service) AcceptGaps(ctx context.Context, caller Caller, date, reason string) ([]proof.Gap, error) {
	return s.acceptGaps(ctx, caller, date, reason, func([]proof.Gap) error { return nil })
}

// ErrGapsChanged is the refusal of AcceptSeenGaps.
var ErrGapsChanged = errors.New("the open gaps are no longer those that you saw; look again before you decide")

// AcceptSeenGaps is AcceptGaps for one who has seen OpenGaps, and passes their proof.VersionOfGaps. The decision names
// each gap with its amounts, so it can't cover one that has changed since this check.
func (s *Service) AcceptSeenGaps(
	ctx context.Context, caller Caller, date, reason, version string,
) ([]proof.Gap, error) {
	return s.acceptGaps(ctx, caller, date, reason, func(gaps []proof.Gap) error {
		if proof.VersionOfGaps(gaps) != version {
			return withKind(Refused, ErrGapsChanged)
		}
		return nil
	})
}

// OpenGaps gives the gaps that AcceptGaps would accept.
func (s *Service) OpenGaps(ctx context.Context, caller Caller, date string) ([]proof.Gap, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return nil, err
	}
	gaps, err := proof.AllOpenGaps(ctx, s.pool, date)
	return gaps, refuseWrongClock(err)
}

func (s *Service) acceptGaps(
	ctx context.Context, caller Caller, date, reason string, check func([]proof.Gap) error,
) ([]proof.Gap, error) {
	caller, err := s.identify(ctx, caller)
	if err != nil {
		return nil, err
	}
	if err := caller.CheckForAll(keys.Operate); err != nil {
		return nil, err
	}
	reason, err = CheckReason(reason)
	if err != nil {
		return nil, err
	}
	gaps, err := proof.AllOpenGaps(ctx, s.pool, date)
	if err != nil {
		return nil, err
	}
	if err := check(gaps); err != nil {
		return nil, err
	}
	if len(gaps) == 0 {
		return []proof.Gap{}, nil
	}
	return gaps, s.commit(ctx, caller, reason, func(_ pgx.Tx, record *record) error {
		if err := record.ask(ctx, requestToAccept(date, gaps)); err != nil {
			return err
		}
		record.audit(proof.AcceptAction, proof.AcceptSubject, detail{"gaps": gaps})
		return nil
	})
}

func requestToAccept(date string, gaps []proof.Gap) approval.Request {
	request := approval.Request{
		Action:  proof.AcceptAction,
		Subject: proof.AcceptSubject,
		Summary: fmt.Sprintf("Accept %s between the days' proofs", render.Count(len(gaps), "gap", "gaps")),
		Input:   date,
	}
	var terms []string
	for _, gap := range gaps {
		terms = append(terms, gap.Payer+": "+gap.String())
		request.Changes = append(request.Changes, approval.Change{Field: gap.Payer, Old: gap.String(), New: "accepted"})
	}
	request.Terms = strings.Join(terms, "; ")
	return request
}

func init() {
	onApproval(proof.AcceptAction, approvable[string]{
		carryOut: func(ctx context.Context, s *Service, a approved[string]) (string, error) {
			gaps, err := s.AcceptGaps(ctx, a.caller, a.input, a.reason)
			return fmt.Sprintf("Accepted %s.", render.Count(len(gaps), "gap", "gaps")), err
		},
		whyEnded: func(ctx context.Context, s *Service, request approval.Approval, date string) (string, error) {
			gaps, err := proof.AllOpenGaps(ctx, s.pool, date)
			if err != nil || requestToAccept(date, gaps).Terms == request.Terms {
				return "", err
			}
			return "the open gaps are no longer those that it names", nil
		},
	})
}
