package bank

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/settlebatch/internal/store"
)

// ErrStale is wrapped by the refusal of a resolution whose break is not as its person saw it.
var ErrStale = errors.New("has changed since you saw it")

// checkVersions refuses the resolution if any of its breaks has changed, unless this very resolution was the change.
// It needs the bank's lock, and comes before anything is resolved.
func (p *Plan) checkVersions(ctx context.Context) (isRepeat bool, err error) {
	for _, id := range p.IDs {
		seen, isGiven := p.Versions[id]
		if !isGiven {
			continue
		}
		current, err := store.BreakVersion(ctx, p.review.tx, id)
		if err != nil {
			return false, fmt.Errorf("break %d: %w", id, err)
		}
		if seen == current {
			continue
		}
		isRepeat, err := p.isInForce(ctx)
		if err != nil || isRepeat {
			return isRepeat, err
		}
		return false, p.refuseAsStale(ctx, id, current)
	}
	return false, nil
}

// isInForce reports whether each break stands resolved by the same person in the same words, as after a double click.
func (p *Plan) isInForce(ctx context.Context) (bool, error) {
	if p.Trial {
		return false, nil
	}
	inForce, err := store.ResolutionsInForce(ctx, p.review.tx, store.ResolutionQuery{BreakIDs: p.IDs})
	if err != nil {
		return false, err
	}
	differs := func(r store.Resolution) bool { return !p.saysTheSameAs(r) }
	return len(inForce) == len(p.IDs) && !slices.ContainsFunc(inForce, differs), nil
}

func (p *Plan) saysTheSameAs(r store.Resolution) bool {
	decision := p.As
	if decision == store.OnlyAReason && (p.BatchID != "" || p.OrderID != "") {
		decision = store.AsAssigned
	}
	sameBatch := p.BatchID == "" || p.BatchID == r.BatchID
	sameOrder := p.OrderID == "" || slices.Contains(r.OrderIDs, p.OrderID)
	return r.Actor == p.Actor && r.Reason == p.Reason && r.Decision == decision && sameBatch && sameOrder
}

func (p *Plan) refuseAsStale(ctx context.Context, id int64, version string) error {
	k, err := store.ReadBreak(ctx, p.review.tx, id)
	if err != nil {
		return err
	}
	state := "is open"
	switch {
	case k.Explained:
		state = "has closed itself"
	case k.Decision != store.OnlyAReason:
		state = "is resolved as " + k.Decision.Words() + " by " + k.ResolvedBy
	case k.ResolvedAt != nil:
		state = "is resolved by " + k.ResolvedBy
	}
	return refuse("break %d %w, or an order of it has; look at it again. It %s, at version %s: %s",
		id, ErrStale, state, version, k.Summary)
}
