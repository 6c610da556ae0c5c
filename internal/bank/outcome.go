package bank

import (
	"context"
	"fmt"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// maxListed limits each list in an Outcome.
const maxListed = 100

// OrderChanges is what some files, or a resolution, did to orders and breaks.
type OrderChanges struct {
	Settled  tally.Totals `json:"settled"`
	Rejected tally.Totals `json:"rejected"`
	// Held are requeued orders whose earlier attempt is now in doubt.
	Held       tally.Totals `json:"held"`
	Unanswered tally.Totals `json:"unanswered" doc:"The orders whose outcome was taken back."`

	Orders []OrderChange `json:"orders,omitempty" doc:"The first hundred whose outcome has changed."`

	OpenedBreaks    int `json:"opened_breaks"`
	ExplainedBreaks int `json:"explained_breaks" doc:"How many have closed themselves."`
}

// OrderChange is one attempt's new outcome. A status is empty where it has none.
type OrderChange struct {
	BatchID  string            `json:"batch_id"`
	OrderID  string            `json:"order_id"`
	Amount   string            `json:"amount"`
	Currency string            `json:"currency"`
	From     settlement.Status `json:"from,omitempty"`
	To       settlement.Status `json:"to,omitempty"`
}

func (c *OrderChanges) add(b *batch, o *order) {
	amount := b.amountOf(o)
	switch o.Status {
	case o.stored.Status:
		return
	case settlement.Settled:
		c.Settled.Add(1, amount)
	case settlement.Rejected:
		c.Rejected.Add(1, amount)
	default:
		c.Unanswered.Add(1, amount)
	}
	if len(c.Orders) < maxListed {
		c.Orders = append(c.Orders, OrderChange{
			BatchID:  b.ID,
			OrderID:  o.ID,
			Amount:   amount.Decimal(),
			Currency: amount.Currency,
			From:     o.stored.Status,
			To:       o.Status,
		})
	}
}

// Forecast puts the changes of a trial into sentences.
func (c *OrderChanges) Forecast() (sentences []string) {
	would := func(what string, orders tally.Totals) {
		if count := orders.Orders(); count > 0 {
			sentence := fmt.Sprintf("It would %s %s, %s in all.", what, render.Count(count, "order", "orders"), orders)
			sentences = append(sentences, sentence)
		}
	}
	would("settle", c.Settled)
	would("reject", c.Rejected)
	would("take back the outcome of", c.Unanswered)
	if len(sentences) == 0 {
		sentences = append(sentences, "It would settle or reject no order.")
	}
	would("hold the next attempt of", c.Held)
	if c.OpenedBreaks > 0 {
		sentences = append(sentences, "It would open "+render.Count(c.OpenedBreaks, "break", "breaks")+".")
	}
	if c.ExplainedBreaks > 0 {
		sentences = append(sentences, "It would explain "+render.Count(c.ExplainedBreaks, "break", "breaks")+".")
	}
	return sentences
}

// Outcome is what some files did to the book.
type Outcome struct {
	// AlreadyRead is true if the book had files that say the same. Nothing changed then.
	AlreadyRead bool `json:"already_read"`
	OrderChanges
	Entries EntryCounts `json:"entries"`
	Lines   []EntryLine `json:"lines,omitempty" doc:"In a dry run, the first hundred entries."`
	// ChangeNotices is nil unless a new file has a notification of change.
	ChangeNotices *ChangeNotices `json:"change_notices,omitempty"`
	// OpenBreaks counts the files' breaks that are open, and Breaks has the first of them.
	OpenBreaks int           `json:"open_breaks"`
	Breaks     []store.Break `json:"breaks" nullable:"false"`

	// NewFiles are those that the book had not read before.
	NewFiles []NewFile `json:"-"`
	// Report says the same file by file, as the book keeps it.
	Report Report `json:"-"`
}

// NewFile is a file that has become evidence.
type NewFile struct {
	Name        string
	HasStatuses bool
}

// EntryCounts accounts for each entry of the files that were new.
type EntryCounts struct {
	Matched   int `json:"matched"`
	Repeats   int `json:"repeats" doc:"Another file has shown the same movement."`
	NotOurs   int `json:"not_ours"`
	Breaks    int `json:"breaks"`
	NotBooked int `json:"not_booked" doc:"Pending, for information, or of no amount."`
}

// EntryResult is how an entry is accounted for.
type EntryResult string

// The results.
const (
	NotBooked EntryResult = "not_booked"
	NotOurs   EntryResult = "not_ours"
	Matched   EntryResult = "matched"
	Repeat    EntryResult = "repeat"
	Broken    EntryResult = "break"
)

// precedence says which result stands for an entry whose details have several.
var precedence = map[EntryResult]int{NotOurs: 1, Matched: 2, Repeat: 3, Broken: 4}

func (e *entry) account(result EntryResult, detail string) {
	switch {
	case precedence[result] > precedence[e.result]:
		e.result, e.detail = result, detail
	case result == Matched && e.result == Matched && e.Split:
		e.detail = "several orders"
	}
}

// EntryLine is one entry, and what became of it.
type EntryLine struct {
	File     string      `json:"file"`
	Entry    int         `json:"entry" doc:"Its place in its statement, from 1."`
	Amount   string      `json:"amount"`
	Currency string      `json:"currency"`
	Result   EntryResult `json:"result" enum:"matched,repeat,not_ours,break,not_booked"`
	Detail   string      `json:"detail,omitempty" doc:"In words for people."`
}

// resultOf accounts for a new entry, once the review has run.
func (r *review) resultOf(e *entry) (result EntryResult, detail string) {
	leader := e
	if e.repeat.Of != 0 {
		leader = r.entries[e.repeat.Of]
	}
	switch {
	case e.Unused == notBooked:
		return NotBooked, ""
	case e.Unused == inUnbalanced:
		return Broken, "its statement doesn't balance"
	case e.Unused == countedBefore:
		return Repeat, "of an entry that an earlier release read"
	case leader != e && (e.firstFileID() < e.fileID || leader.fileID == e.fileID):
		return Repeat, "of " + leader.name()
	case e.firstFileID() < e.fileID && e.result != Broken:
		return Repeat, "of an entry that was read before, which it tells more of"
	}
	return leader.result, leader.detail
}

func (in *intake) outcome(ctx context.Context, changes OrderChanges) (Outcome, error) {
	out := Outcome{OrderChanges: changes, NewFiles: in.newFiles}
	// A file that says nothing is skipped, and is not one that was read before.
	out.AlreadyRead = len(in.newFiles) == 0 && len(in.fileIDs) > 0
	if len(in.notices.First) > 0 {
		out.ChangeNotices = &in.notices
	}
	counts := map[EntryResult]int{}
	for _, e := range in.newEntries {
		result, detail := in.resultOf(e)
		counts[result]++
		if in.trial && len(out.Lines) < maxListed {
			out.Lines = append(out.Lines, EntryLine{
				File:     e.fileName,
				Entry:    e.Position,
				Amount:   e.Amount.Decimal(),
				Currency: e.Amount.Currency,
				Result:   result,
				Detail:   detail,
			})
		}
	}
	out.Entries = EntryCounts{
		Matched:   counts[Matched],
		Repeats:   counts[Repeat],
		NotOurs:   counts[NotOurs],
		Breaks:    counts[Broken],
		NotBooked: counts[NotBooked],
	}
	shown := store.BreakQuery{IDs: in.shownBreaks, FileIDs: in.fileIDs, Limit: maxListed}
	page, err := store.ListBreaks(ctx, in.tx, shown)
	if err != nil {
		return Outcome{}, err
	}
	out.OpenBreaks, out.Breaks = page.Count, page.Breaks
	out.Report, err = in.report(ctx, changes)
	return out, err
}
