package main

import (
	"context"
	"errors"
	"strings"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
)

type approvalsCmd struct {
	List     approvalsListCmd     `cmd:"" help:"Show the requests that wait for a second person."`
	Show     approvalsShowCmd     `cmd:"" help:"Show what a request would do, with its payees, accounts and amounts."`
	Approve  approvalsApproveCmd  `cmd:"" help:"Approve another person's request, and so carry it out."`
	Decline  approvalsDeclineCmd  `cmd:"" help:"Say no to a request. Its orders stay as they are."`
	Withdraw approvalsWithdrawCmd `cmd:"" help:"Take back your own request."`
}

type requestArg struct {
	ID string `arg:"" help:"The request's id, as approvals list shows it."`
}

type approvalsApproveCmd struct {
	requestArg
	Reason string `placeholder:"TEXT" help:"What you checked, for the audit record."`
}

func (c *approvalsApproveCmd) Run(ctx context.Context, a *app) error {
	return a.decideRequest(ctx, (*ops.Service).Approve, ops.Decision{ID: c.ID, Reason: c.Reason, Secret: secret})
}

type approvalsDeclineCmd struct {
	requestArg
	Reason reason `required:"" placeholder:"TEXT" help:"Why, for the asker and the audit record."`
}

func (c *approvalsDeclineCmd) Run(ctx context.Context, a *app) error {
	return a.decideRequest(ctx, (*ops.Service).Decline, ops.Decision{ID: c.ID, Reason: string(c.Reason)})
}

type approvalsWithdrawCmd struct {
	requestArg
	Reason string `placeholder:"TEXT" help:"Why, for the audit record."`
}

func (c *approvalsWithdrawCmd) Run(ctx context.Context, a *app) error {
	return a.decideRequest(ctx, (*ops.Service).Withdraw, ops.Decision{ID: c.ID, Reason: c.Reason})
}

// requestOperation is a method of ops.Service that ends a request.
type requestOperation func(*ops.Service, context.Context, ops.Caller, ops.Decision) (ops.DecidedApproval, error)

func (a *app) decideRequest(ctx context.Context, operation requestOperation, decision ops.Decision) error {
	if _, err := ops.CheckOptionalReason(decision.Reason); err != nil {
		return asFlagError(err)
	}
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	decided, err := operation(service, ctx, a.user, decision)
	if err != nil {
		return err
	}
	return a.print(decided, func(p *render.Page) {
		if !decided.Changed {
			p.Linef("Nothing has changed: request %s %s.", decided.ID, decided.HowItEnded())
			return
		}
		p.Linef("Request %s is %s: %s.", decided.ID, strings.ToLower(string(decided.Status)), decided.Summary)
		if decided.Outcome != "" {
			for line := range strings.SplitSeq(strings.TrimSpace(decided.Outcome), "\n") {
				p.Linef("%s", line)
			}
		}
		if decided.Status != approval.StatusApproved && decided.OrderCount > 0 {
			p.Linef("Nothing was done to its %s.", countOrders(decided.OrderCount))
		}
	})
}

// printWaiting prints, under --json, the id of the request that a command's error says is waiting. It returns that
// error.
func (a *app) printWaiting(err error) error {
	id := ops.WaitingRequestID(err)
	if id == "" || !a.JSON {
		return err
	}
	waiting := struct {
		Approval string          `json:"approval"`
		Status   approval.Status `json:"status"`
		Detail   string          `json:"detail"`
	}{id, approval.StatusWaiting, err.Error()}
	return errors.Join(err, writeJSON(a.stdout, waiting))
}
