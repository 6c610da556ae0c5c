package bank_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/store"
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
		{"accepted is not settled", "CCC", files(pain002(file("ACCP"), block("ACSP"), "x ACWC"))},
		{"the most specific wins", "RCS", files(pain002(file("RJCT"), block("ACSC"), "x RJCT", "y PDNG"))},
		{"a block's rejection beats acceptance", "RRR", files(pain002(file("ACTC"), block("RJCT")))},
		{"specific wins across files", "RSR",
			files(statuses("A-1,x,rejected,AC01"), statuses("a-1,,Settled"), statuses("A-1,z,RJCT"))},
		{"an order's own status is final", "SCC contradiction", files(statuses("A-1,x,ACSC"), statuses("A-1,x,RJCT"))},
		{"one report says both", "CCC contradiction", files(statuses("A-1,x,ACSC", "A-1,x,RJCT"))},
		{"duplicate file", "CCC duplicate", files(pain002(file("RJCT")+why("DU01"), block("RJCT"), "x RJCT"))},
		{"duplicate orders", "CCS duplicate duplicate",
			files(statuses("A-1,x,RJCT,AM05", "A-1,y,RJCT,DUPL", "A-1,,ACSC"))},
		{"one cent off", "CSS amount_differs", files(statuses("A-1,x,ACSC,,1.01", "A-1,y,ACSC,,2", "A-1,,ACSC"))},
		{"the file's sum is off", "CCC amount_differs", files(pain002(tag("OrgnlCtrlSum", "6.99"), block("ACSC")))},
		{"an unknown order", "CCC unmatched", files(pain002(file("ACSC"), "", "w RJCT"))},
		{"an unknown batch", "CCC unmatched", files(statuses("A-2,x,ACSC"))},
		{"an unknown code", "CSS unknown_status", files(pain002(file("ACSC"), "", "x CANC"))},

		{"whole batch", "SSS", files(camt("3", entry("-7", wholeBatch)))},
		{"batch less its rejections", "SRS", files(statuses("A-1,y,RJCT"), entries("-5,paid a-1."))},
		{"details", "SCS", files(camt("5", entry("-5", detail("x", signed("-1")), detail("z", signed("-4")))))},
		{"details that don't add up", "CCC unmatched",
			files(camt("4", entry("-6", detail("x", signed("-1")), detail("z", signed("-4")))))},
		{"a debit one cent off", "CCC amount_differs amount_differs", files(entries("-6.99,A-1", "-1.01,x"))},
		{"amount alone", "CCC unmatched", files(entries("-7,payments"))},
		{"a pending entry", "CCC", files(camt("10", strings.Replace(entry("-7", wholeBatch), "BOOK", "PDNG", 1)))},
		{"unbalanced", "CCC unbalanced", files(camt("3.01", entry("-7", wholeBatch)))},
		{"a return", "SRS",
			files(camt("5", entry("2", detail("y", tag("RtrInf", tag("Rsn", tag("Cd", "AC04"))))),
				entry("-7", wholeBatch)))},
		{"a return before its debit", "SRS", files(entries("2,y,,return"), entries("-7,A-1"))},
		{"returned twice", "SRS contradiction", files(entries("-7,A-1", "2,y,,return", "2,y,,return"))},
		{"a plain credit", "SSS unmatched", files(entries("-7,A-1", "2,y"))},
		{"a reversal", "RRR", files(entries("-7,A-1"), entries("7,A-1,,reversal"))},
		{"a second debit is reversed", "SCC", files(entries("-1,x", "-1,x", "1,x,,reversal"))},
		{"debited twice", "SCC contradiction", files(entries("-1,x,,,r1"), entries("-1,x,,,r2"))},
		{"the same entry again", "SSC", files(entries("-1,x,,,r1"), entries("-2,y,,,r2", "-1,x,,,r1"))},
		{"a failed entry", "SCC", files("amount,reference,State\n-1,x,Booked\n-2,y,Failed")},
		{"downloads that overlap", "SSC",
			files("date,amount,reference,balance\n1/2/26,-1,x,9",
				"date,amount,reference,balance\n1/2/26,-1,x,9\n2/2/26,-2,y,7")},
		{"a reversal read twice", "SCC contradiction",
			files(entries("-1,x", "-1,x"), entries("1,x,,reversal"), entries("1,x,,reversal", "0,none"))},
		{"a return after two debits", "RCC contradiction", files(entries("-1,x", "-1,x", "1,x,,return"))},
		{"batch and order in the text", "CSC", files(entries("-2,SEPA A-1 y"))},
		{"debited though rejected", "RSS contradiction", files(statuses("A-1,x,RJCT"), entries("-7,A-1"))},
		{"rejected though debited", "RSS contradiction", files(entries("-7,A-1"), statuses("A-1,x,RJCT"))},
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
	r.expect("CSC")
}

func TestRequeuedOrderIsPaidOnceAndOldAnswersLeaveItAlone(t *testing.T) {
	r := newRig(t)
	r.read(statuses("A-1,x,RJCT,AC01", "A-1,,ACSC"))
	r.Expect("PARTLY_REJECTED", "select status from settlement.batches")
	r.Must(errors.Join(r.Do(book.Requeue, "a", "x"), r.Do(book.Requeue, "a", "x")))
	if r.Submit(booktest.Order("a", "x", 100))[0].New {
		t.Fatal("the order was taken again")
	}
	r.CloseAndDeliver()
	r.read(statuses("A-1,x,RJCT,AC01"))
	r.Expect("1 REJECTED AC01 A-1, 2 CONSUMED - A-2", `
		select attempt, status, coalesce(reason, '-'), batch_id from settlement.orders where id = 'x' order by attempt`)
	if lines := r.Batches()[1].Orders; len(lines) != 1 || lines[0].Attempt != 2 {
		t.Fatal(lines)
	}
	r.read(entries("-1,x", "1,x,,return"))
	r.expect("RCSS ambiguous ambiguous")
	r.read(statuses("A-1,x,ACSC"))
	r.expect("RCSS ambiguous ambiguous contradiction")
}

func TestOrderThatMayBePaidIsNotRequeued(t *testing.T) {
	r := newRig(t)
	r.read(statuses("A-1,,RJCT,DU01"))
	r.refuses(book.Requeue, "x", "has not rejected it")
	r.resolve(1, store.AsRejected)
	r.read(entries("-1,x"))
	r.refuses(book.Requeue, "x", "break 2 is open")
	r.resolve(2, store.OnlyAReason)
	r.refuses(book.Requeue, "x", "break 2 was closed with only a reason")
	r.resolve(2, store.AsAccepted)
	r.refuses(book.Requeue, "x", "a statement shows the debit")
	r.read(entries("1,x,,return"))
	r.Must(r.Do(book.Requeue, "a", "x"))
	r.expect("RPRR")
}

func TestNoStatusThatMeansOnItsWayGivesAnOutcome(t *testing.T) {
	r := newRig(t)
	for code := range strings.FieldsSeq("RCVD ACTC ACCP ACFC ACSP ACWC ACWP ACIS ACPD PATC PDNG PART accepted") {
		r.read(statuses("A-1,x," + code))
		r.expect("CCC")
	}
}

func TestSettledOrderIsNotRequeued(t *testing.T) {
	r := newRig(t)
	r.read(statuses("A-1,x,ACSC"))
	if err := r.Do(book.Requeue, "a", "x"); !strings.Contains(fmt.Sprint(err), "has not rejected it") {
		t.Fatalf("got %v", err)
	}
	r.expect("SCC")
}

func TestIdOfTwoPayersNeedsItsAccount(t *testing.T) {
	r := newRig(t)
	r.Submit(booktest.Order("b", "x", 999))
	r.CloseAndDeliver()
	r.read(entries("-1,x"))
	r.expect("CCCC ambiguous")
	r.Exec("insert into settlement.participants (code, account) values ('A', '12 34')")
	r.read("account,amount,reference\n1234,-1,x")
	r.expect("SCCC ambiguous")
}

func TestDoubtAboutAnAttemptStopsTheNext(t *testing.T) {
	r := newRig(t)
	r.read(statuses("A-1,,RJCT"))
	r.Must(r.Do(book.Requeue, "a", "x"))
	r.read(entries("-1,x"))
	r.CloseAndDeliver()
	r.expect("RHRR contradiction")
	r.read(camt("1", entry("-2", detail("y"))))
	if err := r.Do(book.Requeue, "a", "y"); !strings.Contains(fmt.Sprint(err), "break 2 is open") {
		t.Fatal(err)
	}
}
