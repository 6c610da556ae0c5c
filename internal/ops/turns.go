package ops

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"example.com/settlebatch/internal/infra/fair"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// API requests take turns at a part of the pool. The rest is left to the shared commits of single orders, the
// background jobs, the console, the check of keys and /readyz.
const (
	// turnPatience bounds a request's waits for a turn and for other transactions, all together.
	turnPatience = 20 * time.Second
	// The pause before a submission tries again doubles from firstPause to longestPause.
	firstPause   = 50 * time.Millisecond
	longestPause = time.Second
)

var (
	errNoTurn  = withKind(Busy, errors.New("too many requests are at work; send this one again"))
	errTooMany = withKind(TooMany, errors.New("this key has too many requests waiting; send this one again later"))
	errBlocked = withKind(Busy, errors.New("nothing was stored, because another transaction, such as an import, "+
		"is still at work on the same orders; send this request again"))
)

// newTurns gives requests five in eight of a pool's connections.
func newTurns(poolSize int32) *fair.Slots { return fair.New(max(1, int(poolSize)*5/8)) }

// TakeTurn waits until a request may use the database. Call release when its operation has ended. SubmitOrders and
// SubmitBulk take their own turns.
func (s *Service) TakeTurn(ctx context.Context, sharer fair.Sharer) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, turnPatience)
	defer cancel()
	return TakeSlot(ctx, s.turns, sharer)
}

// TakeSlot is Slots.Take with errors of the kinds Busy and TooMany.
func TakeSlot(ctx context.Context, slots *fair.Slots, sharer fair.Sharer) (release func(), err error) {
	release, err = slots.Take(ctx, sharer)
	switch {
	case errors.Is(err, fair.ErrTooMany):
		return nil, errTooMany
	case err != nil:
		return nil, errNoTurn
	}
	return release, nil
}

// sharerOf counts a bulk as its first payer's.
func sharerOf(caller Caller, orders []settlement.Order) fair.Sharer {
	sharer := fair.Sharer{Key: caller.name}
	if len(orders) > 0 {
		sharer.Payer = orders[0].Payer
	}
	return sharer
}

// submitInTurn lets a single order share a commit, which needs no turn.
func (s *Service) submitInTurn(ctx context.Context, caller Caller, orders []settlement.Order) ([]book.Result, error) {
	origin := book.Origin{Sender: caller.person, KeepSender: caller.mayCancelOwn}
	sharer := sharerOf(caller, orders)
	// One blocked order rolls a shared commit back, so a payer that has some stays out of those.
	if len(orders) == 1 && s.blocked.count(sharer) == 0 {
		results, err := s.book.TrySubmitShared(ctx, origin, orders[0])
		if !errors.Is(err, book.ErrBusy) {
			return results, err
		}
	}
	return s.tryInTurn(ctx, sharer, func() ([]book.Result, error) { return s.book.TrySubmit(ctx, origin, orders...) })
}

// tryInTurn calls submit again for as long as that returns book.ErrBusy, so it never keeps a connection while it
// waits for another transaction.
func (s *Service) tryInTurn(
	ctx context.Context, sharer fair.Sharer, submit func() ([]book.Result, error),
) ([]book.Result, error) {
	patience, cancel := context.WithTimeout(ctx, turnPatience)
	defer cancel()
	try := func() ([]book.Result, error) {
		release, err := TakeSlot(patience, s.turns, sharer)
		if err != nil {
			return nil, err
		}
		defer release()
		return submit()
	}
	results, err := try()
	if !errors.Is(err, book.ErrBusy) {
		return results, err
	}

	defer s.blocked.add(sharer, -1)
	if s.blocked.add(sharer, +1) > fair.MaxWaitingPerPayer {
		return nil, errTooMany
	}
	for pause := firstPause; errors.Is(err, book.ErrBusy); pause = min(2*pause, longestPause) {
		select {
		case <-time.After(pause/2 + rand.N(pause/2)): // Requests that were blocked together don't all try together.
			results, err = try()
		case <-patience.Done():
			return nil, errBlocked
		}
	}
	return results, err
}

// blockedRequests counts the submissions that wait for another transaction. The zero value has none.
type blockedRequests struct {
	mutex  sync.Mutex
	counts map[fair.Sharer]int
}

func (b *blockedRequests) count(sharer fair.Sharer) int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.counts[sharer]
}

// add returns the new count.
func (b *blockedRequests) add(sharer fair.Sharer, change int) int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.counts == nil {
		b.counts = map[fair.Sharer]int{}
	}
	count := b.counts[sharer] + change
	b.counts[sharer] = count
	if count == 0 {
		delete(b.counts, sharer)
	}
	return count
}
