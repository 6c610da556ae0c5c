package console

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/export"
)

// A search is the list of orders with a text in its filter, so the two addresses share a page.
var searchRoutes = []route{
	{"GET /search", keys.Inspect, visit.search},
	{"GET /orders", keys.Inspect, visit.orders},
	{"GET /orders/export", keys.Inspect, visit.exportOrderList},
}

func (v visit) search() error {
	if _, query, err := v.listFilter("cursor"); err == nil && len(query) == 0 {
		return v.show("orders.html", "Search", orderListPage{Heading: "Search"})
	}
	return v.orders()
}

func (v visit) orders() error {
	filter, query, err := v.listFilter("cursor")
	data := orderListPage{Heading: orderListHeading(query), Query: query, IsListed: true}
	switch {
	case err != nil:
	case len(query) == 1 && filter.Text != nil:
		data.Found, err = v.ops.Search(v.Context(), v.caller, *filter.Text, v.paging())
	default:
		data.Found, err = v.ops.BrowseOrders(v.Context(), v.caller, filter, v.paging())
	}
	if err != nil {
		return v.showFilterFault(err, query)
	}
	return v.show("orders.html", data.Heading, data)
}

// listFilter is orderFilter for a page that takes few other parameters. It refuses any further one, which may be a
// condition that was misspelt.
func (v visit) listFilter(others ...string) (ops.OrderFilter, url.Values, error) {
	filter, query, err := v.orderFilter()
	for _, name := range slices.Sorted(maps.Keys(v.Form)) {
		if err == nil && v.filledIn(name) != nil && !query.Has(name) && !slices.Contains(others, name) {
			err = refuse(http.StatusUnprocessableEntity, fmt.Sprintf("The list has no filter called %.40q.", name))
		}
	}
	return filter, query, err
}

// showFilterFault shows the filter's form with no list, under the reason. It returns an error that is not the filter's.
func (v visit) showFilterFault(err error, query url.Values) error {
	_, isOurs := errors.AsType[*message](err)
	if kind := ops.KindOf(err); !isOurs && kind != ops.Invalid && kind != ops.NotFound {
		return err
	}
	m := v.messageFor(err)
	text := sentence(m.text)
	if fault, ok := errors.AsType[*ops.FieldError](err); ok && fault.Field == "cursor" {
		text = "This address doesn’t lead to a page of this list. Choose Show to start again."
	} else if ok && orderFilterLabels[fault.Field] != "" {
		text = orderFilterLabels[fault.Field] + ": " + fault.Reason + "."
	}
	return v.withNotice(m.status, text).show("orders.html", "Orders", orderListPage{Heading: "Orders", Query: query})
}

// orderListExports bounds the memory of files that are being made.
var orderListExports = make(chan struct{}, 2)

func (v visit) exportOrderList() error {
	select {
	case orderListExports <- struct{}{}:
		defer func() { <-orderListExports }()
	default:
		return refuse(http.StatusServiceUnavailable, "Other lists are being downloaded. Try again in a moment.")
	}
	format := export.Format(v.FormValue("format"))
	var file bytes.Buffer
	filter, query, err := v.listFilter("format")
	if err == nil {
		err = v.ops.ExportOrderList(v.Context(), v.caller, filter, format, &file)
	}
	if err != nil {
		return v.showFilterFault(err, query)
	}
	if format == export.XLSX {
		v.sendFile("orders.xlsx", xlsxType, &file)
	} else {
		v.sendFile("orders.csv", csvType, &file)
	}
	return nil
}
