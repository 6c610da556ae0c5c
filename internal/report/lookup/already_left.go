package lookup

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// AlreadyLeft is what a pause comes too late for: the batches that the bank has yet to answer in full.
type AlreadyLeft struct {
	Totals  []BatchTotal `json:"totals" nullable:"false" doc:"All of them, by how far they have got and by currency."`
	Batches []Batch      `json:"batches" nullable:"false" doc:"The newest 1,000."`
	More    int64        `json:"more,omitzero" doc:"How many batches are in the totals but not in the list."`
}

// BatchTotal adds up the batches of one status and currency.
type BatchTotal struct {
	Status   settlement.Status `json:"status"`
	Currency string            `json:"currency"`
	Batches  int64             `json:"batches"`
	Orders   int64             `json:"orders"`
	Total    string            `json:"total"`
}

// fromUnansweredInScope reads the index on answered_at, so batches that have their answers cost nothing.
const fromUnansweredInScope = `
	from (select * from settlement.batch_states where answered_at is null and @payer in ('', payer) offset 0) s
	join lateral (select * from settlement.batch_records where id = s.id limit 1) b on @schedule in ('', b.schedule)`

// SumLeftIn adds up the batches of a scope that the bank has yet to answer in full.
func SumLeftIn(ctx context.Context, pool *pgxpool.Pool, scope store.PauseScope) ([]BatchTotal, error) {
	totals, err := collect(ctx, pool, pgx.RowToStructByPos[BatchTotal], `
		select s.status, b.currency, count(*), sum(b.order_count),
		       sum(settlement.major_units(b.total_minor, b.digits))::text`+fromUnansweredInScope+`
		group by s.status, b.currency
		order by array_position('{BATCHED, PUBLISHED, CONSUMED}', s.status), b.currency`,
		scope.With(store.Args{}))
	if err != nil {
		return nil, fmt.Errorf("add up the batches that have left: %w", err)
	}
	return totals, nil
}

// LeftIn gives the batches of a scope that the bank has yet to answer in full.
func LeftIn(ctx context.Context, pool *pgxpool.Pool, scope store.PauseScope) (AlreadyLeft, error) {
	totals, err := SumLeftIn(ctx, pool, scope)
	if err != nil {
		return AlreadyLeft{}, err
	}
	batches, err := collect(ctx, pool, scanBatch, selectBatchColumns+fromUnansweredInScope+`,
		lateral (select * from settlement.windows where id = b.window_id limit 1) w
		order by b.window_id desc, b.payer, b.sequence`+limitClause(MaxLimit), scope.With(store.Args{}))
	if err != nil {
		return AlreadyLeft{}, fmt.Errorf("list the batches that have left: %w", err)
	}
	var count int64
	for _, total := range totals {
		count += total.Batches
	}
	// The bank may answer between the two queries, and take-back may add a batch.
	return AlreadyLeft{Totals: totals, Batches: batches, More: max(count-int64(len(batches)), 0)}, nil
}
