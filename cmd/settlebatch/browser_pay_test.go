//go:build long

package main

import (
	"archive/zip"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/filetest"
)

const payOrders = `
	select string_agg(concat_ws(' ', id, left(payee, 14), amount_minor, withdrawn), '; ' order by id)
	from settlement.order_records`

func (b *tab) uploadList(path string) *tab {
	b.t.Helper()
	return b.open("/pay").upload("List of payments", path).press("Upload and preview")
}

func (b *tab) expectNothingChosen() *tab {
	b.t.Helper()
	if chosen := b.texts("input:checked"); len(chosen) > 0 {
		b.t.Fatalf("%s has made %d choices for its reader", b.path(), len(chosen))
	}
	return b
}

func expectInDownload(t *testing.T, file download, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(string(file.content), text) {
			t.Errorf("%s lacks %q:\n%s", file.name, text, file.content)
		}
	}
}

func workbookOfTwoMonths(t *testing.T) string {
	const header = "id|payer|payee|amount|currency\n"
	parts := filetest.Workbook{Sheet: filetest.Sheet(header + "S1|ACME|Ann|1|EUR")}.Parts()
	parts["xl/june.xml"] = "<worksheet>" + filetest.Sheet(header+"S2|ACME|Bob|2|EUR") + "</worksheet>"
	parts["xl/workbook.xml"] = `<workbook><sheets>
		<sheet name="May" r:id="1"/><sheet name="June" r:id="2"/></sheets></workbook>`
	parts["xl/_rels/workbook.xml.rels"] = `<Relationships>
		<Relationship Id="1" Type="worksheet" Target="sheet.xml"/>
		<Relationship Id="2" Type="worksheet" Target="june.xml"/></Relationships>`
	return filetest.Zip(t, zip.Store, parts)
}

func TestBrowserOperatorSettlesEveryDoubtAboutAListAndPaysItOnce(t *testing.T) {
	d := newDesk(t, `controls: {hold_above: {EUR: "4000"}}`).serve()
	d.startConsumer()
	longID, longPayee := strings.Repeat("7", 64), strings.Repeat("W", 140)
	list := d.file("suppliers.csv", "Supplier payments\n\nNo;Who;IBAN;Sum;Due\n"+
		"P1;M\xfcller & S\xf6hne;DE75512108001245126199;1.250;01/02/2020\n"+
		"P2;Noord;NL91ABNA0417164300;4.800;\n"+
		longID+";"+longPayee+";IT60X0542811101000000123456;720;03/04/2091\n"+
		strings.Repeat("BAD;=Nobody;;none;\n", 130))

	ana := d.signIn("ana", keys.Operator).open("/runs").see("No list has been submitted").inspect("runs-empty")
	ana.open("/pay").inspect("pay-empty").upload("List of payments", list).pressTwice("Upload and preview")
	ana.see("Which spelling is right?", "Müller & Söhne").expectNothingChosen().inspect("pay-encoding")
	ana.choose("Western European (Windows)").press("Continue").see("Say what is missing").inspect("pay-columns")
	ana.fill("Payee column", "Who").fill("Amount column", "Sum").fill("Id column", "No (P1)")
	ana.fill("Payee's account column", "IBAN").fill("Settlement date column", "Due")
	ana.fill("One payer", "acme").fill("One currency", "eur").press("Read the list this way")
	ana.see("“1.250” is 1 and 250/1000", "“1.250” is 1250").expectNothingChosen().inspect("pay-decimal")
	ana.choose("A decimal point").press("Continue").back().choose("A decimal comma").press("Continue")
	ana.see("is 3 April 2091", "is 4 March 2091").choose("The month first").press("Continue").see("2091-03-04")
	ana.within("Order of dates").press("Choose again").choose("The day first").press("Continue")

	ana.see("3 new orders to submit", "EUR 6,770.00", "130 rows are invalid", "not before 2091-04-03",
		"1 order for EUR 4,800.00, because it is above the limit",
		"1 order for EUR 1,250.00 will go to the bank")
	ana.expectNothingChosen().inspect("pay-preview")
	invalid := ana.download("Download the invalid rows")
	expectInDownload(t, invalid, "invalid_row,invalid_reason,No,Who",
		`136,"amount ""none"" is not a number`, "'=Nobody")
	if rows := strings.Count(string(invalid.content), "\n"); rows != 131 {
		t.Errorf("the invalid rows' file has %d lines, want a header and 130", rows)
	}
	expectInDownload(t, ana.download("Download every row"),
		"4,new,,P1,ACME,Müller & Söhne,DE75512108001245126199,1250.00,EUR,,2020-02-01", "5,held,it is above")

	ana.choose("Pay it with").choose("Leave out").fill("Number of orders", "4").press("Submit 3 orders")
	ana.see("Your control count is 4, but the list has 3 new orders")
	ana.fill("Number of orders", "3").fill("Total in EUR", "6.707,00").press("Submit 3 orders")
	ana.see("Your control total is EUR 6,707.00", "EUR 63.00 more")
	d.Expect("0 0", "select (select count(*) from settlement.orders) || ' ' || (select count(*) from settlement.runs)")

	ben := d.signIn("ben", keys.Operator)
	ben.open(ana.back().back().path()).see("kept only for the session that uploaded it")
	preview := ana.path()
	ana.open(preview).choose("Pay it with").choose("Leave out").fill("Total in EUR", "6,770")
	ana.pressTwice("Submit 3 orders").see("Submitted 3 orders, EUR 6,770.00 in all", "130 invalid rows were left out")
	ana.inspect("run-busy").back().see("This list was submitted").seeNo("Submit it")
	d.Expect(longID+" WWWWWWWWWWWWWW 72000; P1 Müller & Söhne 125000; P2 Noord 480000 HELD", payOrders)
	d.Expect("key:ana suppliers.csv 3", "select actor || ' ' || file_name || ' ' || order_count from settlement.runs")
	d.Expect("key:ana", "select string_agg(actor, ' ') from settlement.audit where action = 'orders.import'")

	d.sh.expect(0, "", "close", "--reason", "the cutoff")
	d.Await("CONSUMED", "select status from settlement.batches")
	paid, err := os.ReadFile(filepath.Join(d.out, "ACME-1.csv"))
	d.Must(err)
	if text := string(paid); !strings.Contains(text, "Müller & Söhne") || !strings.Contains(text, "1250.00") ||
		strings.Contains(text, "Noord") || strings.Contains(text, longPayee) {
		t.Errorf("the bank's file should pay only P1:\n%s", text)
	}
	ben.open("/runs").fill("File name", "SUPPL").press("Filter").see("EUR 6,770.00").inspect("runs-busy")
	ben.press(d.Text("select id from settlement.runs")).press("1 CONSUMED").see("Müller").seeNo("Noord")
	ben.open("/runs?payer=ACME+Ltd").seeNo("EUR 6,770.00").inspect("runs-trouble")
}

func TestBrowserAListIsStoredOnlyAsPreviewedAndItsRunNeedsASecondPerson(t *testing.T) {
	d := newDesk(t, "four_eyes: {enabled: true}").serve()
	ana, ben := d.signIn("ana", keys.Operator), d.signIn("ben", keys.Operator)
	sample := d.file("sample.csv", string(ana.open("/pay").download("Download a sample list").content))
	preview := func(b *tab) *tab {
		return b.uploadList(sample).see("Who pays").fill("One payer", "ACME").press("Read the list this way")
	}
	preview(ana).see("2 new orders", "EUR 1,560.45").choose("Pay it with")
	preview(ben).choose("Hold it").press("Submit 2 orders").see("2 are held")
	run := d.Text("select id from settlement.runs")
	ana.press("Submit 2 orders").see("Nothing was stored", "Nothing new to pay", "in run "+run, "Nobody is paid twice")
	ana.see("2 of them will not be paid at all").inspect("pay-repeat")
	d.Expect("INV-1041 Müller & Söhne 125000 HELD; INV-77 Café du Port 31045 HELD", payOrders)

	ben.press("Release the held orders").fill("Reason", "checked").pressTwice("Ask")
	ana.open("/runs/" + run).see("key:ben asked for a release").press("Review the request").press("Approve")
	ana.open("/runs/"+run).see("Released by key:ana").press("Hold the run").fill("Reason", "a doubt").press("Hold")
	ana.see("Held by key:ana").press("Cancel the run").fill("Reason", "wrong month").press("Cancel 2")
	d.Expect("INV-1041 Müller & Söhne 125000 CANCELLED; INV-77 Café du Port 31045 CANCELLED", payOrders)
	d.Expect("orders.release orders.hold orders.cancel", `
		select string_agg(action, ' ' order by id) from settlement.audit where subject = $1 and action like 'orders.%'`,
		"run:"+run)

	// Without ids, only the rows themselves can show that a list was sent before.
	rent := d.file("rent.csv", "payer,payee,amount,currency\nACME,Landlord,900,EUR\n")
	named := func(b *tab, name string) *tab {
		return b.uploadList(rent).fill("Name of a list", name).press("Read the list this way")
	}
	named(ana, "MAY").choose("Pay it with")
	named(ben, "RENT").choose("Pay it with").press("Submit 1 order")
	ana.press("Submit 1 order").see("Nothing was stored", "This would pay the same list twice", "under the name RENT")
	ana.expectNothingChosen().inspect("pay-twice")
	const rents = "select string_agg(id, ' ' order by id) from settlement.orders where payee = 'Landlord'"
	d.Expect("RENT-1", rents)
	ana.choose("Pay it with").choose("These are other payments").press("Submit 1 order")
	d.Expect("MAY-1 RENT-1", rents)

	ana.uploadList(d.file("year.xlsx", workbookOfTwoMonths(t))).see("Which sheet is the list?", "S1 │ ACME │ Ann")
	ana.expectNothingChosen().choose("June").press("Continue").choose("Pay it with").press("Submit 1 order")
	d.Expect("S2", "select string_agg(id, ' ') from settlement.orders where id like 'S_'")

	d.Submit(booktest.Order("ACME", "X", 100))
	ana.uploadList(d.file("edited.csv", "id,payer,payee,amount,currency\nX,ACME,Other,2,EUR\n"))
	ana.see("can't be paid as it is", `row 2: order "X" of payer ACME was already given`).inspect("pay-trouble")

	pendingRun := d.Text("select max(id) from settlement.runs where file_name = 'rent.csv'")
	auditor := d.signIn("cy", keys.Auditor).open("/runs/" + pendingRun)
	if auditor.see("Progress").seeNo("Cancel the run").open("/pay").status != http.StatusForbidden {
		t.Errorf("an auditor's page to pay a list has the status %d", auditor.status)
	}
}

func TestBrowserAdminKeepsTheDirectoryUnderFourEyes(t *testing.T) {
	const oldAccount, newAccount = "DE89370400440532013000", "NL91ABNA0417164300"
	const acme = "select account || ' ' || suspended from settlement.participants where code = 'ACME'"
	d := newDesk(t, "four_eyes: {enabled: true}").serve()
	ana, ben := d.signIn("ana", keys.Admin), d.signIn("ben", keys.Operator)
	preview := func(b *tab, content string) *tab {
		file := d.file("payers.csv", content)
		return b.open("/participants").upload("File of participants", file).press("Upload and preview")
	}
	directory := "code,name,account\nACME,Acm\xe9," + oldAccount + "\nB," + strings.Repeat("W", 140) + ",\n"
	for i := range 100 {
		directory += fmt.Sprintf("Z%03d,Branch,\n", i)
	}
	ana.open("/participants").see("The directory is empty").inspect("participants-empty")
	preview(ana, "code,account\nACME,DE00370400440532013000\n").see("row 2: account is an IBAN whose check digits")
	preview(ana, directory).choose("Western European (Windows)").press("Continue")
	ana.see("102 would be added", "every other payer's new orders are refused").press("Next page").see("Z050")
	ana.fill("Reason", "our payers").pressTwice("Load the file").see("Added 102 participants", "Acmé")
	ana.inspect("participants-busy").press("Next page").see("Z099").seeNo("ACME")
	d.Expect("1", "select count(*) from settlement.audit where action = 'participants.load' and actor = 'key:ana'")

	ben.open("/participants").seeNo("Upload").fill("Code, name or account", "de89 3704").press("Filter").seeNo("Z000")
	ben.press("ACME").see(oldAccount).seeNo("Suspend")

	preview(ana, "code,account\nACME,"+newAccount+"\n").see(oldAccount+" "+newAccount, "A second person must approve")
	ana.inspect("participants-load")
	stale := ana.secondTab().open("/participants/ACME").fill("Reason", "late")
	other := ana.secondTab().open("/participants/ACME").fill("Reason", "under review").pressTwice("Suspend ACME")
	other.see("Suspended ACME").inspect("participant-suspended")
	stale.press("Suspend ACME").see("Nothing was done", "Reinstate it")
	ana.fill("Reason", "new bank").press("Ask for approval").see("the directory has changed")
	d.Expect("0", "select count(*) from settlement.approvals")
	ana.pressTwice("Ask for approval").see("Your request is on record").back().see("A second person must approve")
	d.Expect(oldAccount+" true", acme)

	ben.open("/approvals").press("Load payers.csv").see(oldAccount, newAccount).press("Approve")
	d.Expect(newAccount+" true", acme)
	other.reload().fill("Reason", "cleared").press("Reinstate ACME").see("Reinstated ACME")
	d.Expect(newAccount+" false", acme)
	d.Expect("participant.suspend participant.change participant.resume",
		"select string_agg(action, ' ' order by id) from settlement.audit where subject = 'participant:ACME'")
}
