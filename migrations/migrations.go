// Package migrations creates and upgrades the tables: the order book in schema
// settlement, and the consumer's inbox in schema settlement_consumer.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"example.com/settlebatch/internal/infra/postgres"
)

//go:embed book/*.sql inbox/*.sql
var files embed.FS

// ErrBehind is wrapped by the checks' errors when tables are missing or out of date.
var ErrBehind = errors.New("run `settlebatch migrate`")

// set is the migrations of one schema.
type set struct{ folder, schema string }

var (
	book  = set{folder: "book", schema: "settlement"}
	inbox = set{folder: "inbox", schema: "settlement_consumer"}
)

// Apply brings the order book and the inbox up to date. Any number of hosts may
// run it at once.
func Apply(ctx context.Context, pool *pgxpool.Pool) error { return apply(ctx, pool, book, inbox) }

// ApplyInbox brings only the inbox up to date, for a consumer with its own database.
func ApplyInbox(ctx context.Context, pool *pgxpool.Pool) error { return apply(ctx, pool, inbox) }

// Check reports whether the order book has every migration of this build.
func Check(ctx context.Context, pool *pgxpool.Pool) error { return book.check(ctx, pool) }

// CheckInbox reports whether the inbox has every migration of this build.
func CheckInbox(ctx context.Context, pool *pgxpool.Pool) error { return inbox.check(ctx, pool) }

func apply(ctx context.Context, pool *pgxpool.Pool, sets ...set) (err error) {
	config := pool.Config().ConnConfig
	config.Tracer = nil // A tracer may cut statements short, and a migration can be long.
	db := stdlib.OpenDB(*config)
	defer func() { err = errors.Join(err, db.Close()) }()

	// The lock belongs to a transaction, where goose's own belongs to a session,
	// so it works behind a pooler too and covers the creation of the schemas.
	guard, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	defer func() { err = errors.Join(err, guard.Rollback()) }()
	if err := takeTurn(ctx, guard); err != nil {
		return fmt.Errorf("wait for another host's migration: %w", err)
	}
	for _, s := range sets {
		if err := s.up(ctx, db); err != nil {
			return fmt.Errorf("migrate schema %s: %w", s.schema, err)
		}
	}
	return nil
}

// turnPatience is how long a host waits for another's migration.
const turnPatience = 10 * time.Minute

// takeTurn asks for the lock again and again, where it could wait in one statement. An index that is built
// concurrently waits for every running statement, so the two hosts would then wait for each other.
func takeTurn(ctx context.Context, guard *sql.Tx) error {
	if _, err := guard.ExecContext(ctx, "set local idle_in_transaction_session_timeout = 0"); err != nil {
		return err
	}
	deadline := time.Now().Add(turnPatience)
	for {
		// With the simple protocol no portal is left open, whose snapshot such a build would wait for too.
		const try = "select pg_try_advisory_xact_lock(hashtextextended('settlebatch migrations', 0))"
		var taken bool
		err := guard.QueryRowContext(ctx, try, pgx.QueryExecModeSimpleProtocol).Scan(&taken)
		if err != nil || taken {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("it has not ended in %s; try again when it has", turnPatience)
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s set) up(ctx context.Context, db *sql.DB) error {
	// CREATE SCHEMA IF NOT EXISTS needs the right to create one even where it exists.
	var exists bool
	if err := db.QueryRowContext(ctx, "select to_regnamespace($1) is not null", s.schema).Scan(&exists); err != nil {
		return err
	}
	if !exists {
		if _, err := db.ExecContext(ctx, "create schema "+s.schema); err != nil {
			return err
		}
	}
	folder, err := fs.Sub(files, s.folder)
	if err != nil {
		return err
	}
	store, err := s.grantingStore()
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectCustom, db, folder,
		goose.WithStore(store), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	return upWhenTablesAreFree(ctx, provider)
}

// busyTablesPatience is how long a migration goes on trying to get its locks.
const busyTablesPatience = 10 * time.Minute

// upWhenTablesAreFree tries a migration again for as long as other transactions are in its way.
//
// All who need a table queue behind a migration that waits for it. So each migration gives up after a fifth of a
// second, which also comes before PostgreSQL would end a payment's transaction to break a deadlock.
func upWhenTablesAreFree(ctx context.Context, provider *goose.Provider) error {
	deadline := time.Now().Add(busyTablesPatience)
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		_, err := provider.Up(ctx)
		isBusy := postgres.Is(err, postgres.LockNotAvailable) || postgres.Is(err, postgres.Deadlock)
		if !isBusy {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("its tables were in use for %s on end; look for a long transaction, such as a dump "+
				"or an import, and try again when that has ended: %w", busyTablesPatience, err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		}
	}
}

// check accepts a schema that is ahead, so that old replicas run on during an upgrade.
func (s set) check(ctx context.Context, pool *pgxpool.Pool) error {
	names, err := fs.Glob(files, s.folder+"/*.sql")
	if err != nil {
		return err
	}
	want, err := goose.NumericComponent(slices.Max(names))
	if err != nil {
		return err
	}
	have, err := s.version(ctx, pool)
	if err != nil {
		return fmt.Errorf("read the version of schema %s: %w", s.schema, err)
	}
	if have < want {
		return fmt.Errorf("schema %s is at version %d and this build needs %d: %w", s.schema, have, want, ErrBehind)
	}
	return nil
}

// version is the newest migration that the database has, or 0 if it has none.
func (s set) version(ctx context.Context, pool *pgxpool.Pool) (int64, error) {
	const undefinedTable = "42P01"
	var version int64
	err := pool.QueryRow(ctx, "select coalesce(max(version_id), 0) from "+s.schema+".migrations").Scan(&version)
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Code == undefinedTable {
		return 0, nil
	}
	return version, err
}
