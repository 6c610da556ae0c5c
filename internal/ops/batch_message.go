package ops

import (
	"context"
	"fmt"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops/errcode"
	"example.com/settlebatch/internal/store"
)

// BatchMessage gives the exact bytes that are published for a batch.
func (s *Service) BatchMessage(ctx context.Context, caller Caller, id string) ([]byte, error) {
	if err := caller.Check(keys.Inspect); err != nil {
		return nil, err
	}
	batch, err := s.Batch(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	message, err := store.ReadMessage(ctx, s.pool, batch.ID)
	if err == nil && len(message) == 0 {
		const why = "batch %s is finished and pruned; its message is in the archive"
		return nil, withCode(errcode.BatchPruned, fmt.Errorf(why, batch.ID))
	}
	return message, err
}
