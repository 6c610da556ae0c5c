package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// Block is a conflict that blocks its payer. It has the fields of consumer.Hold.
type Block struct {
	Group, Source, Payer, BatchID string
	KnownSHA256, OtherSHA256      string
	Since                         time.Time
}

// LiftBlocks releases a payer that a group blocks, and gives the blocks, the oldest first. It needs only the inbox.
func LiftBlocks(ctx context.Context, db postgres.DB, group, payer, by, reason string) ([]Block, error) {
	return collect(ctx, db, pgx.RowToStructByPos[Block], `
		with lifted as (
			update settlement_consumer.holds
			set released_at = clock_timestamp(), released_by = @by, reason = @reason
			where consumer_group = @group and payer = @payer and released_at is null
			returning consumer_group, source, payer, batch_id, known_sha256, other_sha256, held_at)
		select * from lifted order by held_at`,
		Args{"group": group, "payer": payer, "by": by, "reason": reason})
}
