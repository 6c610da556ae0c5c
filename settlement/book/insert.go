package book

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// minCopyOrders is where COPY makes up for its extra round trips.
const minCopyOrders = 200

// insert stores the orders whose keys are new, and counts them.
//
// Repeats are rare, and looking for them costs as much as the insert. So a large call tries COPY first, and looks
// for repeats only if the key's constraint refuses that.
func (s *submission) insert(ctx context.Context, tx *Tx, orders []store.NewOrder) (inserted int, err error) {
	if len(orders) == 0 {
		return 0, nil
	}
	// In order of key, two calls that share orders can't deadlock.
	slices.SortFunc(orders, func(a, b store.NewOrder) int {
		if c := strings.Compare(a.Order.Payer, b.Order.Payer); c != 0 {
			return c
		}
		return cmp.Or(strings.Compare(a.Order.ID, b.Order.ID), cmp.Compare(a.Seq, b.Seq))
	})
	if len(orders) >= minCopyOrders && !tx.sawRepeat {
		err := store.CopyOrders(ctx, tx.pg, orders, s.stamp.Now)
		if !postgres.Is(err, postgres.UniqueViolation) {
			return len(orders), err
		}
	}
	inserted, err = store.AddNewOrders(ctx, tx.pg, orders, s.stamp.Now)
	tx.sawRepeat = inserted < len(orders)
	return inserted, err
}
