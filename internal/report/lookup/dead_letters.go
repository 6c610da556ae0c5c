package lookup

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/store"
)

// deadLetters counts the open ones of every group, required or not.
func (in inspector) deadLetters(ctx context.Context) ([]Problem, error) {
	describe := func(row pgx.CollectableRow) (Problem, error) {
		var count int
		var group, batchID string
		err := row.Scan(&count, &group, &batchID)
		const summary = "%s open: group %s gave up batch %s%s."
		lettersAre := render.Count(count, "dead letter is", "dead letters are")
		return Problem{
			Kind:     "dead_letters",
			Summary:  fmt.Sprintf(summary, lettersAre, group, batchID, andOthers(count)),
			NextStep: "Run `settlebatch dead-letters list`.",
			stake:    stakeInBatches("select batch_id from "+store.OpenDeadLetters, nil),
		}, err
	}
	return collect(ctx, in.pool, describe, `
		select count(*) over (), consumer_group, batch_id
		from `+store.OpenDeadLetters+`
		order by payer, sequence, consumer_group
		limit 1`, nil)
}

func andOthers(count int) string {
	if count > 1 {
		return ", among others"
	}
	return ""
}
