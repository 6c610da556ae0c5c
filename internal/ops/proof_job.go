package ops

import (
	"context"
	"time"

	"example.com/settlebatch/internal/infra/loop"
	"example.com/settlebatch/internal/report/proof"
)

const storeProofsEvery = 20 * time.Second

// runProofs is serve's job that stores the proof of each day once it has ended.
func (s *Service) runProofs(ctx context.Context) {
	// If the book has just been restored, this gives the guard time to notice, and no day is stored while it objects.
	select {
	case <-time.After(storeProofsEvery):
	case <-ctx.Done():
	}
	keeper := proof.Keeper{Pool: s.pool}
	loop.Every(ctx, s.log, "storing the proofs of past days", storeProofsEvery, keeper.Keep)
}
