package console

import (
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// A run's actions are links to /bulk, which previews and confirms them.
var runRoutes = []route{
	{"GET /runs", keys.Inspect, visit.runs},
	{"GET /runs/{id}", keys.Inspect, visit.run},
	{"GET /runs/{id}/orders", keys.Inspect, visit.runOrders},
}

type runsPage struct {
	lookup.RunPage
	IsFiltered bool
	// Fault is why the filter is not understood.
	Fault string
}

func (v visit) runs() error {
	filter := ops.RunFilter{
		Payer: v.FormValue("payer"),
		Actor: v.FormValue("actor"),
		File:  v.FormValue("file"),
		From:  v.FormValue("from"),
		To:    v.FormValue("to"),
		Held:  v.FormValue("held") != "",
	}
	data := runsPage{IsFiltered: filter != ops.RunFilter{}}
	filter.Cursor, filter.Limit = v.FormValue("cursor"), pageRows
	var err error
	data.RunPage, err = v.ops.Runs(v.Context(), v.caller, filter)
	if ops.KindOf(err) == ops.Invalid {
		v.status = http.StatusUnprocessableEntity
		data.Fault = sentence(strings.TrimPrefix(err.Error(), "payer: ")) // The rest names the payer again.
	} else if err != nil {
		return err
	}
	return v.show("runs.html", "Runs", data)
}

type runPage struct {
	lookup.RunDetail
	// Total has the run's sums in words, and Payers is cut.
	Total      string
	Payers     []string
	MorePayers int
	Offers     []runOffer
	First      lookup.RunOrderPage
}

// runOffer is an action that some of the run's orders are ready for.
type runOffer struct {
	Action book.Action
	Label  string
	needs  []settlement.Status
}

var runOffers = []runOffer{
	{book.Release, "Release the held orders", []settlement.Status{settlement.Held}},
	{book.Requeue, "Requeue the rejected orders", []settlement.Status{settlement.Rejected}},
	{book.Hold, "Hold the run", []settlement.Status{settlement.Pending}},
	{book.Cancel, "Cancel the run", []settlement.Status{settlement.Pending, settlement.Held}},
}

// runChanges has the audit record's actions that changed a run's orders. The requests behind them are left to its page.
var runChanges = map[string]string{
	"orders.hold": "Held", "orders.release": "Released", "orders.cancel": "Cancelled", "orders.requeue": "Requeued",
}

// Did gives the verb for one of the page's Actions.
func (runPage) Did(action lookup.RunAction) string { return runChanges[action.Action] }

// Asked gives what one of the page's Approvals asks for.
func (runPage) Asked(request lookup.RunApproval) string {
	return approval.ActionInWords(request.Action)
}

func (v visit) run() error {
	const maxPayers = 10
	detail, first, err := v.readRun(v.PathValue("id"))
	if err != nil {
		return err
	}
	isNoChange := func(action lookup.RunAction) bool { return runChanges[action.Action] == "" }
	detail.Actions = slices.DeleteFunc(detail.Actions, isNoChange)
	data := runPage{RunDetail: detail, Total: tally.Join(detail.Totals), Payers: firstOf(detail.Payers, maxPayers)}
	data.MorePayers = len(detail.Payers) - len(data.Payers)
	for _, offer := range runOffers {
		isReady := func(stage lookup.RunStage) bool { return slices.Contains(offer.needs, stage.Status) }
		if slices.ContainsFunc(detail.Progress, isReady) {
			data.Offers = append(data.Offers, offer)
		}
	}
	data.First = first
	return v.show("run.html", "Run "+detail.ID, data)
}

// readRun asks for both at once, since each takes a pass over the run.
func (v visit) readRun(id string) (detail lookup.RunDetail, first lookup.RunOrderPage, err error) {
	const firstOrders = 25
	both, ctx := errgroup.WithContext(v.Context())
	both.Go(func() (err error) {
		detail, err = v.ops.ShowRun(ctx, v.caller, id)
		return err
	})
	both.Go(func() (err error) {
		first, err = v.ops.RunOrders(ctx, v.caller, id, ops.RunOrderFilter{Limit: firstOrders})
		return err
	})
	err = both.Wait()
	return detail, first, err
}

type runOrdersPage struct {
	lookup.RunOrderPage
	Run string
}

func (v visit) runOrders() error {
	id := v.PathValue("id")
	filter := ops.RunOrderFilter{Status: v.FormValue("status"), Cursor: v.FormValue("cursor"), Limit: pageRows}
	orders, err := v.ops.RunOrders(v.Context(), v.caller, id, filter)
	if err != nil {
		return err
	}
	return v.show("run-orders.html", "Orders of run "+id, runOrdersPage{RunOrderPage: orders, Run: id})
}
