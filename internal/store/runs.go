package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/infra/postgres"
)

// The table runs has a row for each import or bulk that stored any order. Only the attempts that it stored have its
// number in their column "run". A later attempt of one of its orders belongs to it too, but a replacement doesn't.

// RunKind is how a run came in. It is stored, so the values must never change.
type RunKind string

// The kinds of run.
const (
	ImportRun RunKind = "import"
	BulkRun   RunKind = "bulk"
)

// Run is a row of runs.
type Run struct {
	Number int64
	Kind   RunKind
	// Actor is the sender's name as in the audit record. Person is who stands behind it, or "" if that isn't known.
	Actor, Person string
	// FileName is empty for a bulk, whose SHA256 is that of the request's body.
	FileName, SHA256 string
	// Orders counts its orders, and Held those that intake stored as held.
	Orders, Held int64
	Totals       []tally.Total
	// Payers are those of its orders, sorted.
	Payers                          []string
	FirstReceivedAt, LastReceivedAt time.Time
}

// ID is the run's name for people and programs.
func (r Run) ID() string { return RunID(r.Number) }

// RunSubject is the subject of what is done to a run.
func RunSubject(id string) string { return "run:" + id }

// RunColumns are the columns of a row r of runs, in the order of the fields of Run.
const RunColumns = `
	r.number, r.kind, r.actor, r.person, r.file_name, r.sha256, r.order_count, r.held_count, r.totals, r.payers,
	r.first_received_at, r.last_received_at`

// LatestAttemptsOfRun is a query for whole rows of order_records: the latest attempt of each order of the run whose
// number is @run, in no particular order. It stays on the indexes under any planner settings.
const LatestAttemptsOfRun = `
	select latest.*
	from settlement.stored_by_run(@run) stored,
	lateral (
		select * from settlement.order_records
		where (payer, id) = (stored.payer, stored.id) order by attempt desc limit 1) latest`

// RunOfOrder is SQL about a row o of order_records, whichever attempt it is: the number of its order's run, or null.
const RunOfOrder = `coalesce(o.run, case when o.attempt > 1 then (
	select max(run) from settlement.order_records stored where (stored.payer, stored.id) = (o.payer, o.id)) end)`

// ErrRunNumberTaken means that a new run drew the number of an earlier one. Roll back, and draw again.
var ErrRunNumberTaken = errors.New("the run drew the id of an earlier run")

// AddRun stores a run. Pass the transaction that stores its orders.
func AddRun(ctx context.Context, db postgres.DB, r Run) error {
	_, err := db.Exec(ctx, `
		insert into settlement.runs (
			number, id, kind, actor, person, file_name, sha256, order_count, held_count, totals, payers,
			first_received_at, last_received_at)
		values (
			@number, @id, @kind, @actor, @person, @file_name, @sha256, @orders, @held, @totals, @payers,
			@first_received_at, @last_received_at)`,
		Args{
			"number":            r.Number,
			"id":                r.ID(),
			"kind":              r.Kind,
			"actor":             r.Actor,
			"person":            r.Person,
			"file_name":         r.FileName,
			"sha256":            r.SHA256,
			"orders":            r.Orders,
			"held":              r.Held,
			"totals":            r.Totals,
			"payers":            r.Payers,
			"first_received_at": r.FirstReceivedAt,
			"last_received_at":  r.LastReceivedAt,
		})
	if postgres.Is(err, postgres.UniqueViolation) {
		return ErrRunNumberTaken
	}
	if err != nil {
		return fmt.Errorf("store the run: %w", err)
	}
	return nil
}

// ReadRun looks a run up by its id, in any letter case. If the book has none, the error is that of RunNotFound.
func ReadRun(ctx context.Context, db postgres.DB, id string) (Run, error) {
	number, ok := ParseRunID(id)
	if !ok {
		return Run{}, RunNotFound(id)
	}
	run, err := collectOne(ctx, db, pgx.RowToStructByPos[Run],
		"select "+RunColumns+" from settlement.runs r where number = @number", Args{"number": number})
	if errors.Is(err, ErrNotFound) {
		return Run{}, RunNotFound(id)
	}
	if err != nil {
		return Run{}, fmt.Errorf("look up the run: %w", err)
	}
	return run, nil
}

// RunNotFound wraps ErrNotFound.
func RunNotFound(id string) error { return fmt.Errorf("run %.40q: %w", id, ErrNotFound) }

// ChooseRun gives the one of some runs whose file had a hash, or else the newest of them.
func ChooseRun(ctx context.Context, db postgres.DB, numbers []int64, sha256 string) (int64, error) {
	return collectOne(ctx, db, pgx.RowTo[int64], `
		select r.number
		from unnest(@numbers::bigint[]) wanted (number),
		lateral (select * from settlement.runs where number = wanted.number limit 1) r
		order by r.sha256 = @sha256 desc, r.first_received_at desc, r.number
		limit 1`,
		Args{"numbers": numbers, "sha256": sha256})
}

// queueRewindRuns makes the times of runs follow those of their orders, which a rewind has just moved.
func queueRewindRuns(batch *pgx.Batch, now time.Time) {
	batch.Queue(`
		update settlement.runs r set first_received_at = moved.first_at, last_received_at = moved.last_at
		from (
			select run, min(received_at), max(received_at) from settlement.order_records
			where run in (select number from settlement.runs where last_received_at > @now)
			group by run) moved (run, first_at, last_at)
		where r.number = moved.run`,
		Args{"now": now})
}
