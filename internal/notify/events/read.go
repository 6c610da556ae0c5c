package events

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// Read gives up to limit events after a cursor. It sees only those that have numbers. Its error may be a *PrunedError
// or a *RestoredError.
func Read(ctx context.Context, pool *pgxpool.Pool, after Cursor, filter Filter, limit int) (page Page, err error) {
	if limit < 1 || limit > MaxPage {
		return Page{}, fmt.Errorf("a page has 1 to %d events, and not %d", MaxPage, limit)
	}
	err = store.EventSnapshot.InTx(ctx, pool, func(tx pgx.Tx) error {
		page, err = readPage(ctx, tx, after, filter, limit)
		return err
	})
	return page, err
}

func readPage(ctx context.Context, tx pgx.Tx, after Cursor, filter Filter, limit int) (Page, error) {
	bounds, err := store.ReadEventBounds(ctx, tx, store.EventID(after))
	if err != nil {
		return Page{}, fmt.Errorf("read events: %w", err)
	}
	newest := Cursor(bounds.Newest)
	switch {
	case bounds.IsStandby && after.Compare(newest) > 0:
		// The standby has yet to get what the reader saw on the primary.
		return Page{Events: []Event{}, Next: after}, nil
	case Cursor(bounds.Known) != after:
		return Page{}, &RestoredError{Cursor: after, Resume: Cursor(bounds.Known)}
	case !after.IsZero() && after.Number < bounds.PrunedThrough.Number:
		return Page{}, &PrunedError{Cursor: after, Resume: Cursor(bounds.PrunedThrough)}
	case after == newest:
		return Page{Events: []Event{}, Next: after}, nil
	}

	// One more than the page has room for shows whether there are more.
	found, err := list(ctx, tx, after.Number, filter, limit+1)
	if err != nil {
		return Page{}, err
	}
	if len(found) > limit {
		return Page{Events: found[:limit], Next: found[limit-1].ID, More: true}, nil
	}
	return Page{Events: found, Next: newest}, nil
}

// Get gives one event. Its error may be a *PrunedError, or wrap store.ErrNotFound.
func Get(ctx context.Context, pool *pgxpool.Pool, id Cursor, filter Filter) (event Event, err error) {
	err = store.EventSnapshot.InTx(ctx, pool, func(tx pgx.Tx) error {
		bounds, err := store.ReadEventBounds(ctx, tx, store.EventID(id))
		if err != nil {
			return fmt.Errorf("read an event: %w", err)
		}
		if !id.IsZero() && Cursor(bounds.Known) == id && id.Number <= bounds.PrunedThrough.Number {
			return &PrunedError{Cursor: id, Resume: Cursor(bounds.PrunedThrough)}
		}
		found, err := list(ctx, tx, id.Number-1, filter, 1)
		if err != nil {
			return err
		}
		if len(found) == 0 || found[0].ID != id {
			return fmt.Errorf("event %s: %w", id, store.ErrNotFound)
		}
		event = found[0]
		return nil
	})
	return event, err
}

func list(ctx context.Context, tx pgx.Tx, after int64, filter Filter, limit int) ([]Event, error) {
	query := store.EventQuery{
		After:   after,
		Finance: filter.Audience.Finance,
		Actor:   filter.Audience.Actor,
		Limit:   limit,
	}
	if len(filter.Payers) > 0 {
		query.Payers = distinct(filter.Payers, everyReader)
	}
	if len(filter.Types) > 0 {
		query.Types = distinct(filter.Types, aboutTheBook...)
	}
	rows, err := store.ListEvents(ctx, tx, query)
	if err != nil {
		return nil, fmt.Errorf("read events: %w", err)
	}
	return expand(rows)
}

// everyReader is stored as the payer of the events about the book itself.
const everyReader = "*"

var aboutTheBook = []Type{RecordingStarted, RecordingStopped, BookRestored}

// distinct gives each text once. One that was there twice would have its events read twice.
func distinct[T ~string](given []T, more ...T) []string {
	var texts []string
	for _, text := range slices.Concat(given, more) {
		texts = append(texts, string(text))
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// Newest gives the id of the last event that has a number, or the zero value if none has.
func Newest(ctx context.Context, db postgres.DB) (Cursor, error) {
	bounds, err := store.ReadEventBounds(ctx, db, store.EventID{})
	return Cursor(bounds.Newest), err
}

// Before gives the cursor after which come all the events that happened at or after a time. If some of them may
// have been pruned, its error is a *PrunedError.
func Before(ctx context.Context, db postgres.DB, at time.Time) (Cursor, error) {
	id, somePruned, err := store.LastEventBefore(ctx, db, at)
	if err == nil && somePruned {
		return Cursor{}, &PrunedError{Resume: Cursor(id)}
	}
	return Cursor(id), err
}

// Behind counts the events that are kept after a cursor, of every payer and type.
func Behind(ctx context.Context, db postgres.DB, after Cursor) (int64, error) {
	bounds, err := store.ReadEventBounds(ctx, db, store.EventID(after))
	return bounds.Newest.Number - max(bounds.Known.Number, bounds.PrunedThrough.Number), err
}
