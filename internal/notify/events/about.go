package events

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/settlement"
)

// About says in a line, for people, what the event is about.
func (e Event) About() (string, error) {
	switch e.Type.Noun() {
	case "order":
		o, err := decode[OrderData](e.Data)
		about := fmt.Sprintf("%s/%s, %s", o.Payer, o.ID, settlement.FormatAmount(o.Amount, o.Currency))
		if o.Attempt > 1 {
			about += fmt.Sprintf(", attempt %d", o.Attempt)
		}
		return because(about, cmp.Or(o.ReasonText, o.Reason)), err
	case "batch":
		b, err := decode[BatchData](e.Data)
		total := CurrencyTotal{Currency: b.Currency, Orders: int64(b.OrderCount), Total: b.Total}
		return b.ID + ", " + describeTotals([]CurrencyTotal{total}), err
	case "run":
		r, err := decode[RunData](e.Data)
		if e.Type != RunReceived {
			return because(r.ID+", "+render.Count(r.Changed, "order", "orders"), r.Reason), err
		}
		return r.ID + ", " + describeTotals(r.Totals), err
	case "approval":
		a, err := decode[ApprovalData](e.Data)
		return because(fmt.Sprintf("%s, %s of %s", a.ID, a.Action, a.Subject), cmp.Or(a.EndReason, a.Reason)), err
	case "break":
		b, err := decode[BreakData](e.Data)
		return because(fmt.Sprintf("break %d", b.ID), cmp.Or(b.Resolution, b.Summary)), err
	}
	return wordsAboutTheBook[e.Type], nil
}

var wordsAboutTheBook = map[Type]string{
	RecordingStarted: "what happened just before this has no events",
	RecordingStopped: "events are turned off",
	BookRestored:     "the book was restored from a backup, and may lack orders that it had accepted",
}

func because(about, reason string) string {
	if reason == "" {
		return about
	}
	return about + ": " + reason
}

func describeTotals(totals []CurrencyTotal) string {
	var words []string
	for _, t := range totals {
		total := settlement.FormatAmount(t.Total, t.Currency)
		words = append(words, total+" in "+render.Count(t.Orders, "order", "orders"))
	}
	return strings.Join(words, " and ")
}
