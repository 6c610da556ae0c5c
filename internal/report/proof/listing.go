package proof

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// The orders of a figure are found from what never changes: when each attempt came in, and its events. So a past day's
// list stays as it was, whatever has happened to its orders since.

// FigureQuery chooses the orders of one figure.
type FigureQuery struct {
	Dates
	Figure   Figure
	Currency string
	// Payers are codes in their normal form. With none, it is the currency's total.
	Payers []string
	// Status and Age, if set, choose a part of Closing.
	Status settlement.Status
	Age    string
}

// OpenStatuses are those of a ClosingPart, in the order in which an order passes them.
var OpenStatuses = []settlement.Status{
	settlement.Held, settlement.Pending, settlement.Batched, settlement.Published, settlement.Consumed,
}

func (q FigureQuery) check() error {
	var problem string
	switch {
	case !slices.Contains(AllFigures, q.Figure):
		problem = fmt.Sprintf("%.40q is not a figure of the proof, such as received or settled", q.Figure)
	case q.Currency == "":
		problem = "a figure is in one currency, and none is given"
	case q.Figure != Closing && (q.Status != "" || q.Age != ""):
		problem = "only closing has parts by status and age"
	case q.Status != "" && !slices.Contains(OpenStatuses, q.Status):
		problem = fmt.Sprintf("%.40q is not the status of an open order", q.Status)
	case q.Age != "" && !slices.Contains(Ages, q.Age):
		problem = fmt.Sprintf("%.40q is not an age such as %q", q.Age, Ages[0])
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", lookup.ErrBadQuery, problem)
}

func (q FigureQuery) covers(key lineKey) bool {
	return key.currency == q.Currency && (len(q.Payers) == 0 || slices.Contains(q.Payers, key.payer))
}

// Entry is one attempt's part in a figure. An attempt that entered the figure and left it again has two.
type Entry struct {
	Payer, ID string
	Attempt   int
	// Payee and Reference are empty if it is Pruned.
	Payee, Reference string
	Pruned           bool
	// Part is one order and its amount, or minus that for one that left the figure.
	Part ReportFigure
	// What says in a few words why it is in the figure. For opening and closing there is its Status then instead.
	What   string
	Status settlement.Status
	// At is when it happened. For opening and closing, it is when the attempt came in.
	At time.Time

	businessDate string
	event        int64
}

// Place is where a page starts. The zero Place is the start of the list.
type Place struct {
	BusinessDate string    `json:"d,omitzero"`
	At           time.Time `json:"t,omitzero"`
	Event        int64     `json:"e,omitzero"`
	Payer        string    `json:"p,omitzero"`
	ID           string    `json:"i,omitzero"`
	Attempt      int       `json:"a,omitzero"`
	// Before is the sum of the earlier pages.
	Before ReportFigure `json:"b,omitzero"`
}

// Listing is what a figure's orders are to add up to, and what those that have been read do add up to.
type Listing struct {
	// Heading has only the proof's dates, its span and whether it is final.
	Heading Report
	// Proved is the figure as the proof has it.
	Proved ReportFigure
	// Listed is the sum of the entries so far, with those of earlier pages.
	Listed ReportFigure
}

// AddsUp reports whether the entries so far are the whole figure.
func (l Listing) AddsUp() bool { return l.Listed.equals(l.Proved) }

// FigurePage is some of a figure's entries. Next is nil on the last page.
type FigurePage struct {
	Listing
	Entries []Entry
	Next    *Place
}

// ListFigure gives up to limit entries. It gives fewer, with a Next, where more would take long to find.
func ListFigure(ctx context.Context, pool *pgxpool.Pool, q FigureQuery, start Place, limit int) (FigurePage, error) {
	var page FigurePage
	w := &walk{FigureQuery: q, start: start, limit: limit}
	w.use = func(entry Entry) error {
		page.Entries = append(page.Entries, entry)
		return nil
	}
	err := w.run(ctx, pool, postgres.SnapshotTx, func(Listing) error { return nil })
	page.Listing, page.Next = w.Listing, w.next
	return page, err
}

// EachOfFigure calls begin with the figure, and then use for each of its entries, all in one snapshot of the book.
func EachOfFigure(
	ctx context.Context, pool *pgxpool.Pool, q FigureQuery, begin func(Listing) error, use func(Entry) error,
) (Listing, error) {
	w := &walk{FigureQuery: q, use: use}
	err := w.run(ctx, pool, postgres.LongReadTx, begin)
	return w.Listing, err
}

// walk reads a figure's entries from a place on.
type walk struct {
	FigureQuery
	Listing
	start Place
	// limit is 0 for the whole list.
	limit int
	use   func(Entry) error

	pool *pgxpool.Pool
	now  time.Time
	used int
	next *Place
}

// errPageIsFull ends a walk that has found its next place.
var errPageIsFull = errors.New("the page is full")

func (w *walk) run(ctx context.Context, pool *pgxpool.Pool, how postgres.Beginning, begin func(Listing) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := w.check(); err != nil {
		return err
	}
	found, err := findDates(ctx, pool, w.Dates)
	if err != nil {
		return err
	}
	w.pool, w.now, w.Heading, w.Listed = pool, found.now, found.heading(w.Dates), w.start.Before
	days, readEntries := found.days, w.readFlows
	switch w.Figure {
	case Opening:
		days, readEntries = days[:1], w.readOpen
	case Closing:
		days, readEntries = days[len(days)-1:], w.readOpen
	default:
	}
	return how.InTx(ctx, pool, func(tx pgx.Tx) error {
		if err := w.findFigure(ctx, tx, days); err != nil {
			return err
		}
		if err := begin(w.Listing); err != nil {
			return err
		}
		if err := readEntries(ctx, tx, days); !errors.Is(err, errPageIsFull) {
			return err
		}
		return nil
	})
}

// findFigure adds up the figure from each day's proof.
func (w *walk) findFigure(ctx context.Context, tx pgx.Tx, days []Report) error {
	var sum ReportFigure
	for i := range days {
		if err := w.addUpPart(ctx, tx, &days[i]); err != nil {
			return fmt.Errorf("add up %s: %w", days[i].BusinessDate, err)
		}
		for _, part := range w.partsOf(days[i]) {
			sum = sum.plus(part.ReportFigure)
		}
	}
	w.Proved = sum.plus(ReportFigure{}) // This writes nothing as 0.
	return nil
}

// addUpPart adds up as much of a day as the figure needs.
func (w *walk) addUpPart(ctx context.Context, tx pgx.Tx, day *Report) (err error) {
	var parts []tally
	switch name := w.Figure; {
	case day.Final:
		return day.addMissingFigures(ctx, tx)
	case name == Opening:
		return day.addUpLines(ctx, w.pool, tx, w.now)
	case name == Closing:
		day.Closing, err = sumUpOpen(ctx, tx, w.closingArgs(*day), w.Status)
		parts = talliesOfOpen(Closing, day.Closing)
	case arrivals[name] != "":
		parts, err = countArrivals(ctx, tx, name, day.From, day.Until)
	default:
		parts, err = countChanges(ctx, tx, day.From, day.Until)
	}
	day.setLines(talliesOf(parts))
	return err
}

// closingArgs leaves out of a day's closing the payers that partsOf would drop.
func (w *walk) closingArgs(day Report) store.Args {
	args := openArgs(day.Until, day.agedAt(w.now))
	if len(w.Payers) > 0 {
		args["payers"] = w.Payers
	}
	return args
}

// partsOf gives a day's parts of the figure, in order of payer.
func (w *walk) partsOf(day Report) (parts []tally) {
	if w.Status != "" || w.Age != "" {
		parts = talliesOfOpen(Closing, slices.DeleteFunc(slices.Clone(day.Closing), func(p ClosingPart) bool {
			return (w.Status != "" && p.Status != w.Status) || (w.Age != "" && p.Age != w.Age)
		}))
	} else {
		for _, line := range day.Figures {
			parts = append(parts, tally{line.key(), w.Figure, line.Get(w.Figure)})
		}
	}
	return slices.DeleteFunc(parts, func(part tally) bool { return !w.covers(part.lineKey) })
}

// rowsWanted is one more than the page has room for, as that row is the next page's start. It is nil for all rows.
func (w *walk) rowsWanted() *int {
	if w.limit == 0 {
		return nil
	}
	return new(w.limit - w.used + 1)
}

func (w *walk) take(e Entry) error {
	if w.limit > 0 && w.used == w.limit {
		return w.stopAt(Place{
			BusinessDate: e.businessDate, At: e.At, Event: e.event, Payer: e.Payer, ID: e.ID, Attempt: e.Attempt,
		})
	}
	w.used++
	w.Listed = w.Listed.plus(e.Part)
	return w.use(e)
}

func (w *walk) stopAt(next Place) error {
	next.Before = w.Listed
	w.next = &next
	return errPageIsFull
}
