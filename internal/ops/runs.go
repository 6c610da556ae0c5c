package ops

import (
	"context"
	"slices"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/store"
)

// findRun looks a run up by its id, in any letter case. One that the caller may not see is not found.
func (s *Service) findRun(ctx context.Context, caller Caller, id string) (store.Run, error) {
	run, err := store.ReadRun(ctx, s.pool, id)
	if err != nil {
		return store.Run{}, err
	}
	hasOtherPayers := slices.ContainsFunc(run.Payers, func(payer string) bool { return !caller.covers(payer) })
	isHidden := seesOnlyOwnRuns(caller) && run.Actor != caller.name
	if hasOtherPayers || isHidden {
		return store.Run{}, store.RunNotFound(id)
	}
	return run, nil
}

func seesOnlyOwnRuns(caller Caller) bool { return !caller.May(keys.Inspect) }
