package standing

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/store"
)

// Request is a request for approval that waits, and would let an order be paid.
type Request struct {
	ID, Action, AskedBy string
}

// readRequests gives those of each attempt, the oldest first.
func readRequests(ctx context.Context, tx pgx.Tx, keys []store.AttemptKey) ([][]Request, error) {
	var payers, ids []string
	var attempts []int
	for _, key := range keys {
		payers = append(payers, key.Payer)
		ids = append(ids, key.ID)
		attempts = append(attempts, key.Attempt)
	}
	type found struct {
		Index int
		Request
	}
	rows, err := collect[found](ctx, tx, `
		with covering as materialized (
			select k.n, covered.request
			from unnest(@payers::text[], @ids::text[], @attempts::int[]) with ordinality k (payer, id, attempt, n),
			lateral (
				select request from settlement.approval_orders
				where (payer, id, attempt) = (k.payer, k.id, k.attempt) offset 0) covered),
		-- Whether a request has lapsed is asked once, however many of the orders it covers.
		waiting as materialized (
			select number, id, action, actor from settlement.approval_requests r
			where number = any (array(select request from covering))
			  and case when status = 'WAITING' then settlement.why_lapsed(r) is null end)
		select n - 1, id, action, actor
		from covering join waiting on number = request
		order by number`,
		store.Args{"payers": payers, "ids": ids, "attempts": attempts})
	requests := make([][]Request, len(keys))
	for _, row := range rows {
		requests[row.Index] = append(requests[row.Index], row.Request)
	}
	return requests, err
}
