package console

import (
	"slices"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/reconcile"
	"example.com/settlebatch/settlement"
)

var todayRoutes = []route{
	{"GET /{$}", keys.Inspect, visit.overview},
}

// overviewRows is how many rows of a long list the first page shows.
const overviewRows = 8

type overviewPage struct {
	lookup.Overview
	Approvals     []approval.Approval
	MoreApprovals bool
	// AnyStuck is true if some batch is stuck. Stuck lists the first of them, and MoreStuck counts the rest.
	AnyStuck  bool
	Stuck     []reconcile.Stuck
	MoreStuck int
	// Flow has a row of stages for each currency.
	Flow map[string][]stage
	// Timeline has the day's windows, and NowX is the place of the present among them.
	Timeline []tick
	NowX     string
	Recent   []window
}

func (v visit) overview() error {
	overview, err := v.ops.Overview(v.Context(), v.caller)
	if err != nil {
		return err
	}
	today := overview.Today
	data := overviewPage{
		Overview:      overview.Overview,
		Approvals:     overview.Approvals,
		MoreApprovals: overview.MoreApprovals,
		AnyStuck:      slices.ContainsFunc(overview.Problems, isAboutStuckBatches),
		Flow:          flowByCurrency(slices.Concat(overview.Stages, today.Stages)),
		Timeline:      timeline(today),
		NowX:          percent(shareOfDay(today, overview.Time)),
		Recent:        recentWindows(today),
	}
	// The reconciler's findings are some seconds old, so they are shown only while the book agrees with them.
	if data.AnyStuck {
		data.Stuck = firstOf(overview.Stuck, overviewRows)
		data.MoreStuck = len(overview.Stuck) - len(data.Stuck)
	}
	return v.show("overview.html", "Today", data)
}

func isAboutStuckBatches(problem lookup.Problem) bool {
	return problem.Kind == "unpublished_batches" || problem.Kind == "unconfirmed_batches"
}

// stage is one box under "Where the money is".
type stage struct {
	Status settlement.Status
	Label  string
	Link   string
	Orders int64
	Total  string
}

// emptyStages are a currency's boxes, in the order in which money passes through them.
var emptyStages = []stage{
	{Status: settlement.Pending, Label: "Waiting for a cutoff", Link: "/orders?status=PENDING"},
	{Status: settlement.Held, Label: "Held", Link: "/orders?status=HELD"},
	{Status: settlement.Batched, Label: "Not sent yet", Link: "/batches?status=BATCHED"},
	{Status: settlement.Published, Label: "Sent, no receipt", Link: "/batches?status=PUBLISHED"},
	{Status: settlement.Consumed, Label: "Delivered today", Link: "/batches"},
	{Status: settlement.Settled, Label: "Settled today", Link: "/proof"},
	{Status: settlement.Rejected, Label: "Rejected today", Link: "/orders?status=REJECTED"},
}

func flowByCurrency(sums []lookup.Stage) map[string][]stage {
	flow := map[string][]stage{}
	for _, sum := range sums {
		if flow[sum.Currency] == nil {
			flow[sum.Currency] = slices.Clone(emptyStages)
		}
		row := flow[sum.Currency]
		for i := range row {
			if row[i].Status == sum.Status {
				row[i].Orders = sum.Orders
				row[i].Total = sum.Total
			}
		}
	}
	return flow
}
