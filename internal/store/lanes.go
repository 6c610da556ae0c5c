package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"example.com/settlebatch/internal/infra/postgres"
)

// A lane is a payer's orders in one schedule and currency, in the order in which they are batched. It has no table:
// each order has a position in its lane, and each batch is a range of positions.

// Lane names a lane.
type Lane struct{ Payer, Schedule, Currency string }

// with adds the parameters @payer, @schedule and @currency.
func (l Lane) with(args Args) Args {
	args["payer"] = l.Payer
	args["schedule"] = l.Schedule
	args["currency"] = l.Currency
	return args
}

// Position is a place in a lane. Before the first order it is -infinity and zero.
type Position struct {
	ReadyAt pgtype.Timestamptz
	Seq     int64
}

// PositionAt is the position with a finite time.
func PositionAt(readyAt time.Time, seq int64) Position {
	return Position{ReadyAt: pgtype.Timestamptz{Time: readyAt, Valid: true}, Seq: seq}
}

// PayersWithOrdersBefore lists the payers that have orders from before a cutoff that are in no batch. It leaves
// out those that a pause keeps out of that window.
func PayersWithOrdersBefore(ctx context.Context, db postgres.DB, schedule string, cutoff time.Time) ([]string, error) {
	return collect(ctx, db, pgx.RowTo[string], `
		select distinct payer from settlement.open_lanes() l
		where schedule = @schedule and first_ready_at < @cutoff and not (`+LanePaused("@cutoff")+`)
		order by payer`,
		Args{"schedule": schedule, "cutoff": cutoff})
}

// HasOpenOrders reports whether a schedule has an order that is pending or held.
func HasOpenOrders(ctx context.Context, db postgres.DB, schedule string) (bool, error) {
	return collectOne(ctx, db, pgx.RowTo[bool], `
		select exists (select from settlement.open_lanes() where schedule = @schedule)
		    or exists (select from settlement.order_records where `+Held+` and schedule = @schedule)`,
		Args{"schedule": schedule})
}

// LaneFrozen is SQL that is true if the payer of the lane "l" is frozen.
var LaneFrozen = frozen("l.payer")
