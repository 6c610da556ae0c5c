package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
)

// AwaitStandby makes db's commit wait until the synchronous standby has all that db has seen. A transaction that
// writes nothing needs it before it answers "that is done already"; postgres/standby.go says why.
//
// It takes the lock that intake takes in any case, which holds up nothing but the removal of a schedule.
func AwaitStandby(ctx context.Context, db postgres.DB) error {
	_, err := db.Exec(ctx, "select settlement.await_standby() where "+postgres.HasStandby)
	if err != nil {
		return fmt.Errorf("wait for the synchronous standby: %w", err)
	}
	return nil
}

// ReadReplicated calls read, and gives its batches once the synchronous standby has them too.
func ReadReplicated(
	ctx context.Context, pool *pgxpool.Pool, read func(postgres.Batcher) (Outgoing, error),
) (Outgoing, error) {
	var out Outgoing
	err := postgres.OnConnection(ctx, pool, func(conn *pgxpool.Conn) (err error) {
		out, err = read(conn)
		if err != nil || len(out.Batches) == 0 {
			return err
		}
		return AwaitStandby(ctx, conn)
	})
	if err != nil {
		return Outgoing{}, err
	}
	return out, nil
}
