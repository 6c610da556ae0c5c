package lookup

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/store"
)

// A batch is UNANSWERED when it was delivered bank.answer_within_days business days ago, and one of its orders still
// has no outcome. The problem in status, the metric and the list of batches all read selectUnanswered.

// selectUnanswered gives rows of batch_states, each with its delivered_at. It takes the parameters of answerLimit.
// It reads the index on answered_at, so batches that have their answers cost nothing.
const selectUnanswered = `
	select *
	from (
		select s.*, ` + store.DeliveredAt + ` as delivered_at
		from settlement.batch_states s
		where s.answered_at is null) s
	where case
		-- Only between these two does the schedule matter. A book that has never read a bank's file has very many
		-- batches before them, and need not look up the record of each.
		when delivered_at <= @earliest_horizon then true
		when delivered_at <= @latest_horizon then delivered_at <= (@horizons::timestamptz[])[(
			-- A batch whose schedule has been removed goes by the first one.
			select coalesce(array_position(@schedules::text[], schedule), 1)
			from settlement.batch_records where id = s.id)]
	end
	offset 0`

// answerLimit is how long the bank may take.
type answerLimit struct {
	// days is 0 if the book sets no limit.
	days int
	// args has each schedule's horizon: a batch that was delivered by then should have its answer now.
	args store.Args
}

func (in inspector) answerLimit(ctx context.Context) (answerLimit, error) {
	settings, err := store.ReadBankSettings(ctx, in.pool)
	if err != nil || settings.AnswerWithinDays == 0 {
		return answerLimit{}, err
	}
	var names []string
	var horizons []time.Time
	for _, schedule := range in.schedules {
		names = append(names, schedule.Definition().Name)
		horizons = append(horizons, schedule.BusinessDaysBefore(in.now, settings.AnswerWithinDays))
	}
	return answerLimit{days: settings.AnswerWithinDays, args: store.Args{
		"schedules":        names,
		"horizons":         horizons,
		"earliest_horizon": slices.MinFunc(horizons, time.Time.Compare),
		"latest_horizon":   slices.MaxFunc(horizons, time.Time.Compare),
	}}, nil
}

func readAnswerLimit(ctx context.Context, pool *pgxpool.Pool) (answerLimit, error) {
	in, err := newInspector(ctx, pool, Patience{})
	if err != nil {
		return answerLimit{}, err
	}
	return in.answerLimit(ctx)
}

// CountUnanswered counts the batches that the bank is late in answering. It gives 0 if the book sets no limit.
func CountUnanswered(ctx context.Context, pool *pgxpool.Pool) (int, error) {
	limit, err := readAnswerLimit(ctx, pool)
	if err != nil || limit.days == 0 {
		return 0, err
	}
	counts, err := collect(ctx, pool, pgx.RowTo[int], "select count(*) from ("+selectUnanswered+") s", limit.args)
	if err != nil {
		return 0, fmt.Errorf("count the unanswered batches: %w", err)
	}
	return counts[0], nil
}

func (in inspector) unansweredBatches(ctx context.Context) ([]Problem, error) {
	limit, err := in.answerLimit(ctx)
	if err != nil || limit.days == 0 {
		return nil, err
	}
	describe := func(row pgx.CollectableRow) (Problem, error) {
		var count int
		var oldest string
		var deliveredAt time.Time
		err := row.Scan(&count, &oldest, &deliveredAt)
		const summary = "%s orders with no outcome from the bank after %s. The oldest is %s, delivered %s ago."
		batchesHave := render.Count(count, "batch has", "batches have")
		days := render.Count(limit.days, "business day", "business days")
		return Problem{
			Kind:    "unanswered_batches",
			Summary: fmt.Sprintf(summary, batchesHave, days, oldest, in.age(deliveredAt)),
			NextStep: "Run `settlebatch batches list --unanswered`. Read the bank's latest files; " +
				"if they don't help, ask the bank before you send anything again.",
			stake: stakeInBatches("select id from ("+selectUnanswered+") s", limit.args),
		}, err
	}
	return collect(ctx, in.pool, describe, `
		select count(*) over (), id, delivered_at
		from (`+selectUnanswered+`) s
		order by delivered_at, payer, sequence
		limit 1`, limit.args)
}
