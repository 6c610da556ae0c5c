package simulation

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"example.com/settlebatch/internal/dev/sandbank"
)

// What happens on our side of the bank.
const (
	requeueAllowed = "requeue allowed"
	requeueRefused = "requeue refused"
	releaseAllowed = "release allowed"
	releaseRefused = "release refused"
	closedUnread   = "break closed with only a reason"
	resolved       = "break resolved from the ledger"
	cancelled      = "needless attempt cancelled"
	lateDelivery   = "payment file delivered late"
	lateReceipt    = "receipt recorded late"
	twinIDs        = "two ids that differ only in case"
	awkwardID      = "awkward id"
	longID         = "long id, with metadata"
)

var events = []string{
	requeueAllowed, requeueRefused, releaseAllowed, releaseRefused, closedUnread, resolved, cancelled,
	lateDelivery, lateReceipt, twinIDs, awkwardID, longID,
}

// Report adds up a run's books.
type Report struct {
	// Days leaves out the run-outs. Files counts the bank's.
	Books, Days, Orders, Files int
	Behaviours                 map[sandbank.Behaviour]int
	Events                     map[string]int
	// Breaks is by kind.
	Breaks map[string]BreakCount
	// Plain is about the days with no discrepancy.
	Plain    EntryCount
	Findings []*Finding
}

// BreakCount says what became of some breaks.
type BreakCount struct {
	Opened int
	// ClosedThemselves were explained by later evidence, and ByPerson were resolved from the ledger.
	ClosedThemselves, ByPerson int
	// PlainEntries are those of days with no discrepancy for which a person resolved such a break.
	PlainEntries int
}

// EntryCount is about the entries that the bank booked on some days. Each counts once, however many files show it.
type EntryCount struct {
	Days, Entries int
	// WithBreak had a break at some time, and NeededPerson had one that was resolved from the ledger.
	WithBreak, NeededPerson int
}

func newReport() *Report {
	return &Report{Behaviours: map[sandbank.Behaviour]int{}, Events: map[string]int{}, Breaks: map[string]BreakCount{}}
}

func (r *Report) add(other *Report) {
	r.Books += other.Books
	r.Days += other.Days
	r.Orders += other.Orders
	r.Files += other.Files
	for behaviour, n := range other.Behaviours {
		r.Behaviours[behaviour] += n
	}
	for event, n := range other.Events {
		r.Events[event] += n
	}
	for kind, more := range other.Breaks {
		count := r.Breaks[kind]
		count.Opened += more.Opened
		count.ClosedThemselves += more.ClosedThemselves
		count.ByPerson += more.ByPerson
		count.PlainEntries += more.PlainEntries
		r.Breaks[kind] = count
	}
	r.Plain.Days += other.Plain.Days
	r.Plain.Entries += other.Plain.Entries
	r.Plain.WithBreak += other.Plain.WithBreak
	r.Plain.NeededPerson += other.Plain.NeededPerson
	r.Findings = append(r.Findings, other.Findings...)
}

// Print writes the counts, without the findings.
func (r *Report) Print(out io.Writer) {
	fmt.Fprintf(out, "%d days in %d books: %d orders, and %d files from the bank.\n",
		r.Days, r.Books, r.Orders, r.Files)
	fmt.Fprintln(out, "\nThe bank (* is a real discrepancy)")
	for _, behaviour := range sandbank.Behaviours {
		if r.Behaviours[behaviour] == 0 {
			continue // Some belong to another rail.
		}
		mark := ""
		if slices.Contains(sandbank.Discrepancies, behaviour) {
			mark = " *"
		}
		fmt.Fprintf(out, "%8d  %s%s\n", r.Behaviours[behaviour], behaviour, mark)
	}
	fmt.Fprintln(out, "\nOur side")
	for _, event := range events {
		fmt.Fprintf(out, "%8d  %s\n", r.Events[event], event)
	}
	fmt.Fprintf(out, "\n%-20s %8s %18s %12s %27s\n",
		"Breaks", "opened", "closed themselves", "by a person", "for entries of plain days")
	for _, kind := range slices.Sorted(maps.Keys(r.Breaks)) {
		count := r.Breaks[kind]
		fmt.Fprintf(out, "%-20s %8d %18d %12d %27d\n",
			kind, count.Opened, count.ClosedThemselves, count.ByPerson, count.PlainEntries)
	}
	plain := r.Plain
	fmt.Fprintf(out, "\nThe %d plain days, with no real discrepancy, had %d entries.\n", plain.Days, plain.Entries)
	fmt.Fprintf(out, "%s needed no person (%d did), and %s never had a break (%d did).\n",
		plain.shareWithout(plain.NeededPerson), plain.NeededPerson,
		plain.shareWithout(plain.WithBreak), plain.WithBreak)
}

// shareWithout gives the rest of the entries as a percentage. It rounds down, so as never to flatter.
func (c EntryCount) shareWithout(some int) string {
	if c.Entries == 0 {
		return "100%"
	}
	hundredths := (c.Entries - some) * 10_000 / c.Entries
	return fmt.Sprintf("%d.%02d%%", hundredths/100, hundredths%100)
}
