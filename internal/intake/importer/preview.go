package importer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/intake/admission"
	"example.com/settlebatch/internal/intake/holds"
	"example.com/settlebatch/internal/intake/runs"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

// firstRowsShown is how many valid rows of each kind a preview has in full.
const firstRowsShown = 10

// Preview is what storing a file would do, as things stand. Unlike a dry run, it knows the orders that the book has.
type Preview struct {
	// Summary's Run is empty unless the file only repeats that run.
	Summary
	Layout
	Version Version
	// Payers are those of the new orders, sorted.
	Payers []string
	First  FirstRows
	// NewlyHeld adds up the new orders that the controls would hold.
	NewlyHeld []holds.SameHold
	// Due has the new orders that would not be held, the earliest first.
	Due []Due
	// SameFileAs has the runs that came from this very file, and have none of the orders that it is now read as.
	SameFileAs []string
}

// FirstRows are the first few valid rows: of all, and of each kind that needs a look.
type FirstRows struct{ All, Repeated, Unpaid, Held, Warned []ValidRow }

func (f *FirstRows) add(row ValidRow) {
	addIf := func(belongs bool, rows *[]ValidRow) {
		if belongs && len(*rows) < firstRowsShown {
			*rows = append(*rows, row)
		}
	}
	addIf(true, &f.All)
	addIf(row.IsRepeat, &f.Repeated)
	addIf(row.Unpaid != "", &f.Unpaid)
	addIf(row.HeldBecause != "", &f.Held)
	addIf(row.Warning != "", &f.Warned)
}

// MayPayTwice is true if the file's rows were stored before under other ids, so that their ids can't stop a repeat.
func (p Preview) MayPayTwice() bool {
	return p.New > 0 && (p.SameRowsAs != "" || len(p.SameFileAs) > 0)
}

// Version stands for a preview. It is two digests, since the holds of the controls don't matter to a sender who holds
// the whole run.
type Version struct{ Orders, Holds string }

// ValidRow is a row that is an order, and what the book makes of it.
type ValidRow struct {
	Row int
	// These are the order's main fields. Amount is a plain decimal.
	ID, Payer, Payee, Account, Amount, Currency, Reference, SettleOn, Schedule string

	// IsRepeat is true if the book, or an earlier row, has the order already.
	IsRepeat bool
	// HeldBecause is empty unless a new order is held.
	HeldBecause string
	// Unpaid is empty unless a repeated order will not be paid as things stand. It follows the order's name.
	Unpaid  string
	Warning string
}

// Due is the orders that one schedule can take from the same time on.
type Due struct {
	Schedule string
	// From is zero for the orders that are ready at once.
	From   time.Time
	Totals tally.Totals
}

// Rehearse does all that Store does, with invalid rows skipped, and says what came of it. The transaction must be
// rolled back.
func (im Import) Rehearse(ctx context.Context, tx *book.Tx, identity Identity, sender Sender) (Preview, error) {
	preview, err := im.storeAndDescribe(ctx, tx, identity, sender)
	if preview.New > 0 {
		preview.Run = "" // It will never exist.
	}
	return preview, err
}

func (im Import) storeAndDescribe(ctx context.Context, tx *book.Tx, identity Identity, sender Sender) (Preview, error) {
	sameFileAs, err := store.RecentRunsOfFile(ctx, tx, identity.SHA256)
	if err != nil {
		return Preview{}, fmt.Errorf("look for earlier runs of the file: %w", err)
	}
	schedules, err := admission.ReadSchedules(ctx, tx)
	if err != nil {
		return Preview{}, err
	}
	im.SkipInvalid = true
	im.outcome = newOutcome(schedules, im.OnValid)
	summary, err := im.store(ctx, tx, identity, sender)
	if err != nil {
		return Preview{}, err
	}
	sameFileAs = slices.DeleteFunc(sameFileAs, func(run string) bool {
		return slices.ContainsFunc(summary.EarlierRuns, func(e runs.EarlierRun) bool { return e.Run == run })
	})
	preview := Preview{Summary: summary, Layout: im.Layout(summary), SameFileAs: sameFileAs}
	im.outcome.complete(&preview)
	return preview, nil
}
