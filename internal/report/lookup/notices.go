package lookup

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/store"
)

// Notice is something that waits for a person, though nothing has gone wrong.
type Notice struct {
	// Kind is held_at_intake or waiting_approvals.
	Kind     string `json:"kind"`
	Count    int    `json:"count"`
	Summary  string `json:"summary"`
	NextStep string `json:"next_step"`
}

// HeldAtIntake is SQL for the held orders that a control, or their sender, had stored as held.
const HeldAtIntake = "settlement.order_records where " + store.Held + " and held_for is not null"

// WaitingRequests is SQL for the requests "r" that wait for approval. It leaves out one that has lapsed, even if that
// is not on record yet.
const WaitingRequests = `(
	select number, asked_at from settlement.approval_requests r
	where status = 'WAITING' and settlement.why_lapsed(r) is null
	offset 0) r`

func (in inspector) notices(ctx context.Context) ([]Notice, error) {
	held, err := in.heldAtIntake(ctx)
	if err != nil {
		return nil, fmt.Errorf("count the orders that intake has held: %w", err)
	}
	approvals, err := in.waitingApprovals(ctx)
	if err != nil {
		return nil, fmt.Errorf("count the requests that wait for approval: %w", err)
	}
	return slices.Concat(held, approvals), nil
}

func (in inspector) heldAtIntake(ctx context.Context) ([]Notice, error) {
	describe := func(row pgx.CollectableRow) (Notice, error) {
		n := Notice{Kind: "held_at_intake", NextStep: "Run `settlebatch orders list --status HELD`."}
		var since time.Time
		err := row.Scan(&n.Count, &since)
		n.Summary = fmt.Sprintf("Intake has held %s for a person to look at, the oldest %s ago.",
			render.Count(n.Count, "order", "orders"), in.age(since))
		return n, err
	}
	return collect(ctx, in.pool, describe,
		"select count(*), min(received_at) from "+HeldAtIntake+" having count(*) > 0", nil)
}

func (in inspector) waitingApprovals(ctx context.Context) ([]Notice, error) {
	describe := func(row pgx.CollectableRow) (Notice, error) {
		n := Notice{Kind: "waiting_approvals", NextStep: "Run `settlebatch approvals list`."}
		var since time.Time
		err := row.Scan(&n.Count, &since)
		n.Summary = fmt.Sprintf("%s for a second person, the oldest for %s.",
			render.Count(n.Count, "request waits", "requests wait"), in.age(since))
		return n, err
	}
	return collect(ctx, in.pool, describe,
		"select count(*), min(asked_at) from "+WaitingRequests+" having count(*) > 0", nil)
}
