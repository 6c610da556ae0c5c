package standing

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
)

// Rejection is a rejected order that waits for a decision.
type Rejection struct {
	// WhyNotPay says what keeps it from being requeued or replaced, and is empty if nothing does.
	WhyNotPay string
	// IsFrozen is true if it can't be closed either.
	IsFrozen bool
	Requests []Request
	Order    lookup.Order
}

// OfRejections takes undecided orders.
func OfRejections(ctx context.Context, pool *pgxpool.Pool, orders []lookup.Order) ([]Rejection, error) {
	if len(orders) == 0 {
		return nil, nil
	}
	var rejected, next []store.AttemptKey
	for _, o := range orders {
		rejected = append(rejected, store.AttemptKey{Payer: o.Payer, ID: o.ID, Attempt: o.Attempt})
		next = append(next, store.AttemptKey{Payer: o.Payer, ID: o.ID, Attempt: o.Attempt + 1})
	}
	var whys, frozen []string
	var requests [][]Request
	err := postgres.SnapshotTx.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
		if whys, err = store.WhyNotPayEachAgain(ctx, tx, next); err != nil {
			return err
		}
		if frozen, err = store.FrozenPayers(ctx, tx); err != nil {
			return err
		}
		requests, err = readRequests(ctx, tx, rejected)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("look up what keeps the rejected orders from being paid: %w", err)
	}
	rejections := make([]Rejection, len(orders))
	for i, o := range orders {
		rejections[i] = Rejection{Order: o, WhyNotPay: whys[i], Requests: requests[i]}
		if slices.Contains(frozen, o.Payer) {
			rejections[i].IsFrozen = true
			rejections[i].WhyNotPay = "payer " + o.Payer + " is frozen; run `settlebatch restore check`"
		}
	}
	return rejections, nil
}
