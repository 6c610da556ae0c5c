package console

import (
	"io"
	"slices"
	"strings"

	"example.com/settlebatch/internal/infra/wholefile"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/export"
	"example.com/settlebatch/internal/report/proof"
	"example.com/settlebatch/settlement"
)

type proofOrdersPage struct {
	ops.FigureOrders
	Query proof.FigureQuery
	Scope proofScope
	// IsOpen is true of opening and closing, whose orders have a status in place of something that happened.
	IsOpen                bool
	HasPruned, HasLeavers bool
	// Differs is true if the list has ended, and doesn't add up to the figure.
	Differs bool
	// FitsAFile is false if there are too many orders to download.
	FitsAFile   bool
	MostInAFile int
}

// Download gives the address of the whole list as a file.
func (p proofOrdersPage) Download(format string) string {
	return p.Scope.Link("/proof/orders", "figure", p.Query.Figure, "currency", p.Query.Currency,
		"status", p.Query.Status, "age", p.Query.Age, "download", format)
}

func (v visit) proofOrders() error {
	scope, err := v.proofScope()
	if err != nil {
		return v.askForProofAgain(err)
	}
	query := proof.FigureQuery{
		Dates:    scope.Dates,
		Payers:   scope.payers(),
		Figure:   proof.Figure(strings.ToLower(v.FormValue("figure"))),
		Currency: strings.ToUpper(strings.TrimSpace(v.FormValue("currency"))),
		Status:   settlement.Status(strings.ToUpper(v.FormValue("status"))),
		Age:      v.FormValue("age"),
	}
	if v.Form.Has("download") {
		return v.downloadProofOrders(scope, query, export.Format(v.FormValue("download")))
	}
	paging := v.paging()
	orders, err := v.ops.ListFigure(v.Context(), v.caller, query, paging)
	if err != nil {
		return v.askForProofAgain(err)
	}
	data := proofOrdersPage{
		FigureOrders: orders,
		Query:        query,
		Scope:        scope.resolved(orders.Heading),
		IsOpen:       query.Figure == proof.Opening || query.Figure == proof.Closing,
		HasPruned:    slices.ContainsFunc(orders.Entries, func(e proof.Entry) bool { return e.Pruned }),
		HasLeavers:   slices.ContainsFunc(orders.Entries, func(e proof.Entry) bool { return e.Part.Orders < 0 }),
		Differs:      orders.Next == "" && !orders.AddsUp(),
		FitsAFile:    orders.Proved.Orders <= export.MaxFigureOrders,
		MostInAFile:  export.MaxFigureOrders,
	}
	return v.show("proof-orders.html", query.Figure.Label()+", "+data.Scope.Words(), data)
}

func (v visit) downloadProofOrders(scope proofScope, query proof.FigureQuery, format export.Format) error {
	var listing proof.Listing
	file, err := wholefile.NewSpool(func(w io.Writer) (err error) {
		listing, err = v.ops.ExportFigure(v.Context(), v.caller, query, format, w)
		return err
	})
	if err != nil {
		return v.askForProofAgain(err)
	}
	name := string(query.Figure) + "-" + query.Currency + "-" + scope.resolved(listing.Heading).inFileName()
	return v.sendExport(name, format, file)
}
