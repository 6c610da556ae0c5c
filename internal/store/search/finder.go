package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"
)

// Top is above every entry's number.
const Top int64 = math.MaxInt64

// queuedAtOnce is how many orders of the queue a Finder reads in one step.
const queuedAtOnce = 2000

// Scope says which entries a Finder proposes.
type Scope struct {
	Ranges []TermRange
	// Payers are all, if there are none.
	Payers []string
	// ReceivedFrom and ReceivedTo are dates in any zone, or empty. They only save looking at segments far from them.
	ReceivedFrom, ReceivedTo string
}

// Finder proposes the entries that may have a term in its scope, the highest number first. It merges two sources: the
// segments, and the queue. Its transaction must see one snapshot, or a build could move an entry from one to the other.
type Finder struct {
	// Below is the number that all further entries are below. It is 0 at the end.
	Below int64

	tx       pgx.Tx
	scope    Scope
	segments segmentReader
	// queueBelow is the number down to which the queue has been read.
	queueBelow int64
	// read has the entries that have been read and not yet given, the highest number first.
	read []Entry
}

// NewFinder starts below a number: Top, or the Below of an earlier Finder.
func NewFinder(ctx context.Context, tx pgx.Tx, scope Scope, below int64) (*Finder, error) {
	segments, err := newSegmentReader(ctx, tx, scope, below)
	return &Finder{Below: below, tx: tx, scope: scope, segments: segments, queueBelow: below}, err
}

// Next gives up to so many entries. Each call does a bounded amount of work, so it may give none before the end.
func (f *Finder) Next(ctx context.Context, most int) ([]Entry, error) {
	if f.ready() == 0 {
		if err := f.readOn(ctx); err != nil {
			return nil, err
		}
	}
	entries := f.read[:min(f.ready(), most)]
	f.read = f.read[len(entries):]
	if f.ready() > 0 {
		f.Below = entries[len(entries)-1].Number
	} else {
		f.Below = min(f.Below, f.readDownTo())
	}
	return entries, nil
}

// readDownTo is the number down to which both sources have been read.
func (f *Finder) readDownTo() int64 { return max(f.queueBelow, f.segments.below) }

// ready counts the entries that no unread one can come before.
func (f *Finder) ready() int {
	if n := slices.IndexFunc(f.read, func(e Entry) bool { return e.Number < f.readDownTo() }); n >= 0 {
		return n
	}
	return len(f.read)
}

// readOn takes a step in the source that is behind.
func (f *Finder) readOn(ctx context.Context) error {
	next := f.segments.next
	if f.queueBelow >= f.segments.below {
		next = f.nextQueued
	}
	entries, err := next(ctx)
	entries = slices.DeleteFunc(entries, func(e Entry) bool {
		return e.Number >= f.Below || len(f.scope.Payers) > 0 && !slices.Contains(f.scope.Payers, e.Payer)
	})
	f.read = append(entries, f.read...)
	slices.SortFunc(f.read, func(a, b Entry) int { return cmp.Compare(b.Number, a.Number) })
	return err
}

func (f *Finder) nextQueued(ctx context.Context) ([]Entry, error) {
	rows, err := readQueue(ctx, f.tx, newestFirst, f.queueBelow, queuedAtOnce)
	f.queueBelow = 0
	if len(rows) > 0 {
		f.queueBelow = rows[len(rows)-1][0].Number
	}
	return slices.Concat(rows...), err
}
