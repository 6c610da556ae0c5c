package lookup

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/store"
)

// MissedBatches gives a problem for each required group that has missed batches while it was off the list.
func MissedBatches(ctx context.Context, pool *pgxpool.Pool) ([]Problem, error) {
	describe := func(row pgx.CollectableRow) (Problem, error) {
		var group string
		var count int
		var first []string
		err := row.Scan(&group, &count, &first)
		if count > len(first) {
			first = append(first, "…")
		}
		return Problem{
			Kind: "missed_batches",
			Summary: fmt.Sprintf("Group %s has not confirmed %s that became CONSUMED while it was not required: %s.",
				group, render.Count(count, "batch", "batches"), strings.Join(first, ", ")),
			NextStep: "Send each with `settlebatch reconcile --batch ID`, unless it was paid in another way. " +
				"Then `settlebatch batches waive " + group + " --reason …` waives any that are left.",
			stake: stakeInBatches("select s.id from "+store.MissedBatches+" and m.consumer_group = @group",
				store.Args{"group": group}),
		}, err
	}
	return collect(ctx, pool, describe, `
		select m.consumer_group, count(*), (array_agg(s.id order by s.payer, s.sequence))[:20]
		from `+store.MissedBatches+`
		group by m.consumer_group
		order by m.consumer_group`, nil)
}

func (in inspector) missedBatches(ctx context.Context) ([]Problem, error) {
	return MissedBatches(ctx, in.pool)
}
