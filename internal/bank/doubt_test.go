package bank_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

func TestSameNumberInAnotherCurrencySettlesNothing(t *testing.T) {
	r := newRig(t)
	r.read(strings.ReplaceAll(camt("9", entry("-1", detail("x"))), "BRL", "EUR"))
	r.read(strings.TrimSpace(statusHeader) + ",currency\nA-1,y,ACSC,,2.00,EUR")
	r.expect("BBB amount_differs amount_differs")
}

func TestBreakSaysHowFarOffADebitIs(t *testing.T) {
	r := newRig(t)
	r.read(entries("-0.28,x", "-7.01,A-1"))
	r.Expect(`The debit of BRL 0.28 ("x") is for order "x" of batch A-1. We sent BRL 1.00, so it is BRL 0.72 short., `+
		`The debit of BRL 7.01 ("A-1") is for batch A-1. We sent BRL 7.00, so it is BRL 0.01 too much.`,
		"select summary from settlement.breaks order by id")
}

func TestReportWithAnotherCountOfOrdersSettlesNothing(t *testing.T) {
	r := newRig(t)
	r.read(pain002(tag("OrgnlNbOfTxs", "2"), tag("PmtInfSts", "ACSC")))
	r.expect("BBB amount_differs")
}

func TestDebitedOrderStaysRejectedUntilAPersonDecides(t *testing.T) {
	r := newRig(t)
	r.read(statuses("A-1,,RJCT"))
	r.read(entries("-1,x"))
	r.read(statuses("A-1,x,ACSC", "A-1,y,ACSC"))
	r.expect("RSR contradiction contradiction")
}

func TestRequeuedOrderThatIsReportedSettledIsHeld(t *testing.T) {
	r := newRig(t)
	r.read(statuses("A-1,,RJCT"))
	r.Must(r.Do(book.Requeue, "a", "x"))
	r.read(statuses("A-1,x,ACSC"))
	r.expect("RHRR contradiction")
}

func TestReturnAsADuplicateRejectsNothing(t *testing.T) {
	r := newRig(t)
	r.read(entries("-7,A-1"))
	r.read("amount,reference,type,reason\n2,y,return,AM05")
	r.expect("SSS duplicate")
}

func TestResolvingABatchsBreakDecidesOnlyItsUnansweredOrders(t *testing.T) {
	r := newRig(t)
	r.read(statuses("A-1,x,ACSC"))
	r.read(statuses("A-1,,RJCT,DU01"))
	r.resolve(1, settlement.Rejected)
	r.expect("SRR")
}

func TestBreakIsResolvedOnlyOnce(t *testing.T) {
	r := newRig(t)
	r.read(entries("-1.01,x"))
	r.resolve(1, settlement.Settled)
	if err := r.tryResolve(1, settlement.Rejected); !strings.Contains(fmt.Sprint(err), "resolved already") {
		t.Fatalf("the second resolution gave %v", err)
	}
	r.expect("SBB")
}

func TestFileAboutAFrozenPayerIsRefusedWhole(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	lost := r.Batches()[0]
	lost.ID, lost.Sequence = "A-2", 2
	_, _, err := store.NoteBatchOnTopic(ctx, r.Pool, lost, lost.Encode(), store.Location{})
	r.Must(err)

	report, err := bankfile.ReadStatus(input(statuses("A-1,x,RJCT")), bankfile.Options{})
	r.Must(err)
	err = postgres.InTx(ctx, r.Pool, func(tx pgx.Tx) error {
		_, err := bank.Apply(ctx, tx, "tester", report, "")
		return err
	})
	if !errors.Is(err, book.ErrFrozen) {
		t.Fatalf("got %v", err)
	}
	r.expect("BBB")
}

func TestNamedPayerDecidesWhoseOrderAnEntryIs(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	r.Submit(booktest.Order("b", "x", 100))
	r.CloseOffline()

	file, err := bankfile.ReadStatements(input(entries("-1,x")), bankfile.Options{Currency: "BRL"})
	r.Must(err)
	r.Must(postgres.InTx(ctx, r.Pool, func(tx pgx.Tx) error {
		_, err := bank.Apply(ctx, tx, "tester", file, "B")
		return err
	}))
	r.expect("BBBS")
}
