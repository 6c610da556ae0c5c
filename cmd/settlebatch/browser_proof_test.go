//go:build long

package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/upkeep/retention"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// proofDate gives a date in the book's zone.
func (d *desk) proofDate(daysAgo int) string {
	zone, err := time.LoadLocation(d.Text("select timezone from settlement.schedules"))
	d.Must(err)
	return time.Now().In(zone).AddDate(0, 0, -daysAgo).Format(time.DateOnly)
}

// liveThreeProofDays ends on a day on which more is returned than paid, and the returned order is requeued.
func (d *desk) liveThreeProofDays() {
	long := booktest.Order("ACME", strings.Repeat("L", 64), 987654321025)
	long.Payee, long.Amount.Currency = strings.Repeat("W", 140), "EUR"
	orders := []settlement.Order{booktest.Order("ACME", "BACK", 125000), booktest.Order("ACME", "GONE", 9990), long}
	for i := range 120 {
		orders = append(orders, booktest.Order(fmt.Sprintf("P%02d", i%60), fmt.Sprint("N", i), 1000))
	}
	d.Submit(orders...)
	d.Must(d.Do(book.Cancel, "ACME", "GONE"))
	d.CloseAndDeliver()
	batch := d.Text("select batch_id from settlement.orders where id = 'BACK'")
	const statement = "batch_id,order_id,amount,currency,type,bank_ref\n"
	d.ReadFromBank(statement + batch + ",BACK,1250.00,BRL,debit,1\n,,12.00,BRL,debit,2")
	d.ReadFromBank("batch_id,order_id,status\nP00-1,,ACSC")
	d.PassDay()
	d.Submit(booktest.Order("ACME", "NEXT", 72000))
	d.PassDay()
	d.ReadFromBank(statement + batch + ",BACK,1250.00,BRL,return,3")
	d.Must(d.Do(book.Requeue, "ACME", "BACK"))
}

func expectProofFile(t *testing.T, file download, name string, rows int, start string) {
	t.Helper()
	records, err := csv.NewReader(bytes.NewReader(file.content)).ReadAll()
	if err != nil || file.name != name || len(records) != rows+1 {
		t.Fatalf("%s has %d records: %v", file.name, len(records), err)
	}
	if first := strings.Join(records[1], ","); !strings.HasPrefix(first, start) {
		t.Fatalf("%s starts with %s", name, first)
	}
}

func TestBrowserFinanceLeadFollowsTheProofToItsOrders(t *testing.T) {
	d := newDesk(t, "").serve()
	d.AtNoon()
	ben := d.signIn("ben", keys.Auditor)
	ben.open("/proof").see("balances, so far", "No order was received or open").inspect("proof-empty")
	ben.press("Chart of the last 30 days").see("No order was received or answered")

	d.liveThreeProofDays()
	first, today := d.proofDate(2), d.proofDate(0)
	ana := d.signIn("ana", keys.Auditor)
	ana.open("/proof").see(today+" balances, so far", "BRL, all payers", "EUR, all payers",
		"Received includes BRL 1,250.00 (1 requeue)", "sent back BRL 1,250.00 (1 return)")
	ana.press("Next page").see("P59").seeNo("P01").press("First page").see("P01")
	ana.press("Settled BRL -1,250.00").see("BACK", "returned by the bank", "A row with a minus")
	ana.inspect("proof-orders-returned")
	ana.back().fill("Payer", "acme").press("Show").see("BRL, ACME").seeNo("P01").inspect("proof-payer")

	// Download takes what is typed, though the page still shows today.
	ana.fill("Business date", first).fill("Payer", "").fill("File", "Totals")
	expectProofFile(t, ana.download("Download"), "totals-"+first+".csv", 2, first+",(all),BRL,0.00,0,2549.90,122,")
	ana.fill("Last date", today).fill("File", "Everything")
	workbook, err := excelize.OpenReader(bytes.NewReader(ana.download("Download").content))
	d.Must(err)
	if rows, _ := workbook.GetRows("totals"); len(rows) != 3 || rows[1][0] != first+"/"+today || rows[1][6] != "124" {
		t.Fatalf("the totals of the range are %v", rows)
	}
	ana.press("Show").see(first+" to "+today+" balances", "The bank paid BRL 1,270.00").inspect("proof-busy")
	ana.press("Net positions").see("(others)", "EUR -9,876,543,210.25").inspect("proof-positions")

	_, err = retention.Policy{ArchiveDir: t.TempDir(), Actor: "test"}.Prune(t.Context(), d.Pool)
	d.Must(err)
	ana.open("/proof/chart").inspect("proof-chart").unfold("BRL as a table").see("-1,250.00")
	day, err := time.Parse(time.DateOnly, first)
	d.Must(err)
	ana.press(day.Format("2 Jan")+": received BRL 2,549.90").see(first+" balances", "This proof is final")
	ana.press("Received BRL 2,549.90").see("have been pruned", "Total up to here, 100 orders")
	ana.press("Next page").see("Total, 122 orders BRL 2,549.90").seeNo("which is not the figure")
	file := ana.download("Download CSV")
	expectProofFile(t, file, "received-BRL-"+first+".csv", 122, "ACME,BACK,1,Payee of BACK,")
	ana.press("Back to the proof").press("Closing EUR").inspect("proof-orders-long")
	ana.back().press("1 open break").see("12.00")

	ana.open("/proof").fill("Payer", "ACME Ltd").press("Show")
	ana.see("No payer has the code").inspect("proof-not-understood")
	ana.fill("Payer", "").fill("Business date", d.proofDate(-3)).press("Show").see("has not begun")
}

func TestBrowserOperatorAcceptsOnlyTheGapsThatWereShown(t *testing.T) {
	d := newDesk(t, "").serve()
	d.AtNoon()
	d.Submit(booktest.Order("A", "1", 100), booktest.Order("A", "2", 200), booktest.Order("A", "3", 400))
	d.PassDay()
	ana := d.signIn("ana", keys.Operator).open("/proof?date=" + d.proofDate(1)).see("This proof is final")
	d.Exec("delete from settlement.order_records where id = '1'")
	ana.press("Closing BRL 7.00").see("add up to BRL 6.00 (2 orders), which is not the figure")

	ana.open("/proof").see("does not balance", "closes at BRL 7.00").inspect("proof-gap")
	ana.press("Review the gaps").see("opens at BRL 6.00").inspect("proof-gaps")
	d.Exec("delete from settlement.order_records where id = '2'")
	const accepted = "select count(*) from settlement.audit where action = 'gaps.accept'"
	ana.fill("Reason", "deleted by a script").press("Accept 1 gap").see("Nothing was done", "opens at BRL 4.00")
	d.Expect("0", accepted)

	stale := ana.secondTab().open("/proof/gaps")
	ana.pressTwice("Accept 1 gap").see("Accepted 1 gap.", "balances, so far", "by key:ana: deleted by a script")
	ana.back()
	stale.fill("Reason", "again").press("Accept 1 gap").see("Nothing was done", "No open gaps")
	d.Expect("1", accepted)
	ana.open("/proof/gaps").see("No open gap in today’s proof").press("Check every stored day").see("No open gaps")
	ana.open("/proof?from="+d.proofDate(1)).see("balances, so far", "In accepted gaps 2 orders 3.00")
}

func TestBrowserGapWaitsForASecondPerson(t *testing.T) {
	d := newDesk(t, "four_eyes: {enabled: true}").serve()
	d.AtNoon()
	d.Submit(booktest.Order("A", "1", 100))
	d.PassDay()
	ana := d.signIn("ana", keys.Operator).open("/proof?date=" + d.proofDate(1))
	d.Exec("delete from settlement.order_records")
	ana.open("/proof/gaps").fill("Reason", "deleted").press("Accept 1 gap").see("second person")
	ana.open("/proof").see("does not balance")

	request := d.Text("select id from settlement.approval_requests")
	d.signIn("ben", keys.Operator).open("/approvals/" + request).see("closes at BRL 1.00").press("Approve")
	ana.reload().see("balances, so far")
	d.Expect("1", "select count(*) from settlement.audit where action = 'gaps.accept'")
}
