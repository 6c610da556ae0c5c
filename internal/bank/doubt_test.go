package bank_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

func TestSameNumberInAnotherCurrencySettlesNothing(t *testing.T) {
	r := newRig(t)
	r.read(strings.ReplaceAll(camt("9", entry("-1", detail("x"))), "BRL", "EUR"))
	r.read(strings.TrimSpace(statusHeader) + ",currency\nA-1,y,ACSC,,2.00,EUR")
	r.expect("CCC amount_differs amount_differs")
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
	r.expect("CCC amount_differs")
}

func TestDebitedOrderStaysRejectedUntilMoreIsKnown(t *testing.T) {
	r := newRig(t)
	r.read(statuses("A-1,,RJCT"), entries("-1,x"))
	r.expect("RRR contradiction")
	r.read(statuses("A-1,x,ACSC", "A-1,y,ACSC"))
	r.expect("SSR")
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
	r.resolve(1, store.AsRejected)
	r.expect("SRR")
}

func TestBreakIsResolvedOnlyOnce(t *testing.T) {
	r := newRig(t)
	r.read(entries("-1.01,x"))
	r.resolve(1, store.AsSettled)
	err := r.tryResolve(1, bank.Resolution{As: store.AsRejected})
	if !strings.Contains(fmt.Sprint(err), "resolved already") {
		t.Fatalf("the second resolution gave %v", err)
	}
	r.expect("SCC")
}

func TestFileAboutAFrozenPayerIsRefusedWhole(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	lost := r.Batches()[0]
	lost.ID, lost.Sequence = "A-2", 2
	_, _, err := store.NoteBatchOnTopic(ctx, r.Pool, lost, lost.Encode(), store.Location{})
	r.Must(err)

	_, err = r.TryReading(bank.Reading{Files: []bankfile.File{r.BankFile(statuses("A-1,x,RJCT"))}})
	if !errors.Is(err, book.ErrFrozen) {
		t.Fatalf("got %v", err)
	}
	r.expect("CCC")
}

func TestNamedPayerDecidesWhoseOrderAnEntryIs(t *testing.T) {
	r := newRig(t)
	r.Submit(booktest.Order("b", "x", 100))
	r.CloseAndDeliver()

	_, err := r.TryReading(bank.Reading{Files: []bankfile.File{r.BankFile(entries("-1,x"))}, Payer: "B"})
	r.Must(err)
	r.expect("CCCS")
}
