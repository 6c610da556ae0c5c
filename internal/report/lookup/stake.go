package lookup

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/store"
)

// stake is a query for the money that a problem concerns: rows of currency, orders and amount. Only Inspect runs it,
// so the alert webhook neither pays for it nor tells amounts.
type stake struct {
	sql  string
	args store.Args
}

// stakeInBatches takes a query for the ids of batches. One that it gives twice counts once.
func stakeInBatches(selectIDs string, args store.Args) *stake {
	return &stake{args: args, sql: `
		select b.currency, b.order_count, settlement.major_units(b.total_minor, b.digits)
		from (select distinct id from (` + selectIDs + `) named (id)) named,
		lateral (
			select currency, order_count, total_minor, digits from settlement.batch_records
			where id = named.id limit 1) b`}
}

// stakeInOrders takes a query for rows of order_records.
func stakeInOrders(selectOrders string, args store.Args) *stake {
	return &stake{args: args, sql: `
		select currency, count(*), settlement.major_units(sum(amount_minor), digits)
		from (` + selectOrders + `) o
		group by currency, digits`}
}

// stakeInPending is the pending orders of the open lanes "l" that meet a condition.
func stakeInPending(ofLane string, args store.Args) *stake {
	return stakeInOrders(`
		select o.* from (select * from settlement.open_lanes() l where `+ofLane+` offset 0) l,
		lateral (
			select currency, digits, amount_minor from settlement.order_records o
			where `+pendingInLane+` offset 0) o`, args)
}

// addUp gives a total for each currency. A nil stake has none.
func (in inspector) addUp(ctx context.Context, s *stake) ([]tally.Total, error) {
	if s == nil {
		return nil, nil
	}
	totals, err := collect(ctx, in.pool, pgx.RowToStructByPos[tally.Total], `
		select currency, sum(orders)::bigint, sum(amount)::text
		from (`+s.sql+`) stake (currency, orders, amount)
		group by currency
		order by currency`, s.args)
	if err != nil {
		return nil, fmt.Errorf("add up the money that waits: %w", err)
	}
	return totals, nil
}
