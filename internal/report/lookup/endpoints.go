package lookup

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/render"
)

// These are what follows "from" in a query for the endpoints of webhooks that need a person. A receiver that only
// restarts needs none, so an endpoint counts as failing after five minutes.
const (
	FailingEndpoints  = "settlement.endpoints where disabled_at is null and failing_since < now() - interval '5 min'"
	DisabledEndpoints = "settlement.endpoints where disabled_at is not null"
)

// troubledEndpoints gives a problem for those that fail and one for those that are disabled. Each names the oldest.
func (in inspector) troubledEndpoints(ctx context.Context) ([]Problem, error) {
	describe := func(row pgx.CollectableRow) (Problem, error) {
		var state, name string
		var count int
		var since time.Time
		err := row.Scan(&state, &count, &name, &since)
		const format = "The webhook endpoint %s gets no events: it has been %s for %s."
		summary := fmt.Sprintf(format, name, state, in.age(since))
		if count > 1 {
			summary += fmt.Sprintf(" %s %s too.", render.Count(count-1, "more is", "more are"), state)
		}
		return Problem{
			Kind:     state + "_endpoints",
			Summary:  summary,
			NextStep: "Run `settlebatch webhooks show " + name + "`.",
		}, err
	}
	return collect(ctx, in.pool, describe, `
		(select 'failing', count(*) over (), name, failing_since from `+FailingEndpoints+`
		 order by failing_since limit 1)
		union all
		(select 'disabled', count(*) over (), name, disabled_at from `+DisabledEndpoints+`
		 order by disabled_at limit 1)`,
		nil)
}
