package scheduler

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/settlebatch/internal/batching"
	"example.com/settlebatch/internal/infra/crashpoint"
	"example.com/settlebatch/internal/infra/tracing"
	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/publisher"
	"example.com/settlebatch/settlement/book"
)

const (
	// closeWorkers is how many payers are in hand at once. Most of them wait for Kafka, which takes
	// their messages together; only a few are in a transaction.
	closeWorkers = 24
	// How long a close waits for transactions that are in its way. The scheduler
	// comes back by itself; a person would rather wait than run a command again.
	scheduledPatience = time.Second
	manualPatience    = 10 * time.Second
)

// Result is what came of closing a window.
type Result struct {
	Window Window `json:"window"`
	// Closed is false if some orders may be left. The scheduler then tries again,
	// and any later window takes them too. Orders that are paused don't count.
	Closed bool `json:"closed"`
	// Failures are the payers that are known to have orders left.
	Failures []Failure `json:"failures"`
}

// Failure is why a payer's orders could not be batched.
type Failure struct {
	Payer string `json:"payer"`
	Error string `json:"error"`
}

// closePayer is the heart of the product.
func (c *closer) closePayer(ctx context.Context, window *batching.Closing, payer string) error {
	c.slots <- struct{}{}
	makeRoom := sync.OnceFunc(func() { <-c.slots })
	defer makeRoom()
	return c.book.InTx(ctx, func(tx *book.Tx) error {
		batches, err := window.BatchOrders(ctx, tx, payer)
		if err != nil {
			return fmt.Errorf("batch orders of %s: %w", payer, err)
		}
		if len(batches) > 0 && window.Delivery().Hooked() {
			c.round.WillPublish(batches)
			tx.AfterCommit(func(ctx context.Context) {
				makeRoom()
				// A crash here leaves the rows BATCHED and their sender gone, which is what reconcile looks for.
				crashpoint.Reach(crashpoint.BatchCommitted)
				c.round.Publish(ctx, payer)
			})
			crashpoint.Reach(crashpoint.BatchWritten)
		}
		return nil
	})
}

// closer closes windows one after another, with one stock of patience and one
// publishing round, so that neither an open transaction nor a silent broker is
// waited for again at each window of a catch-up.
type closer struct {
	*Scheduler
	round    *publisher.Round
	patience time.Duration
	// slots has room for each transaction in progress.
	slots chan struct{}
}

func (s *Scheduler) newCloser(patience time.Duration) *closer {
	return &closer{Scheduler: s, round: s.publisher.NewRound(), patience: patience,
		slots: make(chan struct{}, min(2*runtime.GOMAXPROCS(0)+1, 8))}
}

func (c *closer) close(ctx context.Context, w Window) (result Result, err error) {
	ctx, end := tracing.Start(ctx, "close", "schedule", w.Schedule)
	defer func() { end(!result.Closed) }()
	window, err := batching.Begin(ctx, c.pool, w.ID)
	if err != nil {
		return Result{}, err
	}
	crashpoint.Reach(crashpoint.WindowSealed)
	if window.Terms, err = c.termsOf(ctx, w); err != nil {
		return Result{}, err
	}
	if err := c.guardFirst(ctx, window); err != nil {
		return Result{}, err
	}
	if window.Delivery().Hooked() {
		leave := c.round.Announce(ctx)
		defer leave()
		window.Sender = c.round.Sender
	}
	left := map[string]error{}
	complete := false
	for pause := time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		// In this order: the list of payers is full only if intake had ended before it.
		complete, err = window.IntakeEnded(ctx)
		if err != nil {
			return Result{}, err
		}
		if err := c.closePayers(ctx, window, left); err != nil {
			return Result{}, err
		}
		waiting := !complete || slices.ContainsFunc(slices.Collect(maps.Values(left)), isBusy)
		if !waiting || c.patience <= 0 {
			break
		}
		c.patience -= pause
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return Result{}, ctx.Err()
		}
	}

	result = Result{Window: w, Closed: complete && len(left) == 0, Failures: []Failure{}}
	if result.Closed {
		return result, closeWindowsThrough(ctx, c.pool, w.Schedule, w.Cutoff)
	}
	for _, payer := range slices.Sorted(maps.Keys(left)) {
		result.Failures = append(result.Failures, Failure{Payer: payer, Error: left[payer].Error()})
	}
	return result, leaveOpen(ctx, c.pool, w, result.Failures)
}

// guardFirst runs the guard against a restored backup, for a window that can't leave it until the first send.
func (c *closer) guardFirst(ctx context.Context, window *batching.Closing) error {
	switch {
	case window.Delivery() == book.ByDebezium:
		return c.publisher.CheckTopic(ctx) // Debezium sends whatever commits.
	case window.Terms.Rail.Format == rail.NACHA:
		// The numbers of an ACH file are fixed by the close. It goes on without Kafka, for delivery by hand.
		if err := c.publisher.CheckTopic(ctx); err != nil {
			c.log.WarnContext(ctx, "ACH numbers are allotted with no check for a restore from a backup", "error", err)
		}
	}
	return nil
}

func isBusy(err error) bool { return errors.Is(err, batching.ErrBusy) }

// closePayers gives each payer a transaction of its own, and notes in left those
// that are not done. One that has failed is not tried again here; a busy one is.
func (c *closer) closePayers(ctx context.Context, window *batching.Closing, left map[string]error) error {
	// A pause that comes during the close outdates the list. The next list leaves out what is paused, so this ends.
	for {
		payers, err := window.Payers(ctx)
		if err != nil {
			return err
		}
		maps.DeleteFunc(left, func(_ string, err error) bool { return isBusy(err) })
		payers = slices.DeleteFunc(payers, func(payer string) bool { return left[payer] != nil })
		metPause, err := c.closeListed(ctx, window, payers, left)
		if err != nil || !metPause {
			return err
		}
	}
}

// closeListed goes through the payers until one turns out to be paused.
func (c *closer) closeListed(
	ctx context.Context, window *batching.Closing, payers []string, left map[string]error,
) (metPause bool, err error) {
	var paused atomic.Bool
	var mu sync.Mutex
	var workers errgroup.Group
	workers.SetLimit(closeWorkers)
	for _, payer := range payers {
		if ctx.Err() != nil || paused.Load() {
			break
		}
		workers.Go(func() error {
			err := c.closePayer(ctx, window, payer)
			if err == nil {
				err = window.WhyLeft(payer)
			}
			switch {
			case store.IsPaused(err):
				paused.Store(true)
			case err != nil:
				mu.Lock()
				defer mu.Unlock()
				left[payer] = err
			}
			return nil
		})
	}
	err = errors.Join(workers.Wait(), ctx.Err())
	return paused.Load(), err
}
