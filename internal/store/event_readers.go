package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// The table event_readers has the last event that each of serve's own readers is done with.

// EventID names an event. The zero value is before the first.
type EventID struct{ Epoch, Number int64 }

// SaveEventReader adds a reader, or moves it.
func SaveEventReader(ctx context.Context, db postgres.DB, name string, at EventID) error {
	_, err := db.Exec(ctx, `
		insert into settlement.event_readers (name, epoch, number) values (@name, @epoch, @number)
		on conflict (name) do update set epoch = excluded.epoch, number = excluded.number`,
		Args{"name": name, "epoch": at.Epoch, "number": at.Number})
	return err
}

// ReadEventReader returns ErrNotFound if there is no such reader.
func ReadEventReader(ctx context.Context, db postgres.DB, name string) (EventID, error) {
	return collectOne(ctx, db, pgx.RowToStructByPos[EventID],
		"select epoch, number from settlement.event_readers where name = @name", Args{"name": name})
}

// RemoveEventReader does nothing if there is no such reader.
func RemoveEventReader(ctx context.Context, db postgres.DB, name string) error {
	_, err := db.Exec(ctx, "delete from settlement.event_readers where name = @name", Args{"name": name})
	return err
}

// RemoveEventReadersExcept removes the readers whose names have a prefix, but for one, and gives their names.
func RemoveEventReadersExcept(ctx context.Context, db postgres.DB, prefix, keep string) ([]string, error) {
	return collect(ctx, db, pgx.RowTo[string],
		"delete from settlement.event_readers where starts_with(name, @prefix) and name <> @keep returning name",
		Args{"prefix": prefix, "keep": keep})
}
