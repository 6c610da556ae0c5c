//go:build long

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/settlement"
)

// supplierOrder is of payer ACME.
func supplierOrder(id string, cents int64) settlement.Order {
	order := booktest.Order("ACME", id, cents)
	order.Payee, order.PayeeAccount, order.Reference = "Müller GmbH", "DE89370400440532013000", "Invoice "+id[:2]
	return order
}

func acmeOrderPage(id string) string { return "/order?payer=ACME&id=" + id }

// writtenFiles gives the content of all that the consumer has written.
func (d *desk) writtenFiles() string {
	var all strings.Builder
	d.Must(filepath.WalkDir(d.out, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.Contains(path[len(d.out):], "/.") {
			return err
		}
		content, err := os.ReadFile(path)
		all.Write(content)
		return err
	}))
	return all.String()
}

func TestBrowserOrderTellsItsStoryUpToADeadLetter(t *testing.T) {
	d := newDesk(t, "four_eyes: {enabled: true}\nconsumer: {max_attempts: 1}").serve()
	ana, ben := d.signIn("ana", keys.Operator), d.signIn("ben", keys.Operator)
	d.Submit(supplierOrder("P1", 123456), supplierOrder("P2", 500))
	const statuses = "select id, status from settlement.orders order by id"

	ana.open(acmeOrderPage("P1")).see("It goes into a batch at the cutoff on", "ending in 3000", "Invoice P1")
	stale := ana.secondTab().open(acmeOrderPage("P1"))
	ana.unfold("Hold it").fill("Reason", "ask Ben").pressTwice("Hold this order")
	ana.see(`Held order "P1"`, "key:ana held it")
	ana.back().seeNo("Held order")
	stale.unfold("Cancel it").fill("Reason", "late").press("Cancel this order").see("this order has changed")
	d.Expect("P1 HELD, P2 PENDING", statuses)

	ana.open(acmeOrderPage("P1")).unfold("Release it").fill("Reason", "checked").pressTwice("Release this order")
	ben.open(acmeOrderPage("P1")).see("A request by key:ana for a release waits", "is being processed")
	ben.inspect("story-order-held").press("the request's page").see("Müller GmbH").back()
	d.Expect("P1 HELD, P2 PENDING", statuses)
	ben.unfold("Release it").fill("Reason", "agreed").pressTwice("Release this order").see(`Released order "P1"`)
	const sly = "see `settlebatch keys list`"
	ben.open(acmeOrderPage("P2")).unfold("Cancel it").fill("Reason", sly).pressTwice("Cancel this order")
	ben.see("key:ben cancelled it", sly, "has not been made").seeNo("What you can do", "the Keys page")
	d.Expect("order.cancel 1, order.hold 1, order.release 1",
		"select action, count(*) from settlement.audit where action like 'order.%' group by 1 order by 1")

	d.CloseOffline()
	ana.open(acmeOrderPage("P1")).see("Kafka", "could not be reached", "is being processed")
	ana.inspect("story-order-unsent").press("ACME-1").see("could not be reached", "Müller GmbH")

	const gaveUpBecause = "a different file is in the way"
	d.Must(os.WriteFile(filepath.Join(d.out, "ACME-1.csv"), []byte("something else"), 0o600))
	d.sh.expect(0, "", "reconcile")
	d.startConsumer()
	d.Await("dead_lettered", "select outcome from settlement.receipts")
	ana.open(acmeOrderPage("P1")).await(gaveUpBecause).seeNo("dead_lettered").inspect("story-order-dead-letter")
	ana.press("ACME-1").see("gave the batch up", gaveUpBecause).inspect("story-batch-trouble")
}

func TestBrowserRejectedOrdersAreRequeuedReplacedAndClosed(t *testing.T) {
	d := newDesk(t, "four_eyes: {enabled: true}").serve()
	d.startConsumer()
	ana, ben := d.signIn("ana", keys.Operator), d.signIn("ben", keys.Operator)
	ana.open("/rejected").see("No rejected order waits").inspect("story-rejected-empty")
	ana.open("/batches").see("There are no batches yet").inspect("story-batches-empty")

	long := supplierOrder(strings.Repeat("L", 64), 99_999_999_99)
	long.Payee = strings.Repeat("W", 140)
	d.Submit(supplierOrder("R1", 1100), supplierOrder("R2", 2200), supplierOrder("R3", 3300), supplierOrder("R4", 4400))
	d.Submit(long)
	d.Submit(booktest.Orders("OTHER", "o", 101)...)
	d.Close()
	const undelivered = "select count(*) from settlement.batches where consumed_at is null"
	d.Await("0", undelivered)
	d.ReadFromBank("batch_id,order_id,status,reason\nACME-1,R1,RJCT,AM04\nACME-1,R2,RJCT,AC04\nACME-1,R3,RJCT,\n" +
		"ACME-1,R4,RJCT,AC01\nACME-1," + long.ID + ",RJCT,MS03 " + strings.Repeat("because", 15))
	d.ReadFromBank("amount,reference\n-43.00,R4")

	ana.open("/rejected").see("5 orders wait", "BRL 100,000,109.99", "the account is closed", "break 1 is open")
	ana.inspect("story-rejected-busy").choose("Tick ACME/R1").press("Requeue the ticked")
	ana.see("BRL 11.00").seeNo("22.00")
	ana.open(acmeOrderPage("R4")).see("may have been made").seeNo("Requeue it", "Replace it")
	ana.inspect("story-order-break")
	ana.open(acmeOrderPage(long.ID) + "&action=replace").inspect("story-order-busy")

	decideRejected(ana, ben)
	d.Expect("R1 2 PENDING, R2B 1 PENDING",
		"select id, attempt, status from settlement.orders where status = 'PENDING' order by id")
	d.Expect("R2 REPLACED, R3 CLOSED", "select id, kind from settlement.order_endings order by id")
	ana.open("/rejected").see("2 orders wait")
	ana.fill("Currency", "eur").press("Filter").see("No rejected order that fits")

	d.Close()
	d.Await("0", undelivered)
	files := d.writtenFiles()
	for text, want := range map[string]int{"Invoice R1": 2, "Invoice R2": 2, "Invoice R3": 1, correctedAccount: 1} {
		if got := strings.Count(files, text); got != want {
			t.Errorf("the files have %q %d times, want %d", text, got, want)
		}
	}
	d.ReadFromBank("batch_id,order_id,status\nACME-2,R1,ACSC")
	ana.open(acmeOrderPage("R1")).see("Paid. The bank has confirmed it.", "has been made").inspect("story-order-paid")
	d.signIn("ida", keys.Auditor).open(acmeOrderPage(long.ID)).see("Somebody has to decide").seeNo("What you can do")

	findBatches(d, ana)
}

const correctedAccount = "GB33BUKB20201555555555"

// decideRejected requeues R1, replaces R2 and closes R3.
func decideRejected(ana, ben *tab) {
	for _, person := range []*tab{ana, ben} {
		person.open("/rejected").press("Requeue ACME/R1").fill("Reason", "funded").pressTwice("Requeue this order")
	}
	ben.see(`Requeued order "R1"`)

	stale := ana.secondTab().open("/rejected").press("Replace ACME/R3").fill("New id", "R3B").fill("Reason", "r")
	ana.open("/rejected").press("Close ACME/R3").fill("Reason", "paid by card").pressTwice("Close this order")
	ana.see(`Closed order "R3"`).back().seeNo("Closed order")
	stale.press("Replace this order").see("Nothing was done")

	for _, person := range []*tab{ana, ben} {
		person.open("/rejected").press("Replace ACME/R2").fill("New id", "R2B").fill("Account", correctedAccount)
		// After the error, all else is still as it was typed.
		person.fill("Amount", "lots").fill("Reason", "new account").press("Replace this order").see("Nothing was done")
		person.fill("Amount", "22.00").pressTwice("Replace this order")
	}
	ben.see(`Replaced order "R2"`, "ending in 5555").back().open(acmeOrderPage("R2")).press("Go to the corrected order")
}

func findBatches(d *desk, ana *tab) {
	d.Exec(`insert into settlement.participants (code, name) values ('ACME', 'ACME Ltd'), ('ACME2', 'Acme Lighting')`)
	expect := func(want string) {
		d.t.Helper()
		if got := strings.Join(ana.texts("tbody td:first-child"), " "); got != want {
			d.t.Errorf("%s lists %q, want %q", ana.path(), got, want)
		}
	}
	ana.open("/batches").inspect("story-batches-busy").fill("Payer", "acme  ltd").press("Filter")
	expect("ACME-2 ACME-1")
	ana.fill("Status", "rejected").press("Filter")
	expect("ACME-1")
	ana.fill("Payer", "Nobody Ltd").press("Filter").see("No payer has the code or the name")
	expect("")
	ana.open("/batches?payer=Acme+L").see("could be any of these").press("ACME2").see("No batch fits")

	today := d.Text("select max(business_date)::text from settlement.batches")
	for query, want := range map[string]string{
		"currency=brl&schedule=DEFAULT&payer=other&to=" + today: "OTHER-1",
		"currency=EUR": "", "schedule=other": "", "from=2099-01-01": "", "to=2020-01-01": "", "currency=euros": "",
	} {
		ana.open("/batches?" + query)
		expect(want)
	}

	ana.open("/batches/OTHER-1").see("The bank has not confirmed", "The list goes on").press("Next page")
	if rows := ana.see("This is the end").texts("td.id a"); len(rows) != 1 {
		d.t.Errorf("the second page of 101 orders has %q", rows)
	}
	ana.open("/batches/ACME-1").see("The bank refused or returned every order").inspect("story-batch-busy")
}
