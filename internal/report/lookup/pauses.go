package lookup

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
)

// maxPauseProblems is how many pauses get a problem of their own.
const maxPauseProblems = 10

// PauseList is pauses that are in force: the widest first, and then the oldest.
type PauseList struct {
	Pauses []store.Pause `json:"pauses" nullable:"false"`
	More   int           `json:"more,omitzero" doc:"How many are left out after these."`
	Next   string        `json:"next,omitempty" doc:"The cursor of the next page of GET /v1/pauses."`
}

// Pauses lists a page of the pauses in force.
func Pauses(ctx context.Context, pool *pgxpool.Pool, query store.PauseQuery) (PauseList, error) {
	pauses, total, err := store.ListPauses(ctx, pool, query)
	if err != nil {
		return PauseList{}, fmt.Errorf("list the pauses: %w", err)
	}
	return PauseList{Pauses: pauses, More: total - len(pauses)}, nil
}

// laneInScope is SQL that is true if the lane "l" is in the scope of a pause of @payer or @schedule.
const laneInScope = "@payer in ('', l.payer) and @schedule in ('', l.schedule)"

// sumPending adds up, for each currency, the pending orders "o" that are chosen from the open lanes "l".
func sumPending(ctx context.Context, pool *pgxpool.Pool, lanes, orders string, args store.Args) ([]tally.Total, error) {
	totals, err := collect(ctx, pool, pgx.RowToStructByPos[tally.Total], `
		select l.currency, sum(pending.orders)::bigint, sum(settlement.major_units(minor, digits))::text
		from (select * from settlement.open_lanes() l where `+lanes+` offset 0) l,
		lateral (
			select digits, count(*) as orders, sum(amount_minor) as minor
			from settlement.order_records o
			where `+pendingInLane+` and `+orders+`
			group by digits) pending
		group by l.currency
		order by l.currency`, args)
	if err != nil {
		return nil, fmt.Errorf("add up the pending orders: %w", err)
	}
	return totals, nil
}

// PausedIn adds up the pending orders of a scope that some pause in force applies to.
func PausedIn(ctx context.Context, pool *pgxpool.Pool, scope store.PauseScope) ([]tally.Total, error) {
	lanes := laneInScope + " and " + store.LanePaused("'infinity'")
	return sumPending(ctx, pool, lanes, "true", scope.With(store.Args{}))
}

// NotPausedIn adds up the pending orders of a scope that no pause in force applies to.
func NotPausedIn(ctx context.Context, pool *pgxpool.Pool, scope store.PauseScope) ([]tally.Total, error) {
	lanes := laneInScope + " and not (" + store.LanePaused("'infinity'") + ")"
	return sumPending(ctx, pool, lanes, "true", scope.With(store.Args{}))
}

// PausedOutOf adds up the orders that a window would have taken but for a pause.
func PausedOutOf(ctx context.Context, pool *pgxpool.Pool, w scheduler.Window) ([]tally.Total, error) {
	// The first condition saves a book with no such pause from listing its lanes.
	lanes := `exists (select from settlement.pauses where coalesce(lifted_at, 'infinity') >= @cutoff)
		and l.schedule = @schedule and ` + store.LanePaused("@cutoff")
	return sumPending(ctx, pool, lanes, "o.ready_at < @cutoff", store.Args{"schedule": w.Schedule, "cutoff": w.Cutoff})
}

// DescribeTotals gives "3 orders, EUR 10.00 and USD 2.50 in all".
func DescribeTotals(totals []tally.Total) string {
	var orders int64
	var amounts []string
	for _, total := range totals {
		orders += total.Orders
		amounts = append(amounts, total.String())
	}
	return fmt.Sprintf("%s, %s in all", render.Count(orders, "order", "orders"), strings.Join(amounts, " and "))
}

// PauseFlag gives the flag that names a scope to the commands pause and resume.
func PauseFlag(scope store.PauseScope) string {
	switch {
	case scope.Payer != "":
		return "--payer " + scope.Payer
	case scope.Schedule != "":
		return "--schedule " + scope.Schedule
	default:
		return "--all"
	}
}

// pauses gives a problem for each of the first pauses, and one for all the rest.
func (in inspector) pauses(ctx context.Context) ([]Problem, error) {
	pauses, total, err := store.ListPauses(ctx, in.pool, store.PauseQuery{Limit: maxPauseProblems})
	if err != nil || total == 0 {
		return nil, err
	}
	stopped, err := in.stoppedBy(ctx, pauses)
	if err != nil {
		return nil, err
	}
	var problems []Problem
	for i, p := range pauses {
		const summary = "%s paused %s %s ago: “%.200s”. %s"
		problems = append(problems, Problem{
			Kind:     "paused",
			Summary:  fmt.Sprintf(summary, p.PausedBy, p.PauseScope, in.age(p.PausedAt), p.Reason, stopped[i]),
			NextStep: "To lift the pause, run `settlebatch resume " + PauseFlag(p.PauseScope) + " --reason …`.",
			stake: stakeInPending("@payer in ('', l.payer) and @schedule in ('', l.schedule)",
				store.Args{"payer": p.Payer, "schedule": p.Schedule}),
		})
	}
	if more := total - len(pauses); more > 0 {
		problems = append(problems, Problem{
			Kind:     "paused",
			Summary:  render.Count(more, "more pause is", "more pauses are") + " in force.",
			NextStep: "Run `settlebatch status --json`, which lists them.",
		})
	}
	return problems, nil
}

// stoppedBy says in a sentence, for each pause, how many orders it keeps waiting and whether they are overdue.
func (in inspector) stoppedBy(ctx context.Context, pauses []store.Pause) ([]string, error) {
	var payers, schedules []string
	for _, p := range pauses {
		payers = append(payers, p.Payer)
		schedules = append(schedules, p.Schedule)
	}
	describe := func(row pgx.CollectableRow) (string, error) {
		var orders int64
		var missedCutoff *time.Time
		err := row.Scan(&orders, &missedCutoff)
		ordersWait := render.Count(orders, "order waits", "orders wait")
		switch {
		case orders == 0:
			return "No order waits.", err
		case missedCutoff == nil:
			return ordersWait + ".", err
		default:
			return fmt.Sprintf("%s, and the oldest was due %s ago.", ordersWait, in.age(*missedCutoff)), err
		}
	}
	return collect(ctx, in.pool, describe, `
		with lane as materialized (select * from settlement.open_lanes())
		select stopped.*
		from unnest(@payers::text[], @schedules::text[]) with ordinality p (payer, schedule, n),
		lateral (
			select coalesce(sum((select count(*) from settlement.order_records o where `+pendingInLane+`)), 0)::bigint,
			       min(`+store.LaneFirstCutoff("l.first_ready_at")+`)
			from lane l
			where p.payer in ('', l.payer) and p.schedule in ('', l.schedule)) stopped
		order by p.n`,
		store.Args{"payers": payers, "schedules": schedules})
}

// selectPauseSteps is the part of an order's story that pauses have. A pause is told if it was in force at some time
// between an attempt's arrival and its batch, or its cancellation. It has the columns and parameters of selectStory.
const selectPauseSteps = `
	select step.at, o.attempt::int, step.what, '', step.actor, step.reason, ''
	from settlement.order_records o,
	lateral settlement.pauses_of(o.payer, o.schedule, o.received_at) p,
	lateral (
		select coalesce(
			(select batched_at from settlement.batch_records where id = settlement.batch_of(o)),
			(select max(at) from settlement.order_events e
			 where (e.payer, e.id, e.attempt) = (o.payer, o.id, o.attempt) and o.withdrawn = 'CANCELLED'),
			'infinity') as at) gone,
	lateral (
		select coalesce('payer ' || nullif(p.payer, ''), 'schedule ' || nullif(p.schedule, ''), 'everything')
	) scope (name),
	lateral (values
		-- A pause that was there first is told just after the order's arrival.
		(greatest(p.paused_at, o.received_at + '1 microsecond'), scope.name || ' paused', p.paused_by, p.reason),
		(p.lifted_at, scope.name || ' resumed', p.lifted_by, p.lift_reason)) step (at, what, actor, reason)
	where (o.payer, o.id) = (@payer, @id) and step.at < gone.at`
