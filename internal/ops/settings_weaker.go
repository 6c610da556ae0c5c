package ops

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/upkeep/reconfigure"
)

const changeSettingsAction = "settings.change"

func init() {
	onApproval(changeSettingsAction, approvable[weakerSettings]{
		carryOut: approveSettings,
		facts: func(ctx context.Context, db postgres.DB, _ weakerSettings) (string, error) {
			present, err := reconfigure.ReadState(ctx, db)
			return present.Digest(), err
		},
		changed: "the book's settings have changed",
	})
}

// weakerSettings is a proposal that waits for a second person.
type weakerSettings struct {
	proposal
	// Confirmed are the consequences that the first person accepted.
	Confirmed []Consequence `json:"confirmed"`
}

// storeWeaker is store for a proposal that needs two people. None of it is stored until both want it.
func (how configuring) storeWeaker(
	ctx context.Context, tx pgx.Tx, history reconfigure.History, p proposal,
) (configured, error) {
	// Nobody should be asked to approve what the book would refuse, so try it first.
	tried, err := how.tryWeaker(ctx, tx, history, p)
	switch {
	case err != nil:
		return tried, err
	case how.ignoreWeaker:
		return configured{settings: p.Change.Before.Settings, weakens: weakenedSettings(p.Change)}, nil
	case how.rehearsal:
		return tried, nil
	}
	request := weakerSettings{proposal: p, Confirmed: tried.consequences}.request(how.reason)
	if err := askForSecondPerson(ctx, tx, how.caller, request); err != nil {
		return configured{}, err
	}
	return how.store(ctx, tx, history, p)
}

// tryWeaker stores the proposal under a savepoint, to which it then rolls back.
func (how configuring) tryWeaker(
	ctx context.Context, tx pgx.Tx, history reconfigure.History, p proposal,
) (tried configured, err error) {
	trial, err := tx.Begin(ctx)
	if err != nil {
		return configured{}, err
	}
	defer func() { err = errors.Join(err, trial.Rollback(ctx)) }()
	if err := store.PermitWeakening(ctx, trial); err != nil {
		return configured{}, err
	}
	how.rehearsal = true
	return how.store(ctx, trial, history, p)
}

func (w weakerSettings) request(reason string) approval.Request {
	var changes []approval.Change
	for _, d := range w.Change.Differences() {
		changes = append(changes, approval.Change{Field: d.Setting, Old: d.Before, New: d.After})
	}
	for _, c := range w.Confirmed {
		changes = append(changes, approval.Change{Field: "consequence of " + c.Setting, New: c.Summary})
	}
	return approval.Request{
		Action:  changeSettingsAction,
		Subject: "settings",
		Terms:   "settings with the digest " + w.Change.After.Digest(),
		Facts:   w.Change.Before.Digest(),
		Summary: "Change the settings, weakening " + nameSome(weakenedSettings(w.Change)),
		Changes: changes,
		Input:   w,
		Reason:  reason,
	}
}

func weakenedSettings(change reconfigure.Change) []string {
	var settings []string
	for _, d := range change.Differences() {
		if d.Weakens {
			settings = append(settings, d.Setting)
		}
	}
	return settings
}

// approveSettings stores what the first person's file would have. Their migrate has already made its topics.
func approveSettings(ctx context.Context, s *Service, a approved[weakerSettings]) (string, error) {
	caller, err := s.identifyOperator(ctx, a.caller)
	if err != nil {
		return "", err
	}
	how := configuring{caller: caller, confirmed: true, reason: a.reason}
	var result configured
	err = approval.Committing(ctx, s.reconfigure, func(tx pgx.Tx) (err error) {
		// The request is refused below unless this is the state that it was made in.
		w := a.input
		if w.Change.Before, err = reconfigure.ReadState(ctx, tx); err != nil {
			return err
		}
		history, err := reconfigure.ReadHistory(ctx, tx, w.Change.Before)
		if err != nil {
			return err
		}
		if err := askForSecondPerson(ctx, tx, caller, w.request(a.reason)); err != nil {
			return err
		}
		if result, err = how.store(ctx, tx, history, w.proposal); err != nil {
			return err
		}
		return w.checkConfirmed(result.consequences)
	})
	said := []string{"The settings are changed."}
	for _, warning := range result.warnings {
		said = append(said, "Warning: "+warning.Summary, warning.NextStep)
	}
	return strings.Join(said, " "), err
}

// checkConfirmed refuses a consequence that neither person has seen, as the book has moved on since the request.
func (w weakerSettings) checkConfirmed(consequences []Consequence) error {
	for _, c := range consequences {
		if !slices.Contains(w.Confirmed, c) {
			return refused("no setting was changed, because the request doesn't show this consequence of %s: %s "+
				"To accept it and approve, run `settlebatch migrate --confirm` with the same file and your own key",
				c.Setting, c.Summary)
		}
	}
	return nil
}
