package ops

import (
	"context"
	"strings"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/reconcile"
)

// ReconcileRun is a person's choices for one run. The zero value re-publishes every stuck batch.
type ReconcileRun struct {
	// OlderThan, if set, replaces the configured times after which a batch is stuck.
	OlderThan *time.Duration
	// BatchIDs re-sends just these batches, whatever their status.
	BatchIDs []string
	// DryRun sends nothing.
	DryRun bool
}

// Check returns an error if the choices make no sense. It needs no connection.
func (r ReconcileRun) Check() error {
	if r.OlderThan != nil && *r.OlderThan < 0 {
		return invalid("older_than", "is below zero")
	}
	for _, id := range r.BatchIDs {
		if strings.TrimSpace(id) == "" {
			return invalid("batch", "is empty")
		}
	}
	return nil
}

// Reconcile finds the stuck batches, says why they are stuck, and re-publishes them.
func (s *Service) Reconcile(ctx context.Context, caller Caller, run ReconcileRun) (reconcile.Report, error) {
	if err := caller.CheckForAll(keys.Operate); err != nil {
		return reconcile.Report{}, err
	}
	if err := run.Check(); err != nil {
		return reconcile.Report{}, err
	}
	e, err := s.engine(ctx)
	if err != nil {
		return reconcile.Report{}, err
	}
	// Once audits and changes.
	return e.reconciler.Once(ctx, reconcile.Options{
		Actor:     caller.name,
		Person:    caller.person,
		OlderThan: run.OlderThan,
		BatchIDs:  normalBatchIDs(run.BatchIDs),
		DryRun:    run.DryRun,
	})
}

// normalBatchIDs lets ids be given in any letter case.
func normalBatchIDs(ids []string) []string {
	var normal []string
	for _, id := range ids {
		normal = append(normal, strings.ToUpper(strings.TrimSpace(id)))
	}
	return normal
}
