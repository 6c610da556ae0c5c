package events

import (
	"context"
	"errors"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// SavePosition notes how far a reader has come. Pruning keeps every event after that.
func SavePosition(ctx context.Context, db postgres.DB, reader string, at Cursor) error {
	return store.SaveEventReader(ctx, db, reader, store.EventID(at))
}

// Position gives what SavePosition noted.
func Position(ctx context.Context, db postgres.DB, reader string) (at Cursor, found bool, err error) {
	id, err := store.ReadEventReader(ctx, db, reader)
	if errors.Is(err, store.ErrNotFound) {
		return Cursor{}, false, nil
	}
	return Cursor(id), err == nil, err
}

// ForgetPosition lets pruning pass a reader.
func ForgetPosition(ctx context.Context, db postgres.DB, reader string) error {
	return store.RemoveEventReader(ctx, db, reader)
}

// ForgetPositionsExcept forgets the readers whose names have a prefix, but for one, and gives their names.
func ForgetPositionsExcept(ctx context.Context, db postgres.DB, prefix, keep string) ([]string, error) {
	return store.RemoveEventReadersExcept(ctx, db, prefix, keep)
}
