package bank_test

import (
	"strings"
	"testing"

	"example.com/settlebatch/internal/report/verify"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

// paidAgain has y rejected in batch @-1, and settled in @-2.
func paidAgain(p *payer, again func(id string) error, newID string) {
	p.read(answerTable(rejects("y", "AB05")))
	p.must(again("y"))
	p.send()
	p.read(notice("N1", paid(newID, "20").inBatch("@-2")))
	p.expect("CRSC")
	p.expectVerified()
}

func (p *payer) differences() (problems []string) {
	result, err := verify.Run(p.t.Context(), p.book.Pool)
	p.must(err)
	for _, d := range result.Differences {
		problems = append(problems, d.Subject+" "+d.Problem)
	}
	return problems
}

func (p *payer) expectVerified() {
	p.t.Helper()
	if problems := p.differences(); len(problems) > 0 {
		p.t.Fatalf("verify fails: %q", problems)
	}
}

func (p *payer) expectVerifyToNameABreak() {
	p.t.Helper()
	p.contains(strings.Join(p.differences(), "\n"), "see settlebatch breaks show")
}

func TestOrderPaidTwiceFailsVerifyUntilAPersonHasResolvedIt(t *testing.T) {
	b := newSharedBook(t)
	for name, late := range map[string]string{
		"a late debit":      firstDay(paid("y", "20")),
		"a late settlement": customerReport(settles("y")),
	} {
		test := func(p *payer) {
			p.read(late)
			p.expect("CRSC contradiction")
			p.expectVerifyToNameABreak()
			p.resolveAs(store.AsSettled)
			p.expect("CSSC paid_twice")
			p.expectVerifyToNameABreak()
			p.equal(p.lastBreak().Difference, "BRL 20.00 is paid twice, or is about to be.")
			p.resolveAs(store.AsAccepted)
			p.expect("CSSC")
			p.expectVerified()
		}
		b.run(name+" after a requeue", func(p *payer) {
			paidAgain(p, func(id string) error { return p.do(book.Requeue, id) }, "y")
			test(p)
		})
		b.run(name+" after a replacement", func(p *payer) {
			paidAgain(p, p.replace, "y2")
			test(p)
		})
	}
}

func TestReturnOfEitherPaymentEndsPaidTwice(t *testing.T) {
	b := newSharedBook(t)
	for batchID, want := range map[string]string{"@-1": "CRSC", "@-2": "CSRC"} {
		b.run(batchID, func(p *payer) {
			p.sendAgain("@-1", "y")
			p.read(firstDay(paid("y", "20"), paid("y", "20").inBatch("@-2")))
			p.resolveAs(store.AsSettled)
			p.expect("CSSC paid_twice")
			p.read(endOfDay(2, "460", cameBack("y", "20").inBatch(batchID)))
			p.expect(want)
			p.expectVerified()
		})
	}
}

func TestVerifyFailsWhicheverDebitComesLast(t *testing.T) {
	b := newSharedBook(t)
	second := notice("N2", paid("y", "20").inBatch("@-2"))
	for _, c := range []fileCase{
		{"the second attempt's", these(notice("N1", paid("y", "20")), second), "CRSC contradiction"},
		{"the first batch's lump sum", these(second, firstDay(paid("", "70"))), "SRSS contradiction"},
		{"both at once", these(export(paid("", "70"), paid("", "20").inBatch("@-2"))), "SRSS contradiction"},
	} {
		b.run(c.name, func(p *payer) {
			p.sendAgain("@-1", "y")
			p.read(c.files...)
			p.expect(c.want)
			p.expectVerifyToNameABreak()
			p.resolveAs(store.AsRejected)
			p.expectVerified()
		})
	}
}

func TestAcceptedDoublePaymentStaysResolved(t *testing.T) {
	p := newPayer(t)
	p.sendAgain("@-1", "y")
	p.read(firstDay(paid("y", "20")))
	p.resolveAs(store.AsSettled)
	p.resolveAs(store.AsAccepted)
	p.read(endOfDay(2, "480", paid("y", "20").inBatch("@-2"), paid("x", "10")))
	p.expect("SSSC")
	p.expectVerified()
}

func TestVerifyFollowsAReplacementOfAReplacement(t *testing.T) {
	p := newPayer(t)
	p.read(answerTable(rejects("y", "AC01")))
	p.must(p.replace("y"))
	p.send()
	p.read(answerTable(rejects("y2", "AC01").inBatch("@-2")))
	p.must(p.replace("y2"))
	p.send()
	p.read(firstDay(paid("y22", "20").inBatch("@-3"), paid("y", "20")))
	p.expect("CRRSC contradiction")
	p.expectVerifyToNameABreak()
}
