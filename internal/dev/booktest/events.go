package booktest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"example.com/settlebatch/internal/notify/events"
	"example.com/settlebatch/settlement"
)

// Events gives all the events after a cursor, as finance sees them.
func (f *Fixture) Events(after events.Cursor) (all []events.Event) {
	f.t.Helper()
	f.Must(events.Number(f.t.Context(), f.Pool))
	everything := events.Filter{Audience: events.Audience{Finance: true}}
	for page := (events.Page{Next: after, More: true}); page.More; {
		var err error
		page, err = events.Read(f.t.Context(), f.Pool, page.Next, everything, events.MaxPage)
		f.Must(err)
		all = append(all, page.Events...)
	}
	return all
}

// ExpectLedgerOfEvents keeps a ledger from the events alone, by the rules in docs/events.md. It fails the test unless
// that has each attempt as the book has it.
func (f *Fixture) ExpectLedgerOfEvents() {
	f.t.Helper()
	l := ledger{}
	for _, event := range f.Events(events.Cursor{}) {
		f.Must(l.apply(event))
	}
	f.Expect(l.String(), `
		select line from (
			select concat_ws(' ', payer || '/' || id || '/' || attempt, amount, currency, status, batch_id) as line
			from settlement.orders) lines
		order by line collate "C"`)
}

// ledger has each attempt, by payer, id and number.
type ledger map[string]*events.OrderData

func (l ledger) apply(event events.Event) error {
	switch event.Type.Noun() {
	case "order":
		var o events.OrderData
		if err := json.Unmarshal(event.Data, &o); err != nil {
			return err
		}
		l[fmt.Sprintf("%s/%s/%d", o.Payer, o.ID, o.Attempt)] = &o
	case "batch":
		var b events.BatchData
		if err := json.Unmarshal(event.Data, &b); err != nil {
			return err
		}
		for _, o := range l {
			follow(o, event.Type, b)
		}
	}
	return nil
}

// follow applies a batch's event to an attempt.
func follow(o *events.OrderData, step events.Type, b events.BatchData) {
	inLane := o.Payer == b.Payer && o.Schedule == b.Schedule && o.Currency == b.Currency
	if step == events.BatchBatched && inLane && o.Status == settlement.Pending && o.Position <= b.Through {
		o.BatchID = b.ID
	}
	if o.BatchID != b.ID || o.Status == settlement.Settled || o.Status == settlement.Rejected {
		return
	}
	o.Status = b.Status
	if step == events.BatchVoided {
		o.Status, o.BatchID = settlement.Pending, ""
	}
}

func (l ledger) String() string {
	var lines []string
	for key, o := range l {
		line := fmt.Sprintf("%s %s %s %s %s", key, o.Amount, o.Currency, o.Status, o.BatchID)
		lines = append(lines, strings.TrimSpace(line))
	}
	slices.Sort(lines)
	return strings.Join(lines, ", ")
}
