package bank_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

func TestWhatFilesDoToABatch(t *testing.T) {
	file := func(status string) string { return tag("GrpSts", status) }
	block := func(status string) string { return tag("PmtInfSts", status) }
	why := func(code string) string { return tag("StsRsnInf", tag("Rsn", tag("Cd", code))) }
	wholeBatch := tag("Btch", tag("PmtInfId", "A-1"))
	files := func(contents ...string) []string { return contents }
	for _, c := range []struct {
		name string
		// want is the first letter of the status of x, y and z, and then the kinds of the open breaks.
		want  string
		files []string
	}{
		{"accepted is not settled", "BBB", files(pain002(file("ACCP"), block("ACSP"), "x ACWC"))},
		{"the most specific wins", "RBS", files(pain002(file("RJCT"), block("ACSC"), "x RJCT", "y PDNG"))},
		{"a block's rejection beats acceptance", "RRR", files(pain002(file("ACTC"), block("RJCT")))},
		{"specific wins across files", "RSR",
			files(statuses("A-1,x,rejected,AC01"), statuses("a-1,,Settled"), statuses("A-1,z,RJCT"))},
		{"an order's own status is final", "SBB contradiction", files(statuses("A-1,x,ACSC"), statuses("A-1,x,RJCT"))},
		{"one report says both", "BBB contradiction", files(statuses("A-1,x,ACSC", "A-1,x,RJCT"))},
		{"duplicate file", "BBB duplicate", files(pain002(file("RJCT")+why("DU01"), block("RJCT"), "x RJCT"))},
		{"duplicate orders", "BBS duplicate duplicate",
			files(statuses("A-1,x,RJCT,AM05", "A-1,y,RJCT,DUPL", "A-1,,ACSC"))},
		{"one cent off", "BSS amount_differs", files(statuses("A-1,x,ACSC,,1.01", "A-1,y,ACSC,,2", "A-1,,ACSC"))},
		{"the file's sum is off", "BBB amount_differs", files(pain002(tag("OrgnlCtrlSum", "6.99"), block("ACSC")))},
		{"an unknown order", "BBB unmatched", files(pain002(file("ACSC"), "", "w RJCT"))},
		{"an unknown batch", "BBB unmatched", files(statuses("A-2,x,ACSC"))},
		{"an unknown code", "BSS unknown_status", files(pain002(file("ACSC"), "", "x CANC"))},

		{"whole batch", "SSS", files(camt("3", entry("-7", wholeBatch)))},
		{"batch less its rejections", "SRS", files(statuses("A-1,y,RJCT"), entries("-5,paid a-1."))},
		{"details", "SBS", files(camt("5", entry("-5", detail("x", signed("-1")), detail("z", signed("-4")))))},
		{"details that don't add up", "BBB unmatched",
			files(camt("4", entry("-6", detail("x", signed("-1")), detail("z", signed("-4")))))},
		{"a debit one cent off", "BBB amount_differs amount_differs", files(entries("-6.99,A-1", "-1.01,x"))},
		{"amount alone", "BBB unmatched", files(entries("-7,payments"))},
		{"a pending entry", "BBB", files(camt("10", strings.Replace(entry("-7", wholeBatch), "BOOK", "PDNG", 1)))},
		{"unbalanced", "BBB unbalanced", files(camt("3.01", entry("-7", wholeBatch)))},
		{"a return", "SRS",
			files(camt("5", entry("2", detail("y", tag("RtrInf", tag("Rsn", tag("Cd", "AC04"))))),
				entry("-7", wholeBatch)))},
		{"a return before its debit", "SRS", files(entries("2,y,,return"), entries("-7,A-1"))},
		{"returned twice", "SRS contradiction", files(entries("-7,A-1", "2,y,,return", "2,y,,return"))},
		{"a plain credit", "SSS unmatched", files(entries("-7,A-1", "2,y"))},
		{"a reversal", "RRR", files(entries("-7,A-1"), entries("7,A-1,,reversal"))},
		{"a second debit is reversed", "SBB", files(entries("-1,x", "-1,x", "1,x,,reversal"))},
		{"debited twice", "SBB contradiction", files(entries("-1,x,,,r1"), entries("-1,x,,,r2"))},
		{"the same entry again", "SSB", files(entries("-1,x,,,r1"), entries("-2,y,,,r2", "-1,x,,,r1"))},
		{"a failed entry", "SBB", files("amount,reference,State\n-1,x,Booked\n-2,y,Failed")},
		{"downloads that overlap", "SSB",
			files("date,amount,reference,balance\n1/2/26,-1,x,9",
				"date,amount,reference,balance\n1/2/26,-1,x,9\n2/2/26,-2,y,7")},
		{"a reversal read twice", "SBB contradiction contradiction",
			files(entries("-1,x", "-1,x"), entries("1,x,,reversal"), entries("1,x,,reversal", "0,none"))},
		{"a return after two debits", "SBB contradiction", files(entries("-1,x", "-1,x", "1,x,,return"))},
		{"batch and order in the text", "BSB", files(entries("-2,SEPA A-1 y"))},
		{"debited though rejected", "RSS contradiction", files(statuses("A-1,x,RJCT"), entries("-7,A-1"))},
		{"rejected though debited", "SSS contradiction", files(entries("-7,A-1"), statuses("A-1,x,RJCT"))},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t)
			for _, content := range c.files {
				r.read(content)
			}
			r.expect(c.want)
			const rows = `
				select (select count(*) from settlement.order_events) + (select count(*) from settlement.audit)`
			before := r.Text(rows)
			for _, content := range c.files {
				if !r.read(content + "\n").AlreadyRead {
					t.Error("it was not known again")
				}
			}
			r.expect(c.want)
			r.Expect(before, rows)
		})
	}
}

func TestOrderIsFoundByItsUETR(t *testing.T) {
	r := newRig(t)
	r.read(tag("Document", tag("FIToFIPmtStsRpt", tag("TxInfAndSts", tag("OrgnlGrpInf", tag("OrgnlMsgId", "A-1")),
		tag("OrgnlUETR", iso20022.UETR(r.Settings.Source, "A-1", "y")), tag("TxSts", "ACSC")))))
	r.expect("BSB")
}

func TestRequeuedOrderIsPaidOnceAndOldAnswersLeaveItAlone(t *testing.T) {
	r := newRig(t)
	r.read(statuses("A-1,x,RJCT,AC01", "A-1,,ACSC"))
	r.Expect("PARTLY_REJECTED", "select status from settlement.batches")
	r.Must(errors.Join(r.Do(book.Requeue, "a", "x"), r.Do(book.Requeue, "a", "x")))
	if r.Submit(booktest.Order("a", "x", 100))[0].New {
		t.Fatal("the order was taken again")
	}
	r.CloseOffline()
	r.read(statuses("A-1,x,RJCT,AC01"))
	r.Expect("1 REJECTED AC01 A-1, 2 BATCHED - A-2", `
		select attempt, status, coalesce(reason, '-'), batch_id from settlement.orders where id = 'x' order by attempt`)
	if lines := r.Batches()[1].Orders; len(lines) != 1 || lines[0].Attempt != 2 {
		t.Fatal(lines)
	}
	r.read(entries("-1,x", "1,x,,return"))
	r.expect("RSSS ambiguous")
	r.read(statuses("A-1,x,ACSC"))
	r.expect("RSSS ambiguous contradiction")
}

func TestOrderThatMayBePaidIsNotRequeued(t *testing.T) {
	r := newRig(t)
	refused := func(want string) {
		t.Helper()
		if err := r.Do(book.Requeue, "a", "x"); !strings.Contains(fmt.Sprint(err), want) {
			t.Fatalf("got %v, want %s", err, want)
		}
	}
	r.read(statuses("A-1,,RJCT,DU01"))
	refused("has not rejected it")
	r.resolve(1, settlement.Rejected)
	r.read(entries("-1,x"))
	refused("break 2 is open")
	r.resolve(2, "")
	refused("a statement shows its debit")
	r.read(entries("1,x,,return"))
	r.Must(r.Do(book.Requeue, "a", "x"))
	r.expect("RPRR")
}

func TestNoStatusThatMeansOnItsWayGivesAnOutcome(t *testing.T) {
	r := newRig(t)
	for code := range strings.FieldsSeq("RCVD ACTC ACCP ACFC ACSP ACWC ACWP ACIS ACPD PATC PDNG PART accepted") {
		r.read(statuses("A-1,x," + code))
		r.expect("BBB")
	}
}

func TestSettledOrderIsNotRequeued(t *testing.T) {
	r := newRig(t)
	r.read(statuses("A-1,x,ACSC"))
	if err := r.Do(book.Requeue, "a", "x"); !strings.Contains(fmt.Sprint(err), "has not rejected it") {
		t.Fatalf("got %v", err)
	}
	r.expect("SBB")
}

func TestIdOfTwoPayersNeedsItsAccount(t *testing.T) {
	r := newRig(t)
	r.Submit(booktest.Order("b", "x", 999))
	r.CloseOffline()
	r.read(entries("-1,x"))
	r.expect("BBBB ambiguous")
	r.Exec("insert into settlement.participants (code, account) values ('A', '12 34')")
	r.read("account,amount,reference\n1234,-1,x")
	r.expect("SBBB ambiguous")
}

func TestStatementTablesAsBanksWriteThem(t *testing.T) {
	for content, want := range map[string]string{
		"Statement\n\nDetails;Money out;Money in;Balance\na;1.000,50;;-0,50\nb;;2;1,50":     "1000.00 1.50 true",
		"description,amount,balance\nb,2,1.50\na,(1000.50),-0.50":                           "1000.00 1.50 true",
		"reference,amount,D/C\nOpening balance,1000,C\na,1000.50,D\nClosing balance,0.51,D": "1000.00 -0.51 false",

		"reference,amount\na,5\nb,6":    "pass --debits",
		"reference,amount\na,-1.234":    "row 2: amount \"-1.234\" could be 1234 or 1.234; pass --decimal",
		"reference,amount\na,-£1":       "is not in BRL",
		"reference,amount\na,-1,234.50": "row 2: has more cells",
		"what,sum\na,1":                 "it must have the columns",
	} {
		file, err := bankfile.ReadStatements(input(content), bankfile.Options{Currency: "brl"})
		got := fmt.Sprint(err)
		if err == nil {
			s := file.Summaries[0]
			got = fmt.Sprint(*s.Opening, " ", *s.Closing, " ", *s.Balanced)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %s", content, got)
		}
	}
	if _, err := bankfile.ReadStatus(input("batch,txn,status\nA-1,x,rejected"), bankfile.Options{}); err == nil {
		t.Error("an order's rejection was taken for its batch's")
	}
}

func TestDoubtAboutAnAttemptStopsTheNext(t *testing.T) {
	r := newRig(t)
	r.read(statuses("A-1,,RJCT"))
	r.Must(r.Do(book.Requeue, "a", "x"))
	r.read(entries("-1,x"))
	r.CloseOffline()
	r.expect("RHRR contradiction")
	r.read(camt("1", entry("-2", detail("y"))))
	if err := r.Do(book.Requeue, "a", "y"); !strings.Contains(fmt.Sprint(err), "break 2 is open") {
		t.Fatal(err)
	}
}
