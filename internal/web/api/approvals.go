package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
)

// approvePatience is enough to release the largest run.
const approvePatience = 10 * time.Minute

func (s *server) addApprovalRoutes() {
	addRoute(s, route{
		id:      "list-approvals",
		pattern: "GET /v1/approvals",
		summary: "List the requests that wait for a second person, or those that have ended",
	}, s.listApprovals)
	addRoute(s, route{
		id:      "get-approval",
		pattern: "GET /v1/approvals/{id}",
		summary: "Show a request for approval",
	}, s.getApproval)
	addRoute(s, route{
		id:      "list-approval-orders",
		pattern: "GET /v1/approvals/{id}/orders",
		summary: "List the orders that a request covers",
	}, s.listApprovalOrders)
	addRoute(s, route{
		id:       "approve",
		pattern:  "POST /v1/approvals/{id}/approve",
		summary:  "Approve another person's request, and so carry it out",
		patience: approvePatience,
	}, s.approve)
	addRoute(s, route{
		id:      "decline",
		pattern: "POST /v1/approvals/{id}/decline",
		summary: "Decline a request",
	}, s.decline)
	addRoute(s, route{
		id:      "withdraw",
		pattern: "POST /v1/approvals/{id}/withdraw",
		summary: "Withdraw your own request",
	}, s.withdraw)

	// Every route's errors have the one schema, so that is where a waitingProblem's field is described.
	s.huma.OpenAPI().Components.Schemas.Map()["ErrorModel"].Properties["approval"] = &huma.Schema{
		Type:        huma.TypeString,
		Description: "The id of the request, if this is a 409 that says it waits for a second person.",
	}
}

// waitingProblem is the problem of a request that waits for a second person.
type waitingProblem struct {
	*problem
	Approval string `json:"approval"`
}

// withApprovalID gives the problem that was made of err, with the id of the waiting request if err is about one.
func withApprovalID(p *problem, err error) error {
	if id := ops.WaitingRequestID(err); id != "" {
		return &waitingProblem{problem: p, Approval: id}
	}
	return p
}

type approvalFilter struct {
	Status string `query:"status" doc:"WAITING, which is the default, APPROVED, DECLINED, WITHDRAWN or LAPSED."`
	All    bool   `query:"all" doc:"Take every status."`
	Paging
}

func (s *server) listApprovals(ctx context.Context, caller ops.Caller, in *approvalFilter) (ops.ApprovalPage, error) {
	filter := ops.ApprovalFilter{Status: in.Status, All: in.All, Cursor: in.Cursor, Limit: in.Limit}
	return s.ops.Approvals(ctx, caller, filter)
}

type approvalPath struct {
	ID string `path:"id"`
}

func (s *server) getApproval(ctx context.Context, caller ops.Caller, in *approvalPath) (approval.Approval, error) {
	return s.ops.Approval(ctx, caller, in.ID)
}

type approvalOrderFilter struct {
	ID string `path:"id"`
	Paging
}

func (s *server) listApprovalOrders(
	ctx context.Context, caller ops.Caller, in *approvalOrderFilter,
) (lookup.CoveredOrderPage, error) {
	return s.ops.ApprovalOrders(ctx, caller, in.ID, ops.Paging(in.Paging))
}

// OptionalExplanation is the body of a request that needs no reason. It may be left out.
type OptionalExplanation struct {
	Reason string `json:"reason,omitempty" doc:"For the audit record. Up to 2,000 characters."`
}

type approvalDecision struct {
	ID   string `path:"id"`
	Body *OptionalExplanation
}

func (in *approvalDecision) decision() ops.Decision {
	if in.Body == nil {
		return ops.Decision{ID: in.ID}
	}
	return ops.Decision{ID: in.ID, Reason: in.Body.Reason}
}

func (s *server) approve(ctx context.Context, caller ops.Caller, in *approvalDecision) (ops.DecidedApproval, error) {
	return s.ops.Approve(ctx, caller, in.decision())
}

func (s *server) withdraw(ctx context.Context, caller ops.Caller, in *approvalDecision) (ops.DecidedApproval, error) {
	return s.ops.Withdraw(ctx, caller, in.decision())
}

type approvalRefusal struct {
	ID   string `path:"id"`
	Body Explanation
}

func (s *server) decline(ctx context.Context, caller ops.Caller, in *approvalRefusal) (ops.DecidedApproval, error) {
	return s.ops.Decline(ctx, caller, ops.Decision{ID: in.ID, Reason: string(in.Body.Reason)})
}
