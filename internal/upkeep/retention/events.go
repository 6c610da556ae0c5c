package retention

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// pruneEvents removes the events from before the horizon, or counts them in a dry run. They go to no archive, since
// they say nothing that the book and the batches' archives don't.
func (p Policy) pruneEvents(ctx context.Context, pool *pgxpool.Pool, horizon time.Time, done *Result) error {
	for {
		var old store.OldEvents
		err := postgres.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
			if p.DryRun {
				old, err = store.FindOldEvents(ctx, tx, horizon, store.NoLimit)
			} else {
				old, err = store.PruneEvents(ctx, tx, horizon)
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("prune events: %w", err)
		}
		done.Events += old.Count
		done.EventsKeptFor = old.KeptFor
		if p.DryRun || old.Count == 0 {
			return nil
		}
	}
}
