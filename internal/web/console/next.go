package console

import (
	"strconv"
	"strings"
	"time"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
)

// nextPartWords has a heading for each part of the pending orders, and why those are left out.
var nextPartWords = map[lookup.NextPart]struct{ Label, Why string }{
	lookup.NextPays:   {"To be paid", ""},
	lookup.NextPaused: {"Paused", "A pause keeps them back until somebody resumes."},
	lookup.NextFrozen: {"Frozen", "The payer waits for a platform engineer to finish restoring a backup."},
	lookup.NextUnfit: {"Unfit for the bank's format", "The orders, or the payer's own details, lack something that " +
		"the schedule's format needs."},
	lookup.NextLater: {"Dated later", "They are not to be paid before a day that begins after this cutoff."},
}

type nextPage struct {
	Time      time.Time
	Schedules []string
	Windows   []nextWindow
	Next      string
}

// nextWindow has the figures of one page of the window's lanes.
type nextWindow struct {
	lookup.NextWindow
	Paid, LeftOut []nextFigure
}

// nextFigure is some orders of one lane.
type nextFigure struct {
	lookup.OrderSum
	Payer, Currency, Account string
	// URL lists the orders.
	URL        string
	Label, Why string
	// Awaiting is the part of held orders that a request for approval would release.
	Awaiting lookup.OrderSum
}

func (v visit) nextCutoff() (err error) {
	var data nextPage
	if data.Schedules, err = v.scheduleNamesToChoose(); err != nil {
		return err
	}
	payer := strings.TrimSpace(v.FormValue("payer"))
	forecast, err := v.ops.Next(v.Context(), v.caller, v.FormValue("schedule"), payer)
	if err != nil {
		return v.showAgain(err, func(v visit) error { return v.show("next.html", "Next cutoff", data) })
	}
	data.Time = forecast.Time
	skipped := max(int(v.cursor("cursor")), 0)
	for _, window := range forecast.Windows {
		lanes, rest := pageAfter(window.Payers, skipped)
		if len(rest) > 0 {
			data.Next = strconv.Itoa(skipped + pageRows)
		}
		shown := nextWindow{NextWindow: window}
		for _, lane := range lanes {
			shown.addFigures(lane)
		}
		data.Windows = append(data.Windows, shown)
	}
	return v.show("next.html", "Next cutoff", data)
}

func (w *nextWindow) addFigures(lane lookup.NextLane) {
	ofLane := []any{"schedule", w.Schedule, "payer", lane.Payer, "currency", lane.Currency}
	figure := nextFigure{Payer: lane.Payer, Currency: lane.Currency, Account: lane.Account}
	if lane.Held.Orders > 0 {
		held := figure
		held.OrderSum, held.Awaiting = lane.Held, lane.AwaitingApproval
		held.Label, held.Why = "Held", "They go with this cutoff only if somebody releases them in time."
		held.URL = link("/orders", append(ofLane, "status", "held")...)
		w.LeftOut = append(w.LeftOut, held)
	}
	for _, part := range lookup.NextParts {
		figure.OrderSum = lane.Part(part)
		figure.Label, figure.Why = nextPartWords[part].Label, nextPartWords[part].Why
		figure.URL = link("/next/orders", append(ofLane, "part", part)...)
		switch {
		case figure.Orders == 0:
		case part == lookup.NextPays:
			w.Paid = append(w.Paid, figure)
		default:
			w.LeftOut = append(w.LeftOut, figure)
		}
	}
}

type nextOrdersPage struct {
	ops.NextOrderPage
	Figure ops.NextFigure
	Why    string
}

func (v visit) nextOrders() error {
	figure := ops.NextFigure{
		Schedule: v.FormValue("schedule"),
		Payer:    v.FormValue("payer"),
		Currency: v.FormValue("currency"),
		Part:     lookup.NextPart(v.FormValue("part")),
	}
	found, err := v.ops.NextOrders(v.Context(), v.caller, figure, v.paging())
	if err != nil {
		return err
	}
	part := nextPartWords[figure.Part]
	return v.show("next-orders.html", part.Label, nextOrdersPage{NextOrderPage: found, Figure: figure, Why: part.Why})
}
