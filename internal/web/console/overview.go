package console

import (
	"slices"
	"strings"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/reconcile"
	"example.com/settlebatch/settlement"
)

var todayRoutes = []route{
	{"GET /{$}", keys.Inspect, visit.overview},
	{"GET " + todaysOrdersPath, keys.Inspect, visit.todaysOrders},
}

const (
	todaysOrdersPath = "/today/orders"
	// overviewRows is how many rows of a long list the first page shows.
	overviewRows = 8
)

type overviewPage struct {
	lookup.Overview
	Needs []todayNeed
	// Approvals are the oldest requests that wait.
	Approvals     []approval.Approval
	MoreApprovals bool
	// Stuck lists the first of the stuck batches, and MoreStuck counts the rest.
	Stuck     []reconcile.Stuck
	MoreStuck int

	Currencies    []todayCurrency
	Unanswered    *lookup.AwaitedBatch
	AwaitBankDays int

	// Timeline has the day's windows, and NowX is the place of the present among them.
	Timeline []tick
	NowX     string
	Recent   []window
	// Earlier counts the windows that Recent leaves out.
	Earlier int
}

func (v visit) overview() error {
	overview, err := v.ops.Overview(v.Context(), v.caller)
	if err != nil {
		return err
	}
	today := overview.Today
	eventful := eventfulWindows(today)
	data := overviewPage{
		Overview:      overview.Overview,
		Needs:         todayNeeds(overview.Overview),
		Approvals:     overview.Approvals,
		MoreApprovals: overview.MoreApprovals,
		Currencies:    todayCurrencies(today.Currencies),
		Unanswered:    today.Unanswered,
		AwaitBankDays: lookup.AwaitBankDays,
		Timeline:      timeline(today),
		NowX:          percent(shareOfDay(today, overview.Time)),
		Recent:        firstOf(eventful, overviewRows),
		Earlier:       max(len(eventful)-overviewRows, 0),
	}
	// The reconciler's findings are some seconds old, so they are shown only while the book agrees with them.
	if slices.ContainsFunc(overview.Problems, isAboutStuckBatches) {
		data.Stuck = firstOf(overview.Stuck, overviewRows)
		data.MoreStuck = len(overview.Stuck) - len(data.Stuck)
	}
	return v.show("overview.html", "Today", data)
}

func isAboutStuckBatches(problem lookup.Problem) bool {
	return problem.Kind == "unpublished_batches" || problem.Kind == "unconfirmed_batches"
}

// todayCurrency is a row of tiles, and their total.
type todayCurrency struct {
	tally.Total
	Tiles []todayTile
}

// todayTile is those of today's orders that have one status and one currency.
type todayTile struct {
	tally.Total
	Status settlement.Status
	Link   string
}

// todayStatuses are in the order in which money passes through them.
var todayStatuses = []settlement.Status{
	settlement.Pending, settlement.Held, settlement.Batched, settlement.Published, settlement.Consumed,
	settlement.Settled, settlement.Rejected, settlement.Cancelled,
}

func todayCurrencies(sums []lookup.CurrencyToday) (currencies []todayCurrency) {
	for _, sum := range sums {
		currency := todayCurrency{Total: sum.Total}
		for _, status := range todayStatuses {
			path := todaysOrdersPath
			if status == settlement.Pending || status == settlement.Held {
				path = "/orders" // These are all today's, and that list can act on them.
			}
			currency.Tiles = append(currency.Tiles, todayTile{
				Total:  sum.ByStatus[status],
				Status: status,
				Link:   link(path, "status", status, "currency", sum.Currency),
			})
		}
		currencies = append(currencies, currency)
	}
	return currencies
}

type todaysOrdersPage struct {
	lookup.OrderPage
	Status        settlement.Status
	Currency      string
	AwaitBankDays int
}

func (v visit) todaysOrders() error {
	status := strings.ToUpper(strings.TrimSpace(v.FormValue("status")))
	currency := strings.ToUpper(strings.TrimSpace(v.FormValue("currency")))
	orders, err := v.ops.TodaysOrders(v.Context(), v.caller, status, currency, v.paging())
	if err != nil {
		return err
	}
	return v.show("today-orders.html", "Today’s orders", todaysOrdersPage{
		OrderPage: orders, Status: settlement.Status(status), Currency: currency, AwaitBankDays: lookup.AwaitBankDays,
	})
}
