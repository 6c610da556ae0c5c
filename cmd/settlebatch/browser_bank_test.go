//go:build long

package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
)

const (
	bankUploadField = "Status reports"
	bankOrderStates = "select left(id, 2), status from settlement.orders order by id"
)

// approveLatest has a second person approve the request that was made last.
func (b *tab) approveLatest() *tab {
	b.t.Helper()
	id := b.desk.Text("select id from settlement.approval_requests order by number desc limit 1")
	return b.open("/approvals/" + id).press("Approve")
}

func TestBrowserFinanceReadsTheBanksFilesAndWorksThroughBreaks(t *testing.T) {
	d := newDesk(t, "")
	d.AtNoon()
	d.serve()
	ana := d.signIn("ana", keys.Operator)
	ana.open("/bank").see("None yet").inspect("bank-empty")
	ana.open("/breaks").see("nothing to work through").inspect("breaks-empty")

	long := booktest.Order("A", "P3"+strings.Repeat("x", 62), 480000)
	long.Payee = strings.Repeat("Noordlogistiek", 10)
	d.Submit(booktest.Order("A", "P1", 125000), booktest.Order("A", "P2", 31045), long,
		booktest.Order("A", "P4", 9990), booktest.Order("A", "P5", 72000))
	d.CloseAndDeliver()

	financeReadsFiles(d, ana, long.ID)
	d.PassDay() // This ends the session too.
	rui := d.signIn("rui", keys.Operator)
	financeResolvesBreaks(d, rui)
	financePagesThroughALongFile(d, rui)
}

func financeReadsFiles(d *desk, ana *tab, longID string) {
	statuses := d.file("answers.csv", "batch_id,order_id,status,reason\nA-1,P2,RJCT,AC04\nA-1,P5,ACSC,\n")
	// Its columns have names that we don't know, and nothing in it shows whether 1.250 has decimals.
	export := d.file("export.csv", "Dag;Rubrik;Belopp\n2026-12-28;P1;-1.250\n2026-12-28;"+longID+";-4.080\n"+
		"2026-12-28;Rent for January;-2.000\n")
	ana.open("/bank").upload(bankUploadField, statuses, export).press("Check the files")
	ana.see("can’t be read yet", "choose its columns", "Rent for January").seeNo("Read 2 files")
	ana.inspect("bank-columns")
	ana.within("export.csv").fill("Amount", "Belopp").fill("Description", "Rubrik").press("Check again")
	ana.see("could be 1250 or 1.250").within("could be 1250").fill("Decimal mark", "A comma").press("Check again")
	ana.see("has no currency").within("has no currency").fill("Currency, such as", "brl").press("Check again")
	ana.see("Read 2 files?", "Settled 2 orders BRL 1,970.00", "New breaks 2").inspect("bank-preview")
	d.Expect("0", "select count(*) from settlement.bank_files")

	// Meanwhile the gateway could read a file that settles one of those orders.
	d.ReadFromBank("batch_id,order_id,status\nA-1,P5,ACSC")
	ana.press("Read 2 files").see("Nothing was done", "Settled 1 order BRL 1,250.00")
	d.Expect("1", "select count(*) from settlement.bank_files")
	ana.pressTwice("Read 2 files").see("Read 2 files.", "Rejected 1 order BRL 310.45", "BRL 6,080.00")
	ana.inspect("bank-matched")
	d.Expect("P1 SETTLED, P2 REJECTED, P3 CONSUMED, P4 CONSUMED, P5 SETTLED", bankOrderStates)
	d.Expect("file:answers.csv, file:export.csv",
		"select subject from settlement.audit where actor = 'key:ana' and action like 'bank.%' order by id")

	// The reading that was refused has used up the numbers of two breaks.
	ana.press("export.csv").see("read by key:ana", "Order P1", "Break 3", "Break 4").inspect("bank-file")
	ana.press("Matched: 1").see("Order P1").seeNo("Break 3")
	ana.open("/bank").upload(bankUploadField, statuses).press("Check the files").see("has read this before")
	ana.press("a file that was read before").see("answers.csv", "Rejected (RJCT)", "AC04")
	d.Expect("3", "select count(*) from settlement.bank_files")

	ana.open("/bank").upload(bankUploadField, d.file("return.csv", "amount,currency,reference\n99.90,BRL,P4\n"))
	ana.press("Check the files").see("could be debits or credits").fill("Money that left", "Has a minus sign")
	ana.press("Check again").press("Read 1 file").back().see("has read this before")
	ana.open("/bank").see("return.csv", "matched: 1").inspect("bank-busy")
}

func financeResolvesBreaks(d *desk, rui *tab) {
	rui.open("/breaks").see("Open breaks: 3").inspect("breaks-busy")
	rui.press("Break 3").unfold("It is about an order").fill("Order id", "P9").press("Preview").see("no such attempt")
	rui.press("Not ours").see("It would lift a stop").fill("What you found", "the rent").press("Resolve it")

	rui.see("Break 4: amount differs", "BRL 4,800.00", "BRL 4,080.00", "It is BRL 720.00 short").seeNo("Rejected:")
	stale := rui.inspect("break-open").secondTab().press("Not ours")
	rui.press("Settled: the order was paid").see("It would settle 1 order, BRL 4,800.00", "lets no order be paid again")
	rui.fill("What you found", strings.Repeat("The bank confirmed it. ", 20)).pressTwice("Resolve it")
	rui.see("Break 4 is resolved as settled. Settled 1 order", "Break 5: unmatched")
	rui.back().see("no longer applies", "Resolved as settled by key:rui", "The bank confirmed it.")
	rui.inspect("break-resolved")
	stale.fill("What you found", "another system").press("Resolve it").see("Nothing was done")
	d.Expect("3 NOT_OURS, 4 SETTLED", "select break_id, decision from settlement.resolutions order by id")

	d.Exec(`update settlement.settings set settings = settings || '{"four_eyes": true}'`)
	rui.press("Next break").press("Rejected: the order was not paid").see("let 1 order be paid again", "Order P4")
	rui.inspect("break-preview").fill("What you found", "it came back").pressTwice("Resolve it").see("second person")
	d.Expect("P1 SETTLED, P2 REJECTED, P3 SETTLED, P4 CONSUMED, P5 SETTLED", bankOrderStates)
	d.signIn("ben", keys.Operator).approveLatest()
	d.Expect("P1 SETTLED, P2 REJECTED, P3 SETTLED, P4 REJECTED, P5 SETTLED", bankOrderStates)

	var proof struct {
		Date       string `json:"business_date"`
		OpenBreaks int    `json:"open_breaks"`
	}
	yesterday := d.Text(`
		select to_char(opened_at at time zone timezone, 'YYYY-MM-DD') from settlement.breaks, settlement.schedules
		where id = 3`)
	d.Must(json.Unmarshal([]byte(d.sh.expect(0, "", "report", "--date", yesterday, "--json")), &proof))
	rui.open("/breaks").see("Open breaks: 0")
	rui.open("/breaks?open_on=" + yesterday)
	rui.see(fmt.Sprintf("end of %s: %d", proof.Date, proof.OpenBreaks), "Break 3", "Break 5")
}

func financePagesThroughALongFile(d *desk, rui *tab) {
	statement := "amount,reference\n"
	for n := range 101 {
		statement += fmt.Sprintf("-0.01,stray %d.\n", n+1)
	}
	d.ReadFromBank(statement)
	rui.open("/bank/files/" + d.Text("select max(id) from settlement.bank_files")).see("stray 100.").seeNo("stray 101.")
	rui.press("Next page").see("stray 101.", "end of the list").seeNo("stray 100.")
	rui.open("/breaks").fill("Kind", "unmatched").press("Filter").see("Open breaks: 101")
	rui.press("Next page").see("Open breaks: 101", "Break 106").seeNo("Break 105")

	auditor := d.signIn("eve", keys.Auditor)
	auditor.open("/breaks/106").see("The bank said").seeNo("What is true")
	auditor.open("/bank").see("export.csv").seeNo("Check the files")
}
