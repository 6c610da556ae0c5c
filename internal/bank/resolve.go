package bank

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/store"
)

// Resolution is what a person found out about some breaks.
type Resolution struct {
	IDs []int64
	// As may be empty. It is never store.AsAssigned, which follows from BatchID or OrderID alone.
	As store.Decision
	// BatchID and OrderID may be empty. They say what an entry is about, or which of a break's attempts is meant.
	BatchID, OrderID string
	// Correct allows it to undo an earlier decision.
	Correct       bool
	Actor, Reason string
	// Trial says that the caller will roll the transaction back.
	Trial bool
	// Versions has those of the breaks as their person saw them, by id. A break that has none is not checked.
	Versions map[int64]string
	// Foreseen, if set, is the version of the Preview that its person saw. It covers the orders that they named, too.
	Foreseen string
}

// Plan is a resolution that has been checked but not stored, so that approval can be asked for in between.
type Plan struct {
	// Resolution has its IDs in order, each once.
	Resolution
	// IsRepeat is true if the resolution has versions, and is stored already. Nothing is left to approve or apply.
	IsRepeat bool
	review   *review
	rows     []store.Resolution
}

// PlanResolution checks that all of the breaks can be resolved. It takes the bank's lock, and changes no outcome.
func PlanResolution(ctx context.Context, tx pgx.Tx, given Resolution) (*Plan, error) {
	given.IDs = slices.Compact(slices.Sorted(slices.Values(given.IDs)))
	r, err := beginReview(ctx, tx, given.Actor, given.Trial)
	if err != nil {
		return nil, err
	}
	latestFileID, err := store.LatestBankFile(ctx, tx)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Resolution: given, review: r}
	plan.IsRepeat, err = plan.checkVersions(ctx)
	if err != nil {
		return nil, err
	}
	if plan.IsRepeat {
		return plan, nil
	}
	var names []string
	for _, id := range given.IDs {
		row, err := plan.check(ctx, id)
		if err != nil {
			return nil, err
		}
		row.At, row.Actor, row.Reason, row.ThroughFileID = r.now, given.Actor, given.Reason, latestFileID
		plan.rows = append(plan.rows, row)
		names = append(names, strconv.FormatInt(id, 10))
	}
	r.cause, r.byPerson = "the resolution of break "+nameSome(names), true
	return plan, checkForeseen(ctx, tx, given)
}

// Terms are all that two people must agree on, beside the breaks.
func (p *Plan) Terms() string {
	terms := string(p.As)
	for _, named := range labelled("batch", p.BatchID, "order", p.OrderID) {
		terms += ", " + named
	}
	return terms
}

// Apply stores the resolutions and what follows from them, in the transaction that made the plan.
func (p *Plan) Apply(ctx context.Context) (OrderChanges, error) {
	r := p.review
	for _, row := range p.rows {
		if err := store.KeepFirstReleaseDoubt(ctx, r.tx, row.BreakID); err != nil {
			return OrderChanges{}, err
		}
		if err := store.AddResolution(ctx, r.tx, row); err != nil {
			return OrderChanges{}, err
		}
		doubtStands := row.Decision == store.OnlyAReason
		if err := store.SetDoubtsStanding(ctx, r.tx, []int64{row.BreakID}, doubtStands); err != nil {
			return OrderChanges{}, err
		}
		if row.EvidenceID == 0 {
			continue
		}
		r.decisions[partID{row.EvidenceID, row.Part}] = row
		if row.BatchID != "" {
			link := store.EvidenceLink{BatchID: row.BatchID, EvidenceID: row.EvidenceID}
			if err := store.LinkEvidence(ctx, r.tx, []store.EvidenceLink{link}); err != nil {
				return OrderChanges{}, err
			}
		}
	}
	return r.run(ctx)
}

// check works out the row for one break, and tells the review what that touches.
func (p *Plan) check(ctx context.Context, id int64) (row store.Resolution, err error) {
	r := p.review
	k, err := store.ReadBreak(ctx, r.tx, id)
	if errors.Is(err, store.ErrNotFound) {
		return row, fmt.Errorf("break %d: %w", id, err)
	}
	if err != nil {
		return row, err
	}
	if err := p.checkMayResolve(k); err != nil {
		return row, err
	}
	earlier, err := store.ResolutionsInForce(ctx, r.tx, store.ResolutionQuery{BreakIDs: []int64{id}})
	if err != nil {
		return row, err
	}
	c := choice{Plan: p, k: k, earlierOrders: map[target]bool{}}
	for _, resolution := range earlier {
		for _, orderID := range resolution.OrderIDs {
			c.earlierOrders[target{Batch: resolution.BatchID, Order: orderID}] = true
		}
	}
	if err := c.load(ctx); err != nil {
		return row, err
	}
	if row, err = c.choose(); err != nil {
		return row, refuse("break %d %w", id, err)
	}
	for _, resolution := range append(earlier, row) {
		if resolution.BatchID != "" {
			r.touchedBatches[resolution.BatchID] = true
		}
	}
	if batchID, isOfBatch := strings.CutPrefix(k.Scope, batchScope("")); isOfBatch {
		r.touchedBatches[batchID] = true
	}
	if k.EvidenceID != 0 {
		r.touched[k.EvidenceID] = true
	}
	return row, nil
}

// checkMayResolve keeps two people who resolve one break at the same time from undoing each other's decisions unawares.
func (p *Plan) checkMayResolve(k store.TracedBreak) error {
	decides := p.As != store.OnlyAReason || p.BatchID != "" || p.OrderID != ""
	switch {
	case k.ResolvedAt == nil:
		return nil
	case k.Explained:
		return refuse("break %d is resolved already: %s", k.ID, k.Resolution)
	case p.Correct:
		return nil
	case k.Decision == store.OnlyAReason && decides && (k.Key != "" || p.As != store.AsRejected):
		// The first release didn't keep its decisions, so one of its breaks may have been resolved as settled.
		return nil
	case k.Decision != store.AsSettled && p.As == store.AsSettled:
		// To say that an order was paid after all can only stop a payment.
		return nil
	}
	return refuse("break %d is resolved already, by %s; pass --correct to put this in place of that",
		k.ID, k.ResolvedBy)
}
