package book

import (
	"context"
	"slices"
	"time"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// plan is a cancel, hold, release or requeue that has been thought through, and not yet carried out. One order and a
// million go through the same plan, so they have the same rules.
type plan struct {
	tx     *Tx
	action Action
	steps  []step
}

// step is what a plan keeps of one order.
type step struct {
	OrderVerdict
	heldFor settlement.HoldReasons
	// readyAt and seq are the place in its lane that a release or a requeue gives it.
	readyAt time.Time
	seq     int64
}

func (s *step) key() store.AttemptKey {
	return store.AttemptKey{Payer: s.Payer, ID: s.ID, Attempt: s.Attempt}
}

// refuseIf refuses an order that was changeable so far, unless why is "".
func (s *step) refuseIf(why string) {
	if s.Verdict == Changeable && why != "" {
		s.Verdict = Refused
		s.Why = why
	}
}

// add judges up to store.OrdersAtOnce orders, and gives their steps.
func (p *plan) add(ctx context.Context, orders []store.OrderState) ([]step, error) {
	for i := range orders {
		p.steps = append(p.steps, newStep(p.action, &orders[i]))
	}
	steps := p.steps[len(p.steps)-len(orders):]
	switch p.action {
	case Cancel:
		return steps, nil
	case Hold:
		return steps, p.holdAgainIfAskedFor(ctx, steps)
	}
	if err := p.checkMayPay(ctx, steps); err != nil {
		return nil, err
	}
	return steps, p.admitAgain(ctx, steps, orders)
}

func newStep(action Action, o *store.OrderState) step {
	s := step{heldFor: o.Hold.Reasons}
	s.OrderKey = OrderKey{Payer: o.Order.Payer, ID: o.Order.ID}
	if !o.Exists() {
		s.Verdict = Refused
		s.Why = "the book has no such order"
		return s
	}
	s.Attempt = o.Number
	s.Amount = o.Order.Amount
	s.BatchID = o.BatchID
	s.Verdict, s.Why = judge(action, o)
	return s
}

// changeable gives the indexes of the steps that nothing has stopped so far.
func changeable(steps []step) (indexes []int) {
	for i := range steps {
		if steps[i].Verdict == Changeable {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// holdAgainIfAskedFor has a hold change an order that is held already, if a request for its release waits. That ends
// the request, whose approver would otherwise pay the order without having heard of this hold.
func (p *plan) holdAgainIfAskedFor(ctx context.Context, steps []step) error {
	var held []*step
	var attempts []store.AttemptKey
	for i := range steps {
		if steps[i].Verdict == Already {
			held = append(held, &steps[i])
			attempts = append(attempts, steps[i].key())
		}
	}
	if len(held) == 0 {
		return nil
	}
	askedFor, err := approval.AskedForAmong(ctx, p.tx, attempts)
	for _, i := range askedFor {
		held[i].Verdict = Changeable
	}
	return err
}

// checkMayPay asks the one rule for paying again about the attempts that would be released or made. It comes before any
// request for approval, so the second person's command asks it too.
func (p *plan) checkMayPay(ctx context.Context, steps []step) error {
	indexes := changeable(steps)
	if len(indexes) == 0 {
		return nil
	}
	attempts := make([]store.AttemptKey, len(indexes))
	for n, i := range indexes {
		attempts[n] = steps[i].key()
		if p.action == Requeue {
			attempts[n].Attempt++
		}
	}
	whys, err := store.WhyNotPayEachAgain(ctx, p.tx, attempts)
	for n, why := range whys {
		steps[indexes[n]].refuseIf(why)
	}
	return err
}

// admitAgain takes the orders through intake's locks and checks, and gives each a new position in its lane.
func (p *plan) admitAgain(ctx context.Context, steps []step, orders []store.OrderState) error {
	indexes := changeable(steps)
	if len(indexes) == 0 {
		return nil
	}
	intake := submission{results: make([]Result, len(indexes))}
	for n, i := range indexes {
		intake.results[n].Order = orders[i].Order
	}
	if err := intake.begin(ctx, p.tx); err != nil {
		return err
	}
	for n, i := range indexes {
		admitted, err := intake.admit(n)
		switch {
		case isFieldError(err):
			steps[i].refuseIf(err.Error())
		case err != nil:
			return err
		}
		steps[i].readyAt = admitted.ReadyAt
		steps[i].seq = admitted.Seq
	}
	return nil
}

// toChange gives the attempts that the plan changes. For a requeue those are the rejected ones.
func (p *plan) toChange() []store.AttemptKey {
	indexes := changeable(p.steps)
	keys := make([]store.AttemptKey, len(indexes))
	for n, i := range indexes {
		keys[n] = p.steps[i].key()
	}
	return keys
}

// carryOut changes each order that is changeable.
func (p *plan) carryOut(ctx context.Context) error {
	for page := range slices.Chunk(changeable(p.steps), store.OrdersAtOnce) {
		if err := p.write(ctx, page); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) write(ctx context.Context, indexes []int) error {
	keys := make([]store.AttemptKey, len(indexes))
	moves := make([]store.Move, len(indexes))
	for n, i := range indexes {
		s := &p.steps[i]
		keys[n] = s.key()
		moves[n] = store.Move{AttemptKey: keys[n], ReadyAt: s.readyAt, Seq: s.seq}
	}
	switch p.action {
	case Cancel:
		return store.Withdraw(ctx, p.tx, keys, settlement.Cancelled)
	case Hold:
		return store.Withdraw(ctx, p.tx, keys, settlement.Held)
	case Release:
		return store.Release(ctx, p.tx, moves)
	default:
		return store.AddNextAttempts(ctx, p.tx, moves)
	}
}
