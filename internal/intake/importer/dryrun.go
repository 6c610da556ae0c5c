package importer

import (
	"context"
	"errors"
	"hash/maphash"
	"time"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/intake/admission"
	"example.com/settlebatch/internal/intake/repeats"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// Known is what a dry run knows of the book.
type Known struct {
	// Rules is nil if neither a book nor a settings file gives the schedules.
	Rules *admission.Rules
	// Book is only read. It may be nil.
	Book postgres.DB
}

// DryRun says what Store would do, but counts as new the orders that the book has already.
func (im Import) DryRun(ctx context.Context, known Known) (Summary, error) {
	details, err := im.newDetailChooser(ctx, known.Rules, known.Book)
	if err != nil {
		return Summary{}, err
	}
	empty := pretendBook{known: known, holdsAll: im.Hold, seed: maphash.MakeSeed(), orders: map[uint64]orderHashes{}}
	if known.Book != nil {
		if empty.controls, err = store.NewHoldPreview(ctx, known.Book); err != nil {
			return Summary{}, err
		}
	}
	summary, err := im.read(ctx, empty, details)
	summary.UncheckedAccounts = listUnchecked(im.File.Debtors())
	return summary, err
}

// pretendBook answers orders as the book would. It keeps only hashes, so that a large file needs little memory.
type pretendBook struct {
	known Known
	// controls is nil if there is no book.
	controls *store.HoldPreview
	// holdsAll is Import.Hold.
	holdsAll bool
	seed     maphash.Seed
	// orders are found by the hash of their payer and short id.
	orders map[uint64]orderHashes
}

type orderHashes struct{ whole, id, amount, metadata uint32 }

func (b pretendBook) submitEach(ctx context.Context, orders []settlement.Order) ([]book.Result, error) {
	refusals, err := b.check(ctx, orders)
	if err != nil {
		return nil, err
	}
	results := make([]book.Result, len(orders))
	for i, order := range orders {
		results[i] = b.submit(order, refusals[i])
	}
	if err := b.hold(ctx, results); err != nil {
		return nil, err
	}
	return results, b.warn(ctx, results)
}

// check gives the rules' refusals, by the index of their orders. Like the book, it doesn't refuse an order that is
// stored already.
func (b pretendBook) check(ctx context.Context, orders []settlement.Order) (map[int]error, error) {
	refusals := map[int]error{}
	if b.known.Rules == nil {
		return refusals, nil
	}
	var keys []store.AttemptKey
	var indexes []int
	for i := range orders {
		_, err := b.known.Rules.Check(&orders[i])
		if _, refused := errors.AsType[*settlement.FieldError](err); refused {
			refusals[i] = err
			keys = append(keys, store.AttemptKey{Payer: orders[i].Payer, ID: orders[i].ID, Attempt: 1})
			indexes = append(indexes, i)
		} else if err != nil {
			return nil, err
		}
	}
	if b.known.Book == nil || len(keys) == 0 {
		return refusals, nil
	}
	err := store.EachAttempt(ctx, b.known.Book, keys, func(i int, _ store.Attempt) { delete(refusals, indexes[i]) })
	return refusals, err
}

func (b pretendBook) warn(ctx context.Context, results []book.Result) error {
	if b.known.Book == nil {
		return nil
	}
	accepted := make([]admission.Accepted, len(results))
	now := time.Now()
	for i := range results {
		accepted[i] = admission.Accepted{Order: &results[i].Order, ReceivedAt: now}
	}
	warnings, err := admission.Warnings(ctx, b.known.Book, accepted)
	for i, warning := range warnings {
		results[i].Warning = warning
	}
	return err
}

// findUnpaid finds none, since the only orders that this book has are the file's own.
func (pretendBook) findUnpaid(context.Context, []book.Result) ([]repeats.Unpaid, error) {
	return nil, nil
}

// submit takes an order with the rules' refusal, if there is one. As in the book, a conflict outranks that.
func (b pretendBook) submit(order settlement.Order, refusal error) book.Result {
	key := maphash.Comparable(b.seed, [2]string{order.Payer, settlement.ShortID(order.ID)})
	hashes := orderHashes{
		whole:    uint32(maphash.Comparable(b.seed, order)),
		amount:   uint32(maphash.Comparable(b.seed, order.Amount)),
		id:       uint32(maphash.String(b.seed, order.ID)),
		metadata: uint32(maphash.Comparable(b.seed, order.Metadata)),
	}
	earlier, repeated := b.orders[key]
	switch {
	case !repeated && refusal != nil:
		return book.Result{Order: order, Err: refusal}
	case !repeated || earlier == hashes:
		b.orders[key] = hashes
		return book.Result{Order: order, New: !repeated}
	case earlier.id != hashes.id:
		const reason = "would go to the bank as that of an earlier row does; use another id"
		return book.Result{Order: order, Err: &settlement.FieldError{Field: "id", Reason: reason}}
	}
	conflict := &book.ConflictError{Payer: order.Payer, ID: order.ID, Field: "content"}
	switch {
	case earlier.amount != hashes.amount:
		conflict.Field = "amount"
	case earlier.metadata != hashes.metadata:
		conflict.Field = "metadata"
	}
	return book.Result{Order: order, Err: conflict}
}
