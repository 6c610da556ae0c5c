package book

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/infra/yield"
	"example.com/settlebatch/settlement"
)

// Single orders that arrive while a commit is under way go into the next one together. An order
// that comes alone is stored at once.
const (
	maxGroupOrders = 1000
	// groupsAtOnce lets PostgreSQL work on one group while the answers to another are sent.
	groupsAtOnce = 2
	// Under load, a group waits up to groupLinger for enoughOrders, which are worth the cost of a transaction.
	groupLinger  = 2 * time.Millisecond
	enoughOrders = 24
	// groupPatience is how long a group waits for the one before it, which may be on a dead connection.
	groupPatience = 50 * time.Millisecond
	// groupLockTimeout keeps one order, whose key an open transaction has inserted, from delaying the rest.
	groupLockTimeout = 100 * time.Millisecond
)

var beginGroup = postgres.Begin(groupLockTimeout) + "; set local plan_cache_mode = force_generic_plan"

type gatherer struct {
	turn chan struct{}
	mu   sync.Mutex
	open *group
}

// group is the orders of one transaction. Its results are set before done is closed.
type group struct {
	orders  []settlement.Order
	origins []Origin
	waiting int
	abandon context.CancelFunc
	enough  chan struct{}
	done    chan struct{}
	results []Result
	err     error
}

// errAlone asks each caller of a group to try in a transaction of its own.
var errAlone = errors.New("the group was rolled back")

func (b *Book) submitInGroup(ctx context.Context, origin Origin, order settlement.Order) ([]Result, error) {
	g, index := b.join(ctx, origin, order)
	select {
	case <-g.done:
	case <-ctx.Done():
		b.leave(g)
		return nil, ctx.Err()
	}
	if g.err != nil {
		return nil, g.err
	}
	return allOrNone([]Result{g.results[index]}, nil)
}

func (b *Book) join(ctx context.Context, origin Origin, order settlement.Order) (g *group, index int) {
	b.singles.mu.Lock()
	defer b.singles.mu.Unlock()
	g = b.singles.open
	if g == nil || g.waiting == 0 || len(g.orders) == maxGroupOrders {
		g = &group{enough: make(chan struct{}), done: make(chan struct{})}
		ctx, g.abandon = context.WithCancel(context.WithoutCancel(ctx))
		b.singles.open = g
		go b.commit(ctx, g)
	}
	g.orders = append(g.orders, order)
	g.origins = append(g.origins, origin)
	g.waiting++
	if len(g.orders) == enoughOrders {
		close(g.enough)
	}
	return g, len(g.orders) - 1
}

// leave ends the group's work once nobody waits for it.
func (b *Book) leave(g *group) {
	b.singles.mu.Lock()
	defer b.singles.mu.Unlock()
	g.waiting--
	if g.waiting == 0 {
		g.abandon()
	}
}

func (b *Book) commit(ctx context.Context, g *group) {
	defer close(g.done)
	defer g.abandon()
	select {
	case b.singles.turn <- struct{}{}:
		defer func() { <-b.singles.turn }()
	case <-time.After(groupPatience):
	}
	if yield.IntakeBusy() {
		select {
		case <-g.enough:
		case <-time.After(groupLinger):
		}
	}
	b.singles.mu.Lock()
	if b.singles.open == g {
		b.singles.open = nil
	}
	b.singles.mu.Unlock()

	if len(g.orders) >= enoughOrders/3 {
		yield.NoteSharedCommit()
	}
	g.err = b.inTx(ctx, beginGroup, func(tx *Tx) (err error) {
		g.results, err = tx.submitEach(ctx, func(index int) Origin { return g.origins[index] }, g.orders)
		if _, refused := errors.AsType[*pgconn.PgError](err); refused {
			return errAlone
		}
		return err
	})
}
