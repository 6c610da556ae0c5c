package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// Triggers add events to the table event_queue, and settlement.number_events moves them to event_log. The migration
// 00030_events.sql says why. This file changes those tables, and event_log_read.go reads them.

// EventQueue is what has been committed, and waits for numbers.
type EventQueue struct {
	// LastID is 0 if nothing waits.
	LastID int64
	// MayNumber is false on a standby, and for a role that only reads.
	MayNumber bool
}

// ReadEventQueue takes no lock.
func ReadEventQueue(ctx context.Context, db postgres.Batcher) (queue EventQueue, err error) {
	batch := postgres.OnIndexes()
	batch.Queue(`
		select coalesce(max(id), 0),
		       not current_setting('transaction_read_only')::bool
		       and has_function_privilege('settlement.number_events(bigint)', 'execute')
		from settlement.event_queue`).QueryRow(scanInto(&queue.LastID, &queue.MayNumber))
	err = db.SendBatch(ctx, batch).Close()
	return queue, err
}

// NumberEvents numbers some of the queue's rows up to an id, and reports whether there may be more.
func NumberEvents(ctx context.Context, tx pgx.Tx, throughID int64) (more bool, err error) {
	var steps pgx.Batch
	QueueHostTime(&steps)
	steps.Queue("select settlement.number_events(@through)", Args{"through": throughID}).QueryRow(scanInto(&more))
	err = tx.SendBatch(ctx, &steps).Close()
	return more, err
}

// BeginEventEpoch starts a new epoch after a restore, and tells every reader.
func BeginEventEpoch(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, "select settlement.event_epoch(true), settlement.tell_every_reader('book.restored')")
	return err
}

// RecordsEvents reports whether the book does.
func RecordsEvents(ctx context.Context, db postgres.DB) (bool, error) {
	return collectOne(ctx, db, pgx.RowTo[bool], "select recording from settlement.event_settings", nil)
}

// SetRecording turns the recording of events on or off. To turn it on, it waits for each open transaction that has
// made a change with no event.
func SetRecording(ctx context.Context, tx pgx.Tx, on bool) error {
	const update = "update settlement.event_settings set recording = @on where recording <> @on"
	_, err := tx.Exec(ctx, update, Args{"on": on})
	return err
}

// OldEvents is what pruning may remove: the log's start, up to its first event that is too young or that a reader
// still needs.
type OldEvents struct {
	Count int64
	// KeptFor names the reader that keeps further old events from being removed, if one does.
	KeptFor string
}

// FindOldEvents looks at up to so many of the log's rows, or at all with NoLimit.
func FindOldEvents(ctx context.Context, db postgres.DB, horizon time.Time, rows int) (OldEvents, error) {
	return collectOne(ctx, db, pgx.RowToStructByPos[OldEvents], `
		with slowest as (select name, number from settlement.event_readers order by number, name limit 1),
		looked_at as not materialized (
			select last_number, event_count, kept_from, row_number() over (order by last_number) as n
			from settlement.event_log),
		first_kept as (
			select last_number - event_count as after,
			       kept_from < @horizon and last_number > (select number from slowest) as is_needed
			from looked_at
			where kept_from >= @horizon or last_number > (select number from slowest) or n > nullif(@rows, 0)
			order by last_number limit 1)
		select coalesce((select after from first_kept), last_number) - pruned_through,
		       coalesce((select name from slowest where (select is_needed from first_kept)), '')
		from settlement.event_numbers`,
		Args{"horizon": horizon, "rows": rows})
}

// PruneEvents removes some of the events that FindOldEvents finds. Call it until it removes none.
func PruneEvents(ctx context.Context, tx pgx.Tx, horizon time.Time) (OldEvents, error) {
	const rowsAtOnce = 1000
	if _, err := tx.Exec(ctx, "select from settlement.event_numbers for no key update"); err != nil {
		return OldEvents{}, err
	}
	old, err := FindOldEvents(ctx, tx, horizon, rowsAtOnce)
	if err != nil || old.Count == 0 {
		return old, err
	}
	_, err = tx.Exec(ctx, `
		with noted as (
			update settlement.event_numbers
			set pruned_through = pruned_through + @count, pruned_before = greatest(pruned_before, @horizon)
			returning pruned_through)
		delete from settlement.event_log where last_number <= (select pruned_through from noted)`,
		Args{"count": old.Count, "horizon": horizon})
	return old, err
}
