package lookup

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/store"
)

// SenderOf gives the person who sent an order or its run, or "" if the book doesn't know.
func SenderOf(ctx context.Context, pool *pgxpool.Pool, payer, id string) (string, error) {
	senders, err := collect(ctx, pool, pgx.RowTo[string], `
		select coalesce(o.sender, (select person from settlement.runs where number = o.run), '')
		from settlement.order_records o
		where (payer, id) = (@payer, @id)
		order by attempt
		limit 1`,
		store.Args{"payer": payer, "id": id})
	if err != nil {
		return "", fmt.Errorf("look up who sent the order: %w", err)
	}
	if len(senders) == 0 {
		return "", nil
	}
	return senders[0], nil
}
