package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// RecentRunsOfFile gives the ids of the ten latest runs whose file had a hash. It looks back 90 days, so that its
// cost doesn't grow with the book.
func RecentRunsOfFile(ctx context.Context, db postgres.DB, sha256 string) ([]string, error) {
	return collect(ctx, db, pgx.RowTo[string], `
		select id from settlement.runs
		where first_received_at > now() - interval '90 days' and sha256 = @sha256
		order by first_received_at desc, number desc
		limit 10`,
		Args{"sha256": sha256})
}
