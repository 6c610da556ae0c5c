package book

import (
	"context"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// This file says when the four-eyes rule applies to a plan, and has its one exception.

// needsSecondPerson is false in a book without the rule. With it, a requeue always needs one. A release does if intake
// held any of its orders, or if its total in a currency is above the threshold.
func (p *plan) needsSecondPerson(ctx context.Context) (bool, error) {
	indexes := changeable(p.steps)
	if p.action == Cancel || p.action == Hold || len(indexes) == 0 {
		return false, nil
	}
	fourEyes, err := store.FourEyes(ctx, p.tx)
	if err != nil || !fourEyes {
		return false, err
	}
	if p.action == Requeue {
		return true, nil
	}
	for _, i := range indexes {
		if p.steps[i].heldFor != 0 {
			return true, nil
		}
	}
	thresholds, err := store.ReadReleaseThresholds(ctx, p.tx)
	if err != nil {
		return false, err
	}
	for _, total := range p.totals().List() {
		if above, err := total.IsAbove(thresholds.In(total.Currency)); above || err != nil {
			return above, err
		}
	}
	return false, nil
}

// totals adds up the orders that the plan changes.
func (p *plan) totals() (totals tally.Totals) {
	for _, i := range changeable(p.steps) {
		totals.Add(1, p.steps[i].Amount)
	}
	return totals
}

// screening is what a screening service may do alone: cancel an order that is held to be screened, and release one that
// is held for nothing else. Under the four-eyes rule it releases none that is above the threshold, or that its own
// person may have sent.
type screening struct {
	plan       *plan
	person     string
	fourEyes   bool
	thresholds store.ReleaseThresholds
	// whyNotOf has the answer of whyNotFrom for each sender met so far.
	whyNotOf map[string]string
}

func (p *plan) screeningBy(ctx context.Context, person string) (s *screening, err error) {
	s = &screening{plan: p, person: person, whyNotOf: map[string]string{}}
	if s.fourEyes, err = store.FourEyes(ctx, p.tx); err != nil {
		return nil, err
	}
	s.thresholds, err = store.ReadReleaseThresholds(ctx, p.tx)
	return s, err
}

// whyNot says why the service may not decide about an order, or gives "".
func (s *screening) whyNot(ctx context.Context, o *store.OrderState) (string, error) {
	if s.plan.action == Cancel && o.Withdrawn == settlement.Held && o.Hold.Reasons.Has(settlement.HeldForScreening) {
		return "", nil
	}
	if !o.AwaitsScreening {
		return whyNotOnlyScreening(o), nil
	}
	if !s.fourEyes {
		return "", nil
	}
	if above, err := s.thresholds.IsAbove(o.Order.Amount); above || err != nil {
		return "it is above four_eyes.release_above, so two operators must release it", err
	}
	why, known := s.whyNotOf[o.Sender]
	if !known {
		var err error
		if why, err = s.whyNotFrom(ctx, o.Sender); err != nil {
			return "", err
		}
		s.whyNotOf[o.Sender] = why
	}
	return why, nil
}

// whyNotFrom says why the service is no second person to a sender, or gives "". The first release, a Go call and an
// import with no key record no sender, so the owner of the service's key could be behind any of them.
func (s *screening) whyNotFrom(ctx context.Context, sender string) (string, error) {
	if sender == "" {
		hasOwner, err := keys.HasOwner(ctx, s.plan.tx, s.person)
		if err != nil || !hasOwner {
			return "", err
		}
		return "its sender isn't known, and could be the owner of this key, so somebody else must release it", nil
	}
	isOwn, err := keys.SamePerson(ctx, s.plan.tx, s.person, sender)
	if err != nil || !isOwn {
		return "", err
	}
	return "the owner of this key sent it, so somebody else must release it", nil
}

// whyNotOnlyScreening says what else holds an order.
func whyNotOnlyScreening(o *store.OrderState) string {
	others := o.Hold
	others.Reasons &^= settlement.HeldForScreening
	switch {
	case o.Withdrawn != settlement.Held || !o.Hold.Reasons.Has(settlement.HeldForScreening):
		return "it is not held to be screened, so an operator must decide about it"
	case others.Reasons != 0:
		return "it is also held because " + others.String() + ", so an operator must release it"
	default:
		return "an operator has held it since, so an operator must release it"
	}
}
