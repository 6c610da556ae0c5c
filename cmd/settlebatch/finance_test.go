package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/filetest"
)

func TestFormulaStaysTextInEveryFileWeWrite(t *testing.T) {
	sh, f := newBookShell(t)
	f.AtNoon()
	dir := t.TempDir()
	orders := sh.file("in.csv", "id,payee,amount\n=2+2,=1+1,5\n@x,=1+1,-5\n")
	sh.expect(0, "", "import", orders, "--payer", "00000001", "--currency", "KWD",
		"--skip-invalid", "--invalid-out", dir+"/invalid.csv")
	f.CloseOffline()
	sh.expect(0, "", "batches", "deliver", "00000001-1", "--out", dir,
		"--group", f.Settings.RequiredGroups[0], "--reason", "r")
	statuses := sh.file("s.csv", "batch_id,order_id,status,amount\n00000001-1,'=2+2,settled,4\n")
	sh.expect(3, "", "bank", "status", statuses)
	sh.expect(0, "", "report", "--out", dir+"/breaks.csv", "--section", "breaks")
	for name, want := range map[string]string{
		"invalid.csv":    ",'@x,'=1+1,'-5\n",
		"00000001-1.csv": ",'=1+1,5.000,",
		"breaks.csv":     ",'=2+2,",
	} {
		if got := sh.awaitFile(filepath.Join(dir, name)); !strings.Contains(got, want) || strings.Contains(got, ",=") {
			t.Errorf("%s has\n%s", name, got)
		}
	}

	sh.expect(0, "", "report", "--out", dir+"/r.xlsx")
	book, err := excelize.OpenFile(dir + "/r.xlsx")
	f.Must(err)
	for _, c := range [][3]string{{"breaks", "F2", "=2+2"}, {"proof", "B2", "00000001"}, {"proof", "E2", "5.000"}} {
		value, _ := book.GetCellValue(c[0], c[1])
		if formula, _ := book.GetCellFormula(c[0], c[1]); value != c[2] || formula != "" {
			t.Errorf("%v is %q, with the formula %q", c, value, formula)
		}
	}
	f.Must(book.Close())
}

func TestVerifyCatchesAChangeMadeInTheDatabase(t *testing.T) {
	for _, c := range []struct{ change, want string }{
		{
			"update settlement.order_records set amount_minor = amount_minor + 1 where id = 'pending'",
			`"pending" of A: is not as it came in`,
		},
		{
			"update settlement.order_records set amount_minor = amount_minor + 1 where id = 'first'",
			"batch A-1: says 1 orders of BRL 1.00, but the book has 1 of BRL 1.01",
		},
		{
			"update settlement.order_records set payee_account = 'X' where id = 'first'",
			"no longer give the message",
		},
		{
			"update settlement.order_records set withdrawn = 'CANCELLED' where id = 'pending'",
			"does not agree with its history",
		},
		{
			"delete from settlement.order_records where id = 'first'",
			"the book has 0",
		},
		{
			"update settlement.batch_records set total_minor = 99 where sequence = 1",
			"says 1 orders of BRL 0.99",
		},
		{
			"update settlement.batch_records set message = message || ' '::bytea",
			"does not have its SHA-256",
		},
		{
			"delete from settlement.batch_records where sequence = 1",
			"its sequence has a gap",
		},
		{
			"delete from settlement.batch_records where sequence = 2",
			"A-2: has lost its record",
		},
		{
			"update settlement.batch_states set settled_orders = 1, answered_at = now() where sequence = 1 ",
			"counts of settled",
		},
	} {
		t.Run(c.want, func(t *testing.T) {
			sh, f := newBookShell(t)
			for _, id := range []string{"first", "second"} {
				f.Submit(booktest.Order("A", id, 100))
				f.CloseOffline()
			}
			f.Submit(booktest.Order("A", "pending", 100))
			sh.expect(0, "0 differences", "verify")
			f.Exec("set local session_replication_role = replica; " + c.change)
			sh.expect(3, c.want, "verify")
		})
	}
}

func TestPublishedStatementsGiveTheirKnownValues(t *testing.T) {
	sh := newShell(t)
	for file, want := range map[string]string{
		"camt053-02-nordea.xml": "6 200.50 +10100.50 -1500.50 8800.50 true <nil> 0 0;",
		"camt053-02-ing.xml":    "9 1000.00 +990.00 -385.00 1605.00 true <nil> 1 2;",
		"camt053-02-goldman-two-statements.xml": "0 68206.51 +0.00 -0.00 68206.51 true <nil> 0 0;" +
			"6 334425218.07 +200.00 -400.00 334425126.42 false 108.35 1 0;",
		"camt053-08-genkgo.xml":      "1 18.15 +8.85 -0.00 -27.00 false -54.00 0 0;",
		"camt054-08-postfinance.xml": "1 <nil> +1692.22 -0.00 <nil> <nil> <nil> 0 0;",
	} {
		status := 0
		if strings.Contains(want, "false") {
			status = exitNeedsPerson
		}
		out := sh.expect(status, "", "bank", "statement", filetest.Shared(t, "iso/"+file), "--dry-run", "--json")
		var result struct{ Statements []map[string]any }
		if err := json.Unmarshal([]byte(out), &result); err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, s := range result.Statements {
			got += fmt.Sprintf("%v %v +%v -%v %v %v %v %v %v;",
				s["entry_count"], s["opening"], s["credits"], s["debits"], s["closing"],
				s["balanced"], s["difference"], s["reversals"], s["returns"])
		}
		if got != want {
			t.Errorf("%s gives %s", file, got)
		}
	}
}

func TestPublishedListOfParticipantsLoads(t *testing.T) {
	sh, f := newBookShell(t)
	list := filetest.Shared(t, "reference/bcb-ParticipantesSTR-2021.csv")
	sh.expect(0, "Added 304 participants", "participants", "load", list)
	sh.expect(0, "", "participants", "suspend", "00000000", "--reason", "r")
	sh.expect(0, "left 304 alone", "participants", "load", list)
	f.Expect("Banco do Brasil S.A. true",
		"select name, suspended::text from settlement.participants where code = '00000000'")
}
