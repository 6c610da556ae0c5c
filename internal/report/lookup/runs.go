package lookup

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// Run is what one import or bulk stored. None of it changes afterwards.
type Run struct {
	ID           string        `json:"id"`
	Kind         string        `json:"kind" doc:"import or bulk."`
	ReceivedAt   time.Time     `json:"received_at"`
	Actor        string        `json:"actor" doc:"Who sent it, by their name in the audit record."`
	Sender       string        `json:"sender,omitempty" doc:"The person behind that name, if they are known."`
	File         string        `json:"file,omitempty" doc:"The name of an import's file."`
	SHA256       string        `json:"sha256" doc:"Of the file, or of a bulk's body."`
	Payers       []string      `json:"payers" nullable:"false"`
	Orders       int64         `json:"orders"`
	Totals       []tally.Total `json:"totals" nullable:"false"`
	HeldAtIntake int64         `json:"held_at_intake" doc:"How many of its orders were stored as held."`
}

func describeRun(r store.Run) Run {
	return Run{
		ID:           r.ID(),
		Kind:         string(r.Kind),
		ReceivedAt:   r.FirstReceivedAt.UTC(),
		Actor:        r.Actor,
		Sender:       r.Person,
		File:         r.FileName,
		SHA256:       r.SHA256,
		Payers:       r.Payers,
		Orders:       r.Orders,
		Totals:       r.Totals,
		HeldAtIntake: r.Held,
	}
}

// RunQuery chooses runs. Empty fields choose all.
type RunQuery struct {
	// Within chooses the runs that have no payer but these.
	Within []string
	// Payer, in its normal form, chooses those that have any order of theirs.
	Payer string
	// Actor is a whole name. SentBy is one as a person types it: in any letter case, and with or without "key:".
	Actor, SentBy string
	Kind          store.RunKind
	// File is a part of the file's name, in any letter case.
	File string
	// Period has calendar days, in the first schedule's zone.
	Period
	// Held chooses those that have an order which is held at present.
	Held bool
	// Cursor is the Next of the page before.
	Cursor string
	Limit  int
}

// RunPage is some runs, the newest first.
type RunPage struct {
	Runs []Run  `json:"runs" nullable:"false"`
	Next string `json:"next,omitempty" doc:"The cursor of the next page, if there is one."`
}

// Runs lists a page of runs.
func Runs(ctx context.Context, pool *pgxpool.Pool, q RunQuery) (RunPage, error) {
	if err := checkLimit(q.Limit); err != nil {
		return RunPage{}, err
	}
	f, err := q.filter()
	if err != nil {
		return RunPage{}, err
	}
	if err := f.addDays(ctx, pool, q.Period); err != nil {
		return RunPage{}, err
	}
	const runsWithTime = " from (select *, first_received_at as at from settlement.runs) r"
	// One row beyond the limit shows whether there is a next page.
	query := "select " + store.RunColumns + runsWithTime + f.where() +
		" order by r.at desc, r.number desc" + limitClause(q.Limit+1)
	runs, err := collect(ctx, pool, pgx.RowToStructByPos[store.Run], query, f.args)
	if err != nil {
		return RunPage{}, fmt.Errorf("list the runs: %w", err)
	}
	page := RunPage{Runs: []Run{}}
	if len(runs) > q.Limit {
		runs = runs[:q.Limit]
		page.Next = cursorAfterRun(runs[q.Limit-1])
	}
	for _, run := range runs {
		page.Runs = append(page.Runs, describeRun(run))
	}
	return page, nil
}

// hasHeldOrder is SQL about a row r of runs. It starts from the held orders, which have an index.
const hasHeldOrder = `r.number = any (array(
	select distinct ` + store.RunOfOrder + ` from settlement.order_records o where ` + store.Held + `))`

func (q RunQuery) filter() (*filter, error) {
	if !postgres.Storable(q.SentBy) || !postgres.Storable(q.File) {
		return nil, fmt.Errorf("%w: the actor and the file's name must be text in UTF-8", ErrBadQuery)
	}
	f := newFilter()
	if len(q.Within) > 0 {
		f.add("r.payers <@ @within", store.Args{"within": q.Within})
	}
	if q.Payer != "" {
		f.add("@payer = any (r.payers)", store.Args{"payer": q.Payer})
	}
	if q.Actor != "" {
		f.add("r.actor = @actor", store.Args{"actor": q.Actor})
	}
	if q.SentBy != "" {
		f.add("lower(r.actor) in (lower(@sent_by), lower('key:' || @sent_by))", store.Args{"sent_by": q.SentBy})
	}
	if q.Kind != "" {
		f.add("r.kind = @kind", store.Args{"kind": q.Kind})
	}
	if q.File != "" {
		f.add("strpos(lower(r.file_name), lower(@file)) > 0", store.Args{"file": q.File})
	}
	if q.Held {
		f.add(hasHeldOrder, nil)
	}
	if q.Cursor != "" {
		position, err := parseRunCursor(q.Cursor)
		if err != nil {
			return nil, err
		}
		f.add("(r.at, r.number) < (@at, @number)", position)
	}
	return f, nil
}

// cursorAfterRun names the last run of a page by its time in microseconds and its id.
func cursorAfterRun(last store.Run) string {
	return fmt.Sprintf("%d.%s", last.FirstReceivedAt.UnixMicro(), last.ID())
}

// parseRunCursor gives the parameters @at and @number.
func parseRunCursor(cursor string) (store.Args, error) {
	const timeBits = 58 // Enough for thousands of years, and few enough for PostgreSQL.
	at, id, _ := strings.Cut(cursor, ".")
	microseconds, err := strconv.ParseInt(at, 10, timeBits)
	number, ok := store.ParseRunID(id)
	if err != nil || !ok {
		return nil, fmt.Errorf("%w: the cursor is not from a list of runs", ErrBadQuery)
	}
	return store.Args{"at": time.UnixMicro(microseconds), "number": number}, nil
}
