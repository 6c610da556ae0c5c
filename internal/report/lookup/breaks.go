package lookup

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// The front ends may not import the store, so they name its types through these aliases.
type (
	// Break is something that the bank said that doesn't agree with the book.
	Break = store.Break
	// BreakQuery chooses breaks. The zero value, given a limit, chooses the open ones.
	BreakQuery = store.BreakQuery
	// BreakPage is some breaks, the oldest first.
	BreakPage = store.BreakPage
)

// Breaks lists a page of breaks.
func Breaks(ctx context.Context, pool *pgxpool.Pool, q BreakQuery) (page BreakPage, err error) {
	if err := checkLimit(q.Limit); err != nil {
		return BreakPage{}, err
	}
	// A version is about the present, so it has no place in a day's proof.
	q.WithVersions = q.OpenAt.IsZero()
	err = postgres.InTx(ctx, pool, func(tx pgx.Tx) error {
		page, err = store.ListBreaks(ctx, tx, q)
		return err
	})
	return page, err
}
