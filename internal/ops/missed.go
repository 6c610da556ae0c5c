package ops

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// Waived is the batches that a group need no longer get.
type Waived struct {
	Group   string   `json:"group"`
	Batches []string `json:"batches"`
}

// WaiveMissedBatches records that a required group need not get the batches that became CONSUMED while it was off
// the list, nor those that it has skipped. A group that is not required need not get those that it has given up.
func (s *Service) WaiveMissedBatches(ctx context.Context, caller Caller, group, reason string) (Waived, error) {
	if err := caller.Check(keys.Manage); err != nil {
		return Waived{}, err
	}
	reason, err := CheckReason(reason)
	if err != nil {
		return Waived{}, err
	}
	if !postgres.Storable(group) {
		return Waived{}, invalid("group", "is not valid text")
	}
	waived := Waived{Group: group}
	err = s.commit(ctx, caller, reason, func(tx pgx.Tx, r *record) (err error) {
		waived.Batches, err = store.WaiveMissedBatches(ctx, tx, group)
		if err != nil {
			return err
		}
		skipped, err := store.WaiveSkippedBatches(ctx, tx, group)
		if err != nil {
			return err
		}
		givenUp, err := store.WaiveDeadLetters(ctx, tx, group)
		if err != nil {
			return err
		}
		waived.Batches = slices.Concat(waived.Batches, skipped, givenUp)
		if len(waived.Batches) == 0 {
			return refused("group %.80q has missed no batch, and skipped none, "+
				"nor given up one that doesn't wait for it; "+
				"`settlebatch status` names the groups that have", group)
		}
		r.audit("batches.waive", "group:"+group, detail{"batches": waived.Batches})
		return nil
	})
	return waived, err
}
