package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// An order with a long id goes to the bank under a short form of it, which the index order_short_id leads back from.

// FullID is SQL for the id of the payer's order whose short form is shortID, or null. Both arguments are SQL too. It
// also finds an order whose own id is just like a short form, but none with any other id.
func FullID(payer, shortID string) string {
	return `(
		select long.id from settlement.order_records long
		where long.payer = ` + payer + ` and settlement.short_id(long.id) = ` + shortID + `
		  and settlement.is_long_or_lookalike(long.id)
		  -- For any other text, this saves a look at the index.
		  and settlement.is_long_or_lookalike(` + shortID + `)
		limit 1)`
}

// FullIDs gives FullID of each key in turn, or "" where there is none.
func FullIDs(ctx context.Context, db postgres.DB, keys []OrderKey) ([]string, error) {
	return collect(ctx, db, pgx.RowTo[string], `
		select coalesce(`+FullID("k.payer", "k.id")+`, '')
		from unnest(@payers::text[], @ids::text[]) with ordinality k (payer, id, n)
		order by n`,
		Args{
			"payers": column(keys, func(k *OrderKey) string { return k.Payer }),
			"ids":    column(keys, func(k *OrderKey) string { return k.ID }),
		})
}
