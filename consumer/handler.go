package consumer

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/settlebatch/settlement"
)

// stage runs the handler in tx. If it returns nil, tx is fit to commit.
func (c *Consumer) stage(ctx context.Context, tx *inboxTx, batch settlement.Batch) (name string, err error) {
	lent := &lentTx{Tx: tx.Tx, wire: tx.wire()}
	overran, err := c.call(ctx, batch, func(ctx context.Context) (err error) {
		name, err = c.effect.Stage(ctx, lent, batch)
		return err
	})
	if err == nil && overran {
		// The server may have ended the transaction. To learn that from COMMIT would look like an
		// outage, and a handler that is always too slow would be tried for ever.
		if err = exec(ctx, tx, "SELECT"); err != nil {
			err = c.tooSlow(errors.New("its transaction has ended"))
		}
	}
	wire := tx.wire()
	switch {
	case wire.IsClosed():
		tx.end(ctx)
		return "", c.blameLostConnection(ctx, err, overran)
	case wire.TxStatus() == noTransaction:
		return "", Permanent(errors.Join(errors.New("the handler ended the transaction with SQL of its own"), err))
	case err != nil:
		return "", err
	case lent.rolledBack:
		return "", errors.New("the handler rolled back but returned no error")
	case wire.IsBusy():
		return "", errors.New("the handler left rows or a batch of queries open")
	case wire.TxStatus() == failedTransaction:
		return "", errors.New("a statement of the handler failed, but it returned no error")
	}
	return name, nil
}

// blameLostConnection tells an outage from a slow handler: pgx also closes a connection whose
// query outlasts its context. The handler is to blame only if the database answers now.
func (c *Consumer) blameLostConnection(ctx context.Context, err error, overran bool) error {
	if err == nil {
		return Outage(errors.New("the connection to PostgreSQL was lost"))
	}
	timedOut := overran || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled)
	if !timedOut || is[*outage](err) || exec(ctx, c.cfg.DB, "SELECT") != nil {
		return Outage(err)
	}
	// Not wrapped: the broken connection inside it would pass for an outage.
	return errors.New(err.Error())
}

// call runs the user's code under its time limit, and makes what it returns safe to log.
func (c *Consumer) call(ctx context.Context, batch settlement.Batch, fn func(context.Context) error) (overran bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.cfg.HandlerTimeout)
	defer cancel()
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("the handler panicked: %v", value)
			c.log.ErrorContext(ctx, "the handler panicked", "batch_id", batch.ID, "stack", string(debug.Stack()))
		}
		err = redact(err, batch.Orders)
		if overran = errors.Is(ctx.Err(), context.DeadlineExceeded); overran && err != nil {
			err = c.tooSlow(err)
		}
	}()
	return false, fn(ctx)
}

func (c *Consumer) tooSlow(err error) error {
	return fmt.Errorf("the handler took longer than its timeout of %s: %w", c.cfg.HandlerTimeout, err)
}

// lentTx is the transaction as a handler sees it. Commit and Rollback only note the handler's
// wish, so code that ends with "defer tx.Rollback; return tx.Commit" works unchanged.
type lentTx struct {
	pgx.Tx
	wire                  *pgconn.PgConn
	committed, rolledBack bool
}

func (tx *lentTx) Commit(context.Context) error   { return tx.note(&tx.committed) }
func (tx *lentTx) Rollback(context.Context) error { return tx.note(&tx.rolledBack) }

func (tx *lentTx) note(wish *bool) error {
	if tx.committed || tx.rolledBack {
		return pgx.ErrTxClosed
	}
	*wish = true
	return nil
}

// Exec closes the transaction once SQL has ended it. Later statements would otherwise commit one
// by one, with no inbox row.
func (tx *lentTx) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	tag, err := tx.Tx.Exec(ctx, sql, args...)
	if tx.wire.TxStatus() == noTransaction && !errors.Is(err, pgx.ErrTxClosed) {
		err = errors.Join(err, tx.Tx.Rollback(ctx))
	}
	return tag, err
}
