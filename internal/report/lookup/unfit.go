package lookup

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/store"
)

// unfitOrders finds the orders that a close has held. Their senders were told that they were accepted.
func (in inspector) unfitOrders(ctx context.Context) ([]Problem, error) {
	describe := func(row pgx.CollectableRow) (Problem, error) {
		var count int
		var payer string
		err := row.Scan(&count, &payer)
		const summary = "The close has held %s that the schedule's format can't carry. The first is of payer %s."
		return Problem{
			Kind:    "unfit_orders",
			Summary: fmt.Sprintf(summary, render.Count(count, "order", "orders"), payer),
			NextStep: "Run `settlebatch orders list --status HELD`; `orders show` gives the reason. " +
				"Mend the directory and release the order, or else cancel it and have it sent again under a new id.",
			stake: stakeInOrders(`
				select o.* from (select * from `+store.UnfitOrders+`) u
				join settlement.order_records o using (payer, id, attempt)`, nil),
		}, err
	}
	return collect(ctx, in.pool, describe,
		"select count(*), min(payer) from "+store.UnfitOrders+" having count(*) > 0", nil)
}
