package standing

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement"
)

// maxPauses is all that can stop one order: those of everything, of its schedule and of its payer.
const maxPauses = 3

// orderFacts is all that an order's standing is worded from.
type orderFacts struct {
	lookup.Story
	clock
	// schedule is nil if the order's has been removed.
	schedule *scheduler.Schedule

	isFrozen bool
	pauses   []store.Pause
	requests []Request
	breaks   []openBreak
	// doubt says why an attempt that is over may have been paid all the same, and is empty if none can have been.
	doubt string
	// needsReview is true of a rejection whose break opens only when somebody asks for a requeue.
	needsReview bool

	// These are for an order that is in no batch.
	lanePlace
	// delivery is for an order that is in a batch, and that the bank has yet to answer.
	delivery delivery
}

type lanePlace struct {
	// DueAfter is when the order was ready, or its last pause was lifted, or the last cutoff was decided.
	DueAfter time.Time
	// RecordedCutoff is that of the first window that should have taken it, if there has been one.
	RecordedCutoff *time.Time
	CloseFailure   string
	// Unfit says why the close held it.
	Unfit string
}

var selectLanePlace = `
	select greatest(due.after, s.decided_through), ` + store.LaneFirstCutoff("due.after") + `,
	       coalesce((select error from settlement.close_failures
	                 where (schedule, payer) = (l.schedule, l.payer)), ''),
	       coalesce((select reason from settlement.unfit_orders
	                 where (payer, id, attempt, seq) = (l.payer, l.id, l.attempt, l.seq)), '')
	from settlement.order_records l
	left join settlement.schedules s on s.name = l.schedule,
	lateral (
		select greatest(l.ready_at, max(lifted_at)) from settlement.pauses_of(l.payer, l.schedule, l.ready_at)
	) due (after)
	where (l.payer, l.id, l.attempt) = (@payer, @id, @attempt)`

func readOrderFacts(ctx context.Context, pool *pgxpool.Pool, story lookup.Story) (orderFacts, error) {
	schedules, now, err := scheduler.Load(ctx, pool)
	if err != nil {
		return orderFacts{}, err
	}
	f := orderFacts{Story: story, clock: clock{now: now, zone: schedules[0].Location()}}
	for _, schedule := range schedules {
		if schedule.Definition().Name == story.Schedule {
			f.schedule = schedule
		}
	}
	err = postgres.SnapshotTx.InTx(ctx, pool, func(tx pgx.Tx) error {
		for _, read := range []func(context.Context, pgx.Tx) error{f.readObstacles, f.readBreaks, f.readPlace} {
			if err := read(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return orderFacts{}, fmt.Errorf("look up where the order stands: %w", err)
	}
	return f, nil
}

func (f *orderFacts) key() store.AttemptKey {
	return store.AttemptKey{Payer: f.Payer, ID: f.ID, Attempt: f.Attempt}
}

func (f *orderFacts) readObstacles(ctx context.Context, tx pgx.Tx) (err error) {
	if f.isFrozen, err = store.IsFrozen(ctx, tx, f.Payer); err != nil {
		return err
	}
	requests, err := readRequests(ctx, tx, []store.AttemptKey{f.key()})
	if err != nil {
		return err
	}
	f.requests = requests[0]

	// The rule for paying again looks at the attempts before the one that it is asked about.
	after := f.key()
	if f.Status == settlement.Rejected {
		after.Attempt++
	}
	doubts, err := store.ObstaclesToPaying(ctx, tx, []store.AttemptKey{after})
	if err != nil {
		return err
	}
	f.doubt = doubts[0]
	if f.Undecided && f.doubt != "" {
		f.needsReview, err = store.HasUnjudgedEarlyRejection(ctx, tx, f.BatchID)
	}
	return err
}

// readBreaks finds which of the breaks in the order's history are still open.
func (f *orderFacts) readBreaks(ctx context.Context, tx pgx.Tx) (err error) {
	var ids []int64
	for _, event := range f.Events {
		if kind, name := event.Topic(); kind == "break" {
			id, err := strconv.ParseInt(name, 10, 64)
			if err != nil {
				return err
			}
			ids = append(ids, id)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	f.breaks, err = collect[openBreak](ctx, tx, `
		select id, summary from settlement.breaks
		where id = any (@ids) and `+store.BreakIsOpen+`
		order by id limit @limit`,
		store.Args{"ids": ids, "limit": maxBreaks + 1})
	return err
}

func (f *orderFacts) readPlace(ctx context.Context, tx pgx.Tx) (err error) {
	switch f.Status {
	case settlement.Pending, settlement.Held:
		query := store.PauseQuery{Overlapping: store.PauseScope{Payer: f.Payer, Schedule: f.Schedule}, Limit: maxPauses}
		if f.pauses, _, err = store.ListPauses(ctx, tx, query); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, selectLanePlace, store.Args{"payer": f.Payer, "id": f.ID, "attempt": f.Attempt})
		f.lanePlace, err = pgx.CollectOneRow(rows, pgx.RowToStructByPos[lanePlace])
	case settlement.Batched, settlement.Published, settlement.Consumed:
		f.delivery, err = readDelivery(ctx, tx, f.BatchID)
	}
	return err
}

// cutoff is the one that a pending order should make. It may have passed, and is zero if there is none to come.
func (f *orderFacts) cutoff() time.Time {
	switch {
	case f.RecordedCutoff != nil:
		return *f.RecordedCutoff
	case f.schedule == nil:
		return time.Time{}
	default:
		return f.schedule.Next(f.DueAfter)
	}
}

// latest finds the last event of the latest attempt that is one of these. It is zero if there is none.
func (f *orderFacts) latest(whats ...string) (found lookup.Event) {
	for _, event := range f.Events {
		for _, what := range whats {
			if event.Attempt == f.Attempt && event.What == what {
				found = event
			}
		}
	}
	return found
}
