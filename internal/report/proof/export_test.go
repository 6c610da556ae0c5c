package proof_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/format/bankref"
	"example.com/settlebatch/internal/format/sheetwrite"
	"example.com/settlebatch/internal/report/export"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/upkeep/retention"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement/book"
)

// dateOf relies on AtNoon, which leaves the book with a zone but no calendar.
func (d days) dateOf(daysAgo int) string {
	zone, err := time.LoadLocation(d.Text("select timezone from settlement.schedules"))
	d.Must(err)
	return time.Now().In(zone).AddDate(0, 0, -daysAgo).Format(time.DateOnly)
}

func (d days) exportAs(format export.Format, from, to string) *bytes.Buffer {
	d.t.Helper()
	var file bytes.Buffer
	query := export.OrderQuery{Period: lookup.Period{From: from, To: to}, Format: format}
	_, err := export.Orders(d.t.Context(), d.Pool, query, &file)
	d.Must(err)
	return &file
}

// exportOf gives each row's cells by their headings.
func (d days) exportOf(from, to string) (rows []map[string]string) {
	d.t.Helper()
	records, err := csv.NewReader(d.exportAs(export.CSV, from, to)).ReadAll()
	d.Must(err)
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, heading := range records[0] {
			row[heading] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// expectRows compares the cells that aren't empty, in some of the columns, with a line for each row.
func (d days) expectRows(daysAgo int, columns string, want ...string) {
	d.t.Helper()
	var lines []string
	for _, row := range d.exportOf(d.dateOf(daysAgo), d.dateOf(daysAgo)) {
		line := row["id"] + "/" + row["attempt"]
		for column := range strings.FieldsSeq(columns) {
			if row[column] != "" {
				line += " " + column + "=" + row[column]
			}
		}
		lines = append(lines, line)
	}
	d.expectText("\n"+strings.Join(lines, "\n"), "\n"+strings.Join(want, "\n"))
}

func (d days) bankNotifies(entries ...string) {
	d.ReadFromBank("<Document><BkToCstmrDbtCdtNtfctn><Ntfctn>" + strings.Join(entries, "") +
		"</Ntfctn></BkToCstmrDbtCdtNtfctn></Document>")
}

// entry is of BRL, and details are what its NtryDtls has.
func entry(side, amount, charge, day, bankRef, details string) string {
	return fmt.Sprintf(`<Ntry><Amt Ccy="BRL">%s</Amt><CdtDbtInd>%s</CdtDbtInd><Sts>BOOK</Sts>
		<BookgDt><Dt>%s</Dt></BookgDt><AcctSvcrRef>%s</AcctSvcrRef><Chrgs><Amt Ccy="BRL">%s</Amt></Chrgs>
		<NtryDtls>%s</NtryDtls></Ntry>`, amount, side, day, bankRef, charge, details)
}

func TestExportHasEachOrderAsItStoodAtTheEnd(t *testing.T) {
	d := newDays(t)
	d.Submit(booktest.Order("A", "back", 1000), booktest.Order("A", "wrong", 2000))
	d.Submit(booktest.Order("B", "x", 100), booktest.Order("B", "y", 200))
	d.CloseAndDeliver()
	d.Submit(booktest.Order("C", "dropped", 400))
	_, err := d.Book.TrySubmit(t.Context(), book.Origin{Hold: true}, booktest.Order("C", "review", 800))
	d.Must(err)
	const refs = "<Refs><PmtInfId>A-1</PmtInfId><EndToEndId>back</EndToEndId></Refs>"
	d.bankNotifies(
		entry("DBIT", "10.25", "0.25", "2020-03-06", "R1", "<TxDtls>"+refs+"</TxDtls>"),
		entry("DBIT", "3.70", "0.70", "2020-03-06", "R2", "<Btch><PmtInfId>B-1</PmtInfId></Btch>"))
	d.ReadFromBank("batch_id,order_id,status,reason\nA-1,wrong,RJCT,AC01")

	d.PassDay()
	const returned = "<TxDtls>" + refs + "<RtrInf><Rsn><Cd>AC04</Cd></Rsn></RtrInf></TxDtls>"
	d.bankNotifies(entry("CRDT", "9.00", "1.00", "2020-03-09", "R3", returned))
	d.Must(d.Do(book.Requeue, "A", "back"))
	_, err = d.Book.Replace(t.Context(), book.Replacement{
		Payer: "A", ID: "wrong", Actor: "tester", Reason: "test", Correction: book.Correction{NewID: "right"},
	})
	d.Must(err)
	_, err = d.Book.DoAll(t.Context(), book.SetCommand{
		Action: book.Cancel, Orders: []book.OrderKey{{Payer: "C", ID: "dropped"}}, Actor: "ana", Reason: "=wrong file",
	})
	d.Must(err)
	d.Must(d.Do(book.Release, "C", "review"))

	const outcomes = "outcome reason opening received settled rejected cancelled closing decision replaces"
	const bookings = "booked_on bank_ref return_booked_on return_bank_ref charges batch_charges"
	d.expectRows(1, outcomes+" "+bookings,
		"back/1 outcome=SETTLED received=10.00 settled=10.00 booked_on=2020-03-06 bank_ref=R1 charges=0.25",
		"wrong/1 outcome=REJECTED reason=AC01 (the account number is wrong) received=20.00 rejected=20.00",
		"x/1 outcome=SETTLED received=1.00 settled=1.00 booked_on=2020-03-06 bank_ref=R2 batch_charges=0.70",
		"y/1 outcome=SETTLED received=2.00 settled=2.00 booked_on=2020-03-06 bank_ref=R2",
		"dropped/1 outcome=PENDING received=4.00 closing=4.00",
		"review/1 outcome=HELD reason=its sender asked for a review received=8.00 closing=8.00")
	d.expectRows(0, outcomes+" "+bookings,
		"back/1 outcome=REJECTED reason=returned AC04 (the account is closed) settled=-10.00 rejected=10.00 "+
			"decision=REQUEUED booked_on=2020-03-06 bank_ref=R1 return_booked_on=2020-03-09 return_bank_ref=R3 "+
			"charges=1.25",
		"back/2 outcome=PENDING received=10.00 closing=10.00",
		"right/1 outcome=PENDING received=20.00 closing=20.00 replaces=wrong",
		"dropped/1 outcome=CANCELLED reason='=wrong file opening=4.00 cancelled=4.00",
		"review/1 outcome=PENDING opening=8.00 closing=8.00")

	_, err = retention.Policy{ArchiveDir: t.TempDir(), Actor: "test"}.Prune(t.Context(), d.Pool)
	d.Must(err)
	x := d.exportOf(d.dateOf(1), d.dateOf(1))[2]
	d.expectText([]string{x["payee"], x["settled"], x["batch_id"], x["batch_charges"], x["note"][:7]},
		"[ 1.00 B-1 0.70 Pruned:]")
	d.expectText(x["answered_at"][:10]+" "+x["batched_at"][:10], d.dateOf(1)+" "+d.dateOf(1))

	workbook, err := excelize.OpenReader(d.exportAs(export.XLSX, d.dateOf(0), d.dateOf(0)))
	d.Must(err)
	d.expectText(workbook.GetSheetList(), "[orders proof]")
	d.expectText(describeCells(t, workbook, "orders", "B2", "O2", "Y2", "L5"),
		`[text "back" number -10 as -10.00 number 43896 as 2020-03-06 text "=wrong file"]`)
}

func TestExportNamesTheRunAndTheReferenceThatWentToTheBank(t *testing.T) {
	d := newDays(t)
	schedule := booktest.Rare("default")
	schedule.Timezone, schedule.Format = d.Text("select timezone from settlement.schedules"), "sepa"
	d.Must(scheduler.Record(t.Context(), d.Pool, []scheduler.Definition{schedule}))
	d.Exec("insert into settlement.participants (code, name, account) values ('A', 'A', 'DE89370400440532013000')")
	for _, id := range []string{"z", "y"} {
		o := booktest.Order("A", id, 100)
		o.Amount.Currency, o.PayeeAccount = "EUR", "NL91ABNA0417164300"
		_, err := d.Book.TrySubmit(t.Context(), book.Origin{Run: 7}, o)
		d.Must(err)
	}
	d.CloseAndDeliver()
	var want []string
	for index, id := range []string{"z", "y"} {
		sentAs := bankref.Line(bankref.Key(d.Batches()[0]), index)
		want = append(want, fmt.Sprintf("%s/1 run=%s sent_as=%s", id, store.RunID(7), sentAs))
	}
	d.expectRows(0, "run sent_as", want...)
}

// describeCells gives what each cell stores, and how a number is shown.
func describeCells(t *testing.T, workbook *excelize.File, sheet string, cells ...string) (described []string) {
	for _, cell := range cells {
		kind, kindErr := workbook.GetCellType(sheet, cell)
		stored, storedErr := workbook.GetCellValue(sheet, cell, excelize.Options{RawCellValue: true})
		shown, shownErr := workbook.GetCellValue(sheet, cell)
		if kindErr != nil || storedErr != nil || shownErr != nil {
			t.Fatal(kindErr, storedErr, shownErr)
		}
		if kind == excelize.CellTypeInlineString {
			described = append(described, fmt.Sprintf("text %q", stored))
		} else {
			described = append(described, "number "+stored+" as "+shown)
		}
	}
	return described
}

func TestWorkbookLosesNoRowDigitOrText(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	written, err := sheetwrite.NewWorkbook()
	must(err)
	defer func() { must(written.Close()) }()
	written.RowsPerSheet = 2
	table, err := written.AddTable("t", []sheetwrite.Column{{Name: "amount", Kind: sheetwrite.Number}, {Name: "id"}})
	must(err)
	long := strings.Repeat("é", excelize.TotalCellChars)
	for _, row := range [][]string{{"9999999999999.99", "007"}, {"0.001", "1E5"}, {"99999999999999.99", long}} {
		must(table.AddRow(row))
	}
	must(table.End())
	var file bytes.Buffer
	must(written.Save(&file))

	workbook, err := excelize.OpenReader(&file)
	must(err)
	got := describeCells(t, workbook, "t", "A2", "B2", "A3", "B3")
	got = append(got, describeCells(t, workbook, "t 2", "A1", "A2")...)
	const want = `number 9999999999999.99 as 9,999,999,999,999.99; text "007"; number 0.001 as 0.001; text "1E5"; ` +
		`text "amount"; text "99999999999999.99"`
	if strings.Join(got, "; ") != want {
		t.Errorf("got %s", strings.Join(got, "; "))
	}
	rows, err := workbook.GetRows("t 2")
	must(err)
	if strings.Join(rows[1][1:], "") != long {
		t.Error("the long text is not whole")
	}
}
