package ops

import (
	"cmp"
	"context"
	"errors"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/upkeep/retention"
)

// PruneRun is a person's choices for one run. What it leaves out comes from the settings under retention.
type PruneRun struct {
	OlderThan  *time.Duration
	ArchiveDir string
	// DryRun only counts what would go.
	DryRun bool
}

// Check returns an error unless the run and the settings together say what goes, and where to. It needs no connection.
func (r PruneRun) Check(settings config.Retention) error {
	_, err := r.policy(settings)
	return err
}

func (r PruneRun) policy(settings config.Retention) (retention.Policy, error) {
	policy := retention.Policy{
		Keep:       settings.Keep,
		ArchiveDir: cmp.Or(r.ArchiveDir, settings.ArchiveDir),
		DryRun:     r.DryRun,
	}
	// In the settings, zero means that retention is off. From a person, it means all that is finished.
	hasAge := settings.Keep > 0
	if r.OlderThan != nil {
		policy.Keep = *r.OlderThan
		hasAge = policy.Keep >= 0
	}
	hasFolder := policy.ArchiveDir != "" || r.DryRun
	if !hasAge || !hasFolder {
		const advice = "pass --older-than and --archive-dir, or set them under retention in the settings"
		return policy, withKind(Invalid, errors.New(advice))
	}
	return policy, nil
}

// Prune archives finished batches, and removes their content from the book.
func (s *Service) Prune(ctx context.Context, caller Caller, run PruneRun) (retention.Result, error) {
	if err := caller.Check(keys.Manage); err != nil {
		return retention.Result{}, err
	}
	policy, err := run.policy(s.file.Retention)
	if err != nil {
		return retention.Result{}, err
	}
	// Only events that have numbers are pruned, and no serve may have been running.
	if err := s.numberEvents(ctx); err != nil {
		return retention.Result{}, err
	}
	// Prune changes and audits, a batch at a time.
	policy.Actor = caller.name
	return policy.Prune(ctx, s.pool)
}
