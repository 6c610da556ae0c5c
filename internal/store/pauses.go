package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// The table pauses has each pause, in force or lifted. A lane is PAUSED for a window if the SQL function pauses_of
// gives a row for its cutoff. Migration 00028 says why no batch commits once a pause has been answered.

// PauseInForce is true of a row "p" of pauses that has not been lifted.
const PauseInForce = "p.lifted_at is null"

// LanePaused is SQL that is true if a pause keeps the lane "l" out of the window with a cutoff.
func LanePaused(cutoff string) string {
	return "(select true from settlement.pauses_of(l.payer, l.schedule, " + cutoff + ") limit 1) is not null"
}

// LaneDueAfter is SQL for the time after which the next cutoff should take the first order of the open lane "l". It is
// when that order was ready, or when its last pause was lifted, or infinity while it is paused.
const LaneDueAfter = `(
	select greatest(l.first_ready_at, max(coalesce(lifted_at, 'infinity')))
	from settlement.pauses_of(l.payer, l.schedule, l.first_ready_at))`

// LaneFirstCutoff is SQL for the first recorded cutoff after a time in the schedule of the lane "l", or null.
func LaneFirstCutoff(after string) string {
	return `(
		select min(cutoff) from settlement.windows w
		where w.schedule = l.schedule and w.cutoff > ` + after + ` and w.rewound_at is null)`
}

// pausedBatchCode is the SQLSTATE that the trigger batch_is_not_paused raises.
const pausedBatchCode = "SB001"

// IsPaused reports whether an error is the database's refusal to commit a batch of a lane that is paused.
func IsPaused(err error) bool { return postgres.Is(err, pausedBatchCode) }

// PauseScope is what a pause stops: a payer, a schedule or, if both are empty, everything.
type PauseScope struct {
	Payer    string `json:"payer,omitempty"`
	Schedule string `json:"schedule,omitempty"`
}

// String gives "payer ACME", "schedule euro" or "everything".
func (s PauseScope) String() string {
	switch {
	case s.Payer != "":
		return "payer " + s.Payer
	case s.Schedule != "":
		return "schedule " + s.Schedule
	default:
		return "everything"
	}
}

// Subject names the scope in the audit record.
func (s PauseScope) Subject() string {
	switch {
	case s.Payer != "":
		return "pause:payer/" + s.Payer
	case s.Schedule != "":
		return "pause:schedule/" + s.Schedule
	default:
		return "pause:all"
	}
}

// With adds the parameters @payer and @schedule.
func (s PauseScope) With(args Args) Args {
	args["payer"] = s.Payer
	args["schedule"] = s.Schedule
	return args
}

// Pause is a row of pauses.
type Pause struct {
	ID int64 `json:"id"`
	PauseScope
	PausedAt time.Time `json:"paused_at"`
	PausedBy string    `json:"paused_by"`
	Reason   string    `json:"reason"`
}

const pauseColumns = "p.id, p.payer, p.schedule, p.paused_at, p.paused_by, p.reason"

// scanPauseAnd reads pauseColumns, and then any further columns.
func scanPauseAnd(row pgx.Row, further ...any) (p Pause, err error) {
	err = row.Scan(append([]any{&p.ID, &p.Payer, &p.Schedule, &p.PausedAt, &p.PausedBy, &p.Reason}, further...)...)
	p.PausedAt = p.PausedAt.UTC()
	return p, err
}

func scanPause(row pgx.CollectableRow) (Pause, error) { return scanPauseAnd(row) }

// AddPause gives the scope's pause, and reports whether it is this call's or was in force already.
func AddPause(ctx context.Context, tx pgx.Tx, scope PauseScope, actor, reason string) (p Pause, added bool, err error) {
	row := tx.QueryRow(ctx, `
		insert into settlement.pauses as p (payer, schedule, paused_at, paused_by, reason)
		values (@payer, @schedule, settlement.believed_time(@host), @actor, @reason)
		-- The update changes nothing. It locks the pause that is in force, and gives it back.
		on conflict (payer, schedule) where lifted_at is null do update set reason = p.reason
		-- Only a row that was inserted has no xmax.
		returning `+pauseColumns+`, p.xmax = 0`,
		scope.With(Args{"host": time.Now(), "actor": actor, "reason": reason}))
	p, err = scanPauseAnd(row, &added)
	return p, added, err
}

// AwaitCommittingBatches waits for the batches that began to commit before a pause was stored. Call it once the pause
// is committed. It holds up every close until the transaction ends.
func AwaitCommittingBatches(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, "select settlement.await_committing_batches()")
	return err
}

// LockPause gives the pause in force that has exactly this scope, or ErrNotFound. A schedule's name may be in any
// letter case.
func LockPause(ctx context.Context, tx pgx.Tx, scope PauseScope) (Pause, error) {
	return collectOne(ctx, tx, scanPause, `
		select `+pauseColumns+` from settlement.pauses p
		where `+PauseInForce+` and p.payer = @payer and lower(p.schedule) = lower(@schedule)
		limit 1
		for update`,
		scope.With(Args{}))
}

// PauseRepeat is a further reason for a pause that was in force already.
type PauseRepeat struct {
	// Entry is its id in the audit record.
	Entry         int64
	At            time.Time
	Actor, Reason string
}

// LatestPauseRepeats gives up to limit repeats of a pause, the newest first.
func LatestPauseRepeats(ctx context.Context, db postgres.DB, p Pause, limit int) ([]PauseRepeat, error) {
	return collect(ctx, db, pgx.RowToStructByPos[PauseRepeat], `
		select id, at, actor, reason from settlement.audit
		where subject = @subject and action = 'pause.repeat' and (detail ->> 'pause')::bigint = @pause
		order by id desc
		limit @limit`,
		Args{"subject": p.Subject(), "pause": p.ID, "limit": limit})
}

// LiftPause ends a pause. Its time is never before a recorded cutoff, so no window that exists takes its orders.
func LiftPause(ctx context.Context, tx pgx.Tx, id int64, actor, reason string) error {
	_, err := tx.Exec(ctx, `
		update settlement.pauses
		set lifted_at = settlement.book_time(@host), lifted_by = @actor, lift_reason = @reason
		where id = @id`,
		Args{"id": id, "host": time.Now(), "actor": actor, "reason": reason})
	return err
}

// PauseQuery chooses pauses that are in force.
type PauseQuery struct {
	// Overlapping chooses those that can stop some order of this scope.
	Overlapping PauseScope
	// Payers, unless it is empty, leaves out the pauses of other payers.
	Payers []string
	// After is the place of the last pause on the page before, or zero.
	After PausePlace
	Limit int
}

// PausePlace is what pauses are listed by.
type PausePlace struct {
	OfPayer, OfSchedule bool
	ID                  int64
}

// Place gives the pause's place in a list.
func (p Pause) Place() PausePlace {
	return PausePlace{OfPayer: p.Payer != "", OfSchedule: p.Schedule != "", ID: p.ID}
}

// ListPauses gives the widest first, and then the oldest. total counts those beyond the limit too.
func ListPauses(ctx context.Context, db postgres.DB, q PauseQuery) (pauses []Pause, total int, err error) {
	scan := func(row pgx.CollectableRow) (Pause, error) { return scanPauseAnd(row, &total) }
	pauses, err = collect(ctx, db, scan, `
		select `+pauseColumns+`, count(*) over ()
		from settlement.pauses p
		where `+PauseInForce+`
		  and (@payer = '' or p.payer in ('', @payer))
		  and (@schedule = '' or p.schedule in ('', @schedule))
		  and (p.payer = '' or coalesce(cardinality(@payers::text[]), 0) = 0 or p.payer = any (@payers))
		  and (p.payer <> '', p.schedule <> '', p.id) > (@of_payer, @of_schedule, @id)
		order by p.payer <> '', p.schedule <> '', p.id
		limit @limit`,
		q.Overlapping.With(Args{
			"payers": q.Payers, "limit": q.Limit,
			"of_payer": q.After.OfPayer, "of_schedule": q.After.OfSchedule, "id": q.After.ID,
		}))
	return pauses, total, err
}

// IsKnownPayer reports whether a payer is in the directory, has an order or has a pause in force.
func IsKnownPayer(ctx context.Context, db postgres.DB, payer string) (bool, error) {
	return collectOne(ctx, db, pgx.RowTo[bool], `
		select exists (select from settlement.participants where code = @payer)
		    or exists (select from settlement.order_records where payer = @payer)
		    or exists (select from settlement.pauses p where payer = @payer and `+PauseInForce+`)`,
		Args{"payer": payer})
}
