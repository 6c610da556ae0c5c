package ops

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

const resolveAction = "break.resolve"

func init() {
	onApproval(resolveAction, approvable[Resolution]{
		carryOut: func(ctx context.Context, s *Service, a approved[Resolution]) (string, error) {
			a.input.Reason = a.reason
			changes, err := s.ResolveBreaks(ctx, a.caller, a.input)
			said := fmt.Sprintf("Resolved %s.", render.Count(len(a.input.IDs), "break", "breaks"))
			if changes.OpenedBreaks > 0 {
				said += fmt.Sprintf(" That opened %s; see `settlebatch breaks list`.",
					render.Count(changes.OpenedBreaks, "new break", "new breaks"))
			}
			return said, err
		},
		facts: func(ctx context.Context, db postgres.DB, r Resolution) (string, error) {
			return breaksVersion(ctx, db, r.IDs)
		},
		changed: "a break that it is about has been resolved, has closed itself, or has new evidence",
		inputOf: firstReleaseResolution,
	})
}

func breaksVersion(ctx context.Context, db postgres.DB, ids []int64) (version string, err error) {
	err = db.QueryRow(ctx, "select settlement.breaks_version(@ids)", store.Args{"ids": ids}).Scan(&version)
	return version, err
}

// requestToResolve shows the approver what each break says, beside what would be decided.
func requestToResolve(ctx context.Context, tx postgres.DB, plan *bank.Plan) (approval.Request, error) {
	decision := "closed with only a reason"
	if plan.As != store.OnlyAReason {
		decision = "resolved as " + plan.As.Words()
	} else if plan.BatchID != "" || plan.OrderID != "" {
		decision = "assigned"
	}
	if plan.BatchID != "" {
		decision += ", for batch " + plan.BatchID
	}
	if plan.OrderID != "" {
		decision += fmt.Sprintf(", for order %q", plan.OrderID)
	}
	if plan.Correct {
		decision += ", in place of any earlier resolution"
	}
	request := approval.Request{
		Action:  resolveAction,
		Subject: breakSubject(plan.IDs...),
		Terms:   plan.Terms(),
		Summary: fmt.Sprintf("Have %s %s", render.Count(len(plan.IDs), "break", "breaks"), decision),
		Input: Resolution{
			IDs: plan.IDs, As: string(plan.As), BatchID: plan.BatchID, OrderID: plan.OrderID, Correct: plan.Correct,
		},
	}
	for _, id := range plan.IDs {
		k, err := store.ReadBreak(ctx, tx, id)
		if err != nil {
			return request, err
		}
		change := approval.Change{Field: fmt.Sprintf("break %d", id), Old: k.Summary, New: decision}
		request.Changes = append(request.Changes, change)
	}
	var err error
	request.Facts, err = breaksVersion(ctx, tx, plan.IDs)
	return request, err
}

// firstReleaseResolution reads a request whose subject is as breakSubject gives it, and whose terms are the decision.
func firstReleaseResolution(request approval.Approval) (Resolution, error) {
	r := Resolution{As: request.Terms}
	for text := range strings.FieldsSeq(strings.TrimPrefix(request.Subject, "break:")) {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return r, err
		}
		r.IDs = append(r.IDs, id)
	}
	return r, nil
}
