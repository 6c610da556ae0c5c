// Package postgres opens pools and runs transactions, with a bound on every wait.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout   = 5 * time.Second
	statementTimeout = 30 * time.Second
	rollbackTimeout  = 5 * time.Second
	defaultPoolSize  = 16
)

// DB is a pool or a transaction.
type DB interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// Open makes a pool, without connecting yet. A statement whose context has no
// deadline gets one, so a silent server can't keep a caller waiting for ever.
func Open(ctx context.Context, url string) (*pgxpool.Pool, error) {
	return OpenWithLog(ctx, url, slog.Default())
}

// OpenWithLog is Open with a log, for certificates that can't be reloaded.
func OpenWithLog(ctx context.Context, url string, log *slog.Logger) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// pgx's own error repeats the address, and can't always find the password in it.
		return nil, errors.New("not a PostgreSQL address such as postgres://user:password@localhost:5432/settlebatch")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultPoolSize
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	if config.ConnConfig.RuntimeParams["application_name"] == "" {
		config.ConnConfig.RuntimeParams["application_name"] = "settlebatch"
	}
	config.PingTimeout = connectTimeout
	config.ConnConfig.Tracer = deadlines{}
	config.ConnConfig.OnNotice = noteCancelledWait
	config.ConnConfig.OnPgError = closeIfReadOnly(config.ConnConfig.OnPgError)
	config.BeforeConnect = reloadCertificates(url, config.ConnConfig, log)
	leader := new(follower)
	config.AfterConnect = leader.noteServer
	config.ShouldPing = leader.shouldPing
	config.PrepareConn = func(_ context.Context, conn *pgx.Conn) (usable bool, err error) {
		return leader.isCurrent(conn) && CheckReplicated(conn.PgConn()) == nil, nil
	}
	return pgxpool.NewWithConfig(ctx, config)
}

// ErrCommitUnknown marks a COMMIT that got no answer, from the server or its standby: it may have taken effect.
var ErrCommitUnknown = errors.New("the outcome of COMMIT is unknown")

// Beginning is the SQL that starts a transaction.
type Beginning string

// DefaultTx starts most of our transactions.
var DefaultTx = Begin(20 * time.Second)

// SnapshotTx starts a long reading that sees the database as it was at one moment.
const SnapshotTx Beginning = `begin isolation level repeatable read read only;
	set local idle_in_transaction_session_timeout = '60s';
	set local jit = off;
	set local work_mem = '64MB';
	set local random_page_cost = 1.1`

// Begin makes the start of a transaction that waits up to lockTimeout for each lock.
//
// The timeouts free the locks of a process that stalls or is cut off. The
// planner's settings keep key and range look-ups on their indexes: just after a
// large import the statistics still describe an empty table, and sorting a whole
// range for each page of it would take quadratic time.
func Begin(lockTimeout time.Duration) Beginning {
	return Beginning(fmt.Sprintf(`begin isolation level read committed;
		set local idle_in_transaction_session_timeout = '20s';
		set local lock_timeout = %d;
		set local tcp_user_timeout = '20s';
		set local jit = off;
		set local enable_seqscan = off;
		set local enable_bitmapscan = off;
		set local enable_sort = off`,
		lockTimeout.Milliseconds()))
}

// InTx commits what fn did, or rolls it back if fn fails or panics.
func InTx(ctx context.Context, pool *pgxpool.Pool, fn func(pgx.Tx) error) error {
	return DefaultTx.InTx(ctx, pool, fn)
}

// On is InTx for one pool.
func On(pool *pgxpool.Pool) func(context.Context, func(pgx.Tx) error) error {
	return func(ctx context.Context, fn func(pgx.Tx) error) error { return InTx(ctx, pool, fn) }
}

// InTx is the package's InTx, with this beginning.
func (b Beginning) InTx(ctx context.Context, pool *pgxpool.Pool, fn func(pgx.Tx) error) error {
	return OnConnection(ctx, pool, func(conn *pgxpool.Conn) error {
		tx, err := conn.BeginTx(ctx, pgx.TxOptions{BeginQuery: string(b)})
		if err != nil {
			return fmt.Errorf("begin a transaction: %w", err)
		}
		return finish(ctx, tx, fn)
	})
}

// InSavepoint is InTx within tx, which can go on after an error.
func InSavepoint(ctx context.Context, tx pgx.Tx, fn func(pgx.Tx) error) error {
	savepoint, err := tx.Begin(ctx)
	if err != nil {
		return fmt.Errorf("begin a savepoint: %w", err)
	}
	return finish(ctx, savepoint, fn)
}

// Copy runs a COPY FROM STDIN with data that is encoded already.
func Copy(ctx context.Context, tx pgx.Tx, sql string, data io.Reader) error {
	ctx = bound(ctx)
	defer release(ctx)
	_, err := tx.Conn().PgConn().CopyFrom(ctx, data, sql)
	return err
}

// finish runs fn in tx, and then commits or rolls back.
func finish(ctx context.Context, tx pgx.Tx, fn func(pgx.Tx) error) error {
	defer func() {
		// With a cancelled context pgx would close the connection instead. It does so
		// too if the rollback fails, and that rolls back just as well.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rollbackTimeout)
		defer cancel()
		_ = tx.Rollback(ctx)
	}()
	if err := fn(tx); err != nil {
		return err
	}
	err := tx.Commit(ctx)
	switch {
	case err == nil:
		return nil
	case commitRefused(err):
		return fmt.Errorf("commit: %w", err)
	default:
		return fmt.Errorf("%w: %w", ErrCommitUnknown, err)
	}
}

// commitRefused reports whether a COMMIT's error proves that it rolled back. One of severity FATAL
// doesn't: the server may have ended the session after the commit.
func commitRefused(err error) bool {
	if errors.Is(err, pgx.ErrTxCommitRollback) {
		return true
	}
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Severity == "ERROR"
}

// Storable reports whether PostgreSQL can take s as text. A look-up of other text would fail,
// so a caller can answer "not found" without asking.
func Storable(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

// The SQLSTATE codes that callers tell apart.
const (
	UniqueViolation  = "23505"
	Deadlock         = "40P01"
	LockNotAvailable = "55P03"
)

// Is reports whether err is a server's error with the given SQLSTATE.
func Is(err error, code string) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Code == code
}
