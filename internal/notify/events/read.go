package events

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
)

var errNoTables = errors.New("the book has no events yet")

// Number gives numbers to the events that were committed before the call. On a standby it does nothing.
func Number(context.Context, *pgxpool.Pool) error { return errNoTables }

// Read gives up to limit events after a cursor. It sees only those that have numbers. Its error may be a *PrunedError
// or a *RestoredError.
func Read(_ context.Context, _ *pgxpool.Pool, _ Cursor, _ Filter, _ int) (Page, error) {
	return Page{}, errNoTables
}

// Get gives one event. Its error may also wrap store.ErrNotFound.
func Get(context.Context, *pgxpool.Pool, Cursor, Filter) (Event, error) { return Event{}, errNoTables }

// Newest gives the id of the last event that has a number, or the zero value if none has.
func Newest(context.Context, postgres.DB) (Cursor, error) { return Cursor{}, errNoTables }

// Behind counts the numbered events after a cursor, of every payer and type.
func Behind(context.Context, postgres.DB, Cursor) (int64, error) { return 0, errNoTables }

// SavePosition notes how far a reader has come. Pruning keeps every event after that.
func SavePosition(context.Context, postgres.DB, string, Cursor) error { return errNoTables }

// Position gives what SavePosition noted.
func Position(context.Context, postgres.DB, string) (at Cursor, found bool, err error) {
	return Cursor{}, false, errNoTables
}

// ForgetPosition lets pruning pass a reader.
func ForgetPosition(context.Context, postgres.DB, string) error { return errNoTables }
