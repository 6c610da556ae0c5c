package crashtest

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
)

// operator cancels, holds and releases orders through the API, as close to their cutoffs as can be. It leaves
// alone the payers that have a bank, since their pending order may be a second attempt, whose first is in a file.
type operator struct {
	*world
	key string

	mu sync.Mutex
	// cancelled has the number of each order whose cancel succeeded, in the order of the answers.
	cancelled []int
}

// takeTurn cancels a new order, or holds one for a few cutoffs.
func (op *operator) takeTurn(ctx context.Context, r *rand.Rand) error {
	newest := op.clients.lastAccepted(1)
	if len(newest) == 0 || isBanked(orderNumbered(op.Seed, newest[0]).Payer) {
		return nil
	}
	untilAboutACutoff(ctx, r)
	if r.IntN(3) == 0 {
		return op.holdAndRelease(ctx, r, newest[0])
	}
	return op.cancel(ctx, r, newest[0])
}

// change asks until it has a definite answer, and reports whether that was yes.
func (op *operator) change(ctx context.Context, r *rand.Rand, action string, o order) (bool, error) {
	path := fmt.Sprintf("/v1/orders/%s/%s/%s", o.Payer, o.ID, action)
	status := op.clients.request(ctx, r, op.key, path, map[string]string{"reason": "the crash test"}, true)
	switch status {
	case http.StatusOK:
		op.count(action+" done", 1)
		return true, nil
	case http.StatusConflict:
		op.count(action+" refused", 1)
		return false, nil
	default:
		return false, fmt.Errorf("the %s of order %s was answered %d", action, o.ID, status)
	}
}

func (op *operator) cancel(ctx context.Context, r *rand.Rand, n int) error {
	done, err := op.change(ctx, r, "cancel", orderNumbered(op.Seed, n))
	if done {
		op.noteCancelled(n)
	}
	return err
}

func (op *operator) noteCancelled(n int) {
	op.clients.record(n, 1, cancelled)
	op.mu.Lock()
	defer op.mu.Unlock()
	op.cancelled = append(op.cancelled, n)
}

// cancelledAfter gives the numbers of all cancelled orders but the first so many.
func (op *operator) cancelledAfter(count int) []int {
	op.mu.Lock()
	defer op.mu.Unlock()
	return slices.Clone(op.cancelled[count:])
}

// holdAndRelease requires that the order is in no file while it is held.
func (op *operator) holdAndRelease(ctx context.Context, r *rand.Rand, n int) error {
	o := orderNumbered(op.Seed, n)
	filesBefore := int(op.gateway.files.Load())
	held, err := op.change(ctx, r, "hold", o)
	if !held {
		return err
	}
	sleep(ctx, 3*oneCutoff)
	if err := op.requireInNoFile(filesBefore, o.ID); err != nil {
		return err
	}
	_, err = op.change(ctx, r, "release", o)
	return err
}

// requireInNoFile looks for orders that are held in all files but the first so many.
func (op *operator) requireInNoFile(filesBefore int, ids ...string) error {
	for _, name := range op.gateway.takenAfter(filesBefore) {
		content, err := op.gateway.read(name)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if bytes.Contains(content, []byte(","+id+",")) {
				op.report.Findings.add(PaidAnyway, "%s is held, and is in %s", id, name)
			}
		}
	}
	return nil
}

// list gives the first page of the orders that have a status.
func (op *operator) list(ctx context.Context, status string) ([]order, error) {
	var page struct{ Orders []order }
	err := op.insist(ctx, &page, "orders", "list", "--status", status, "--limit", "1000")
	return page.Orders, err
}

// oldestPending gives the numbers of a few accepted orders of each payer. If one of that payer's batches is being
// written, they are in it.
func (op *operator) oldestPending(ctx context.Context) (oldest []int, err error) {
	const perPayer = 4
	pending, err := op.list(ctx, "pending")
	if err != nil {
		return nil, err
	}
	numbersOf := map[string][]int{}
	for _, o := range pending {
		n, err := o.number()
		if err == nil && !isBanked(o.Payer) && op.clients.answerTo(n) == accepted {
			numbersOf[o.Payer] = append(numbersOf[o.Payer], n)
		}
	}
	for _, numbers := range numbersOf {
		slices.Sort(numbers)
		oldest = append(oldest, numbers[:min(len(numbers), perPayer)]...)
	}
	slices.Sort(oldest)
	return oldest, nil
}

// changeAll asks for an action on each order that `orders list` shows with a status. It counts those that it changed.
func (op *operator) changeAll(ctx context.Context, status, action string) (changed int, err error) {
	orders, err := op.list(ctx, status)
	if err != nil {
		return 0, err
	}
	r := rand.New(rand.NewPCG(op.Seed, uint64(len(orders))))
	for _, o := range orders {
		done, err := op.change(ctx, r, action, o)
		if err != nil {
			return changed, err
		}
		if done {
			changed++
		}
	}
	return changed, nil
}

// releaseAll releases what a restore, the bank's evidence or a request that came late has left held.
func (op *operator) releaseAll(ctx context.Context) error {
	_, err := op.changeAll(ctx, "held", "release")
	return err
}
