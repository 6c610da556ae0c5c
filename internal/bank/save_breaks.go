package bank

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"example.com/settlebatch/internal/store"
)

// breakChanges is what brings the book's breaks in line with a review's findings.
type breakChanges struct {
	opened, updated []store.Finding
	explained       []store.Break
	// lifted are the breaks whose doubts no longer stand.
	lifted []int64
}

// saveBreaks opens a break for each new finding, and closes those that are no longer found.
func (r *review) saveBreaks(ctx context.Context, totals *OrderChanges) error {
	latest := map[string]store.TracedBreak{}
	if len(r.scopes) > 0 {
		known, err := store.BreaksInScopes(ctx, r.tx, r.scopes)
		if err != nil {
			return err
		}
		for _, k := range known {
			if k.ID > latest[k.Key].ID {
				latest[k.Key] = k
			}
		}
	}
	var changes breakChanges
	for _, f := range r.findings {
		k, isKnown := latest[f.Key]
		delete(latest, f.Key)
		if isKnown {
			changes.foundAgain(k, f)
		} else {
			changes.opened = append(changes.opened, f)
		}
	}
	byID := func(a, b store.TracedBreak) int { return cmp.Compare(a.ID, b.ID) }
	noLongerFound := slices.SortedFunc(maps.Values(latest), byID)
	for _, k := range r.handOn(noLongerFound, &changes) {
		if k.ResolvedAt == nil {
			changes.explained = append(changes.explained, store.Break{ID: k.ID, Resolution: r.explanation(k)})
		}
		if k.Blocks {
			changes.lifted = append(changes.lifted, k.ID)
		}
	}
	totals.OpenedBreaks, totals.ExplainedBreaks = len(changes.opened), len(changes.explained)
	return r.storeBreakChanges(ctx, changes)
}

// handOn keeps a break's id when a fuller file shows its entry again, and that is a break too. It gives the other
// breaks.
func (r *review) handOn(noLongerFound []store.TracedBreak, c *breakChanges) (others []store.TracedBreak) {
	newBreaks := map[int64]*store.Finding{}
	for i, f := range slices.Backward(c.opened) {
		newBreaks[f.EvidenceID] = &c.opened[i]
	}
	for _, k := range noLongerFound {
		e := r.entries[k.EvidenceID]
		isUndecided := !k.Explained && k.Decision == store.OnlyAReason
		if e == nil || e.repeat.Of == 0 || newBreaks[e.repeat.Of] == nil || !isUndecided {
			others = append(others, k)
			continue
		}
		f := newBreaks[e.repeat.Of]
		delete(newBreaks, e.repeat.Of)
		f.ID = k.ID
		c.updated = append(c.updated, *f)
	}
	c.opened = slices.DeleteFunc(c.opened, func(f store.Finding) bool { return f.ID != 0 })
	return others
}

func (c *breakChanges) foundAgain(k store.TracedBreak, f store.Finding) {
	isAboutAttempts := k.EvidenceID == 0 && strings.HasPrefix(k.Scope, batchScope(""))
	// A person has answered for what they saw. They haven't for later evidence, or for orders that they left out.
	gaveOutcome := k.Decision == store.AsSettled || k.Decision == store.AsRejected
	isUnanswered := isAboutAttempts && (f.FileID > k.FileID || gaveOutcome)
	switch {
	case k.Explained || (k.ResolvedAt != nil && isUnanswered):
		c.opened = append(c.opened, f)
		c.lifted = append(c.lifted, k.ID)
	case k.ResolvedAt != nil && k.Decision != store.OnlyAReason:
		// It stays resolved.
	case !saysTheSame(k, f):
		f.ID = k.ID
		c.updated = append(c.updated, f)
	}
}

func saysTheSame(k store.TracedBreak, f store.Finding) bool {
	return k.Origin == f.Origin && k.Blocks == (len(f.Doubts) > 0) &&
		k.Kind == f.Kind && k.Summary == f.Summary && k.Sent == f.Sent && k.BankSaid == f.BankSaid &&
		k.Amount == f.Amount && k.Difference == f.Difference
}

// explanation says why a break has closed itself.
func (r *review) explanation(k store.TracedBreak) string {
	why := "the bank's answers now agree with the book"
	switch e := r.entries[k.EvidenceID]; {
	case k.Kind == missingStatement:
		why = "the statements now follow on here"
	case k.Kind == unbalanced:
		why = "a statement that balances has taken its place"
	case k.Kind == paidTwice:
		why = "only one attempt is left"
	case e == nil:
	case e.repeat.Of != 0 && r.entries[e.repeat.Of] != nil:
		why = "it is the same movement as " + r.entries[e.repeat.Of].name()
	case e.result == Matched:
		why = "it now matches " + e.detail
	case e.result == NotOurs:
		why = "it is not ours, by " + e.detail
	}
	return clip("After " + r.cause + ", " + why + ".")
}

func (r *review) storeBreakChanges(ctx context.Context, changes breakChanges) error {
	if len(changes.opened) > 0 {
		ids, err := store.NewBreakIDs(ctx, r.tx, len(changes.opened), r.trial)
		if err != nil {
			return err
		}
		for i, id := range ids {
			changes.opened[i].ID = id
		}
	}
	for _, f := range slices.Concat(changes.opened, changes.updated) {
		r.shownBreaks = append(r.shownBreaks, f.ID)
	}
	if err := store.OpenBreaks(ctx, r.tx, changes.opened, r.now); err != nil {
		return err
	}
	if err := store.UpdateBreaks(ctx, r.tx, changes.updated); err != nil {
		return err
	}
	if len(changes.explained)+len(changes.lifted) == 0 {
		return nil
	}
	if err := store.ExplainBreaks(ctx, r.tx, changes.explained, r.now); err != nil {
		return err
	}
	return store.SetDoubtsStanding(ctx, r.tx, changes.lifted, false)
}
