package lookup

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/store"
)

// Notice is something that waits for a person, though nothing has gone wrong.
type Notice struct {
	// Kind is undecided_orders, held_at_intake, held_orders or waiting_approvals.
	Kind     string        `json:"kind"`
	Count    int           `json:"count"`
	Summary  string        `json:"summary"`
	NextStep string        `json:"next_step"`
	Totals   []tally.Total `json:"totals,omitempty" doc:"The money that it concerns."`
}

// HeldAtIntake is SQL for the held orders that a control, or their sender, had stored as held.
const HeldAtIntake = "settlement.order_records where " + store.Held + " and held_for is not null"

// WaitingRequests is SQL for the requests "r" that wait for approval. It leaves out one that has lapsed, even if that
// is not on record yet.
const WaitingRequests = `(
	select number, asked_at from settlement.approval_requests r
	where status = 'WAITING' and settlement.why_lapsed(r) is null
	offset 0) r`

func (in inspector) notices(ctx context.Context) (all []Notice, err error) {
	checks := []func(context.Context) ([]Notice, error){
		in.undecidedOrders,
		in.heldAtIntake,
		in.heldByPeople,
		in.waitingApprovals,
	}
	for _, check := range checks {
		found, err := check(ctx)
		if err != nil {
			return nil, fmt.Errorf("look for what waits for a person: %w", err)
		}
		all = append(all, found...)
	}
	return all, nil
}

// noticeOfOrders counts and adds up the orders of a query. It gives no notice if there are none.
func (in inspector) noticeOfOrders(ctx context.Context, kind, selectOrders string) ([]Notice, error) {
	totals, err := in.addUp(ctx, stakeInOrders(selectOrders, nil))
	if len(totals) == 0 {
		return nil, err
	}
	notice := Notice{Kind: kind, Totals: totals}
	for _, total := range totals {
		notice.Count += int(total.Orders)
	}
	return []Notice{notice}, err
}

func (in inspector) undecidedOrders(ctx context.Context) ([]Notice, error) {
	found, err := in.noticeOfOrders(ctx, "undecided_orders", "select o.* from "+onceRejected+" where "+store.Undecided)
	for i := range found {
		n := &found[i]
		n.Summary = render.Count(n.Count, "rejected order waits", "rejected orders wait") + " for a decision."
		n.NextStep = "Run `settlebatch orders list --status UNDECIDED`, and requeue, replace or close each."
	}
	return found, err
}

func (in inspector) heldAtIntake(ctx context.Context) ([]Notice, error) {
	found, err := in.noticeOfOrders(ctx, "held_at_intake", "select * from "+HeldAtIntake)
	if len(found) == 0 {
		return nil, err
	}
	// The last of them may have been released meanwhile.
	since, err := collect(ctx, in.pool, pgx.RowTo[time.Time],
		"select coalesce(min(received_at), now()) from "+HeldAtIntake, nil)
	if err != nil {
		return nil, err
	}
	n := &found[0]
	n.Summary = fmt.Sprintf("Intake has held %s for a person to look at, the oldest %s ago.",
		render.Count(n.Count, "order", "orders"), in.age(since[0]))
	n.NextStep = "Run `settlebatch orders list --status HELD`."
	return found, nil
}

// heldByPeople leaves out what a close has held, which is a problem.
func (in inspector) heldByPeople(ctx context.Context) ([]Notice, error) {
	found, err := in.noticeOfOrders(ctx, "held_orders", `
		select * from settlement.order_records o
		where `+store.Held+` and held_for is null and not exists (
			select from settlement.unfit_orders u
			where (u.payer, u.id, u.attempt, u.seq) = (o.payer, o.id, o.attempt, o.seq))`)
	for i := range found {
		n := &found[i]
		n.Summary = render.Count(n.Count, "order is", "orders are") + " held, and won't be paid until released."
		n.NextStep = "Run `settlebatch orders list --status HELD`."
	}
	return found, err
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
	found, err := collect(ctx, in.pool, describe,
		"select count(*), min(asked_at) from "+WaitingRequests+" having count(*) > 0", nil)
	if len(found) == 0 {
		return nil, err
	}
	found[0].Totals, err = in.addUp(ctx, &stake{sql: `
		select t.currency, t.orders, t.total::numeric
		from ` + WaitingRequests + `,
		jsonb_to_recordset((select totals from settlement.approval_requests where number = r.number))
			t (currency text, orders bigint, total text)`})
	return found, err
}
