package console

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
)

// A decision's form carries no version. A request never changes, and it lapses if what it rests on does, so its id
// stands for all that the page showed.
var approvalRoutes = []route{
	{"GET /approvals", keys.Inspect, visit.approvals},
	{"GET /approvals/{id}", keys.Inspect, visit.approval},
	{"POST /approvals/{id}/approve", keys.Operate, decideApproval((*ops.Service).Approve)},
	{"POST /approvals/{id}/decline", keys.Operate, decideApproval((*ops.Service).Decline)},
	{"POST /approvals/{id}/withdraw", keys.Inspect, decideApproval((*ops.Service).Withdraw)},
}

func approvalURL(id string) string { return "/approvals/" + url.PathEscape(id) }

type approvalsPage struct {
	// Status is one of Statuses.
	Status   string
	Statuses []string
	Requests []approvalView
	Next     string
}

func (v visit) approvals() error {
	data := approvalsPage{
		Status:   strings.ToLower(strings.TrimSpace(v.FormValue("status"))),
		Statuses: []string{"waiting", "approved", "declined", "withdrawn", "lapsed", "all"},
	}
	filter := ops.ApprovalFilter{Status: data.Status, Cursor: v.FormValue("cursor"), Limit: pageRows}
	switch data.Status {
	case "":
		data.Status = "waiting"
	case "all":
		filter.Status, filter.All = "", true
	}
	found, err := v.ops.Approvals(v.Context(), v.caller, filter)
	if err != nil {
		return err
	}
	reviews, err := v.ops.ReviewApprovals(v.Context(), v.caller, found.Approvals...)
	if err != nil {
		return err
	}
	for _, review := range reviews {
		data.Requests = append(data.Requests, approvalView{review})
	}
	data.Next = found.Next
	return v.show("approvals.html", "Approvals", data)
}

type approvalPage struct {
	approvalView
	Orders       []lookup.CoveredOrder
	OrderPaging  paging
	Fields       []approval.Change
	FieldsPaging paging
	// Frees is what a request to resume would let go by now. It is nil for any other, and for one that has ended.
	Frees *lookup.PauseEffect
}

func (v visit) approval() error {
	request, err := v.ops.Approval(v.Context(), v.caller, v.PathValue("id"))
	if ops.KindOf(err) == ops.NotFound {
		const text = "No request for approval has this id. The page Approvals lists them all."
		return &message{status: http.StatusNotFound, title: "Not found", text: text}
	}
	if err != nil {
		return err
	}
	reviews, err := v.ops.ReviewApprovals(v.Context(), v.caller, request)
	if err != nil {
		return err
	}
	data := approvalPage{approvalView: approvalView{reviews[0]}}
	if request.OrderCount > 0 {
		covered, err := v.ops.ApprovalOrders(v.Context(), v.caller, request.ID, v.paging())
		if err != nil {
			return err
		}
		data.Orders = covered.Orders
		data.OrderPaging = v.pagingAt(approvalURL(request.ID), nil, covered.Next)
	}
	data.pageOfChanges(int(v.cursor("changes_after")))
	if data.Frees, err = v.freedByApproval(request); err != nil {
		return err
	}
	return v.show("approval.html", "Request "+request.ID, data)
}

// pageOfChanges shows the changes that come after so many.
func (p *approvalPage) pageOfChanges(skipped int) {
	var rest []approval.Change
	p.Fields, rest = pageAfter(p.Changes, skipped)
	if skipped > 0 {
		p.FieldsPaging.First = approvalURL(p.ID)
	}
	if len(rest) > 0 {
		p.FieldsPaging.Next = link(approvalURL(p.ID), "changes_after", len(p.Changes)-len(rest))
	}
}

func (v visit) freedByApproval(request approval.Approval) (*lookup.PauseEffect, error) {
	target, isPause := pauseOfSubject(request.Subject)
	if !isPause || request.Status != approval.StatusWaiting {
		return nil, nil //nolint:nilnil // It frees nothing.
	}
	outlook, err := v.ops.OutlookOfPause(v.Context(), v.caller, target)
	return &outlook.PauseEffect, err
}

// approvalDecision is a method of ops.Service that ends a request.
type approvalDecision func(*ops.Service, context.Context, ops.Caller, ops.Decision) (ops.DecidedApproval, error)

func decideApproval(decide approvalDecision) handler {
	return func(v visit) error {
		decision := ops.Decision{ID: v.PathValue("id"), Reason: v.PostFormValue("reason")}
		decided, err := decide(v.ops, v.Context(), v.caller, decision)
		if err != nil {
			return v.showAgain(err, visit.approval)
		}
		return v.done(approvalURL(decided.ID), describeDecision(decided))
	}
}

func describeDecision(d ops.DecidedApproval) string {
	switch {
	case !d.Changed:
		return fmt.Sprintf("Nothing more was done: this request had been decided already. It %s.", d.HowItEnded())
	case d.Status == approval.StatusApproved:
		return "Approved. " + d.Outcome
	case d.Status == approval.StatusDeclined:
		return "Declined. Nothing of what it asked for was done."
	default:
		return "Withdrawn. Nothing of what it asked for was done."
	}
}

// goToRequest answers a form whose error is of the kind NeedsApproval.
func (v visit) goToRequest(err error) error {
	const text = "Your request is on record. Nothing is done until a second person approves it."
	return v.done(approvalURL(ops.WaitingRequestID(err)), text)
}

// pagingAt is page.Paging for a page that may also answer a form, and so can't take its address from the request.
func (v visit) pagingAt(path string, query url.Values, next string) paging {
	list := page{Path: path, form: url.Values{"cursor": {v.FormValue("cursor")}}}
	maps.Copy(list.form, query)
	return list.Paging(next)
}

// pageAfter gives the page of a list that follows so many items, and what comes after that page.
func pageAfter[T any](list []T, skipped int) (shown, rest []T) {
	rest = list[min(max(skipped, 0), len(list)):]
	shown = firstOf(rest, pageRows)
	return shown, rest[len(shown):]
}
