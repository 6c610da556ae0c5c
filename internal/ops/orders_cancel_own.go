package ops

import (
	"context"
	"fmt"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// A submitter's key that may cancel can take back only what is still just as it sent it.
//
// A cancelled order counts toward no limit and makes no other a duplicate. So if a sender could cancel an order that a
// control or a person has held, it could send the payment again under another id, and that one might not be held.

// cancelOwnOrder is book.Do for such a key. It cancels only the version of the order that it has judged, so a hold that
// comes in between stands.
func (s *Service) cancelOwnOrder(ctx context.Context, asked book.Command) (changed bool, err error) {
	// The second try says what happened meanwhile, such as that a cutoff took the order.
	const tries = 2
	for range tries {
		judged := asked
		if judged.Version, err = s.checkMayCancelOwn(ctx, asked); err != nil {
			return false, err
		}
		if changed, err = s.book.Do(ctx, judged); !IsStale(err) {
			break
		}
	}
	return changed, err
}

// checkMayCancelOwn gives the version of the order that it has judged.
func (s *Service) checkMayCancelOwn(ctx context.Context, c book.Command) (version string, err error) {
	order, err := lookup.FindOrder(ctx, s.pool, c.Payer, c.ID)
	if err != nil {
		return "", err
	}
	sender, err := lookup.SenderOf(ctx, s.pool, order.Payer, order.ID)
	if err != nil {
		return "", err
	}
	isOwn, err := keys.SamePerson(ctx, s.pool, c.Person, sender)
	if err != nil {
		return "", err
	}
	if !isOwn {
		return "", forbidden("this key may cancel only its own orders, and neither it nor its owner is on record "+
			"as the sender of order %q; ask an operator", order.ID)
	}

	refuse := func(why string) error {
		reason := fmt.Sprintf("can't cancel order %q of payer %s: %s", order.ID, order.Payer, why)
		return &book.RefusedError{BatchID: order.BatchID, Reason: reason}
	}
	switch {
	case order.Status == settlement.Cancelled || order.BatchID != "":
		// The book answers as it does for an operator.
	case order.Status == settlement.Held:
		return "", refuse("it is held, so only an operator can cancel it")
	case order.Attempt > 1 || order.Replaces != "":
		return "", refuse("an operator decided to pay it after a rejection, so only an operator can cancel it")
	case c.Version != "" && c.Version != order.Version:
		why := "it has changed since you saw it, and its version is " + order.Version
		return "", fmt.Errorf("%w; %w", refuse(why), book.ErrStale)
	}
	return order.Version, nil
}
