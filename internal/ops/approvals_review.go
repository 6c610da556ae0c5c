package ops

import (
	"context"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
)

// Review is a request for approval, with what the caller may do about it. It is advice: a decision checks again.
type Review struct {
	approval.Approval
	// Bar is what keeps the caller from approving a request that waits. It is empty if nothing does.
	Bar approval.Bar
	// IsOwn is true if the caller made the request, and so may withdraw it.
	IsOwn bool
}

// The bars that follow from the caller's role and sign-in, and from the action.
const (
	BarRole approval.Bar = "role"
	// BarAnonymous is a sign-in that doesn't say who stands behind it.
	BarAnonymous approval.Bar = "anonymous"
	// BarMachine is an action that writes a file on the approver's machine, so that only the command can approve it.
	BarMachine approval.Bar = "machine"
	// BarRelease is an action that only a later release knows.
	BarRelease approval.Bar = "release"
)

// ReviewApprovals says of each request, as Approval or Approvals gave it, what the caller may do.
func (s *Service) ReviewApprovals(ctx context.Context, caller Caller, requests ...approval.Approval) ([]Review, error) {
	if err := caller.Check(keys.Inspect); err != nil {
		return nil, err
	}
	_, err := s.identify(ctx, caller)
	isAnonymous := KindOf(err) == Forbidden
	if err != nil && !isAnonymous {
		return nil, err
	}
	bars, err := approval.Bars(ctx, s.pool, requests, caller.name, caller.person)
	if err != nil {
		return nil, err
	}
	reviews := make([]Review, len(requests))
	for i, request := range requests {
		review := Review{Approval: request, Bar: bars[request.ID], IsOwn: bars[request.ID] == approval.BarAsker}
		how, known := approvables[request.Action]
		switch {
		case request.Status != approval.StatusWaiting:
			review = Review{Approval: request}
		case isAnonymous:
			review = Review{Approval: request, Bar: BarAnonymous}
		case !caller.May(keys.Operate):
			review.Bar = BarRole
		case review.Bar != approval.NoBar:
		case !known:
			review.Bar = BarRelease
		case how.onMachine != "" && caller.shell == nil:
			review.Bar = BarMachine
		}
		reviews[i] = review
	}
	return reviews, nil
}
