package doctor

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/report/lookup"
)

// SearchIndex warns if so many orders wait to be indexed that searches are slow.
func (c *Checks) SearchIndex(ctx context.Context, pool *pgxpool.Pool) {
	const name = "the search index"
	backlog, err := lookup.SearchBacklog(ctx, pool)
	switch {
	case err != nil:
		c.Worked(name, err, "Run `settlebatch migrate`.")
	case backlog > 0:
		c.recommend(name, false, render.Number(backlog)+" orders behind",
			"Searches are slow until serve has caught up. If the number doesn't fall, read serve's log.")
	default:
		c.recommend(name, true, "up to date", "")
	}
}
