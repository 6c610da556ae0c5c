package book

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// MaxOrdersPerCall is the most orders that one call can submit.
const MaxOrdersPerCall = 10_000

// Result is the book's answer to one order. But for New, the same order gets the
// same answer at any later time.
type Result struct {
	// Order is the order as stored, with its schedule filled in.
	Order      settlement.Order
	ReceivedAt time.Time
	// New is false if the book had the order already.
	New bool
	// Hold says why the order was stored as held. It is accepted all the same, and is paid once it is released.
	Hold settlement.Hold
	// Run is the number of the run that stored the order, or 0.
	Run int64
	// Warning is set if the order lacks a correction that the payee's bank has asked for, in an ACH notification of
	// change. The order is accepted all the same. The words are for people and may quote an account: don't log them.
	Warning string
	// Err is why SubmitEach refused the order: a *settlement.FieldError or a *ConflictError.
	Err error
}

// ConflictError means that the book has another order under the same payer and id.
type ConflictError struct {
	Payer, ID string
	// Field is the JSON name of the first field that differs.
	Field string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("order %q of payer %s was already given with another %s", e.ID, e.Payer, e.Field)
}

// OrderError says which of the orders in a call was refused.
type OrderError struct {
	// Index counts from 0.
	Index int
	// Err is a *settlement.FieldError or a *ConflictError.
	Err error
}

func (e *OrderError) Error() string { return fmt.Sprintf("orders[%d]: %v", e.Index, e.Err) }

func (e *OrderError) Unwrap() error { return e.Err }

// Submit stores all of the orders or none. A refusal is an *OrderError. After any
// other error the orders may be stored or not, and it is safe to submit them again.
//
// Concurrent calls with one order each share their commits.
func (b *Book) Submit(ctx context.Context, orders ...settlement.Order) (results []Result, err error) {
	if len(orders) == 1 {
		results, err = b.submitInGroup(ctx, Origin{}, orders[0])
		if !errors.Is(err, errAlone) {
			return results, err
		}
	}
	err = b.InTx(ctx, func(tx *Tx) error {
		results, err = allOrNone(tx.SubmitEach(ctx, orders))
		return err
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// SubmitTx is Submit inside the caller's own transaction, at any isolation level:
// the orders are accepted if and when it commits. After an error none of them is
// stored, and the transaction can go on.
//
// While it stays open it delays the close of these payers' windows, and the turning
// on of a control that looks at earlier orders. If a payer has such a control, it
// also delays that payer's other intake, so commit soon, and give all of a
// transaction's orders in one call or in order of payer. Above read committed, it
// fails with PostgreSQL's serialization failure (40001) if its snapshot lacks a
// change of the controls, or such a payer's latest orders. Run the whole
// transaction again then.
//
// The transaction's role may be a submitter's, as `settlebatch roles apply --submit` sets up. An order of a payer that
// is not the role's is then refused with a *settlement.FieldError.
func SubmitTx(ctx context.Context, tx pgx.Tx, orders ...settlement.Order) (results []Result, err error) {
	err = postgres.InSavepoint(ctx, tx, func(pg pgx.Tx) error {
		inner := Tx{pg: pg, intake: intakeLocks{inCallersTx: true}}
		results, err = allOrNone(inner.submitAsRoleAllows(ctx, orders))
		return err
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

func allOrNone(results []Result, err error) ([]Result, error) {
	for i := range results {
		if results[i].Err != nil {
			return nil, &OrderError{Index: i, Err: results[i].Err}
		}
	}
	return results, err
}

// SubmitEach stores the orders that it can, and says in each Result why it
// refused another. See ExpectPayers before calling it twice in a transaction.
func (tx *Tx) SubmitEach(ctx context.Context, orders []settlement.Order) ([]Result, error) {
	return tx.SubmitEachFrom(ctx, Origin{}, orders)
}

// SubmitEachFrom is SubmitEach for orders whose origin is known.
func (tx *Tx) SubmitEachFrom(ctx context.Context, origin Origin, orders []settlement.Order) ([]Result, error) {
	return tx.submitEach(ctx, sameOrigin(origin), orders)
}

func (tx *Tx) submitEach(ctx context.Context, originOf func(int) Origin, orders []settlement.Order) ([]Result, error) {
	s, err := newSubmission(originOf, orders)
	if err != nil {
		return nil, err
	}
	if err := s.begin(ctx, tx); err != nil {
		return nil, fmt.Errorf("submit orders: %w", err)
	}
	if err := s.save(ctx, tx); err != nil {
		return nil, fmt.Errorf("store orders: %w", err)
	}
	if err := s.warn(ctx, tx, store.ReadAccountChanges); err != nil {
		return nil, err
	}
	return s.results, nil
}
