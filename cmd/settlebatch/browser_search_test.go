//go:build long

package main

import (
	"bytes"
	"encoding/csv"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/store/search"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

func searchOrder(payer, id, payee string, cents int64) settlement.Order {
	return settlement.Order{Payer: payer, ID: id, Payee: payee, Amount: settlement.Money{Minor: cents, Currency: "EUR"}}
}

// expectListed compares the ids in the list of orders, which are parted by spaces.
func (b *tab) expectListed(want string) *tab {
	b.t.Helper()
	if got := strings.Join(b.texts(".order-list-id a"), " "); got != want {
		b.t.Errorf("%s lists %q, not %q", b.path(), got, want)
	}
	return b
}

func TestBrowserOneBoxFindsAnyPayment(t *testing.T) {
	d := newDesk(t, "").serve()
	ana := d.signIn("ana", keys.Auditor).open("/orders").see("There are no orders yet").inspect("search-empty")
	find := func(text string) *tab { return ana.fill("Find a payment", text).press("Find") }

	invoice := searchOrder("ACME", "Inv-17", "Müller & Söhne GmbH", 123456)
	invoice.PayeeAccount, invoice.Reference = "DE89370400440532013000", "Invoice 2026-0042"
	long := searchOrder("ACME", strings.Repeat("acme", 16), strings.Repeat("W", 140), 123400)
	long.Reference = strings.Repeat("Goods and services ", 7) + "in May"
	d.Submit(invoice, long)
	d.CloseOffline()
	// serve indexes these, under its narrow role.
	d.Submit(booktest.Orders("OTHER", "x", search.UsualSizes.Queue)...)
	dinars := searchOrder("NEWCO", "N1", "Gulf Trading", 1234)
	dinars.Amount.Currency = "KWD"
	d.Await("0", "select count(*) from settlement.search_queue")
	d.Submit(dinars)

	for text, by := range map[string]string{
		"muller": "payee", "SÖHNE": "payee", "de89 3704 0044 0532 0130 00": "account", "2026-0042": "reference",
		"1,234.56": "amount", "€ 1 234,56": "amount", "inv-1": "id",
	} {
		find(text).expectListed("Inv-17").see("found by " + by)
	}
	find("1,234").expectListed("N1 " + long.ID).see("both were looked for: 1234 and 1.234")
	find("newco").press("Orders of NEWCO").expectListed("N1").seeNo("ticked", "Hold all")
	find("acme").see("Orders of ACME", "ACME-1").expectListed(long.ID).inspect("search-busy")
	find("nobody").see("No order matches")

	d.sh.expect(0, "found by its amount", "orders", "list", "--search", "1.234,56")
	d.sh.expect(0, "Müller", "orders", "show", "acme", "iNV-17")
	d.sh.expect(0, "", "import", d.file("Payroll März.csv", "id,payee,amount\nP1,Eva,10.00\n"),
		"--payer", "ACME", "--currency", "EUR")
	find("marz").see("Payroll März.csv")
	run := ana.texts(".search-others a")[0]
	find(strings.ToLower(run)).press(run).see("Payroll März.csv")
}

func TestBrowserListOfOrdersIsFilteredPagedExportedAndActedOn(t *testing.T) {
	d := newDesk(t, "").serve()
	d.Submit(booktest.Orders("MANY", "x", 120)...)
	formula := searchOrder("MANY", "007", "=1+1", 250000)
	d.Submit(formula, searchOrder("ACME", "B1", "Bolt Ltd", 1000), searchOrder("BETA", "B2", "Bolt Ltd", 2000))
	d.Submit(searchOrder("ACME", "B3", "Boltzmann", 3000), searchOrder("ACME", "C1", "Cog", 4000))
	d.Must(d.Do(book.Hold, "ACME", "B3"))

	ana := d.signIn("ana", keys.Operator).open("/orders").fill("Payer", "many").press("Show")
	ids := ana.texts(".order-list-id a")
	ids = append(ids, ana.press("Next page").see("This is the end of the list").texts(".order-list-id a")...)
	if len(slices.Compact(slices.Sorted(slices.Values(ids)))) != 121 || len(ids) != 121 {
		t.Errorf("the two pages have %v", ids)
	}
	expectListFiles(d, ana)
	typed := ana.fill("Search for", "x-120").download("Download CSV")
	if bytes.Count(typed.content, []byte("\n")) != 2 {
		t.Errorf("a filter that was typed but not shown gave %s", typed.content)
	}
	ana.fill("Search for", "")

	ana.unfold("More filters").fill("Least amount", "2.499,99").fill("Currency", "eur")
	ana.press("Show").expectListed("007")
	ana.fill("Least amount", "1.000").press("Show").see("Least amount:", "could be").expectListed("")
	ana.inspect("search-bad-filter")
	ana.open("/orders?staus=held").see(`no filter called "staus"`).expectListed("")
	ana.open("/orders?payer=" + url.QueryEscape("ACME Ltd")).see("Payer:").expectListed("")

	const withdrawn = "select id, withdrawn from settlement.order_records where withdrawn is not null order by id"
	ana.open("/search?q=bolt").inspect("search-operator").press("Hold all pending")
	ana.fill("Reason", "checking Bolt").pressTwice("Hold 2 orders")
	d.Expect("B1 HELD, B2 HELD, B3 HELD", withdrawn)
	ana.open("/orders?status=held").choose("Tick B1").choose("Tick B2").press("Cancel ticked")
	ana.fill("Reason", "not ours").pressTwice("Cancel 2 orders")
	d.Expect("B1 CANCELLED, B2 CANCELLED, B3 HELD", withdrawn)
}

// expectListFiles is called on the second page. Both files have the whole list, and users' text as text.
func expectListFiles(d *desk, ana *tab) {
	rows, err := csv.NewReader(bytes.NewReader(ana.download("Download CSV").content)).ReadAll()
	d.Must(err)
	if len(rows) != 122 || rows[1][3] != "'=1+1" || rows[1][9] != "2500.00" {
		d.t.Errorf("the CSV file has %d rows, and starts with %q", len(rows), rows[:2])
	}
	workbook, err := excelize.OpenReader(bytes.NewReader(ana.download("Download workbook").content))
	d.Must(err)
	rows, err = workbook.GetRows("orders")
	d.Must(err)
	formula, err := workbook.GetCellFormula("orders", "D2")
	d.Must(err)
	if len(rows) != 122 || rows[1][1] != "007" || rows[1][3] != "=1+1" || formula != "" {
		d.t.Errorf("the workbook has %d rows, and starts with %q", len(rows), rows[:2])
	}
}
