// Package runs makes a run of the orders that an import or a bulk stores.
package runs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

// maxListed is how many earlier runs an answer names.
const maxListed = 100

// Source says where a run comes from. Its fields are those of store.Run, and Hold is that of book.Origin.
type Source struct {
	Kind             store.RunKind
	Actor, Person    string
	FileName, SHA256 string
	Hold             bool
}

// Naming is the part of an answer that names runs.
type Naming struct {
	Run string `json:"run,omitempty" doc:"The run that was stored or, if no order was new, the one that is repeated."`

	EarlierRuns []EarlierRun `json:"earlier_runs,omitempty" doc:"Up to a hundred runs that have the duplicates."`
}

// EarlierRun is a run that has some of the orders which were sent again.
type EarlierRun struct {
	Run        string `json:"run"`
	Duplicates int    `json:"duplicates"`
}

// Draft is a run whose orders are on their way in. It serves one transaction.
type Draft struct {
	source Source
	run    store.Run
	totals tally.Totals
	payers map[string]bool
	// repeatsOf counts the repeats of each earlier run's orders, by its number.
	repeatsOf map[int64]int
}

// Start draws a run's number.
func Start(source Source) *Draft {
	run := store.Run{
		Number:   store.NewRunNumber(),
		Kind:     source.Kind,
		Actor:    source.Actor,
		Person:   source.Person,
		FileName: source.FileName,
		SHA256:   source.SHA256,
	}
	return &Draft{source: source, run: run, payers: map[string]bool{}, repeatsOf: map[int64]int{}}
}

// Origin is what to submit the run's orders with.
func (d *Draft) Origin() book.Origin {
	return book.Origin{Sender: d.source.Person, Run: d.run.Number, Hold: d.source.Hold}
}

// Add takes the book's answers to some of the orders.
func (d *Draft) Add(results []book.Result) {
	for i := range results {
		switch result := &results[i]; {
		case result.Err != nil:
		case result.New:
			d.addNew(result)
		case result.Run != 0 && result.Run != d.run.Number:
			d.repeatsOf[result.Run]++
		}
	}
}

func (d *Draft) addNew(result *book.Result) {
	run := &d.run
	// The clock may step back between two parts of a file, so the first order need not be the earliest.
	if run.Orders == 0 || result.ReceivedAt.Before(run.FirstReceivedAt) {
		run.FirstReceivedAt = result.ReceivedAt
	}
	if result.ReceivedAt.After(run.LastReceivedAt) {
		run.LastReceivedAt = result.ReceivedAt
	}
	run.Orders++
	if result.Hold.Reasons != 0 {
		run.Held++
	}
	d.totals.Add(1, result.Order.Amount)
	d.payers[result.Order.Payer] = true
}

// Finish stores the run, if any order was new. Pass the transaction that has stored the orders.
func (d *Draft) Finish(ctx context.Context, tx postgres.DB) (Naming, error) {
	naming := Naming{EarlierRuns: d.earlierRuns()}
	if d.run.Orders == 0 {
		repeated, err := d.repeatedRun(ctx, tx)
		naming.Run = store.RunID(repeated)
		return naming, err
	}
	d.run.Totals = d.totals.List()
	d.run.Payers = slices.Sorted(maps.Keys(d.payers))
	naming.Run = d.run.ID()
	return naming, store.AddRun(ctx, tx, d.run)
}

// repeatedRun gives the run that a request with no new order stands for, or 0 if its orders came in none.
//
// The sender may have lost the first answer. If that request had repeats too, its orders are now in several runs. Its
// own is the one with the same hash or, if the bytes differ this time, the newest.
func (d *Draft) repeatedRun(ctx context.Context, tx postgres.DB) (int64, error) {
	numbers := slices.Collect(maps.Keys(d.repeatsOf))
	switch len(numbers) {
	case 0:
		return 0, nil
	case 1:
		return numbers[0], nil
	}
	number, err := store.ChooseRun(ctx, tx, numbers, d.source.SHA256)
	if err != nil {
		return 0, fmt.Errorf("look up the runs of the repeated orders: %w", err)
	}
	return number, nil
}

// earlierRuns lists first the run that has the most repeats.
func (d *Draft) earlierRuns() []EarlierRun {
	var earlier []EarlierRun
	for number, repeats := range d.repeatsOf {
		earlier = append(earlier, EarlierRun{Run: store.RunID(number), Duplicates: repeats})
	}
	slices.SortFunc(earlier, func(a, b EarlierRun) int {
		return cmp.Or(cmp.Compare(b.Duplicates, a.Duplicates), cmp.Compare(a.Run, b.Run))
	})
	return earlier[:min(len(earlier), maxListed)]
}
