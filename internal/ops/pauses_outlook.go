package ops

import (
	"context"
	"fmt"
	"slices"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

// This file says what a pause keeps back, and what a resume would let go. It changes nothing.

// PauseEffects gives the effect of each of the pauses, on the caller's payers' orders.
func (s *Service) PauseEffects(ctx context.Context, caller Caller, pauses []store.Pause) ([]lookup.PauseEffect, error) {
	if err := caller.Check(keys.Inspect); err != nil {
		return nil, err
	}
	scopes := make([]store.PauseScope, len(pauses))
	for i, pause := range pauses {
		scopes[i] = pause.PauseScope
	}
	return lookup.PauseEffects(ctx, s.pool, scopes, caller.payers)
}

// PauseOutlook is what to know before pausing or resuming a scope.
type PauseOutlook struct {
	store.PauseScope
	lookup.PauseEffect
	// Pause is nil unless exactly this scope is paused. Repeats, Version and Requests are about that pause.
	Pause *store.Pause
	// Repeats are the newest of its further reasons. MoreRepeats is true if it has others.
	Repeats     []store.PauseRepeat
	MoreRepeats bool
	Version     string
	// Requests wait for a second person to lift it.
	Requests []approval.Approval
	// FourEyes is true if it takes two people to resume.
	FourEyes bool
	// Others are the other pauses that apply to some of the scope.
	Others lookup.PauseList
	// Left is what a pause comes too late for.
	Left []lookup.BatchTotal
}

// outlookRows is the most of each list that a PauseOutlook has.
const outlookRows = 20

// OutlookOfPause takes the scope as Pause does, and needs no reason.
func (s *Service) OutlookOfPause(ctx context.Context, caller Caller, target PauseChange) (o PauseOutlook, err error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return o, err
	}
	if o.PauseScope, err = target.scope(); err != nil {
		return o, err
	}
	if err := s.findPauses(ctx, &o); err != nil {
		return o, err
	}
	// The pause of a schedule can outlive the schedule, so only a scope with no pause has to be known.
	if o.Pause == nil && !target.NewPayer {
		const advice = "check its spelling, or say that it has sent no order yet"
		if o.PauseScope, err = s.knownScope(ctx, caller, o.PauseScope, advice); err != nil {
			return o, err
		}
		// A schedule's name is now spelt as the book has it.
		if err := s.findPauses(ctx, &o); err != nil {
			return o, err
		}
	}
	effects, err := lookup.PauseEffects(ctx, s.pool, []store.PauseScope{o.PauseScope}, nil)
	if err != nil {
		return o, err
	}
	o.PauseEffect = effects[0]
	if o.Left, err = lookup.SumLeftIn(ctx, s.pool, o.PauseScope); err != nil {
		return o, err
	}
	if o.FourEyes, err = store.FourEyes(ctx, s.pool); err != nil || o.Pause == nil {
		return o, err
	}
	err = s.describePause(ctx, caller, &o)
	return o, err
}

// findPauses fills in Pause and Others. The widest come first, so the scope's own pause is within the limit.
func (s *Service) findPauses(ctx context.Context, o *PauseOutlook) (err error) {
	o.Others, err = lookup.Pauses(ctx, s.pool, store.PauseQuery{Overlapping: o.PauseScope, Limit: MaxPageRows})
	isOwn := func(p store.Pause) bool { return p.PauseScope == o.PauseScope }
	if i := slices.IndexFunc(o.Others.Pauses, isOwn); i >= 0 {
		o.Pause = new(o.Others.Pauses[i])
		o.Others.Pauses = slices.Delete(o.Others.Pauses, i, i+1)
	}
	if cut := len(o.Others.Pauses) - outlookRows; cut > 0 {
		o.Others.Pauses = o.Others.Pauses[:outlookRows]
		o.Others.More += cut
	}
	return err
}

func (s *Service) describePause(ctx context.Context, caller Caller, o *PauseOutlook) error {
	repeats, err := store.LatestPauseRepeats(ctx, s.pool, *o.Pause, outlookRows+1)
	if err != nil {
		return err
	}
	o.Version = pauseVersion(*o.Pause, repeats)
	o.MoreRepeats = len(repeats) > outlookRows
	o.Repeats = repeats[:min(len(repeats), outlookRows)]
	query := approval.Query{Status: approval.StatusWaiting, Subject: o.Pause.Subject(), Limit: outlookRows}
	o.Requests, err = s.findRequests(ctx, caller, query)
	return err
}

// pauseVersion stands for a pause and its reasons. It leaves out the orders that wait, since in a busy book those are
// never the same for long enough to resume. It takes the repeats with the newest first.
func pauseVersion(pause store.Pause, repeats []store.PauseRepeat) string {
	if len(repeats) == 0 {
		return fmt.Sprint(pause.ID)
	}
	return fmt.Sprintf("%d.%d", pause.ID, repeats[0].Entry)
}

// checkPauseVersion takes a pause that is locked. An empty version asks for no check.
func checkPauseVersion(ctx context.Context, tx postgres.DB, pause store.Pause, seen string) error {
	if seen == "" {
		return nil
	}
	repeats, err := store.LatestPauseRepeats(ctx, tx, pause, 1)
	if err != nil || pauseVersion(pause, repeats) == seen {
		return err
	}
	return refused("%s has been paused again since you looked: %w", pause.PauseScope, book.ErrStale)
}
