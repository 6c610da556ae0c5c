package console

import (
	"fmt"
	"net/http"
	"strings"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
)

// pauseRoutes has the pages to use before a cutoff: those that stop payments, and those that say what will be paid.
var pauseRoutes = []route{
	{"GET /pauses", keys.Inspect, visit.pauses},
	{"GET /pauses/of", keys.Inspect, visit.pauseOutlook},
	{"POST /pauses/pause", keys.Operate, visit.pause},
	{"POST /pauses/resume", keys.Operate, visit.resume},
	{"GET /next", keys.Inspect, visit.nextCutoff},
	{"GET /next/orders", keys.Inspect, visit.nextOrders},
}

// pauseURL is the page that shows what a scope's pause keeps back, and that pauses or resumes it.
func pauseURL(scope ops.PauseScope) string {
	if scope == (ops.PauseScope{}) {
		return link("/pauses/of", "all", "yes")
	}
	return link("/pauses/of", "payer", scope.Payer, "schedule", scope.Schedule)
}

// pauseOfSubject undoes PauseScope.Subject.
func pauseOfSubject(subject string) (target ops.PauseChange, ok bool) {
	name, ok := strings.CutPrefix(subject, "pause:")
	if payer, isPayer := strings.CutPrefix(name, "payer/"); isPayer {
		return ops.PauseChange{Payer: payer}, ok
	}
	if schedule, isSchedule := strings.CutPrefix(name, "schedule/"); isSchedule {
		return ops.PauseChange{Schedule: schedule}, ok
	}
	return ops.PauseChange{All: true}, ok
}

func scopeOf(target ops.PauseChange) ops.PauseScope {
	return ops.PauseScope{Payer: target.Payer, Schedule: target.Schedule}
}

// pauseChange reads the query, and the fields of a form.
func (v visit) pauseChange() ops.PauseChange {
	return ops.PauseChange{
		Payer:    strings.TrimSpace(v.FormValue("payer")),
		Schedule: v.FormValue("schedule"),
		All:      v.FormValue("all") != "",
		NewPayer: v.FormValue("new_payer") != "",
		Reason:   v.PostFormValue("reason"),
	}
}

// pauseLinks gives templates the addresses that have to do with a scope.
type pauseLinks struct{}

// PauseURL is pauseURL.
func (pauseLinks) PauseURL(scope ops.PauseScope) string { return pauseURL(scope) }

// PendingURL lists the scope's pending orders in a currency.
func (pauseLinks) PendingURL(scope ops.PauseScope, currency string) string {
	return link("/orders", "status", "pending", "payer", scope.Payer, "schedule", scope.Schedule, "currency", currency)
}

type pausesPage struct {
	pauseLinks
	lookup.PauseList
	// Effects has that of each pause.
	Effects   []lookup.PauseEffect
	Schedules []string
	Paging    paging
}

func (v visit) pauses() (err error) {
	var data pausesPage
	if data.PauseList, err = v.ops.Pauses(v.Context(), v.caller, v.paging()); err != nil {
		return err
	}
	if data.Effects, err = v.ops.PauseEffects(v.Context(), v.caller, data.Pauses); err != nil {
		return err
	}
	if data.Schedules, err = v.scheduleNamesToChoose(); err != nil {
		return err
	}
	data.Paging = v.pagingAt("/pauses", nil, data.Next)
	return v.show("pauses.html", "Pauses", data)
}

func (v visit) scheduleNamesToChoose() (names []string, err error) {
	schedules, _, err := v.ops.Schedules(v.Context(), v.caller)
	for _, schedule := range schedules {
		names = append(names, schedule.Definition().Name)
	}
	return names, err
}

type pausePage struct {
	pauseLinks
	ops.PauseOutlook
}

func (v visit) pauseOutlook() error {
	outlook, err := v.ops.OutlookOfPause(v.Context(), v.caller, v.pauseChange())
	if err != nil {
		return v.showAgain(err, visit.pauses)
	}
	return v.show("pause.html", "Pause of "+outlook.String(), pausePage{PauseOutlook: outlook})
}

// pause takes no version. It moves no money and is safe to repeat, and nothing should delay a stop.
func (v visit) pause() error {
	paused, err := v.ops.Pause(v.Context(), v.caller, v.pauseChange())
	if err != nil {
		return v.showAgain(err, visit.pauseOutlook)
	}
	scope := paused.Pause.PauseScope
	text := fmt.Sprintf("Paused %s. No further batch of its orders is made.", scope)
	if paused.Already {
		text = sentence(fmt.Sprintf("%s was paused already, and your reason is on record", scope))
	}
	return v.done(pauseURL(scope), text)
}

func (v visit) resume() (err error) {
	change := v.pauseChange()
	if change.Version, err = v.seenVersion(); err != nil {
		return err
	}
	resumed, err := v.ops.Resume(v.Context(), v.caller, change)
	switch {
	case ops.IsStale(err):
		const text = "Nothing was done: somebody has paused this again since you opened its page. " +
			"Read their reason, and decide again."
		return v.withNotice(http.StatusConflict, text).pauseOutlook()
	case ops.KindOf(err) == ops.NeedsApproval:
		return v.goToRequest(err)
	case err != nil:
		return v.showAgain(err, visit.pauseOutlook)
	}
	return v.done("/pauses", describeResumed(resumed))
}

func describeResumed(r ops.Resumed) string {
	text := fmt.Sprintf("Lifted the pause of %s.", r.PauseScope)
	if r.Lifted == nil {
		text = fmt.Sprintf("Nothing more was done: the pause of %s had been lifted already.", r.PauseScope)
	}
	add := func(label string, totals []tally.Total) {
		if len(totals) > 0 {
			text += fmt.Sprintf(" %s: %s.", label, lookup.DescribeTotals(totals))
		}
	}
	add("Free to go", r.Free)
	add("Still kept back by other pauses", r.Waiting)
	return text
}
