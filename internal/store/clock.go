package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/infra/postgres"
)

// The table clock has one row, with the latest reading of the database's clock that was believed. The function
// settlement.believed_time judges a reading by that and by the host's time, so each statement that dates something
// passes the host's time along.

// ClockTolerance is how far a clock, or a time in the book, may be out before it is doubted. settlement.believed_time
// has the same figure.
const ClockTolerance = 5 * time.Minute

// ErrClock is wrapped by the error for work that must wait until the clock, or the book's times, are right.
var ErrClock = errors.New("see the runbook in docs/monitoring.md")

// ConfirmClockCommand is what a person runs to vouch for the database's clock, and to rewind a book that is ahead.
const ConfirmClockCommand = "`settlebatch clock confirm --time … --reason …`"

// Clock is one reading of the database's clock, with the book's verdict on it.
type Clock struct {
	Host, Database time.Time
	// Believed is Database, unless that can't be real.
	Believed time.Time
	// Sealed is the latest cutoff. No order is stamped before it.
	Sealed time.Time
}

const sealedThrough = `
	(select timestamptz 'epoch' + last_value * interval '1 microsecond' from settlement.sealed_through)`

// ReadClock reads the database's clock.
func ReadClock(ctx context.Context, db postgres.DB) (Clock, error) {
	clock, err := collectOne(ctx, db, pgx.RowToStructByPos[Clock], `
		select @host::timestamptz, reading, settlement.believed_time(@host, reading), `+sealedThrough+`
		from clock_timestamp() reading`,
		Args{"host": time.Now()})
	if err != nil {
		return Clock{}, fmt.Errorf("read the database's clock: %w", err)
	}
	return clock, nil
}

// Doubted reports whether the reading can't be real.
func (c Clock) Doubted() bool { return !c.Believed.Equal(c.Database) }

// Skew is how far the database's clock is ahead of the host's.
func (c Clock) Skew() time.Duration { return c.Database.Sub(c.Host) }

// DescribeSkew gives "2d 0h ahead of this host's".
func (c Clock) DescribeSkew() string {
	side := "ahead of"
	if c.Skew() < 0 {
		side = "behind"
	}
	return fmt.Sprintf("%s %s this host's", render.Age(c.Skew().Abs().Round(time.Minute)), side)
}

// CheckForClose returns an error if a window with this time as its cutoff could pay orders before their date.
func (c Clock) CheckForClose() error {
	if c.Doubted() {
		return fmt.Errorf("the database's clock is %s, so no window can close; put the wrong clock right, and %w",
			c.DescribeSkew(), ErrClock)
	}
	if c.Sealed.Sub(c.Database) > ClockTolerance {
		return fmt.Errorf("the book has a cutoff in the future, at %s, so no window can close; run %s, and %w",
			c.Sealed.UTC().Format(time.RFC3339), ConfirmClockCommand, ErrClock)
	}
	return nil
}

// BelieveClock notes a reading as real. To spare an idle book some writes, it lets the note be some seconds old.
func BelieveClock(ctx context.Context, db postgres.DB, reading time.Time) error {
	_, err := db.Exec(ctx, `
		update settlement.clock set believed_at = @reading, refusing = false
		where refusing or @reading not between believed_at - interval '10 s' and believed_at + interval '10 s'`,
		Args{"reading": reading})
	return err
}

// RefuseClock notes that a reading was not believed. It reports false if that is known already.
func RefuseClock(ctx context.Context, db postgres.DB, clock Clock) (first bool, err error) {
	tag, err := db.Exec(ctx, "update settlement.clock set refusing = true, refused_at = @at where not refusing",
		Args{"at": clock.Believed})
	return tag.RowsAffected() > 0, err
}

const tellHostTime = "select set_config('settlement.host_time', @host, true)"

func hostTimeArgs() Args { return Args{"host": time.Now().UTC().Format(time.RFC3339Nano)} }

// TellHostTime makes the rest of the transaction date its rows by the believed time.
func TellHostTime(ctx context.Context, tx postgres.DB) error {
	_, err := tx.Exec(ctx, tellHostTime, hostTimeArgs())
	return err
}

// QueueHostTime is TellHostTime as part of a batch.
func QueueHostTime(batch *pgx.Batch) { batch.Queue(tellHostTime, hostTimeArgs()) }

// BookTime gives the believed time, but never one before the latest cutoff.
func BookTime(ctx context.Context, db postgres.DB) (time.Time, error) {
	return collectOne(ctx, db, pgx.RowTo[time.Time], "select settlement.book_time(@host)", Args{"host": time.Now()})
}

// SealThrough sees to it that nothing more is dated before a time that has passed, even if the clock steps back.
func SealThrough(ctx context.Context, db postgres.DB, at time.Time) error {
	_, err := db.Exec(ctx, "select settlement.seal_through(@microseconds)", Args{"microseconds": at.UnixMicro()})
	return err
}

// BookAheadBy gives how far the book's latest time is beyond now, or zero if that is within the tolerance. A book gets
// ahead if it believed a clock that was ahead. An order that waits for its settle_on doesn't count.
func BookAheadBy(ctx context.Context, db postgres.Batcher, now time.Time) (time.Duration, error) {
	var latest time.Time
	var batch pgx.Batch
	// The index of received_at can only be read as a bitmap, so postgres.OnIndexes won't do.
	batch.Queue(`select
		set_config('enable_seqscan', 'off', true),
		set_config('enable_bitmapscan', 'on', true),
		set_config('jit', 'off', true)`)
	batch.Queue(`
		select greatest(`+sealedThrough+`,
			(select max(decided_through) from settlement.schedules),
			(select max(received_at) from settlement.order_records where received_at > @limit),
			(select max(at) from settlement.order_events),
			(select max(ends_at) from settlement.day_reports))`,
		Args{"limit": now.Add(ClockTolerance)}).QueryRow(scanInto(&latest))
	if err := db.SendBatch(ctx, &batch).Close(); err != nil {
		return 0, fmt.Errorf("look for times in the future: %w", err)
	}
	if ahead := latest.Sub(now); ahead > ClockTolerance {
		return ahead, nil
	}
	return 0, nil
}
