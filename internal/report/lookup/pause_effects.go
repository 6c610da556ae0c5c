package lookup

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/store"
)

// PauseEffect adds up the pending orders of a scope, which its pause keeps back or would.
type PauseEffect struct {
	Pending []tally.Total
	// Alone are those that no pause of another scope applies to. To resume the scope lets these go.
	Alone []tally.Total
	// Shared are the rest.
	Shared []tally.Total
}

// selectPauseEffects gives a row for each scope, currency and value of "shared", which is null in the row of both.
const selectPauseEffects = `
	with scope as (select * from unnest(@payers::text[], @schedules::text[]) with ordinality s (payer, schedule, n)),
	lane as materialized (
		select l.payer, l.schedule, l.currency, orders, settlement.major_units(minor, digits) as total
		from (
			select * from settlement.open_lanes() l
			where exists (select from scope s where s.payer in ('', l.payer) and s.schedule in ('', l.schedule))
			offset 0) l,
		lateral (
			select digits, count(*) as orders, sum(amount_minor) as minor
			from settlement.order_records o where ` + pendingInLane + `
			group by digits) pending)
	select s.n - 1, other.shared, l.currency, sum(l.orders)::bigint, sum(l.total)::text
	from scope s
	join lane l on s.payer in ('', l.payer) and s.schedule in ('', l.schedule),
	lateral (
		select exists (
			select from settlement.pauses p
			where ` + store.PauseInForce + ` and p.payer in ('', l.payer) and p.schedule in ('', l.schedule)
			  and (p.payer, p.schedule) <> (s.payer, s.schedule)) as shared
		offset 0) other
	where coalesce(cardinality(@allowed::text[]), 0) = 0 or l.payer = any (@allowed)
	group by s.n, l.currency, rollup (other.shared)
	order by l.currency`

// PauseEffects gives the effect of each scope. It counts only the allowed payers' orders, unless there are none.
func PauseEffects(
	ctx context.Context, pool *pgxpool.Pool, scopes []store.PauseScope, allowed []string,
) ([]PauseEffect, error) {
	var payers, schedules []string
	for _, scope := range scopes {
		payers = append(payers, scope.Payer)
		schedules = append(schedules, scope.Schedule)
	}
	rows, _ := pool.Query(ctx, selectPauseEffects,
		store.Args{"payers": payers, "schedules": schedules, "allowed": allowed})
	effects := make([]PauseEffect, len(scopes))
	var index int
	var shared *bool
	var total tally.Total
	_, err := pgx.ForEachRow(rows, []any{&index, &shared, &total.Currency, &total.Orders, &total.Total}, func() error {
		switch effect := &effects[index]; {
		case shared == nil:
			effect.Pending = append(effect.Pending, total)
		case *shared:
			effect.Shared = append(effect.Shared, total)
		default:
			effect.Alone = append(effect.Alone, total)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("add up what the pauses keep back: %w", err)
	}
	return effects, nil
}
