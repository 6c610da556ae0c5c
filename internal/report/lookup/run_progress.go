package lookup

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/intake/holds"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// RunTimeout bounds a reading of all of a run's orders, of which there may be millions.
const RunTimeout = 10 * time.Minute

// RunStatuses are where a run's order can stand, from intake to its end. REPLACED and CLOSED are rejected
// orders that a person has ended.
var RunStatuses = []settlement.Status{
	settlement.Held, settlement.Pending, settlement.Batched, settlement.Published, settlement.Consumed,
	settlement.Settled, settlement.Rejected, settlement.Status(store.Replaced), settlement.Status(store.Closed),
	settlement.Cancelled,
}

// isStoredByRun is SQL that is true of an attempt "o" in settlement.stored_by_run(@run). A call of that would copy the
// whole run, with every column, before it gave any row.
const isStoredByRun = `o.run = @run
	and o.received_at >= (select first_received_at from settlement.runs where number = @run)
	and o.received_at <= (select last_received_at from settlement.runs where number = @run)`

// storedByRun is a table of those attempts. "offset 0" keeps it on the index of the days of intake.
const storedByRun = "(select * from settlement.order_records o where " + isStoredByRun + " offset 0)"

// runTx allows bitmap scans, without which that index can't be read.
var runTx = postgres.DefaultTx + "; set local enable_bitmapscan = on"

// standingOfStored is SQL that follows a table "stored" of the attempts that a run stored. For each it gives "o", the
// attempt that says where the order stands, and "standing.status", which is one of RunStatuses.
const standingOfStored = `
	cross join lateral (
		select * from settlement.order_records a
		-- After a restore, an attempt before the stored one is another order that was paid under the same id.
		where (payer, id) = (stored.payer, stored.id) and attempt >= stored.attempt
		-- It is the latest, unless an earlier one turned out to be paid after all.
		order by exists (select from settlement.outcome(a.payer, a.id, a.attempt) where status = 'SETTLED') desc,
		         attempt desc
		limit 1) o` + standingOfAttempt

// standingOfAttempt is SQL that follows such a table "o", and gives "standing.status".
const standingOfAttempt = `
	left join settlement.outcome(o.payer, o.id, o.attempt) outcome on true
	cross join lateral (
		select coalesce(
			case when outcome.status = 'REJECTED' then
				(select kind from settlement.order_endings where (payer, id) = (o.payer, o.id)) end,
			outcome.status,
			nullif(o.withdrawn, 'PRUNED'),
			(select status from settlement.batch_states where id = ` + batchOfOrder + `),
			'PENDING') as status
		offset 0) standing`

// RunDetail is a run, and how far its orders have come.
type RunDetail struct {
	Run
	Progress []RunStage       `json:"progress" nullable:"false" doc:"Adds up to the run's count and totals."`
	HeldFor  []holds.SameHold `json:"held_for,omitempty" doc:"The orders that are HELD, by their reasons."`
	Actions  []RunAction      `json:"actions" nullable:"false" doc:"The latest hundred on the whole run."`
	// Approvals is left to the caller of FollowRun, since finding them ends those that have lapsed.
	Approvals []RunApproval `json:"approvals" nullable:"false" doc:"Up to a hundred requests that wait."`
}

// RunAction is an entry of the audit record about a whole run.
type RunAction struct {
	At     time.Time `json:"at"`
	Action string    `json:"action" example:"orders.release"`
	Actor  string    `json:"actor"`
	Reason string    `json:"reason"`
}

// RunApproval is a request that covers some of a run's orders. It has no sums, as it may cover other orders too, which
// a run's sender may not see.
type RunApproval struct {
	ID      string    `json:"id"`
	Action  string    `json:"action"`
	AskedBy string    `json:"asked_by"`
	AskedAt time.Time `json:"asked_at"`
	Reason  string    `json:"reason"`
}

// RunStage is those of a run's orders that have one status.
type RunStage struct {
	Status settlement.Status `json:"status" doc:"An order's status, or REPLACED or CLOSED for one that was ended."`
	Orders int64             `json:"orders"`
	Totals tally.Totals      `json:"totals"`
}

// FollowRun looks at each of a run's orders, all at one moment.
func FollowRun(ctx context.Context, pool *pgxpool.Pool, run store.Run) (RunDetail, error) {
	ctx, cancel := context.WithTimeout(ctx, RunTimeout)
	defer cancel()
	detail := RunDetail{Run: describeRun(run), Approvals: []RunApproval{}}
	err := runTx.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
		detail.Progress, detail.HeldFor, err = sumUpRun(ctx, tx, run.Number)
		return err
	})
	if err != nil {
		return RunDetail{}, fmt.Errorf("add up the orders of run %s: %w", run.ID(), err)
	}
	detail.Actions, err = collect(ctx, pool, pgx.RowToStructByPos[RunAction], `
		select at, action, actor, reason from settlement.audit where subject = @subject order by id desc limit 100`,
		store.Args{"subject": store.RunSubject(run.ID())})
	if err != nil {
		return RunDetail{}, fmt.Errorf("look up what was done to run %s: %w", run.ID(), err)
	}
	slices.Reverse(detail.Actions)
	for i := range detail.Actions {
		inUTC(&detail.Actions[i].At)
	}
	return detail, nil
}

// standingsOfRun is a query with a row for each order of the run @run.
//
// Choosing among an order's attempts would be most of its cost, and few orders have several. So those few are found
// first, by their own index. Their keys are looked up in a JSON object, since a join's plan would rest on a guess at
// how few they are.
const standingsOfRun = `
	with retried as (select distinct payer, id from settlement.order_records where attempt > 1)
	select o.payer, o.id, o.attempt,
	       case when o.is_only_held then 'HELD'
	            else (select standing.status from (select) one` + standingOfAttempt + `) end as status,
	       case when o.is_only_held then coalesce(o.held_for, 0) else ` + stillHeldFor + ` end as held_for,
	       o.amount_minor, o.currency, o.digits
	from (
		select *, ` + isOnlyHeld + ` as is_only_held from ` + storedByRun + ` o
		where not (select coalesce(jsonb_object_agg(payer || ' ' || id, true), '{}') from retried)
		          ? (payer || ' ' || id)
		offset 0) o
	union all
	select o.payer, o.id, o.attempt, standing.status, ` + stillHeldFor + `, o.amount_minor, o.currency, o.digits
	from retried
	cross join lateral (
		select payer, id, attempt from settlement.order_records
		where (payer, id) = (retried.payer, retried.id) and run = @run
		offset 0) stored` + standingOfStored

// isOnlyHeld is SQL that is true of a held attempt "o" that has no outcome and has never been released. It takes one
// look at the events, where its standing and its reasons would take one each.
const isOnlyHeld = `
	case when o.` + store.Held + ` then not exists (
		select from settlement.order_events
		where (payer, id, attempt) = (o.payer, o.id, o.attempt) and (authority > 0 or status = 'PENDING'))
	else false end`

// stillHeldFor is SQL for the reasons for which intake held the attempt "o", or 0 if it was released and held again.
const stillHeldFor = "case when " + heldAgain + " then 0 else coalesce(o.held_for, 0) end"

func sumUpRun(ctx context.Context, tx pgx.Tx, run int64) ([]RunStage, []holds.SameHold, error) {
	// The sums are made here, since a run's total may be more than a bigint holds.
	rows, _ := tx.Query(ctx,
		"select status, held_for, amount_minor, currency, digits from ("+standingsOfRun+") standings",
		store.Args{"run": run})
	var status settlement.Status
	var reasons settlement.HoldReasons
	var amount settlement.Money
	byStatus := map[settlement.Status]*tally.Totals{}
	held := holds.ByReasons{}
	fields := []any{&status, &reasons, &amount.Minor, &amount.Currency, store.DigitsOf(&amount)}
	_, err := pgx.ForEachRow(rows, fields, func() error {
		if byStatus[status] == nil {
			byStatus[status] = new(tally.Totals)
		}
		byStatus[status].Add(1, amount)
		if status == settlement.Held {
			held.Add(reasons, 1, amount)
		}
		return nil
	})
	stages := []RunStage{}
	inOrder := func(a, b settlement.Status) int { return slices.Index(RunStatuses, a) - slices.Index(RunStatuses, b) }
	for _, status := range slices.SortedFunc(maps.Keys(byStatus), inOrder) {
		totals := *byStatus[status]
		stages = append(stages, RunStage{Status: status, Orders: totals.Orders(), Totals: totals})
	}
	return stages, held.List(), err
}

// RunOrderQuery chooses among a run's orders.
type RunOrderQuery struct {
	// Status is one of RunStatuses, or empty for all.
	Status settlement.Status
	// Cursor is the Next of the page before.
	Cursor string
	Limit  int
}

// RunOrderPage is some of a run's orders, in order of payer and id.
type RunOrderPage struct {
	Orders []Order `json:"orders" nullable:"false"`
	Next   string  `json:"next,omitempty" doc:"The cursor of the next page, if there is one."`
}

// OrdersOfRun lists a page of a run's orders, each as the attempt that FollowRun counts.
func OrdersOfRun(ctx context.Context, pool *pgxpool.Pool, run store.Run, q RunOrderQuery) (RunOrderPage, error) {
	if err := checkLimit(q.Limit); err != nil {
		return RunOrderPage{}, err
	}
	if q.Status != "" && !slices.Contains(RunStatuses, q.Status) {
		return RunOrderPage{}, fmt.Errorf("%w: %.40q is not a status of a run's order; those are %s",
			ErrBadQuery, q.Status, RunStatuses)
	}
	list := cursor.For[OrderPosition]("orders of a run", run.Number, q.Status)
	after, err := readCursor(list, q.Cursor)
	if err != nil {
		return RunOrderPage{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, RunTimeout)
	defer cancel()
	args := store.Args{"run": run.Number, "payer": after.Payer, "id": after.ID}
	// The keys are sorted first, so that only as many orders are looked at as it takes to fill the page.
	query := `
		select o.* from (
			select payer, id, attempt from ` + storedByRun + ` o
			where (payer, id) > (@payer, @id)
			order by payer, id` + limitClause(q.Limit+1) + `) stored` + standingOfStored + `
		order by stored.payer, stored.id`
	if q.Status != "" {
		// Few orders may have the status, so all are looked at, in the cheapest way.
		args["status"] = q.Status
		query = `
			select o.* from (
				select payer, id, attempt from (` + standingsOfRun + `) standings
				where status = @status and (payer, id) > (@payer, @id)
				order by payer, id` + limitClause(q.Limit+1) + `) found
			cross join lateral (
				select * from settlement.order_records
				where (payer, id, attempt) = (found.payer, found.id, found.attempt)
				limit 1) o
			order by found.payer, found.id`
	}
	var orders []Order
	err = runTx.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
		rows, _ := tx.Query(ctx, selectDescribed(query), args) // CollectRows reports the error.
		orders, err = pgx.CollectRows(rows, scanOrder)
		return err
	})
	if err != nil {
		return RunOrderPage{}, fmt.Errorf("list the orders of run %s: %w", run.ID(), err)
	}
	if len(orders) > q.Limit {
		return RunOrderPage{Orders: orders[:q.Limit], Next: list.After(positionByID(orders[q.Limit-1]))}, nil
	}
	return RunOrderPage{Orders: orders}, nil
}
