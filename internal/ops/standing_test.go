package ops_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/standing"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

// expectStanding checks an order's actions, and that its standing has each of the texts.
func (r *rig) expectStanding(payer, id, actions string, texts ...string) standing.Order {
	r.t.Helper()
	story, err := r.service.Order(r.ctx, r.shell, payer, id)
	r.Must(err)
	s, err := r.service.OrderStanding(r.ctx, r.shell, story)
	r.Must(err)
	told := strings.Join(slices.Concat([]string{s.Where}, s.Why, s.Next, []string{s.ForSupplier}), "\n")
	for _, text := range texts {
		if !strings.Contains(told, text) {
			r.t.Errorf("order %s is not told with %q:\n%s", id, text, told)
		}
	}
	if got := strings.Join(s.Actions, " "); got != actions {
		r.t.Errorf("order %s offers %q, want %q", id, got, actions)
	}
	return s
}

func TestOrderThatWaitsSaysWhyToUsAndNeverToTheSupplier(t *testing.T) {
	r := newRig(t)
	submit := func(payer string) {
		order := booktest.Order(payer, "1", 123456)
		order.PayeeAccount, order.Reference = "DE89370400440532013000", "INV 7"
		r.Submit(order)
	}
	var told []string
	expectWaiting := func(payer, actions string, texts ...string) {
		t.Helper()
		told = append(told, r.expectStanding(payer, "1", actions, texts...).ForSupplier)
	}

	submit("UNSENT")
	r.expectStanding("UNSENT", "1", "hold cancel", "cutoff on 29 February", "planned to go to our bank on 29 February")
	r.CloseOffline()
	expectWaiting("UNSENT", "", "Kafka", "could not be reached")

	submit("HELD")
	r.Must(r.Do(book.Hold, "HELD", "1"))
	expectWaiting("HELD", "release cancel", "held it: ")

	submit("PAUSED")
	_, err := r.service.Pause(r.ctx, r.shell, ops.PauseChange{Payer: "PAUSED", Reason: "fraud?"})
	r.Must(err)
	expectWaiting("PAUSED", "hold cancel", `paused payer PAUSED: "fraud?"`, "no cutoff will take it")

	submit("FROZEN")
	r.Exec("insert into settlement.unknown_batches values ('hash', 'FROZEN-1', 'FROZEN', 1, 'BRL', 1, 100, 0, 0, '')")
	expectWaiting("FROZEN", "", "Payer FROZEN is frozen")

	r.Exec(`insert into settlement.gateway_uploads (batch_id, sha256, consumer_group, payer, state)
		select id, sha256, 'bank', payer, 'in_doubt' from settlement.batch_records`)
	expectWaiting("UNSENT", "", "the bank may or may not have it")

	r.SetControls(store.Controls{ControlRules: store.ControlRules{HoldAll: true}})
	submit("SCREENED")
	expectWaiting("SCREENED", "release hold cancel", "held for screening", "waits for the screening service")

	const want = "Our payment of BRL 1,234.56 to your account ending in 3000 is being processed. " +
		"Our bank has not confirmed it yet, so we can't give you a date. Its reference is “INV 7”."
	if told = slices.Compact(told); len(told) != 1 || told[0] != want {
		t.Errorf("the supplier is told %q", told)
	}
}

func TestSupplierHearsOfPaymentOnlyWhileTheBankConfirmsIt(t *testing.T) {
	r := newRig(t)
	r.AtNoon()
	for i, id := range []string{"paid", "closed", "sanctioned", "short", "back", "silent"} {
		r.Submit(booktest.Order("A", id, int64(1000*(i+1))))
	}
	r.CloseAndDeliver()
	r.ReadFromBank("batch_id,order_id,status,reason\nA-1,paid,ACSC,\nA-1,closed,RJCT,AC04\n" +
		"A-1,sanctioned,RJCT,RR04 listed AC04\nA-1,short,RJCT,AM04\n")
	r.ReadFromBank("amount,reference\n-39.00,short\n-50.00,back")

	r.expectStanding("A", "paid", "", "Paid. The bank has confirmed it.", "has been made. We had our bank's")
	r.expectStanding("A", "silent", "", "The bank has not confirmed", "was issued on", "has not confirmed it yet")
	r.expectStanding("A", "closed", "requeue replace close", "refused it", "The bank says that the account is closed.")
	r.expectStanding("A", "short", "close", "the payment may have been made", "Break 1 is open", "is being checked")
	told := r.expectStanding("A", "sanctioned", "requeue replace close", "RR04").ForSupplier
	if !strings.HasSuffix(told, ". We are looking into it.") || strings.Contains(told, "bank says") {
		t.Errorf("the supplier is told %q", told)
	}

	// Programs get the outcome as the first release gave it, and people get words.
	r.addReceipt("other", "dead_lettered")
	story, err := r.service.Order(r.ctx, r.shell, "A", "silent")
	r.Must(err)
	if !slices.ContainsFunc(story.Events, func(e lookup.Event) bool {
		return e.Reason == "dead_lettered" && strings.HasPrefix(e.ReasonText, "It gave the batch up. ")
	}) {
		t.Errorf("the history is %+v", story.Events)
	}

	r.expectStanding("A", "back", "", "has been made")
	r.ReadFromBank("batch_id,order_id,status,reason\nA-1,back,returned,AC04\n")
	r.expectStanding("A", "back", "close", "a debit still stands", "is being checked")
	r.ReadFromBank("amount,reference\n50.00,back")
	r.expectStanding("A", "back", "requeue replace close", "The bank returned it.", "was returned, as we learned on")

	// The first attempt turns out to be paid after the second was cancelled.
	r.Must(r.Do(book.Requeue, "A", "closed"))
	r.Must(r.Do(book.Cancel, "A", "closed"))
	r.expectStanding("A", "closed", "", "It is cancelled.", "has not been made")
	r.ReadFromBank("amount,reference\n-20.00,closed")
	r.expectStanding("A", "closed", "", "the payment may have been made", "is being checked")

	queue, err := r.service.Rejected(r.ctx, r.shell, "a", "brl", ops.Paging{Limit: 1})
	r.Must(err)
	if len(queue.Totals) != 1 || queue.Totals[0].String() != "BRL 120.00" || queue.Totals[0].Orders != 3 {
		t.Errorf("the totals of all pages are %v", queue.Totals)
	}
}
