package console

import (
	"net/http"
	"strconv"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
)

var breakRoutes = []route{
	{"GET /breaks", keys.Inspect, visit.breaks},
	{"POST /breaks/{id}", keys.Operate, visit.resolveBreak},
}

type breaksPage struct {
	lookup.BreakPage
	// All is true if the resolved breaks are shown too, and Blocking if only those are that block a payment.
	All, Blocking bool
	// Next is the cursor of the next page, or 0 on the last.
	Next int64
	// OnlyID is 0 unless the page shows one break alone.
	OnlyID int64
}

// resolutionPage shows what a resolution would change, before it is stored.
type resolutionPage struct {
	Break      lookup.Break
	Resolution ops.Resolution
	Changes    *bank.OrderChanges
	// Version is the one that the preview was checked against, which Break's may be newer than.
	Version string
}

func (v visit) breaks() error {
	filter := ops.BreakFilter{
		All:      v.Form.Has("all"),
		Blocking: v.Form.Has("blocking"),
		After:    v.cursor("after"),
		Limit:    pageRows,
	}
	found, err := v.ops.Breaks(v.Context(), v.caller, filter)
	if err != nil {
		return err
	}
	data := breaksPage{BreakPage: found, All: filter.All, Blocking: filter.Blocking}
	if found.Count > pageRows {
		data.Next = found.Breaks[pageRows-1].ID
	}
	return v.show("breaks.html", "Breaks", data)
}

func (v visit) resolveBreak() error {
	id, err := strconv.ParseInt(v.PathValue("id"), 10, 64)
	if err != nil {
		return refuse(http.StatusNotFound, "There is no such break.")
	}
	version, err := v.seenVersion()
	if err != nil {
		return err
	}
	resolution := ops.Resolution{
		IDs:      []int64{id},
		As:       v.PostFormValue("as"),
		BatchID:  v.PostFormValue("batch_id"),
		OrderID:  v.PostFormValue("order_id"),
		Correct:  v.PostForm.Has("correct"),
		DryRun:   v.PostForm.Has("preview"),
		Reason:   v.PostFormValue("reason"),
		Versions: []string{version},
	}
	changes, err := v.ops.ResolveBreaks(v.Context(), v.caller, resolution)
	if ops.IsStale(err) {
		return v.showStaleBreak(id)
	}
	if err != nil {
		return err
	}
	if !resolution.DryRun {
		return v.goTo("/breaks")
	}
	b, err := v.ops.Break(v.Context(), v.caller, id)
	if err != nil {
		return err
	}
	data := resolutionPage{Break: b, Resolution: resolution, Changes: &changes, Version: version}
	return v.show("resolution.html", "Preview", data)
}

func (v visit) showStaleBreak(id int64) error {
	b, err := v.ops.Break(v.Context(), v.caller, id)
	if err != nil {
		return err
	}
	data := breaksPage{BreakPage: lookup.BreakPage{Breaks: []lookup.Break{b}, Count: 1}, OnlyID: id}
	return v.withNotice(http.StatusConflict, staleBreak).show("breaks.html", "Breaks", data)
}
