package main

import (
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
)

func TestBatchIsAProblemUntilTheBankGivesEachOrderAnOutcome(t *testing.T) {
	sh, f := newBookShell(t)
	f.Submit(append(booktest.Orders("A", "x", 2), booktest.Order("B", "y", 100))...)
	f.Close()
	f.Exec("update settlement.batch_states set consumed_at = now()")
	for range 3 {
		f.PassDay()
	}
	allow := func(days string) {
		sh.with("SETTLEBATCH_CONFIG="+sh.file("bank.yaml", "bank: {answer_within_days: "+days+"}")).
			expect(0, "", "migrate")
	}
	answer := func(rows string) {
		sh.expect(0, "", "bank", "status", sh.file("status.csv", "batch_id,order_id,status\n"+rows))
	}
	sh.expect(0, "Nothing needs a person", "status")
	sh.expect(2, "set bank.answer_within_days", "batches", "list", "--unanswered")
	allow("4")
	sh.expect(0, "Nothing needs a person", "status")

	allow("2")
	sh.expect(3, `"unanswered_batches"`, "status", "--json")
	sh.expect(3, "2 batches have orders with no outcome from the bank after 2 business days.", "status")
	sh.expect(0, "pass --cursor 1.B-1", "batches", "list", "--unanswered", "--limit", "1")
	sh.expect(0, "A-1", "batches", "list", "--unanswered", "--limit", "1", "--cursor", "1.B-1")

	answer("A-1,x-1,ACSC\nA-1,x-2,ACCP\nB-1,y,RJCT\n")
	sh.expect(3, "The oldest is A-1, delivered 3d 0h ago.", "status")
	list := sh.expect(0, "", "batches", "list", "--unanswered")
	words := strings.Join(strings.Fields(list), " ")
	if !strings.Contains(words, "DELIVERED A-1 2 BRL 0.03 1 default") {
		t.Errorf("got the list %s", list)
	}
	sh.expect(0, "No such batch", "batches", "list", "--unanswered", "--payer", "B")

	answer("A-1,x-2,ACSC\n")
	sh.expect(0, "1 rejected order waits for a decision", "status")
	sh.expect(0, "No such batch is overdue", "batches", "list", "--unanswered")
}
