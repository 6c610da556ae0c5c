// Package store owns the book's shared tables. Each has one file, named after it, with every statement that
// changes it and the queries that the work on it needs. Only the packages in internal/report have other SQL on
// these tables, and that only reads.
//
// The words that several packages must agree on are defined here, once: frozen in unknown_batches.go, stuck in
// stuck.go, held in order_records.go and undecided in order_endings.go.
//
// A function that starts with Queue adds a statement to a pgx.Batch, so that several share a round trip. It fills
// in its result when the batch is sent.
//
// Three idioms keep a query on its index, whatever the statistics say:
//
//   - "lateral (select … limit 1)" looks up one row for each row on its left. As a plain join, PostgreSQL might
//     read the whole table instead.
//   - "offset 0" does the same for a subquery of many rows: it keeps it from being merged into the outer query.
//   - A recursive query that takes "the next value above the last" hops through an index from one distinct value
//     to the next, where "select distinct" would read every row.
package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// Args are a statement's named parameters. One that is missing or unused is an error.
type Args = pgx.StrictNamedArgs

// ErrNotFound is wrapped by the error for an order, batch or break that the book doesn't have.
var ErrNotFound = errors.New("not found")

// collect runs a query and scans each of its rows.
func collect[T any](ctx context.Context, db postgres.DB, scan pgx.RowToFunc[T], sql string, args Args) ([]T, error) {
	rows, _ := db.Query(ctx, sql, args) // CollectRows reports the error.
	return pgx.CollectRows(rows, scan)
}

// collectOne is collect for a query that gives one row. With none it returns ErrNotFound.
func collectOne[T any](ctx context.Context, db postgres.DB, scan pgx.RowToFunc[T], sql string, args Args) (T, error) {
	rows, _ := db.Query(ctx, sql, args) // CollectOneRow reports the error.
	row, err := pgx.CollectOneRow(rows, scan)
	if errors.Is(err, pgx.ErrNoRows) {
		return row, ErrNotFound
	}
	return row, err
}

// scanInto is the reader of a queued statement that gives one row.
func scanInto(targets ...any) func(pgx.Row) error {
	return func(row pgx.Row) error { return row.Scan(targets...) }
}

// collectInto is the reader of a queued statement that gives any number of rows.
func collectInto[T any](target *[]T, scan pgx.RowToFunc[T]) func(pgx.Rows) error {
	return func(rows pgx.Rows) (err error) {
		*target, err = pgx.CollectRows(rows, scan)
		return err
	}
}

// column takes one value from each row, to send as an array that the statement unnests.
func column[Row, Value any](rows []Row, valueOf func(*Row) Value) []Value {
	values := make([]Value, len(rows))
	for i := range rows {
		values[i] = valueOf(&rows[i])
	}
	return values
}

// collectOffsets runs a query for a partition and an offset.
func collectOffsets(ctx context.Context, db postgres.DB, sql string, args Args) (map[int32]int64, error) {
	offsets := map[int32]int64{}
	var partition int32
	var offset int64
	rows, _ := db.Query(ctx, sql, args)
	_, err := pgx.ForEachRow(rows, []any{&partition, &offset}, func() error {
		offsets[partition] = offset
		return nil
	})
	return offsets, err
}
