package lookup

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/store"
)

// skippedBatches gives a problem for each required group that will never confirm some batches, since it began after
// they were published.
func (in inspector) skippedBatches(ctx context.Context) ([]Problem, error) {
	describe := func(row pgx.CollectableRow) (Problem, error) {
		var group, firstID string
		var count int
		err := row.Scan(&group, &count, &firstID)
		const summary = "Required group %s has skipped %s from before it began, such as %s. Another copy won't help."
		return Problem{
			Kind:     "skipped_batches",
			Summary:  fmt.Sprintf(summary, group, render.Count(count, "batch", "batches"), firstID),
			NextStep: store.SkippedAdvice(group),
			stake: stakeInBatches("select s.id from "+store.SkippedBatches+" and r.consumer_group = @group",
				store.Args{"group": group}),
		}, err
	}
	return collect(ctx, in.pool, describe, `
		select r.consumer_group, count(*), min(s.id)
		from `+store.SkippedBatches+`
		group by r.consumer_group
		order by r.consumer_group`, nil)
}
