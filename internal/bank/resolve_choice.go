package bank

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// choice works out which attempts a resolution of one break is about. Its errors go on from "break 7".
type choice struct {
	*Plan
	k store.TracedBreak
	// candidates are what the break could be about, and named is what the person has named, if anything.
	candidates, named []target
	// movement is nil unless the break is about one.
	movement *movement
	// earlierOrders are those of the resolution that is being corrected.
	earlierOrders map[target]bool
}

func (c *choice) load(ctx context.Context) (err error) {
	r := c.review
	if c.candidates, err = candidatesOf(ctx, r.tx, c.k); err != nil {
		return err
	}
	batchIDs := []string{c.BatchID}
	for _, t := range c.candidates {
		batchIDs = append(batchIDs, t.Batch)
	}
	if c.k.EvidenceID != 0 {
		if _, err := r.loadEvidence(ctx, store.EvidenceQuery{IDs: []int64{c.k.EvidenceID}}); err != nil {
			return err
		}
	}
	if e := r.entries[c.k.EvidenceID]; e != nil && e.entryContent != nil {
		c.movement = &e.movements()[c.k.Part]
	}
	if err := r.load(ctx, batchIDs); err != nil {
		return err
	}
	return c.findNamed(ctx)
}

// findNamed looks for an order with no batch among the candidates first, and then in the whole book.
func (c *choice) findNamed(ctx context.Context) error {
	r := c.review
	if c.BatchID != "" {
		for _, b := range r.named(c.BatchID) {
			c.named = []target{c.namedIn(b)}
		}
		return nil
	}
	if c.OrderID == "" {
		return nil
	}
	for _, t := range c.candidates {
		b := r.batchOf(t)
		if b == nil {
			continue
		}
		if own := c.namedIn(b); t.overlaps(own) && r.isInBook(own) {
			c.named = append(c.named, own)
		}
	}
	if len(c.named) > 0 {
		return nil
	}
	m := matcher{batches: r.batches, byOrderID: map[string][]target{}}
	if err := m.findAttempts(ctx, nil, []string{c.OrderID}); err != nil {
		return err
	}
	c.named = slices.DeleteFunc(m.attempts(c.OrderID), func(t target) bool {
		return !c.names(t) || r.batchOf(t).BatchedAt.After(c.k.ReadAt)
	})
	return nil
}

// names reports whether the person gave exactly the order's id, or its short form.
func (c *choice) names(t target) bool {
	return t.Order == c.OrderID || settlement.ShortID(t.Order) == c.OrderID
}

// namedIn gives what the person would mean in a batch, whether or not it has such an order.
func (c *choice) namedIn(b *batch) target {
	for _, t := range b.find(c.OrderID) {
		if c.names(t) {
			return t
		}
	}
	return target{Batch: b.ID, Order: c.OrderID}
}

// isAboutAttempts is false for a break about one status or entry, and for any that the first release opened.
func (c *choice) isAboutAttempts() bool { return c.k.Key != "" && c.k.EvidenceID == 0 }

func (c *choice) choose() (store.Resolution, error) {
	row := store.Resolution{BreakID: c.k.ID, Decision: c.As, EvidenceID: c.k.EvidenceID, Part: c.k.Part}
	namesSomething := c.BatchID != "" || c.OrderID != ""
	givesOutcome := c.As == store.AsSettled || c.As == store.AsRejected
	switch {
	case namesSomething && c.As == store.OnlyAReason && c.movement == nil:
		return row, errors.New("is not about one entry, so say too whether the orders are " +
			"--as settled or --as rejected")
	case namesSomething && c.As == store.OnlyAReason:
		row.Decision = store.AsAssigned
	case namesSomething && !givesOutcome:
		return row, errors.New("can't be about a batch or an order, and be not ours or accepted too")
	case c.As == store.AsNotOurs && c.isAboutAttempts():
		return row, errors.New("is not about one status or entry, so it can't be --as not-ours; " +
			"resolve it --as settled, --as rejected or --as accepted")
	case !givesOutcome:
		return row, nil
	}

	targets, err := c.targets(namesSomething)
	if err != nil || len(targets) == 0 {
		return row, err
	}
	b := c.review.batchOf(targets[0])
	switch {
	case c.As == store.AsRejected && b.DeliveredAt == nil:
		return row, fmt.Errorf("can't be resolved as rejected yet: batch %s is not known to be delivered, so the bank "+
			"may still get it and pay; run `settlebatch reconcile`", b.ID)
	case !c.isAboutAttempts() && b.BatchedAt.After(c.k.ReadAt):
		return row, fmt.Errorf("can't be about batch %s, which was made after the bank's file was read", b.ID)
	}
	row.BatchID, row.WholeBatch = b.ID, targets[0].Order == ""
	for _, t := range targets {
		for _, o := range c.ordersOf(t) {
			row.OrderIDs = append(row.OrderIDs, o.ID)
		}
	}
	return row, nil
}

// targets are all in one batch. There are none if the decision would change no attempt.
func (c *choice) targets(namesSomething bool) ([]target, error) {
	r := c.review
	options := c.candidates
	switch {
	case namesSomething && c.isAboutAttempts():
		isNotNamed := func(t target) bool { return !slices.ContainsFunc(c.named, t.overlaps) }
		options = slices.DeleteFunc(slices.Clone(options), isNotNamed)
	case namesSomething:
		options = c.named
	}
	options = slices.DeleteFunc(slices.Clone(options), func(t target) bool { return !r.isInBook(t) })
	switch {
	case len(options) == 0 && namesSomething:
		return nil, fmt.Errorf("can't be about %s: it has no such attempt that is still in the book",
			strings.Join(labelled("batch", c.BatchID, "order", c.OrderID), " and "))
	case len(options) == 0:
		return nil, errors.New("names no batch of the book, so it can't settle or reject an order; " +
			"say which with --batch or --order, or resolve it --as not-ours or --as accepted")
	case len(options) == 1 || (c.isAboutAttempts() && c.k.Kind != paidTwice):
		return options, nil
	}
	changing := slices.DeleteFunc(slices.Clone(options), func(t target) bool {
		return !slices.ContainsFunc(c.ordersOf(t), c.wouldChange)
	})
	if len(changing) > 1 || (len(changing) == 0 && c.As == store.OnlyAReason) {
		return nil, fmt.Errorf("could be about any of these: %s; say which with --batch and --order",
			describeSome(options, target.String))
	}
	return changing, nil
}

// ordersOf gives a target's order or, of a whole batch, the orders that the bank's other answers leave open.
func (c *choice) ordersOf(t target) []*order {
	b := c.review.batchOf(t)
	if t.Order != "" {
		return []*order{b.byID[t.Order]}
	}
	isDebit := c.movement != nil && c.movement.isDebit()
	isCredit := c.movement != nil && !isDebit
	return b.where(func(o *order) bool {
		switch {
		case isDebit && c.As != store.AsRejected:
			return o.Status != settlement.Rejected && o.Debits <= 0 || c.wasDecidedHere(b, o)
		case isCredit && o.Status == settlement.Rejected && o.Debits > 0:
			return c.As != store.AsSettled
		}
		return (o.Status == "" && c.As != store.OnlyAReason) || c.wasDecidedHere(b, o)
	})
}

// wasDecidedHere is true of an order that the resolution which is being corrected was about.
func (c *choice) wasDecidedHere(b *batch, o *order) bool { return c.earlierOrders[b.target(o)] }

func (c *choice) wouldChange(o *order) bool {
	isDebit := c.movement != nil && c.movement.isDebit()
	switch cmp.Or(c.As, store.AsAssigned) {
	case store.AsSettled:
		return o.Status != settlement.Settled
	case store.AsRejected:
		return o.Status != settlement.Rejected || o.Debits > 0
	}
	// An assignment is to an attempt that has no debit yet or, of a credit, to one that has.
	return isDebit == (o.Debits <= 0)
}
