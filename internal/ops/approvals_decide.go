package ops

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/delivery/gateway"
	"example.com/settlebatch/internal/ops/errcode"
)

// Decision is a person's answer to a request for approval.
type Decision struct {
	ID string
	// Reason may be blank, except to decline.
	Reason string
	// Secret gives the passphrase of our PGP key, for approving `gateway by-hand`. It may be nil.
	Secret gateway.Secret
}

// DecidedApproval is a request after a Decision.
type DecidedApproval struct {
	approval.Approval
	Changed bool   `json:"changed" doc:"False if it had ended this way already."`
	Outcome string `json:"outcome,omitempty" doc:"What came of approving it, in words."`
}

// Approve carries a request out. It runs the request's own operation as the caller, so every check is made again, and
// the decision commits together with the change. Approving it again changes nothing.
func (s *Service) Approve(ctx context.Context, caller Caller, d Decision) (DecidedApproval, error) {
	approver, request, err := s.beginDecision(ctx, caller, keys.Operate, &d)
	if err != nil {
		return DecidedApproval{}, err
	}
	if request.Status != approval.StatusWaiting {
		return alreadyEnded(request, approval.StatusApproved)
	}
	how, known := approvables[request.Action]
	switch {
	case !known:
		return DecidedApproval{}, refused("this release of settlebatch can't carry out %s; upgrade it", request.Action)
	case how.onMachine != "" && caller.shell == nil:
		return DecidedApproval{}, refused("request %s %s, so only the command can approve it; "+
			"run `settlebatch approvals approve %[1]s` there", request.ID, how.onMachine)
	}

	approving, decision := approval.Approving(ctx, request.ID, d.Reason)
	outcome, err := how.carryOut(approving, s, approved[struct{}]{
		request: request,
		caller:  caller,
		reason:  reasonToCarryOut(request, d.Reason),
		secret:  d.Secret,
	})
	if !decision.Committed() {
		return s.explainNotApproved(ctx, approver, request.ID, err)
	}
	if err != nil {
		return DecidedApproval{}, fmt.Errorf("request %s is approved, but its work did not finish: %w", request.ID, err)
	}
	request, err = approval.Find(ctx, s.pool, request.ID)
	return DecidedApproval{Approval: request, Changed: true, Outcome: outcome}, err
}

// reasonToCarryOut is the reason that the operation records. That is the approver's, if they gave one.
func reasonToCarryOut(request approval.Approval, given string) string {
	if given != "" {
		return given
	}
	reason := []rune(fmt.Sprintf("as %s asked: %s", request.AskedBy, request.Reason))
	return string(reason[:min(len(reason), MaxReasonLength)])
}

// explainNotApproved gives the answer when a request's operation has ended with err, perhaps nil, and has not approved.
func (s *Service) explainNotApproved(ctx context.Context, by Caller, id string, err error) (DecidedApproval, error) {
	if err == nil {
		err = approval.ErrNotNeeded
	}
	for _, end := range []error{approval.ErrDiffers, approval.ErrNotNeeded} {
		if !errors.Is(err, end) {
			continue
		}
		if err := approval.Lapse(ctx, s.pool, id, end.Error()); err != nil {
			return DecidedApproval{}, err
		}
	}
	if KindOf(err) != Refused {
		return DecidedApproval{}, err
	}
	// Another person may have approved it meanwhile, or it may have ended in some other way.
	request, findErr := s.findRequest(ctx, by, id)
	if findErr != nil {
		return DecidedApproval{}, findErr
	}
	if request.Status == approval.StatusWaiting {
		return DecidedApproval{}, fmt.Errorf("request %s still waits: %w", id, err)
	}
	return alreadyEnded(request, approval.StatusApproved)
}

// Decline ends a request without carrying it out. Whoever may change its payers' orders may do that.
func (s *Service) Decline(ctx context.Context, caller Caller, d Decision) (DecidedApproval, error) {
	caller, request, err := s.beginDecision(ctx, caller, keys.Operate, &d)
	if err != nil {
		return DecidedApproval{}, err
	}
	if _, err := CheckReason(d.Reason); err != nil {
		return DecidedApproval{}, err
	}
	return s.endRequest(ctx, caller, request, "approval.decline", approval.StatusDeclined, d.Reason)
}

// Withdraw ends the caller's own request.
func (s *Service) Withdraw(ctx context.Context, caller Caller, d Decision) (DecidedApproval, error) {
	caller, request, err := s.beginDecision(ctx, caller, keys.Read, &d)
	if err != nil {
		return DecidedApproval{}, err
	}
	isAsker, err := s.isAsker(ctx, caller, request)
	if err != nil {
		return DecidedApproval{}, err
	}
	if !isAsker {
		return DecidedApproval{}, forbidden("only %s, who made request %s, may withdraw it; an operator can decline it",
			request.AskedBy, request.ID)
	}
	return s.endRequest(ctx, caller, request, "approval.withdraw", approval.StatusWithdrawn, d.Reason)
}

// beginDecision identifies and authorizes the caller, puts the reason in its normal form, and finds the request.
func (s *Service) beginDecision(
	ctx context.Context, caller Caller, permission keys.Permission, d *Decision,
) (identified Caller, request approval.Approval, err error) {
	if identified, err = s.identify(ctx, caller); err != nil {
		return identified, request, err
	}
	if err := identified.Check(permission); err != nil {
		return identified, request, err
	}
	if d.Reason, err = CheckOptionalReason(d.Reason); err != nil {
		return identified, request, err
	}
	request, err = s.findRequest(ctx, identified, d.ID)
	return identified, request, err
}

// endRequest declines or withdraws a request.
func (s *Service) endRequest(
	ctx context.Context, caller Caller, request approval.Approval, action string, status approval.Status, reason string,
) (DecidedApproval, error) {
	var changed bool
	err := s.commit(ctx, caller, reason, func(tx pgx.Tx, record *record) (err error) {
		ending := approval.Ending{Status: status, Actor: caller.name, Person: caller.person, Reason: reason}
		changed, err = approval.End(ctx, tx, request.ID, ending)
		if changed {
			record.audit(action, request.Subject, request.AuditDetail())
		}
		return err
	})
	if err != nil {
		return DecidedApproval{}, err
	}
	if request, err = approval.Find(ctx, s.pool, request.ID); err != nil {
		return DecidedApproval{}, err
	}
	if !changed {
		return alreadyEnded(request, status)
	}
	return DecidedApproval{Approval: request, Changed: true}, nil
}

// alreadyEnded answers a decision that comes too late. That is no error if the request ended as the caller wants.
func alreadyEnded(request approval.Approval, wanted approval.Status) (DecidedApproval, error) {
	if request.Status == wanted {
		return DecidedApproval{Approval: request}, nil
	}
	return DecidedApproval{}, withCode(errcode.ApprovalEnded, fmt.Errorf("request %s can't be %s, since it %s",
		request.ID, strings.ToLower(string(wanted)), request.HowItEnded()))
}
