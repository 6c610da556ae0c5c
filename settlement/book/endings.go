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
	if o.Ending.Kind == store.Closed {
		return false, nil
	}
	if err := o.checkUndecided(); err != nil {
		return false, err
	}
	return true, o.end(ctx, store.Ending{Kind: store.Closed})
}

// checkNotEnded refuses an order that somebody has cancelled, closed or replaced.
func (o lockedOrder) checkNotEnded() error {
	if why := whyEnded(&o.OrderState); why != "" {
		return o.refuse(why)
	}
	return nil
}

// checkUndecided refuses an order unless the bank has rejected it, and nobody has decided about it since.
func (o lockedOrder) checkUndecided() error {
	if err := o.checkNotEnded(); err != nil {
		return err
	}
	switch {
	case o.Outcome == settlement.Rejected:
		return nil
	case o.Number > 1:
		return o.refuse(fmt.Sprintf("it was requeued, and the bank has not rejected attempt %d", o.Number))
	default:
		return o.refuse(notRejected)
	}
}

func (o *lockedOrder) end(ctx context.Context, ending store.Ending) error {
	o.Ending = ending
	return store.AddEnding(ctx, o.tx, o.Key(), ending, o.command.Actor, o.command.Reason)
}
