package search

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// To index an order takes about as long as to store it, so an indexer that kept up with a large intake would halve its
// rate on a small machine. It gives way instead, and catches up afterwards.
const (
	// IndexEvery is the pause between two calls of CatchUp.
	IndexEvery = 2 * time.Second
	// busyRate is the number of orders in a second above which the indexer gives way.
	busyRate = 2000
	// restPerWork is how many times as long as its last build it then rests.
	restPerWork = 20
	// firstRest lets a process that has just started close what is overdue.
	firstRest = 5 * time.Second
)

// Indexer builds segments in the background. Each replica has one, and they take turns.
type Indexer struct {
	pool *pgxpool.Pool
	// newestSeen is the queue's highest number as it was at lookedAt.
	newestSeen int64
	lookedAt   time.Time
	// restUntil only applies while the book is busy.
	restUntil time.Time
}

// NewIndexer takes the orders that are queued already for ones that have just arrived.
func NewIndexer(pool *pgxpool.Pool) *Indexer {
	return &Indexer{pool: pool, lookedAt: time.Now(), restUntil: time.Now().Add(firstRest)}
}

// CatchUp builds segments until none is due, or until it has to give way to intake or a close.
func (x *Indexer) CatchUp(ctx context.Context) error {
	for {
		isBusy, err := x.bookIsBusy(ctx)
		if err != nil || isBusy && time.Now().Before(x.restUntil) {
			return err
		}
		began := time.Now()
		built, err := UsualSizes.Build(ctx, x.pool)
		if err != nil || !built {
			return err
		}
		x.restUntil = time.Now().Add(restPerWork * time.Since(began))
	}
}

// bookIsBusy reports whether a window is closing, or many orders have arrived since the last call.
func (x *Indexer) bookIsBusy(ctx context.Context) (bool, error) {
	var arrived int64
	var isClosing bool
	err := postgres.InTx(ctx, x.pool, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `
			select coalesce(max(first_number), @seen), coalesce(sum(order_count), 0), `+store.WindowIsClosing+`
			from settlement.search_queue where first_number > @seen`,
			store.Args{"seen": x.newestSeen}).Scan(&x.newestSeen, &arrived, &isClosing)
	})
	if err != nil {
		return false, fmt.Errorf("read the queue of the search index: %w", err)
	}
	elapsed := time.Since(x.lookedAt)
	x.lookedAt = time.Now()
	return isClosing || float64(arrived) > busyRate*elapsed.Seconds(), nil
}
