package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// ReadMessage gives a batch's message, which is empty once the batch has been pruned.
func ReadMessage(ctx context.Context, db postgres.DB, batchID string) ([]byte, error) {
	return collectOne(ctx, db, pgx.RowTo[[]byte],
		"select message from settlement.batch_records where id = @id", Args{"id": batchID})
}
