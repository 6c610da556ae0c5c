package bank

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// This file works out which resolutions to offer for a break. It takes no lock and judges no batch, so it is quick
// whatever the batch's size. resolve_choice.go has the last word on each.

// maxCandidates limits what a case shows of the attempts that its break could be about.
const maxCandidates = 10

// Kinds are the kinds of break.
var Kinds = []string{
	unmatched, ambiguous, amountDiffers, duplicate, contradiction, earlyRejection, unknownStatus, unbalanced,
	missingStatement, paidTwice,
}

// Case is a break, with both sides of it and what a person can do about it.
type Case struct {
	store.Break
	FileID int64
	// Candidates are the first few of what it could be about.
	Candidates     []store.Sent
	MoreCandidates int
	// Line is nil unless it is about one status or entry.
	Line *Line
	// InForce is nil unless a person has resolved it.
	InForce *store.Resolution

	Options []Option
	// MayName is true if it could be about an order or a batch that only a person can name.
	// NamingNeedsOutcome is true if they must then say whether that was paid, since no entry does.
	MayName, NamingNeedsOutcome bool
}

// Option is a resolution that fits a break.
type Option struct {
	As store.Decision
	// About is nil unless the resolution must name one of several candidates.
	About *store.Sent
	// Undelivered names a batch that must be known to be delivered before this can be chosen.
	Undelivered string
}

// OpenCase returns store.ErrNotFound if there is no such break. db must have one snapshot for all of its statements,
// so that the break's version is that of what is shown.
func OpenCase(ctx context.Context, db postgres.DB, id int64) (Case, error) {
	k, err := store.ReadBreak(ctx, db, id)
	if err != nil {
		return Case{}, fmt.Errorf("break %d: %w", id, err)
	}
	c := Case{Break: k.Break, FileID: k.FileID}
	if c.Version, err = store.BreakVersion(ctx, db, id); err != nil {
		return Case{}, err
	}
	targets, err := candidatesOf(ctx, db, k)
	if err != nil {
		return Case{}, err
	}
	c.MoreCandidates = max(len(targets)-maxCandidates, 0)
	if c.Candidates, err = readSent(ctx, db, targets[:len(targets)-c.MoreCandidates]); err != nil {
		return Case{}, err
	}
	inForce, err := store.ResolutionsInForce(ctx, db, store.ResolutionQuery{BreakIDs: []int64{id}})
	if err != nil {
		return Case{}, err
	}
	if len(inForce) > 0 {
		c.InForce = &inForce[0]
	}
	m, err := c.loadLine(ctx, db, k)
	if err == nil && !k.Explained {
		c.offer(k, m)
	}
	return c, err
}

// candidatesOf gives what a break could be about, in order.
func candidatesOf(ctx context.Context, db postgres.DB, k store.TracedBreak) (targets []target, err error) {
	doubts := []store.Doubt{{BatchID: k.BatchID, OrderID: k.OrderID}}
	if k.Key != "" {
		if doubts, err = store.ListDoubts(ctx, db, k.ID); err != nil {
			return nil, err
		}
	}
	for _, d := range doubts {
		if d.BatchID != "" {
			targets = append(targets, target{Batch: d.BatchID, Order: d.OrderID})
		}
	}
	slices.SortFunc(targets, compareTargets)
	return targets, nil
}

// readSent leaves out what the bank has named and we never sent.
func readSent(ctx context.Context, db postgres.DB, targets []target) (all []store.Sent, err error) {
	for _, t := range targets {
		sent, err := store.ReadSent(ctx, db, t.Batch, t.Order)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		all = append(all, sent)
	}
	return all, nil
}

// loadLine gives the movement that the break is about, or nil.
func (c *Case) loadLine(ctx context.Context, db postgres.DB, k store.TracedBreak) (*movement, error) {
	rows, err := store.ListEvidence(ctx, db, store.EvidenceQuery{IDs: []int64{k.EvidenceID}, BeforeID: math.MaxInt64})
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	s, e, err := decode(rows[0])
	if err != nil {
		return nil, fmt.Errorf("evidence %d: %w", k.EvidenceID, err)
	}
	c.FileID = rows[0].FileID
	if e == nil || e.entryContent == nil {
		c.Line = new(newLine(store.BankResult{}, s, e))
		return nil, nil
	}
	// Of a lump sum, only one detail is in question.
	m := e.movements()[k.Part]
	e.Amount, e.entryContent = m.Amount, &entryContent{Whole: m}
	c.Line = new(newLine(store.BankResult{}, nil, e))
	return &m, nil
}

// offer takes the movement that the break is about, or nil.
func (c *Case) offer(k store.TracedBreak, m *movement) {
	isAboutAttempts := k.Key != "" && k.EvidenceID == 0
	outcomes := []store.Decision{store.AsSettled, store.AsRejected}
	switch {
	case m != nil && m.isDebit():
		outcomes = []store.Decision{store.AsSettled}
	case m != nil, k.Kind == paidTwice:
		outcomes = []store.Decision{store.AsRejected}
	}
	inBook := slices.DeleteFunc(slices.Clone(c.Candidates), func(sent store.Sent) bool { return sent.Archived })
	allTogether := len(c.Candidates) == 1 || (isAboutAttempts && k.Kind != paidTwice)
	for i, sent := range inBook {
		// A credit that names only a batch must not reject all of its orders.
		isLumpCredit := m != nil && !m.isDebit() && sent.OrderID == ""
		if isLumpCredit || (allTogether && i > 0) {
			continue
		}
		for _, outcome := range outcomes {
			option := Option{As: outcome}
			if !allTogether {
				option.About = &inBook[i]
			}
			if outcome == store.AsRejected && !sent.Delivered {
				option.Undelivered = sent.BatchID
			}
			c.Options = append(c.Options, option)
		}
	}

	if !isAboutAttempts {
		c.Options = append(c.Options, Option{As: store.AsNotOurs})
		c.MayName, c.NamingNeedsOutcome = true, m == nil
	}
	// Of an entry that names nothing, "accepted" would say no more than "not ours".
	if m == nil || len(c.Candidates) > 0 {
		c.Options = append(c.Options, Option{As: store.AsAccepted})
	}
	if k.ResolvedAt == nil {
		c.Options = append(c.Options, Option{As: store.OnlyAReason})
	}
	c.Options = slices.DeleteFunc(c.Options, func(o Option) bool {
		return c.InForce != nil && o.As == c.InForce.Decision && o.About == nil
	})
}
