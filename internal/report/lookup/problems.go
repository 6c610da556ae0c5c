package lookup

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
)

// Patience is how long each step may take before it is a problem.
type Patience struct{ Close, Publish, Receipt time.Duration }

// Problem is something that needs a person.
type Problem struct {
	// Kind is one of database_clock, book_ahead, paused, frozen_payers, held_payers, close_failed, unfit_orders,
	// overdue_orders, host_key_changed, bank_unreachable, uploads_in_doubt, late_uploads, unpublished_batches,
	// unconfirmed_batches, dead_letters, skipped_batches, missed_batches, unreadable_files, unanswered_batches,
	// open_breaks, failing_endpoints and disabled_endpoints.
	Kind     string `json:"kind"`
	Summary  string `json:"summary"`
	NextStep string `json:"next_step"`
	// Totals are given by Inspect and Survey, for a problem that has a stake.
	Totals []tally.Total `json:"totals,omitempty" doc:"The money that it concerns."`
	stake  *stake
}

// Problems is the part of Survey that needs a person.
func Problems(ctx context.Context, pool *pgxpool.Pool, patience Patience) ([]Problem, error) {
	in, err := newInspector(ctx, pool, patience)
	if err != nil {
		return nil, err
	}
	return in.problems(ctx)
}

// inspector has a method for each thing that can be wrong. Each runs a query that gives no row if all is well.
type inspector struct {
	pool      *pgxpool.Pool
	patience  Patience
	schedules []*scheduler.Schedule
	// now is the database's time, as far as it is believed.
	now time.Time
}

func newInspector(ctx context.Context, pool *pgxpool.Pool, patience Patience) (inspector, error) {
	schedules, now, err := scheduler.Load(ctx, pool)
	return inspector{pool: pool, patience: patience, schedules: schedules, now: now}, err
}

func (in inspector) problems(ctx context.Context) ([]Problem, error) {
	checks := []func(context.Context) ([]Problem, error){
		in.wrongTime,
		in.pauses,
		in.frozenPayers,
		in.blockedPayers,
		in.failedCloses,
		in.unfitOrders,
		in.overdueOrders,
		in.changedHostKeys,
		in.unreachableBanks,
		in.uploadsInDoubt,
		in.lateUploads,
		in.stuckBatches,
		in.deadLetters,
		in.skippedBatches,
		in.missedBatches,
		in.unreadableFiles,
		in.unansweredBatches,
		in.openBreaks,
		in.troubledEndpoints,
	}
	all := []Problem{}
	for _, check := range checks {
		found, err := check(ctx)
		if err != nil {
			return nil, fmt.Errorf("look for what needs a person: %w", err)
		}
		all = append(all, found...)
	}
	return all, nil
}

// age words the time since then.
func (in inspector) age(then time.Time) string { return render.Age(in.now.Sub(then)) }

func (in inspector) frozenPayers(ctx context.Context) ([]Problem, error) {
	describe := func(row pgx.CollectableRow) (Problem, error) {
		var count int
		err := row.Scan(&count)
		payersAre := render.Count(count, "payer is", "payers are")
		return Problem{
			Kind:     "frozen_payers",
			Summary:  payersAre + " frozen: the topic has batches that the book doesn't know.",
			NextStep: "Run `settlebatch restore check`.",
			stake:    stakeInPending("l.payer in "+store.FrozenPayerCodes, nil),
		}, err
	}
	return collect(ctx, in.pool, describe, "select "+store.FrozenPayerCount+" where "+store.AnyPayerFrozen, nil)
}

// blockedPayers sees only the consumers whose inbox is in the book's database.
func (in inspector) blockedPayers(ctx context.Context) ([]Problem, error) {
	describe := func(row pgx.CollectableRow) (Problem, error) {
		var count int
		err := row.Scan(&count)
		payersAre := render.Count(count, "payer is", "payers are")
		return Problem{
			Kind:     "held_payers",
			Summary:  payersAre + " blocked by a consumer: a batch came twice, with different bytes.",
			NextStep: "Run `settlebatch dead-letters list`.",
			stake: stakeInPending(`l.payer in (
				select payer from settlement_consumer.holds where released_at is null)`, nil),
		}, err
	}
	return collect(ctx, in.pool, describe, `
		select count(distinct payer)
		from settlement_consumer.holds
		where released_at is null
		having count(*) > 0`, nil)
}

// failedCloses gives a problem for each schedule, with its earliest failure. It leaves frozen payers to frozenPayers,
// because a failure stays on record until the next close, even if its payer has been unfrozen.
func (in inspector) failedCloses(ctx context.Context) ([]Problem, error) {
	describe := func(row pgx.CollectableRow) (Problem, error) {
		var schedule, payer, cause string
		var count int
		err := row.Scan(&schedule, &count, &payer, &cause)
		payers := render.Count(count, "payer", "payers")
		return Problem{
			Kind:     "close_failed",
			Summary:  fmt.Sprintf("The close of schedule %s has left %s out. %s: %s", schedule, payers, payer, cause),
			NextStep: "Fix the cause; serve tries again by itself.",
			stake: stakeInPending(`l.schedule = @schedule and l.payer in (
				select payer from settlement.close_failures where schedule = @schedule)`,
				store.Args{"schedule": schedule}),
		}, err
	}
	return collect(ctx, in.pool, describe, `
		select distinct on (schedule) schedule, count(*) over (partition by schedule), payer, error
		from settlement.close_failures
		where strpos(error, @frozen_error) = 0
		order by schedule, first_at, payer`,
		store.Args{"frozen_error": store.ErrFrozen.Error()})
}

// oldestPending is the order that has been ready for the longest in a schedule. One that is paused is not ready.
type oldestPending struct {
	Schedule, Payer string
	// ReadyAt is when its last pause was lifted, if it has been paused.
	ReadyAt time.Time
	// DecidedThrough is how far the schedule's cutoffs have been recorded as windows.
	DecidedThrough time.Time
	// RecordedCutoff is that of the first window after ReadyAt, or nil if no such window is recorded.
	RecordedCutoff *time.Time
}

var selectOldestPending = `
	select l.schedule, l.payer, l.due_after, s.decided_through, ` + store.LaneFirstCutoff("l.due_after") + `
	from (
		select distinct on (schedule) schedule, payer, ` + store.LaneDueAfter + ` as due_after
		from settlement.open_lanes() l
		order by schedule, due_after) l
	join settlement.schedules s on s.name = l.schedule
	where l.due_after < 'infinity'`

// cutoff is the one that the order should make. It is zero if the schedule has none to come.
func (o oldestPending) cutoff(schedule *scheduler.Schedule) time.Time {
	if o.RecordedCutoff != nil {
		return *o.RecordedCutoff
	}
	if o.ReadyAt.After(o.DecidedThrough) {
		return schedule.Next(o.ReadyAt)
	}
	return schedule.Next(o.DecidedThrough)
}

// nextStep says what to do once the order's cutoff has passed.
func (o oldestPending) nextStep() string {
	if o.RecordedCutoff == nil {
		return "No scheduler has seen that cutoff. Start `settlebatch serve`, or read its log."
	}
	command := fmt.Sprintf("`settlebatch close --schedule %s --reason …`", o.Schedule)
	return "They go with the next cutoff; " + command + " sends them now."
}

// overdueOrders finds orders that a cutoff has passed by, whether or not a scheduler was there to see it.
func (in inspector) overdueOrders(ctx context.Context) ([]Problem, error) {
	orders, err := collect(ctx, in.pool, pgx.RowToStructByPos[oldestPending], selectOldestPending, nil)
	if err != nil {
		return nil, err
	}
	var problems []Problem
	for _, oldest := range orders {
		schedule, err := scheduler.Find(in.schedules, oldest.Schedule)
		if err != nil {
			return nil, err
		}
		cutoff := oldest.cutoff(schedule)
		if cutoff.IsZero() || in.now.Sub(cutoff) < in.patience.Close {
			continue
		}
		const summary = "Orders of schedule %s are still pending %s after their cutoff. The oldest is of payer %s."
		problems = append(problems, Problem{
			Kind:     "overdue_orders",
			Summary:  fmt.Sprintf(summary, oldest.Schedule, in.age(cutoff), oldest.Payer),
			NextStep: oldest.nextStep(),
			stake: stakeInPending("l.schedule = @schedule and "+store.LaneDueAfter+" < 'infinity'",
				store.Args{"schedule": oldest.Schedule}),
		})
	}
	return problems, nil
}

func (in inspector) stuckBatches(ctx context.Context) ([]Problem, error) {
	patience := store.Patience{Publish: in.patience.Publish, Receipt: in.patience.Receipt}
	unpublished, err := in.stuckIn(ctx, "unpublished_batches", "not published", `
		select s.id, b.batched_at as since
		from settlement.batch_states s,
		lateral (select batched_at from settlement.batch_records where id = s.id limit 1) b
		where `+store.StuckUnpublished,
		patience.Args())
	if err != nil {
		return nil, err
	}
	unconfirmed, err := in.stuckIn(ctx, "unconfirmed_batches", "published but not confirmed",
		"select s.id, s.published_at as since from settlement.batch_states s where "+store.StuckUnconfirmed,
		patience.ReceiptArgs())
	return append(unpublished, unconfirmed...), err
}

// stuckIn takes a query for the batches that are stuck in a state, each with its id and since when.
func (in inspector) stuckIn(ctx context.Context, kind, state, selectStuck string, args store.Args) ([]Problem, error) {
	describe := func(row pgx.CollectableRow) (Problem, error) {
		var count int
		var since time.Time
		err := row.Scan(&count, &since)
		batchesAre := render.Count(count, "batch is", "batches are")
		return Problem{
			Kind:     kind,
			Summary:  fmt.Sprintf("%s %s, the oldest for %s.", batchesAre, state, in.age(since)),
			NextStep: "Run `settlebatch reconcile`, which names each cause.",
			stake:    stakeInBatches("select id from ("+selectStuck+") stuck", args),
		}, err
	}
	return collect(ctx, in.pool, describe,
		"select count(*), min(since) from ("+selectStuck+") stuck having count(*) > 0", args)
}

func (in inspector) openBreaks(ctx context.Context) ([]Problem, error) {
	describe := func(row pgx.CollectableRow) (Problem, error) {
		var count int
		var since time.Time
		err := row.Scan(&count, &since)
		breaksAre := render.Count(count, "break is", "breaks are")
		return Problem{
			Kind:     "open_breaks",
			Summary:  fmt.Sprintf("%s open, the oldest for %s.", breaksAre, in.age(since)),
			NextStep: "Run `settlebatch breaks list`.",
			// A break need not be about orders, and has an amount only if the bank named one.
			stake: &stake{sql: `
				select currency, 0, abs(amount::numeric) from settlement.breaks
				where ` + store.BreakIsOpen + ` and currency <> '' and amount ~ '^-?[0-9]+(\.[0-9]+)?$'`},
		}, err
	}
	return collect(ctx, in.pool, describe, `
		select count(*), min(opened_at)
		from settlement.breaks
		where `+store.BreakIsOpen+`
		having count(*) > 0`, nil)
}
