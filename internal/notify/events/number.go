package events

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// ErrReadOnly is the error of Number on a standby, or for a role that only reads. It comes only while events wait.
var ErrReadOnly = errors.New("some events wait for their numbers, which this connection may not give")

// Number gives numbers to the events that were committed before the call, so that Read sees them. If none waits, it
// takes one query and no lock.
func Number(ctx context.Context, pool *pgxpool.Pool) error {
	queue, err := store.ReadEventQueue(ctx, pool)
	if err != nil {
		return fmt.Errorf("look for new events: %w", err)
	}
	if queue.LastID != 0 && !queue.MayNumber {
		return ErrReadOnly
	}
	for more := queue.LastID != 0; more; {
		err := postgres.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
			more, err = store.NumberEvents(ctx, tx, queue.LastID)
			return err
		})
		if err != nil {
			return fmt.Errorf("number events: %w", err)
		}
	}
	return nil
}
