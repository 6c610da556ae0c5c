package console

import (
	"cmp"
	"strings"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
)

var searchRoutes = []route{
	{"GET /orders", keys.Inspect, visit.orders},
	{"GET /search", keys.Inspect, visit.search},
}

type searchPage struct {
	Text    string
	Orders  lookup.OrderPage
	Batches []lookup.Batch
}

func (v visit) search() error {
	text := strings.TrimSpace(v.FormValue("q"))
	found, err := v.ops.Search(v.Context(), v.caller, text)
	if err != nil {
		return err
	}
	return v.show("search.html", "Search", searchPage{
		Text:    text,
		Orders:  lookup.OrderPage{Orders: found.Orders},
		Batches: found.Batches.Batches,
	})
}

func (v visit) orders() error {
	status := strings.ToLower(cmp.Or(v.FormValue("status"), string(settlement.Pending)))
	listed := status
	if status == "rejected" {
		status, listed = string(lookup.Undecided), "rejected and undecided"
	}
	filter := ops.OrderFilter{SetFilter: ops.SetFilter{Status: &status}}
	orders, err := v.ops.Orders(v.Context(), v.caller, filter, ops.Paging{Limit: pageRows})
	if err != nil {
		return err
	}
	return v.show("orders.html", "Orders: "+listed, orders)
}
