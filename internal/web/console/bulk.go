package console

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/settlement/book"
)

// The form is posted to the address of its preview, so the two read the same action and filter.
var bulkRoutes = []route{
	{"GET /bulk", keys.Operate, visit.previewBulk},
	{"POST /bulk", keys.Operate, visit.confirmBulk},
}

const staleBulk = "Nothing was done: these orders have changed since you opened the preview. " +
	"Here they are as they stand. Check them, and confirm again."

// bulkRequest is an action, and the orders that it is for.
type bulkRequest struct {
	action book.Action
	filter ops.OrderFilter
	// query has the filter's own parameters.
	query url.Values
}

func (v visit) bulkRequest() (bulkRequest, error) {
	r := bulkRequest{action: book.Action(strings.ToLower(strings.TrimSpace(v.FormValue("action"))))}
	if !slices.Contains(ops.SetActions, r.action) {
		return r, refuse(http.StatusUnprocessableEntity, "The action must be hold, release, cancel or requeue.")
	}
	filter, query, err := v.orderFilter()
	if err != nil {
		return r, err
	}
	if len(query) == 0 {
		const text = "No order was ticked. Go back, and tick the orders to %s, or filter the list."
		return r, refuse(http.StatusUnprocessableEntity, fmt.Sprintf(text, r.action))
	}
	r.filter, r.query = filter, query
	// Otherwise a payer's whole history would be read, and would stand in the way. The preview shows this condition.
	hasStatus := filter.Status != nil && !strings.EqualFold(*filter.Status, ops.AnyStatus)
	isBounded := hasStatus || slices.ContainsFunc([]string{"run", "batch", "order", "id"}, query.Has)
	if !isBounded && (r.action == book.Hold || r.action == book.Cancel) {
		r.filter.Status = new("pending")
		r.query.Set("status", "pending")
	}
	return r, nil
}

// previewQuery is that of the preview. With an outcome, that lists only the orders that have it.
func (r bulkRequest) previewQuery(outcome book.Verdict) url.Values {
	query := maps.Clone(r.query)
	query.Set("action", string(r.action))
	if outcome != "" {
		query.Set("outcome", string(outcome))
	}
	return query
}

func (r bulkRequest) isWholeRun() bool { return len(r.query) == 1 && r.filter.Run != nil }

// listURL is the page that the orders were chosen on.
func (r bulkRequest) listURL() string {
	if r.isWholeRun() {
		return "/runs/" + url.PathEscape(*r.filter.Run)
	}
	return withQuery("/orders", r.query)
}

func (v visit) previewBulk() error {
	r, err := v.bulkRequest()
	if err != nil {
		return err
	}
	only := book.Verdict(v.FormValue("outcome"))
	preview, err := v.ops.PreviewOrders(v.Context(), v.caller, r.filter, r.action, only, v.paging())
	if err != nil {
		return err
	}
	data := bulkPage{
		SetPreview: preview,
		request:    r,
		Only:       only,
		Paging:     v.pagingAt("/bulk", r.previewQuery(only), preview.Next),
	}
	return v.show("bulk.html", data.Verb()+" orders", data)
}

func (v visit) confirmBulk() error {
	r, err := v.bulkRequest()
	if err != nil {
		return err
	}
	version, err := v.seenVersion()
	if err != nil {
		return err
	}
	change := ops.SetChange{
		Action:  r.action,
		Reason:  v.PostFormValue("reason"),
		Version: version,
		Partial: v.PostFormValue("partial") != "",
	}
	var answer ops.SetAnswer
	if r.isWholeRun() {
		answer, err = v.ops.ChangeRun(v.Context(), v.caller, *r.filter.Run, change)
	} else {
		answer, err = v.ops.ChangeListed(v.Context(), v.caller, r.filter, change)
	}
	switch {
	case ops.IsStale(err):
		return v.withNotice(http.StatusConflict, staleBulk).previewBulk()
	case ops.HasObstacles(err):
		const text = "Nothing was done, because some of the orders stand in the way."
		return v.withNotice(http.StatusConflict, text).previewBulk()
	case ops.KindOf(err) == ops.NeedsApproval:
		return v.goToRequest(err)
	case err != nil:
		return v.showAgain(err, visit.previewBulk)
	}
	return v.done(r.listURL(), describeBulk(answer))
}

func describeBulk(answer ops.SetAnswer) string {
	switch {
	case answer.Changed.Orders == 0:
		return "Nothing more was done: no order was left to " + string(answer.Action) + "."
	case answer.Obstacles() > 0:
		return fmt.Sprintf("%s %s in the way, and not %s.", answer.Headline(),
			render.Count(answer.Obstacles(), "order was", "orders were"), answer.PastTense())
	default:
		return answer.Headline()
	}
}
