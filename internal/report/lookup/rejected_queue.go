package lookup

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/store"
)

// SumRejectedQueue adds up the undecided orders for each currency. The payer and the currency may be empty.
func SumRejectedQueue(ctx context.Context, pool *pgxpool.Pool, payer, currency string) ([]tally.Total, error) {
	totals, err := collect(ctx, pool, pgx.RowToStructByPos[tally.Total], `
		select currency, count(*), sum(settlement.major_units(amount_minor, digits))::text
		from (`+selectUndecidedOrders+`) o
		where @currency in ('', currency)
		group by currency
		order by currency`,
		store.Args{"payer": payer, "currency": currency})
	if err != nil {
		return nil, fmt.Errorf("add up the rejected orders: %w", err)
	}
	return totals, nil
}
