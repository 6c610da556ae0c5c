// Package book is the order book in PostgreSQL: it takes orders in and steers them
// until their cutoff, in transactions that can have an after-commit hook.
package book

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
)

// Book is safe for concurrent use, by any number of processes.
type Book struct {
	pool    *pgxpool.Pool
	singles gatherer
}

// New returns the book in a database that `settlebatch migrate` has set up.
func New(pool *pgxpool.Pool) *Book {
	return &Book{pool: pool, singles: gatherer{turn: make(chan struct{}, groupsAtOnce)}}
}

// Tx is a transaction on the book.
type Tx struct {
	pg          pgx.Tx
	intake      intakeLocks
	afterCommit []func(context.Context)
	// sawRepeat is set once an order turns out to be in the book already.
	sawRepeat bool
	// begin is empty in a caller's transaction.
	begin postgres.Beginning
}

// InTx runs fn in a transaction, and then the hooks that fn registered. They run
// only when the commit is known to have succeeded: a rollback runs none, and nor
// does a COMMIT whose reply was lost.
func (b *Book) InTx(ctx context.Context, fn func(*Tx) error) error {
	return b.inTx(ctx, postgres.DefaultTx, fn)
}

func (b *Book) inTx(ctx context.Context, begin postgres.Beginning, fn func(*Tx) error) error {
	tx := Tx{begin: begin}
	err := begin.InTx(ctx, b.pool, func(pg pgx.Tx) error {
		tx.pg = pg
		return fn(&tx)
	})
	if err != nil {
		return err
	}
	for _, hook := range tx.afterCommit {
		hook(ctx)
	}
	return nil
}

// AfterCommit registers a hook. It is only a short cut: the process can die
// before it runs, so what it does must also follow from what was committed.
func (tx *Tx) AfterCommit(hook func(context.Context)) { tx.afterCommit = append(tx.afterCommit, hook) }

// Exec runs a statement in the transaction.
func (tx *Tx) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return tx.pg.Exec(ctx, sql, args...)
}

// Query runs a query in the transaction.
func (tx *Tx) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return tx.pg.Query(ctx, sql, args...)
}

// SendBatch runs several statements in the transaction, in one round trip.
func (tx *Tx) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	return tx.pg.SendBatch(ctx, batch)
}

// QueryRow runs a query for one row in the transaction.
func (tx *Tx) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return tx.pg.QueryRow(ctx, sql, args...)
}
