package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// The table settings has one row: book.Settings as JSON. Package book imports this one, so the functions here take
// those settings as "any".

// ErrNotConfigured means that the tables exist but hold no settings or schedule yet.
var ErrNotConfigured = errors.New("the book has no settings yet; run `settlebatch migrate`")

// ReadSettings decodes the settings into a *book.Settings.
func ReadSettings(ctx context.Context, db postgres.DB, into any) error {
	err := db.QueryRow(ctx, "select settings from settlement.settings").Scan(into)
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrNotConfigured
	}
	if err != nil {
		return fmt.Errorf("read the book's settings: %w", err)
	}
	return nil
}

// FourEyes reports whether the book has the four-eyes rule.
func FourEyes(ctx context.Context, db postgres.DB) (on bool, err error) {
	const query = "select coalesce((settings ->> 'four_eyes')::bool, false) from settlement.settings"
	err = db.QueryRow(ctx, query).Scan(&on)
	return on, err
}

// LockConfiguration lets one transaction at a time change the settings and the schedules.
func LockConfiguration(ctx context.Context, tx pgx.Tx) error {
	// Every release must lock the same name.
	_, err := tx.Exec(ctx, "select pg_advisory_xact_lock(hashtextextended('settlebatch schedules', 0))")
	return err
}

// PermitWeakening lets the rest of the transaction make the changes that need two people under the four-eyes rule,
// which the database refuses to all others. Whoever calls it must get the second person's approval before the commit.
func PermitWeakening(ctx context.Context, tx postgres.DB) error {
	_, err := tx.Exec(ctx, "select set_config('settlement.weakening_permitted', pg_current_xact_id()::text, true)")
	return err
}

// SaveSettings stores a book.Settings.
func SaveSettings(ctx context.Context, db postgres.DB, settings any) error {
	_, err := db.Exec(ctx, `
		insert into settlement.settings (settings) values (@settings)
		on conflict (singleton) do update set settings = excluded.settings`,
		Args{"settings": settings})
	return err
}

// Stamp is the time and the numbers that one submission gives its orders.
type Stamp struct {
	// Now is never earlier than the latest cutoff.
	Now time.Time
	// FirstSeq is the first of 10,000 numbers that no other order will get.
	FirstSeq int64
}

// QueueStamp takes a stamp, and decodes the settings into a *book.Settings. Queue it after the intake locks. In a
// book with no settings the batch fails with pgx.ErrNoRows.
func QueueStamp(batch *pgx.Batch, stamp *Stamp, settings any) {
	batch.Queue(`
		select settings, nextval('settlement.order_numbers'), settlement.book_time(@host)
		from settlement.settings`,
		Args{"host": time.Now()}).QueryRow(scanInto(settings, &stamp.FirstSeq, &stamp.Now))
}
