// Package batching turns the orders of a window into batches, one payer at a time.
// Package book says, beside its locks, why no order slips between intake and a close.
package batching

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/store/locks"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// ErrBusy means that a payer can't be batched just now: a transaction that may
// add orders to the window is still open, or another process is batching it.
var ErrBusy = errors.New("another transaction is at work on this payer's orders")

// Terms say how a window's batches are to reach the bank. The zero value leaves that to their consumers.
type Terms struct {
	PayingGroup string
	// Rail lacks what an ACH file has from its payer, and what must be allotted to it.
	Rail settlement.Rail
}

// Closing is a window that is being closed. BatchOrders may be called for
// several payers at once, but not during a call of its other methods.
type Closing struct {
	// Sender gives the number of whoever is to publish the next batches. It may be nil.
	Sender func() int32
	// Terms are those of the window's schedule.
	Terms Terms

	pool     *pgxpool.Pool
	window   store.Window
	settings book.Settings
	// inFlight are the transactions that may still add orders from before the cutoff. It only shrinks.
	inFlight map[holder]bool
	// busy are their locks.
	busy map[locks.Key]bool
	// waiting maps a payer to the error that says why BatchOrders left some of its orders.
	waiting sync.Map
}

// Begin starts, or takes up again, the close of a recorded window.
func Begin(ctx context.Context, pool *pgxpool.Pool, windowID int64) (*Closing, error) {
	// Finding the window proves that its seal came before the list of holders.
	window, err := store.ReadWindow(ctx, pool, windowID)
	if err != nil {
		return nil, fmt.Errorf("read window %d: %w", windowID, err)
	}
	c := &Closing{pool: pool, window: window}
	if err := store.ReadSettings(ctx, pool, &c.settings); err != nil {
		return nil, err
	}
	c.inFlight, err = intakeHolders(ctx, pool)
	if err != nil {
		return nil, err
	}
	c.markBusy()
	return c, nil
}

// Delivery is the book's, as of the start of the close.
func (c *Closing) Delivery() book.Delivery { return c.settings.Delivery }

// WhyLeft says why the last BatchOrders for a payer has left some of its orders, or returns nil if it left none.
func (c *Closing) WhyLeft(payer string) error {
	why, _ := c.waiting.Load(payer)
	err, _ := why.(error)
	return err
}

// IntakeEnded reports whether every transaction that could add orders to the
// window has ended. After that, Payers is the full list.
func (c *Closing) IntakeEnded(ctx context.Context) (bool, error) {
	if len(c.inFlight) == 0 {
		return true, nil
	}
	now, err := intakeHolders(ctx, c.pool)
	if err != nil {
		return false, err
	}
	// A prepared transaction may be one of those in flight, under its new name.
	for h := range now {
		if h.transaction == preparedTransaction && c.busy[h.lock] {
			c.inFlight[h] = true
		}
	}
	maps.DeleteFunc(c.inFlight, func(h holder, _ bool) bool { return !now[h] })
	c.markBusy()
	return len(c.inFlight) == 0, nil
}

func (c *Closing) markBusy() {
	c.busy = make(map[locks.Key]bool, len(c.inFlight))
	for h := range c.inFlight {
		c.busy[h.lock] = true
	}
}

// Payers lists those with orders from before the cutoff that are in no batch, but for those that are paused.
func (c *Closing) Payers(ctx context.Context) ([]string, error) {
	payers, err := store.PayersWithOrdersBefore(ctx, c.pool, c.window.Schedule, c.window.Cutoff)
	if err != nil {
		return nil, fmt.Errorf("list the payers of window %d: %w", c.window.ID, err)
	}
	return payers, nil
}
