//go:build long

package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

const (
	approvalsSettings = `
schedules: [{name: default, timezone: UTC, cutoffs: ["0 0 29 2 *"]}]
four_eyes: {enabled: true}
`
	approvalsStatuses = "select string_agg(status, ' ' order by number) from settlement.approval_requests"
)

// approvalsLongOrder has the longest id, and the longest payee with no space.
func approvalsLongOrder(payer string) settlement.Order {
	order := booktest.Order(payer, strings.Repeat("W", 64), 99_999_999_99)
	order.Payee, order.Reference = strings.Repeat("M", 140), strings.Repeat("R", 140)
	return order
}

var approvalsLongReason = strings.Repeat("The supplier's own bank has confirmed this. ", 20) + strings.Repeat("x", 200)

func TestBrowserSecondPersonApprovesDeclinesAndLooksUpRequests(t *testing.T) {
	d := newDesk(t, approvalsSettings).serve()
	d.startConsumer("--format", "csv")
	ana, ben, eva := d.signIn("ana", keys.Operator), d.signIn("ben", keys.Operator), d.signIn("eva", keys.Auditor)
	ben.press("Approvals").see("No request waits").inspect("approvals-empty")

	list := "id,payer,payee,amount,currency,payee_account\nBIG,ACME,Bolt Ltd,12500.00,EUR,DE89370400440532013000\n"
	for i := range 101 {
		list += fmt.Sprintf("S%03d,ACME,Shop %d,1.00,USD,\n", i, i)
	}
	asCal := d.sh.with("SETTLEBATCH_API_KEY=" + d.key("cal", keys.Operator))
	asCal.expect(0, "", "import", d.file("list.csv", list), "--hold")
	run := d.Text("select id from settlement.runs")
	long := approvalsLongOrder("LONG")
	d.Submit(long)
	d.Must(d.Do(book.Hold, "LONG", long.ID))

	// One order: every front end names the payee, and only the asker withdraws.
	asCal.expect(3, "", "orders", "release", "ACME", "BIG", "--reason", "due today")
	const summary = `Release order "BIG" of payer ACME, to pay "Bolt Ltd" at DE89370400440532013000`
	asCal.expect(0, summary, "approvals", "list")
	ben.press("Today").see(summary).press("Review the request").see("EUR 12,500.00", "due today", "key:cal")
	ben.seeNo("order.release", "order:ACME", "Withdraw")
	staleBen := ben.secondTab().open(ben.path())
	eva.open(ben.path()).see("only an operator or an admin may approve").seeNo("Decline", "Your decision")
	ana.open(ben.path()).fill("Why you decline", "not yet due").pressTwice("Decline").see("Declined.")
	staleBen.press("Approve EUR").see("Nothing was done", "declined by key:ana").seeNo("Your decision")
	d.Expect("HELD", "select status from settlement.orders where id = 'BIG'")

	ana.open("/bulk?action=release&run="+run).see("Release 102 orders?", "This takes two people")
	ana.fill("Reason", "by mistake").pressTwice("Ask to release").see("Your request is on record", "You asked for this")
	ana.seeNo("Approve EUR").pressTwice("Withdraw the request").see("Withdrawn.")

	// A request lapses with its order, and an open page can't approve it then.
	ana.open("/bulk?action=release&payer=LONG").fill("Reason", approvalsLongReason).press("Ask to release 1 order")
	ben.open(ana.path()).see(long.Payee, "BRL 99,999,999.99").inspect("approval-long")
	ana.open("/bulk?action=release&run="+run).fill("Reason", "March suppliers").press("Ask to release")
	request := ana.path()
	ana.press("Approvals").see("You asked for it", "EUR 12,500.00", "USD 101.00").inspect("approvals-busy")
	d.Must(d.Do(book.Cancel, "LONG", long.ID))
	ben.press("Approve BRL").see("Nothing was done", "It lapsed", "has changed").inspect("approval-lapsed")

	// The run's sender is told before any click.
	cal := d.newBrowser().open("/sign-in").fill("API key", approvalsSecondKey(d, "cal")).press("Sign in")
	cal.open(request).see("You sent orders that this covers").seeNo("Approve EUR")

	ben.open(request).see("March suppliers", "Its 102 orders", "DE89370400440532013000", "Lapses").seeNo("S100")
	ben.press("Next page").see("S100", "This is the end").inspect("approval-run")
	ben.fill("What you checked", "matches the invoices").pressTwice("Approve EUR").see("Released 102 orders")
	ben.back().seeNo("Your decision")
	d.Expect("DECLINED WITHDRAWN LAPSED APPROVED", approvalsStatuses)
	d.Expect("key:ben matches the invoices",
		"select actor, reason from settlement.audit where action = 'orders.release'")
	eva.press("Approvals").press("Declined").see("Bolt Ltd", "by key:ana").seeNo("March").press("All").see("March")

	d.Close()
	if file := d.sh.awaitFile(filepath.Join(d.out, "ACME-1.csv")); strings.Count(file, "Bolt Ltd") != 1 ||
		!strings.Contains(file, "12500.00") {
		t.Errorf("the bank's file should pay Bolt Ltd 12500.00 once:\n%s", file)
	}
	approveChangedAccount(d, asCal, ben)
}

// approvalsSecondKey makes another key of the same person.
func approvalsSecondKey(d *desk, owner string) string {
	key := keys.Key{Name: owner + "-2", Role: keys.Operator, Owner: owner}
	_, secret, err := keys.Create(d.t.Context(), d.Pool, key)
	d.Must(err)
	return secret
}

func approveChangedAccount(d *desk, asker *shell, approver *tab) {
	const old, changed = "DE89370400440532013000", "NL91ABNA0417164300"
	load := func(status int, account string) {
		file := d.file("payers.csv", "code,name,account\nNEW,New Ltd,"+account+"\n")
		asker.expect(status, "", "participants", "load", file, "--reason", "new bank")
	}
	load(0, old)
	load(3, changed)
	approver.press("Approvals").press("Load ").see("NEW: account " + old + " " + changed).inspect("approval-change")
	approver.press("Approve").see("Approved.")
	d.Expect(changed, "select account from settlement.participants where code = 'NEW'")
}

func TestBrowserBulkActionChangesExactlyWhatItsPreviewShowed(t *testing.T) {
	d := newDesk(t, `schedules: [{name: default, timezone: UTC, cutoffs: ["0 0 29 2 *"]}]`).serve()
	const held = "select count(*), sum(amount) from settlement.orders where status = 'HELD'"
	ana := d.signIn("ana", keys.Operator)
	d.Submit(booktest.Order("A", "gone", 700))
	d.CloseOffline()
	long := approvalsLongOrder("B")
	d.Submit(append(booktest.Orders("A", "P", 101), long)...)

	ana.open("/bulk?action=hold&ticked=1").see("No order was ticked")
	ana.open("/bulk?action=hold&status=settled").see("must be pending, held")
	ana.open("/bulk?action=release&payer=A").see("No order to release").inspect("bulk-empty")

	// An order that arrives after the preview is not held unseen.
	ana.open("/bulk?action=hold&payer=a").see("Hold 101 orders?", "BRL 51.51", "status pending").seeNo("P-101")
	ana.press("Next page").see("P-101")
	d.Submit(booktest.Order("A", "late", 1000))
	ana.fill("Reason", "account in doubt").press("Hold 101 orders").see("have changed since", "Hold 102 orders?")
	d.Expect("0", "select count(*) from settlement.orders where status = 'HELD'")
	staleTab := ana.secondTab().open("/bulk?action=cancel&payer=A&status=pending")
	ana.pressTwice("Hold 102 orders").see("Held 102 orders: BRL 61.51")
	d.Expect("102 61.51", held)
	ana.back().press("Hold 102 orders")
	d.Expect("key:ana account in doubt", "select actor, reason from settlement.audit where action = 'orders.hold'")
	staleTab.fill("Reason", "stale").press("Cancel 102 orders").see("have changed since", "No order to cancel")
	d.Expect("102 61.51", held)

	// Ticked orders of two payers, one of which is in a batch.
	ana.open("/bulk?action=cancel&order=A/gone&order=A/late&order=B/" + long.ID)
	ana.see("Cancel 2 orders?", "Too late, in a batch 1 BRL 7.00", "it is in batch A-1").inspect("bulk-obstacles")
	ana.choose("Go on without the 1 order").fill("Reason", "paid by hand").pressTwice("Cancel 2 orders")
	ana.see("Cancelled 2 orders", "1 order was in the way")
	d.Expect("late "+long.ID,
		"select string_agg(id, ' ' order by payer) from settlement.orders where status = 'CANCELLED'")

	// From the list: what a search finds, and then a row that is ticked.
	ana.open("/orders?status=held&q=0.07").press("Release all").see("search for 0.07").fill("Reason", "checked")
	ana.pressTwice("Release 1 order")
	ana.open("/orders?status=held&currency=BRL&max_amount=0.02").choose("Tick P-2 ").press("Release ticked")
	ana.fill("Reason", "checked").press("Release 1 order")
	d.Expect("P-2, P-7", "select id from settlement.orders where status = 'PENDING' order by id")

	d.MarkDelivered("A-1")
	d.ReadFromBank("batch_id,order_id,status,reason\nA-1,gone,RJCT,AM04\n")
	ana.open("/bulk?action=requeue&status=rejected").fill("Reason", "funded").pressTwice("Requeue 1 order")
	d.Expect("2 PENDING", "select attempt, status from settlement.orders where id = 'gone' and attempt > 1")
}

func TestBrowserPauseKeepsOrdersOutOfTheNextCutoffUntilTwoPeopleResume(t *testing.T) {
	d := newDesk(t, approvalsSettings).serve()
	ana, ben := d.signIn("ana", keys.Operator), d.signIn("ben", keys.Operator)
	ana.open("/next").see("nothing to pay so far").inspect("next-empty")
	ana.press("Pauses").see("Nothing is paused").inspect("pauses-empty")

	d.Submit(booktest.Order("A", "gone", 700))
	d.CloseOffline()
	later := booktest.Order("A", "later", 4000)
	later.SettleOn = d.Text("select (now() + interval '10 years')::date::text")
	long := approvalsLongOrder("B")
	d.Submit(booktest.Order("A", "due", 1000), booktest.Order("A", "held", 2000), later, long)
	d.Must(d.Do(book.Hold, "A", "held"))

	ana.fill("Payer", "AA").press("Pause a payer").see("check its spelling")
	ana.fill("Payer", "a").press("Pause a payer").see("Pause payer A?", "BRL 50.00 in 2 orders", "Too late", "BRL 7.00")
	ana.fill("Reason", approvalsLongReason).pressTwice("Pause payer A").see("Paused payer A").back().see("is paused")
	d.Expect("1", "select count(*) from settlement.audit where action like 'pause.%'")

	ben.open("/next").see("It will pay BRL 99,999,999.99 in 1 order", "Paused.", "Held.", "Dated later.")
	ben.inspect("next-busy").press("BRL 10.00").see("Payee of due").seeNo("Payee of later", "Payee of held")
	ben.back().press("BRL 40.00").see("Payee of later").seeNo("Payee of due")
	ben.back().press("BRL 20.00").see("Payee of held").seeNo("Payee of due")
	ben.back().within("It will pay").press("BRL 99,999,999.99").see(long.Payee).inspect("next-orders")

	ben.open("/pauses").press("Pause everything").fill("Reason", "bank is down").press("Pause everything")
	ben.see("Resuming would let go BRL 99,999,999.99 in 1 order", "Other pauses also keep back BRL 50.00")
	ben.press("Pauses").see("BRL 100,000,049.99").inspect("pauses-busy")
	d.CloseOffline()
	d.Expect("A-1", "select id from settlement.batches")

	// Whoever resumes has to have seen every reason.
	ana.reload().see("Resuming would let go No order")
	ben.press("Payer A").unfold("Give a further reason").fill("Further reason", "case 114").press("Keep it paused")
	ana.fill("Reason", "cleared").press("Ask to resume").see("paused this again", "case 114").inspect("pause-stale")
	d.Expect("0", "select count(*) from settlement.approval_requests")
	ana.pressTwice("Ask to resume").see("Your request is on record")
	ben.open(ana.path()).pressTwice("Approve").see("Lifted the pause of payer A", "1 other pause still applies")

	ben.open("/pauses").press("Everything").fill("Reason", "bank is back").press("Ask to resume everything")
	ana.open(ben.path()).see("It would let go, as things stand BRL 100,000,049.99").press("Approve")
	d.CloseOffline()
	d.Expect("due "+long.ID,
		"select string_agg(id, ' ' order by payer) from settlement.orders where batch_id in ('A-2', 'B-1')")
}
