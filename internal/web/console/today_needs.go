package console

import (
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/report/lookup"
)

// todayNeed is a line of the first page's verdict: a problem, or something that waits for a person.
type todayNeed struct {
	Kind, Summary string
	// IsProblem is false for what waits in the normal course of work.
	IsProblem bool
	Totals    []tally.Total
	// Page deals with it. If there is none, NextStep says what does.
	Page     todayLink
	NextStep string
}

type todayLink struct{ Label, Path string }

// Orders counts those of all currencies.
func (n todayNeed) Orders() (orders int64) {
	for _, total := range n.Totals {
		orders += total.Orders
	}
	return orders
}

// todayPages has the page for each kind of problem or notice that has one.
var todayPages = map[string]todayLink{
	"paused":              {"See the pauses", "/pauses"},
	"held_payers":         {"See the blocked payers", "/dead-letters"},
	"dead_letters":        {"See the dead letters", "/dead-letters"},
	"frozen_payers":       {"See the stuck batches", "/reconcile"},
	"unpublished_batches": {"See the stuck batches", "/reconcile"},
	"unconfirmed_batches": {"See the stuck batches", "/reconcile"},
	"skipped_batches":     {"See the stuck batches", "/reconcile"},
	"close_failed":        {"See the pending orders", "/orders?status=PENDING"},
	"overdue_orders":      {"See the pending orders", "/orders?status=PENDING"},
	"unfit_orders":        {"See the held orders", "/orders?status=HELD"},
	"held_at_intake":      {"See the held orders", "/orders?status=HELD"},
	"held_orders":         {"See the held orders", "/orders?status=HELD"},
	"undecided_orders":    {"Decide on them", "/rejected"},
	"waiting_approvals":   {"See the requests", "/approvals"},
	"host_key_changed":    {"See the gateway", "/gateway"},
	"bank_unreachable":    {"See the gateway", "/gateway"},
	"uploads_in_doubt":    {"See the uploads in doubt", "/gateway"},
	"late_uploads":        {"See the late uploads", "/gateway"},
	"unreadable_files":    {"See the unread files", "/gateway"},
	"unanswered_batches":  {"See the unanswered batches", "/batches?unanswered=true"},
	"open_breaks":         {"Resolve them", "/breaks"},
}

// todayKeepsNextStep has the kinds whose page shows what is wrong, but can't mend it.
var todayKeepsNextStep = map[string]bool{
	"frozen_payers": true, "close_failed": true, "overdue_orders": true, "host_key_changed": true,
	"bank_unreachable": true, "unanswered_batches": true,
}

func todayNeeds(overview lookup.Overview) (needs []todayNeed) {
	add := func(need todayNeed) {
		page, hasPage := todayPages[need.Kind]
		need.Page = page
		if hasPage && !todayKeepsNextStep[need.Kind] {
			need.NextStep = ""
		}
		needs = append(needs, need)
	}
	for _, p := range overview.Problems {
		add(todayNeed{Kind: p.Kind, Summary: p.Summary, NextStep: p.NextStep, Totals: p.Totals, IsProblem: true})
	}
	for _, n := range overview.Notices {
		add(todayNeed{Kind: n.Kind, Summary: n.Summary, NextStep: n.NextStep, Totals: n.Totals})
	}
	return needs
}
