package book

import (
	"context"
	"fmt"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// A rejected order that is not requeued gets an ending: it is closed, or replaced. It stays REJECTED, and from then
// on no command pays it.

// closeUnpaid doesn't ask whether the order may have been paid after all, since closing it moves no money.
func (o *lockedOrder) closeUnpaid(ctx context.Context) (changed bool, err error) {
	if o.ending.Kind == store.Closed {
		return false, nil
	}
	if _, err := o.readUndecided(ctx); err != nil {
		return false, err
	}
	return true, o.end(ctx, store.Ending{Kind: store.Closed})
}

// checkNotEnded refuses an order that somebody has cancelled, closed or replaced.
func (o lockedOrder) checkNotEnded() error {
	switch {
	case o.Withdrawn == settlement.Cancelled:
		return o.refuse("it is cancelled")
	case o.ending.Kind == store.Closed:
		return o.refuse("it is closed, as not to be paid")
	case o.ending.Kind == store.Replaced:
		return o.refuse(fmt.Sprintf("it is replaced by order %q", o.ending.ReplacedBy))
	default:
		return nil
	}
}

// readUndecided gives the bank's rejection of the order, and refuses an order that is not undecided.
func (o lockedOrder) readUndecided(ctx context.Context) (store.Outcome, error) {
	if err := o.checkNotEnded(); err != nil {
		return store.Outcome{}, err
	}
	outcome, err := store.ReadOutcome(ctx, o.tx, o.Key())
	switch {
	case err != nil:
		return outcome, err
	case outcome.Status == settlement.Rejected:
		return outcome, nil
	case o.Number > 1:
		return outcome, o.refuse(fmt.Sprintf("it was requeued, and the bank has not rejected attempt %d", o.Number))
	default:
		return outcome, o.refuse("the bank has not rejected it")
	}
}

func (o *lockedOrder) end(ctx context.Context, ending store.Ending) error {
	o.ending = ending
	return store.AddEnding(ctx, o.tx, o.Key(), ending, o.command.Actor, o.command.Reason)
}
