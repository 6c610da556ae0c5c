package bank

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// Preview is what the resolution of one break would do.
type Preview struct {
	Changes Changes
	// Forecast has the changes in sentences.
	Forecast []string
	// LetGo are rejected orders that could then be paid again, and can't now. StillStopped are those that still
	// couldn't. Both are among the first hundred that the break names or the resolution changes.
	LetGo        []store.Sent
	StillStopped []Stopped
	// KeepsBlock is true if the break would go on keeping orders from being paid again. LiftsWideBlock is true if it
	// names no order, and so does that to any that it could be about, and no longer would.
	KeepsBlock, LiftsWideBlock bool
}

// Stopped is a rejected order that can't be paid again.
type Stopped struct {
	store.Sent
	Why string
}

// Version is the same for two previews only if they show the same changes, and let the same orders go.
func (p Preview) Version() (string, error) { return shortDigest(p.Changes, p.LetGo) }

// PreviewResolution tries the resolution of one break, and takes it back.
func PreviewResolution(ctx context.Context, tx pgx.Tx, given Resolution) (Preview, error) {
	given.Trial, given.Foreseen = true, ""
	// The plan has the bank's lock until tx ends, so that both looks at the orders are about the same evidence.
	plan, err := PlanResolution(ctx, tx, given)
	if err != nil {
		return Preview{}, err
	}
	before, err := store.ReadBreak(ctx, tx, plan.IDs[0])
	if err != nil {
		return Preview{}, err
	}
	trial, err := tx.Begin(ctx)
	if err != nil {
		return Preview{}, err
	}
	preview, err := plan.try(ctx, before)
	if err := errors.Join(err, trial.Rollback(ctx)); err != nil {
		return Preview{}, err
	}

	whysNow, err := store.WhyNotPayEachAgain(ctx, tx, nextAttemptsOf(preview.LetGo))
	if err != nil {
		return Preview{}, err
	}
	payable := preview.LetGo
	preview.LetGo = nil
	for i, sent := range payable {
		if whysNow[i] != "" {
			preview.LetGo = append(preview.LetGo, sent)
		}
	}
	return preview, nil
}

// try applies the plan. Its LetGo has every order that can then be paid again, whether or not it could before.
func (p *Plan) try(ctx context.Context, before store.TracedBreak) (Preview, error) {
	tx := p.review.tx
	changes, err := p.Apply(ctx)
	if err != nil {
		return Preview{}, err
	}
	after, err := store.ReadBreak(ctx, tx, before.ID)
	if err != nil {
		return Preview{}, err
	}
	candidates, err := candidatesOf(ctx, tx, before)
	if err != nil {
		return Preview{}, err
	}
	preview := Preview{
		Changes:        changes.Kept(),
		Forecast:       changes.Forecast(),
		KeepsBlock:     after.Blocks,
		LiftsWideBlock: before.Blocks && !after.Blocks && len(candidates) == 0,
	}

	rejected, err := readSent(ctx, tx, p.rejectedAmong(candidates, changes.Orders))
	if err != nil {
		return Preview{}, err
	}
	whys, err := store.WhyNotPayEachAgain(ctx, tx, nextAttemptsOf(rejected))
	if err != nil {
		return Preview{}, err
	}
	for i, sent := range rejected {
		if whys[i] == "" {
			preview.LetGo = append(preview.LetGo, sent)
		} else {
			preview.StillStopped = append(preview.StillStopped, Stopped{Sent: sent, Why: whys[i]})
		}
	}
	return preview, nil
}

// rejectedAmong gives the first hundred orders that the review has left rejected, of those that are named or changed.
func (p *Plan) rejectedAmong(named []target, changed []OrderChange) (rejected []target) {
	for _, change := range changed {
		named = append(named, target{Batch: change.BatchID, Order: change.OrderID})
	}
	for _, t := range named {
		if !p.review.isInBook(t) {
			continue
		}
		b := p.review.batchOf(t)
		orders := b.orders
		if t.Order != "" {
			orders = []*order{b.byID[t.Order]}
		}
		for _, o := range orders {
			if o.Status == settlement.Rejected && len(rejected) < maxListed && !slices.Contains(rejected, b.target(o)) {
				rejected = append(rejected, b.target(o))
			}
		}
	}
	return rejected
}

func nextAttemptsOf(attempts []store.Sent) []store.AttemptKey {
	keys := make([]store.AttemptKey, len(attempts))
	for i, sent := range attempts {
		keys[i] = store.AttemptKey{Payer: sent.Payer, ID: sent.OrderID, Attempt: sent.Attempt + 1}
	}
	return keys
}

// checkForeseen refuses a resolution that would do something else than its preview showed. It needs the bank's lock.
func checkForeseen(ctx context.Context, tx pgx.Tx, given Resolution) error {
	if given.Foreseen == "" {
		return nil
	}
	preview, err := PreviewResolution(ctx, tx, given)
	if err != nil {
		return err
	}
	version, err := preview.Version()
	if err == nil && version != given.Foreseen {
		return refuse("what this resolution would do %w; look at it again", ErrStale)
	}
	return err
}
