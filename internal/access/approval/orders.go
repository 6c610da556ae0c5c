package approval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// This file is about the orders that a request covers.

// ordersAtOnce keeps each statement well within its deadline, however many orders a request has.
const ordersAtOnce = 20_000

// hashOrders tells one set of attempts from any other. settlement.adopt_approval makes the same for one attempt.
func hashOrders(orders []store.AttemptKey) string {
	if len(orders) == 0 {
		return ""
	}
	sorted := slices.SortedFunc(slices.Values(orders), func(a, b store.AttemptKey) int {
		return cmp.Or(cmp.Compare(a.Payer, b.Payer), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Attempt, b.Attempt))
	})
	hash := sha256.New()
	for _, key := range sorted {
		_, _ = fmt.Fprintf(hash, "%s/%d/%s\n", key.Payer, key.Attempt, key.ID) // A hash takes every write.
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// coverOrders binds a new request to its orders as they are now, and sums them up.
func (r Request) coverOrders(ctx context.Context, tx postgres.DB, number int64) error {
	covered := 0
	for part := range slices.Chunk(r.Orders, ordersAtOnce) {
		payers, ids, attempts := columnsOf(part)
		_, err := tx.Exec(ctx, "select settlement.cover_orders(@request, @after, @payers, @ids, @attempts)",
			store.Args{"request": number, "after": covered, "payers": payers, "ids": ids, "attempts": attempts})
		if err != nil {
			return err
		}
		covered += len(part)
	}
	if r.Instead.Currency != "" {
		_, err := tx.Exec(ctx, `
			update settlement.approval_orders set amount = @amount::text::numeric, currency = @currency
			where request = @request`,
			store.Args{"request": number, "amount": r.Instead.Decimal(), "currency": r.Instead.Currency})
		if err != nil {
			return err
		}
	}
	_, err := tx.Exec(ctx, "select settlement.sum_up_request(@request)", store.Args{"request": number})
	return err
}

func columnsOf(orders []store.AttemptKey) (payers, ids []string, attempts []int) {
	for _, key := range orders {
		payers = append(payers, key.Payer)
		ids = append(ids, key.ID)
		attempts = append(attempts, key.Attempt)
	}
	return payers, ids, attempts
}

// AskedForAmong gives the indexes of the attempts that a waiting request covers, and that have not changed since.
func AskedForAmong(ctx context.Context, db postgres.DB, orders []store.AttemptKey) ([]int, error) {
	payers, ids, attempts := columnsOf(orders)
	rows, _ := db.Query(ctx, `
		select k.n - 1
		from unnest(@payers::text[], @ids::text[], @attempts::int[]) with ordinality k (payer, id, attempt, n),
		lateral (
			select from settlement.approval_orders c
			where (c.payer, c.id, c.attempt) = (k.payer, k.id, k.attempt)
			  and case when (select status from settlement.approval_requests where number = c.request) = 'WAITING'
			           then settlement.covered_order_change(c) is null end
			limit 1) covered`,
		// It is planned afresh each time. A plan that was kept from when the table was small might read all of it.
		pgx.QueryExecModeCacheDescribe, store.Args{"payers": payers, "ids": ids, "attempts": attempts})
	indexes, err := pgx.CollectRows(rows, pgx.RowTo[int])
	if err != nil {
		return nil, fmt.Errorf("look for requests about the orders: %w", err)
	}
	return indexes, nil
}

// findChangedOrder looks at every order of a request, and says which is the first that has changed. If none has, it
// gives "".
func findChangedOrder(ctx context.Context, db postgres.DB, number, orderCount int64) (why string, err error) {
	for after := int64(0); after < orderCount && why == ""; after += ordersAtOnce {
		err := db.QueryRow(ctx, `
			select coalesce((
				select change from settlement.approval_orders c, settlement.covered_order_change(c) change
				where request = @request and position > @after and position <= @through and change is not null
				limit 1), '')`,
			store.Args{"request": number, "after": after, "through": after + ordersAtOnce}).Scan(&why)
		if err != nil {
			return "", fmt.Errorf("compare the request's orders with the book: %w", err)
		}
	}
	return why, nil
}

// Orders gives all the attempts that a request covers, in the order in which it named them.
func Orders(ctx context.Context, db postgres.DB, id string) ([]store.AttemptKey, error) {
	rows, _ := db.Query(ctx, `
		select payer, id, attempt from settlement.approval_orders
		where request = (select number from settlement.approval_requests where id = @id)
		order by position`,
		store.Args{"id": id})
	return pgx.CollectRows(rows, pgx.RowToStructByPos[store.AttemptKey])
}
