package lookup

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement"
)

// Overview is what is on its way through the book, and what needs a person.
type Overview struct {
	Time        time.Time    `json:"time"`
	NextCutoffs []NextCutoff `json:"next_cutoffs"`
	Stages      []Stage      `json:"stages"`
	Problems    []Problem    `json:"problems"`
	// Notices are about what waits for a person in the normal course of work.
	Notices []Notice `json:"notices,omitempty"`
	// Pauses are the first MaxLimit of those in force. They are among the problems too.
	Pauses []store.Pause `json:"pauses,omitempty"`
}

// NextCutoff is when a schedule's open window ends.
type NextCutoff struct {
	Schedule string    `json:"schedule"`
	Cutoff   time.Time `json:"cutoff"`
}

// Stage is the money of one currency that has one status.
type Stage struct {
	Status   settlement.Status `json:"status"`
	Currency string            `json:"currency"`
	Orders   int64             `json:"orders"`
	Total    string            `json:"total"`
}

// selectStages adds up what is on its way. With no required group, PUBLISHED is where a batch ends, so it is left out.
const selectStages = `
	with stage (rank, status, currency, digits, orders, minor) as (
		select 1, 'PENDING', l.currency, pending.*
		from settlement.open_lanes() l,
		lateral (
			select digits, count(*), sum(amount_minor)
			from settlement.order_records o
			where ` + pendingInLane + `
			group by digits) pending

		union all
		select 2, 'HELD', currency, digits, count(*), sum(amount_minor)
		from settlement.order_records
		where ` + store.Held + `
		group by currency, digits

		union all
		-- The status leaves out a batch that was delivered by hand, or that the bank has answered already.
		select waiting.rank, waiting.status, b.*
		from (
			select 3 as rank, status, id from settlement.batch_states s
			where ` + store.Unpublished + ` and status = 'BATCHED'
			union all
			select 4, status, id from settlement.batch_states s
			where ` + store.AwaitingReceipts + ` and status = 'PUBLISHED') waiting,
		lateral (
			select currency, digits, order_count, total_minor from settlement.batch_records
			where id = waiting.id limit 1) b)
	select status, currency, sum(orders)::bigint, sum(settlement.major_units(minor, digits))::text
	from stage
	group by rank, status, currency
	order by rank, currency`

// Survey looks the book over.
func Survey(ctx context.Context, pool *pgxpool.Pool, patience Patience) (Overview, error) {
	overview, err := Inspect(ctx, pool, patience)
	if err != nil {
		return Overview{}, err
	}
	overview.Stages, err = collect(ctx, pool, pgx.RowToStructByPos[Stage], selectStages, nil)
	if err != nil {
		return Overview{}, fmt.Errorf("add up what is on its way: %w", err)
	}
	return overview, nil
}

// Inspect is Survey without the stages.
func Inspect(ctx context.Context, pool *pgxpool.Pool, patience Patience) (Overview, error) {
	in, err := newInspector(ctx, pool, patience)
	if err != nil {
		return Overview{}, err
	}
	problems, err := in.problems(ctx)
	if err != nil {
		return Overview{}, err
	}
	for i := range problems {
		if problems[i].Totals, err = in.addUp(ctx, problems[i].stake); err != nil {
			return Overview{}, err
		}
	}
	notices, err := in.notices(ctx)
	if err != nil {
		return Overview{}, err
	}
	pauses, err := Pauses(ctx, pool, store.PauseQuery{Limit: MaxLimit})
	if err != nil {
		return Overview{}, err
	}
	return Overview{
		Time:        in.now.UTC(),
		NextCutoffs: nextCutoffs(in.schedules, in.now),
		Problems:    problems,
		Notices:     notices,
		Pauses:      pauses.Pauses,
	}, nil
}

// nextCutoffs leaves out a schedule that has no cutoff to come.
func nextCutoffs(schedules []*scheduler.Schedule, now time.Time) []NextCutoff {
	cutoffs := []NextCutoff{}
	for _, s := range schedules {
		if next := s.Next(now); !next.IsZero() {
			cutoffs = append(cutoffs, NextCutoff{Schedule: s.Definition().Name, Cutoff: next})
		}
	}
	return cutoffs
}
