package ops

import (
	"context"
	"time"

	"example.com/settlebatch/internal/infra/loop"
	"example.com/settlebatch/internal/store"
)

const forgetEvery = time.Hour

// runForgetting keeps the memory of the controls from growing, in a book with or without retention.
func (s *Service) runForgetting(ctx context.Context) {
	loop.Every(ctx, s.log, "the upkeep of the controls", forgetEvery, func(ctx context.Context) error {
		return store.ForgetOldOrders(ctx, s.pool)
	})
}
