package proof

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
)

// keepAlivePause is well within the time that a postgres.SnapshotTx may be idle.
const keepAlivePause = 10 * time.Second

// reading is some queries that change nothing.
type reading func(context.Context, pgx.Tx) error

// sideBySide runs two readings at once. Both see the book exactly as tx does, which must be a postgres.SnapshotTx.
//
// The first runs in tx, and the second on another connection. If the pool has given none by the time the first is
// done, the second runs in tx too. So callers that hold all of the pool's connections never wait for one another.
func sideBySide(ctx context.Context, pool *pgxpool.Pool, tx pgx.Tx, first, second reading) error {
	twin, err := twinOf(ctx, tx)
	if err != nil {
		return err
	}
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	acquiring, stopAcquiring := context.WithCancel(ctx)
	var hadConnection bool
	var secondErr error
	done := make(chan struct{})
	go func() {
		defer close(done)
		if conn, err := pool.Acquire(acquiring); err == nil {
			defer conn.Release()
			hadConnection = true
			secondErr = pgx.BeginTxFunc(ctx, conn, twin, func(tx pgx.Tx) error { return second(ctx, tx) })
		}
	}()

	err = first(ctx, tx)
	stopAcquiring()
	if err == nil {
		err = keepAliveUntil(ctx, tx, done)
	}
	switch {
	case err != nil:
		giveUp()
		<-done
		return err
	case hadConnection:
		return secondErr
	default:
		return second(ctx, tx)
	}
}

// twinOf says how to begin a transaction that has the snapshot of tx, and its limit on a statement.
func twinOf(ctx context.Context, tx pgx.Tx) (pgx.TxOptions, error) {
	var settings string
	err := tx.QueryRow(ctx, `
		select format('set transaction snapshot %L; set local statement_timeout = %L',
		              pg_export_snapshot(), current_setting('statement_timeout'))`).Scan(&settings)
	if err != nil {
		return pgx.TxOptions{}, fmt.Errorf("export the snapshot: %w", err)
	}
	return pgx.TxOptions{BeginQuery: string(postgres.SnapshotTx) + "; " + settings}, nil
}

// keepAliveUntil keeps the server from ending tx as idle.
func keepAliveUntil(ctx context.Context, tx pgx.Tx, done <-chan struct{}) error {
	for {
		select {
		case <-done:
			return nil
		case <-time.After(keepAlivePause):
			if _, err := tx.Exec(ctx, "select"); err != nil {
				return err
			}
		}
	}
}
