package book

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// Why no order gets round a limit or the check for duplicates:
//
// A transaction takes its payers' TURNS before its orders are counted, and keeps them until it ends. So each order is
// judged against all that were accepted before it. A turn is the update of a row, so PostgreSQL also refuses it to a
// transaction whose snapshot lacks the one before. Writing the orders is most of the work, so that comes before the
// turn, where several transactions can do it at once.
//
// Why they don't deadlock:
//
// Turns are taken in one statement, in order of payer. Whoever has one takes no batching lock afterwards, and a cancel
// or a release takes no turn. But whoever has the turn may go on to store an order that a waiting transaction has
// written too. So nobody waits long for a turn with orders written: it undoes them, and waits with none.

const (
	// turnWaitWithOrders is well under PostgreSQL's deadlock_timeout.
	turnWaitWithOrders = 250 * time.Millisecond
	// turnWaitOfTry is longer than TrySubmit waits for other locks. A busy payer's turn is nearly always taken, and a
	// request that left the queue each time might never get it. So it leaves only if the queue doesn't move.
	turnWaitOfTry = 2 * time.Second
	// usualWait is as long as the transaction waits for any lock.
	usualWait time.Duration = 0
)

// ExpectPayers prepares a transaction that will submit orders of several payers in more than one call. Where controls
// make a payer's transactions take turns, two that met their payers in different orders would otherwise deadlock.
func (tx *Tx) ExpectPayers(ctx context.Context, payers []string) error {
	wait := usualWait
	if tx.begin == beginSmallTry || tx.begin == beginLargeTry {
		wait = turnWaitOfTry
	}
	if err := store.TakeTurns(ctx, tx.pg, payers, wait); err != nil {
		return fmt.Errorf("wait for other intake of the same payers: %w", err)
	}
	return nil
}

// insertUnderControls is insert, and also gives each order that it stores its hold.
func (s *submission) insertUnderControls(ctx context.Context, tx *Tx, orders []store.NewOrder) (int, error) {
	if !s.hasControls || len(orders) == 0 {
		return s.insert(ctx, tx, orders)
	}
	if err := store.ExamineOrders(ctx, tx.pg, orders, s.stamp.Now); err != nil {
		return 0, fmt.Errorf("apply the controls: %w", err)
	}
	if tx.begin == beginGroup {
		// A shared commit has orders of other payers too. It soon gives up, and each is then tried alone.
		return s.insertAndCount(ctx, tx, orders, usualWait)
	}
	var inserted int
	err := postgres.InSavepoint(ctx, tx.pg, func(pgx.Tx) (err error) {
		inserted, err = s.insertAndCount(ctx, tx, orders, turnWaitWithOrders)
		return err
	})
	if !postgres.Is(err, postgres.LockNotAvailable) {
		return inserted, err
	}
	if err := tx.ExpectPayers(ctx, s.payers()); err != nil {
		return 0, err
	}
	return s.insertAndCount(ctx, tx, orders, usualWait)
}

func (s *submission) insertAndCount(
	ctx context.Context, tx *Tx, orders []store.NewOrder, wait time.Duration,
) (inserted int, err error) {
	inserted, err = s.insert(ctx, tx, orders)
	if err != nil || inserted == 0 {
		return inserted, err
	}
	stored, err := s.storedAmong(ctx, tx, orders, inserted)
	if err != nil {
		return 0, err
	}
	count := store.Count{Orders: stored, At: s.stamp.Now, Replaces: s.originOf(0).replaces, Wait: wait}
	if err := store.CountOrders(ctx, tx.pg, count); err != nil {
		return 0, fmt.Errorf("apply the controls: %w", err)
	}
	return inserted, nil
}

// storedAmong gives the orders that insert has stored, in the order of the call. The others are repeats or conflicts,
// and count for nothing.
func (s *submission) storedAmong(
	ctx context.Context, tx *Tx, orders []store.NewOrder, inserted int,
) ([]*store.NewOrder, error) {
	byIndex := make([]*store.NewOrder, len(s.results))
	if inserted == len(orders) {
		for i := range orders {
			byIndex[s.indexOf(orders[i].Seq)] = &orders[i]
		}
	} else {
		keys := make([]store.AttemptKey, len(orders))
		for i, order := range orders {
			keys[i] = store.AttemptKey{Payer: order.Order.Payer, ID: order.Order.ID, Attempt: 1}
		}
		err := store.EachAttempt(ctx, tx.pg, keys, func(i int, stored store.Attempt) {
			if stored.Seq == orders[i].Seq {
				byIndex[s.indexOf(stored.Seq)] = &orders[i]
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(byIndex, func(order *store.NewOrder) bool { return order == nil }), nil
}
