package book

import (
	"context"
	"errors"
	"time"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// Submit keeps its connection while it waits for a transaction that is storing the same order. These calls are the
// halves of Submit, for a server that would rather give the connection to another sender, and try again later.

// ErrBusy means that nothing was stored, because another transaction was in the way.
var ErrBusy = errors.New("another transaction is storing the same orders")

// A large call waits a little longer for a lock, as it has more work to lose.
var (
	beginSmallTry = postgres.Begin(25 * time.Millisecond)
	beginLargeTry = postgres.Begin(250 * time.Millisecond)
)

// TrySubmitShared stores an order in a commit that it shares with concurrent calls. It returns ErrBusy if any of
// their orders kept that from being made. Go on with TrySubmit then.
func (b *Book) TrySubmitShared(ctx context.Context, origin Origin, order settlement.Order) ([]Result, error) {
	results, err := b.submitInGroup(ctx, origin, order)
	if errors.Is(err, errAlone) {
		return nil, ErrBusy
	}
	return results, err
}

// TrySubmit stores all of the orders or none, in a transaction of their own. It returns ErrBusy rather than wait for
// a lock. Its other errors are those of Submit.
func (b *Book) TrySubmit(ctx context.Context, origin Origin, orders ...settlement.Order) ([]Result, error) {
	return b.TrySubmitThen(ctx, origin, orders, func(*Tx, []Result) error { return nil })
}

// TrySubmitThen is TrySubmit with one more step before the commit. If that fails, nothing is stored.
func (b *Book) TrySubmitThen(
	ctx context.Context, origin Origin, orders []settlement.Order, then func(*Tx, []Result) error,
) (results []Result, err error) {
	begin := beginSmallTry
	if len(orders) >= minCopyOrders {
		begin = beginLargeTry
	}
	err = b.inTx(ctx, begin, func(tx *Tx) error {
		results, err = allOrNone(tx.SubmitEachFrom(ctx, origin, orders))
		if err != nil {
			return err
		}
		return then(tx, results)
	})
	if postgres.Is(err, postgres.LockNotAvailable) {
		return nil, ErrBusy
	}
	if err != nil {
		return nil, err
	}
	return results, nil
}
