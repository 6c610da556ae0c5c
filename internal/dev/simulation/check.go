package simulation

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/dev/sandbank"
	"example.com/settlebatch/settlement"
)

// timesPaid counts the attempts at an order whose payee has the money now. A payment that came back doesn't count,
// and one that the bank itself made twice counts once.
func (w *world) timesPaid(key orderKey) (attempts int) {
	for _, p := range w.payments[key] {
		if p.Credits > 0 {
			attempts++
		}
	}
	return attempts
}

// paymentIn gives the ledger's record of an order in one batch, or nil if the bank has none.
func (w *world) paymentIn(batchID string, key orderKey) *sandbank.Payment {
	for _, p := range w.payments[key] {
		if w.sentAs[p].batchID == batchID {
			return p
		}
	}
	return nil
}

// trueStatus is what the book should say of a payment.
func trueStatus(p *sandbank.Payment) settlement.Status {
	if p.Credits > 0 {
		return settlement.Settled
	}
	return settlement.Rejected
}

// isAtRest reports whether another day would change nothing.
func (w *world) isAtRest(ctx context.Context) (bool, error) {
	if !w.bank.Idle() || len(w.underWay) > 0 || len(w.desk.due) > 0 {
		return false, nil
	}
	var waiting bool
	err := w.pool.QueryRow(ctx, "select exists (select from settlement.orders where status in ('PENDING', 'HELD'))").
		Scan(&waiting)
	return !waiting, err
}

// checkEnd compares the book with the ledger, after the run-out.
func (w *world) checkEnd(ctx context.Context) error {
	checks := []func(context.Context) error{w.checkAttempts, w.checkPaid, w.checkMetadata, w.checkBreaks, w.checkBook}
	for _, check := range checks {
		if err := check(ctx); err != nil {
			return err
		}
	}
	return nil
}

type attempt struct {
	orderKey
	Number  int
	BatchID string
	Status  settlement.Status
}

func (w *world) checkAttempts(ctx context.Context) error {
	rows, _ := w.pool.Query(ctx,
		"select payer, id, attempt, coalesce(batch_id, ''), status from settlement.orders order by 1, 2, 3")
	attempts, err := pgx.CollectRows(rows, pgx.RowToStructByPos[attempt])
	if err != nil {
		return fmt.Errorf("read the attempts: %w", err)
	}
	known := map[orderKey]int{}
	for _, a := range attempts {
		// An attempt that never reached the bank must be one that proved needless.
		want := settlement.Cancelled
		if p := w.paymentIn(a.BatchID, a.orderKey); p != nil {
			want = trueStatus(p)
			known[a.orderKey]++
		}
		if a.Status != want {
			problem := fmt.Sprintf("attempt %d is %s, and by the ledger it should be %s", a.Number, a.Status, want)
			return &Finding{Kind: WrongState, order: a.orderKey, Problem: problem}
		}
	}
	for _, key := range w.orders {
		if sent := len(w.payments[key]); sent != known[key] {
			problem := fmt.Sprintf("the bank got %d attempts, and the book knows %d of them", sent, known[key])
			return &Finding{Kind: WrongState, order: key, Problem: problem}
		}
	}
	return nil
}

func (w *world) checkPaid(context.Context) error {
	for _, key := range w.orders {
		if paid := w.timesPaid(key); paid != 1 {
			return &Finding{Kind: NotPaidOnce, order: key, Problem: fmt.Sprintf("%d attempts stand paid", paid)}
		}
	}
	return nil
}

func (w *world) checkBook(ctx context.Context) error {
	verified, err := w.service.Verify(ctx, robot)
	if err != nil {
		return err
	}
	if verified.DifferenceCount > 0 {
		return &Finding{Kind: BookUnsound, Problem: fmt.Sprintf("verify says %v", verified.Differences)}
	}
	proof, err := w.service.Proof(ctx, robot, "")
	if err != nil {
		return err
	}
	if !proof.Balanced {
		return &Finding{Kind: BookUnsound, Problem: fmt.Sprintf("the proof doesn't balance: %+v", proof.Lines)}
	}
	return nil
}
