package consumer

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// beginSQL is one round trip. It makes the server end the transaction of a consumer that has
// frozen (transaction_timeout exists from PostgreSQL 17), and makes the commit durable even where
// that is not the default: a receipt is sent on the strength of it.
//
// The cursor fails any COMMIT but commitSQL. A deferred trigger could do that too, but a handler's
// SET CONSTRAINTS ALL IMMEDIATE would fire it.
const (
	beginSQL = `BEGIN ISOLATION LEVEL READ COMMITTED;
		SET LOCAL idle_in_transaction_session_timeout = %[1]d;
		SELECT set_config('statement_timeout', '%[1]d', true) WHERE current_setting('statement_timeout') = '0';
		SELECT set_config('transaction_timeout', '%[1]d', true) WHERE current_setting('transaction_timeout', true) = '0';
		SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
		DECLARE settlement_consumer_guard CURSOR WITH HOLD FOR SELECT settlement_consumer.refuse_commit()`
	commitSQL = `CLOSE settlement_consumer_guard; COMMIT`

	rollbackTimeout = time.Second
)

// The values of pgconn's TxStatus.
const (
	noTransaction     = 'I'
	failedTransaction = 'E'
)

// inboxTx is the transaction of one attempt. It keeps its connection until end, so that the
// connection's state can be read after a failure.
type inboxTx struct {
	pgx.Tx
	conn *pgxpool.Conn
	log  *slog.Logger
	done bool
}

// begin takes SQL to run just before the commit, in the same round trip.
func (c *Consumer) begin(ctx context.Context, beforeCommit string) (*inboxTx, error) {
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	conn, err := c.cfg.DB.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	limit := c.cfg.HandlerTimeout + c.cfg.Lease
	tx, err := conn.BeginTx(ctx, pgx.TxOptions{BeginQuery: fmt.Sprintf(beginSQL, limit.Milliseconds()), CommitQuery: beforeCommit + commitSQL})
	if err != nil {
		conn.Release()
		return nil, err
	}
	return &inboxTx{Tx: tx, conn: conn, log: c.log}, nil
}

func (tx *inboxTx) wire() *pgconn.PgConn { return tx.conn.Conn().PgConn() }

// commit blames the batch only for the server's definite refusal, such as a deferred constraint.
func (tx *inboxTx) commit(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	err := tx.Commit(ctx)
	switch {
	case err == nil:
		return nil
	case hasSQLState(err, "22", "23", "34", "42", "P0"): // data, a constraint, the guard gone, a trigger's SQL or RAISE
		return fmt.Errorf("commit: %w", err)
	default:
		return Outage(fmt.Errorf("the commit's outcome is unknown, so the inbox will be asked: %w", err))
	}
}

// end rolls back what was not committed, and gives the connection up. It may be called twice.
func (tx *inboxTx) end(ctx context.Context) {
	if tx.done {
		return
	}
	tx.done = true
	defer tx.conn.Release()
	if tx.wire().IsClosed() || tx.wire().TxStatus() == noTransaction {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rollbackTimeout)
	defer cancel()
	if err := tx.Rollback(ctx); err != nil {
		tx.log.WarnContext(ctx, "could not roll back; closing the connection does it instead", "error", err)
	}
}

type execer interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
}

func exec(ctx context.Context, db execer, sql string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	_, err := db.Exec(ctx, sql, args...)
	return err
}
