package bank_test

import (
	"testing"

	"example.com/settlebatch/internal/store"
)

func TestBreakSaysWhatWasSentWhatTheBankSaidAndTheDifference(t *testing.T) {
	b := newSharedBook(t)
	const orderY, batch = `Order "y" of batch @-1, for BRL 20.00.`, "Batch @-1, with 3 orders for BRL 70.00."
	yRejected := answerTable(rejects("y", "AC04"))
	for _, c := range []struct {
		name  string
		files []string
		// bankSaid is a part of what the break says.
		orderID, sent, bankSaid, difference string
	}{
		{"an order's debit is short", these(firstDay(paid("y", "2"))),
			"y", orderY, "A debit of BRL 2.00 on 2026-03-21, in entry 1 of file1", "It is BRL 18.00 short."},
		{"the text names the order", these(export(line{amount: "-20.50", text: "@-1 y"})),
			"y", orderY, `text "@-1 y"`, "It is BRL 0.50 too much."},
		{"one detail is off", these(firstDay(line{amount: "-31", details: []line{paid("x", "10"), paid("y", "21")}})),
			"y", orderY, "A debit of BRL 21.00", "It is BRL 1.00 too much."},
		{"a charge explains part", these(firstDay(line{amount: "-23", order: "y", charge: "2"})),
			"y", orderY, "with a charge of BRL 2.00", "It is BRL 1.00 too much."},
		{"the batch's debit is short", these(firstDay(paid("", "69"))),
			"", batch, "A debit of BRL 69.00", "It is BRL 1.00 short."},
		{"a net debit is short", these(yRejected, firstDay(paid("", "49"))),
			"", batch, "A debit of BRL 49.00", "It is BRL 1.00 short."},
		{"the report that makes it net comes later", these(firstDay(paid("", "49")), yRejected),
			"", batch, "A debit of BRL 49.00", "It is BRL 1.00 short."},
		{"a refund is short", these(yRejected, firstDay(paid("", "70"), refund("17"))),
			"", batch, "A return of BRL 17.00", "It is BRL 3.00 short."},
		{"a return is short", these(firstDay(paid("", "70"), cameBack("y", "17"))),
			"y", orderY, "A return of BRL 17.00 on 2026-03-21 with the reason AC01", "It is BRL 3.00 short."},
		{"a status has another amount",
			these(customerReport(answer{batch: "@-1", order: "y", status: "ACSC", amount: "20.01"})),
			"y", orderY, `amount "BRL 20.01"`, "It is BRL 0.01 too much."},
		{"a gross debit stands", these(yRejected, firstDay(paid("", "70"))),
			"y", orderY, "rejected with the reason AC04", "BRL 20.00 has left the account, and has not come back."},
		{"an order is debited twice", these(firstDay(paid("y", "20"), paid("y", "20"))),
			"y", orderY, "in entry 2 of file1", "BRL 20.00 too much has left the account."},
		{"nothing is ours", these(firstDay(line{amount: "-9", party: "Someone"})),
			"", "Nothing with these references.", `other party "Someone"`, "All of it, BRL 9.00, is unaccounted for."},
	} {
		b.run(c.name, func(p *payer) {
			p.read(c.files...)
			k := p.onlyOpenBreak()
			p.equal(k.OrderID, c.orderID)
			p.equal(k.Sent, c.sent)
			p.contains(k.BankSaid, c.bankSaid)
			p.equal(k.Difference, c.difference)
			if k.LikelyCause == "" || k.NextStep == "" {
				p.t.Errorf("its likely cause is %q, and its next step %q", k.LikelyCause, k.NextStep)
			}
		})
	}
}

func (p *payer) onlyOpenBreak() store.Break {
	p.t.Helper()
	open := p.openBreaks()
	if len(open) != 1 {
		p.t.Fatalf("%d breaks are open, want one: %+v", len(open), open)
	}
	return open[0]
}

func TestOneCauseGivesOneBreak(t *testing.T) {
	whole := paid("", "70")
	short, unknown := paid("y", "19").withRef("B1"), line{amount: "-9", ref: "B1"}
	newSharedBook(t).check([]fileCase{
		{"a batch is debited twice", these(firstDay(whole, whole)), "SSS contradiction"},
		{"a rejected batch is debited", these(customerReport(rejects("", "AM04")), firstDay(whole)),
			"RRR contradiction"},
		{"a batch is both settled and rejected",
			these(customerReport(rejects("", "AM04")), interbankReport(settles(""))), "SSS contradiction"},
		{"a duplicate file lists its orders", these(customerReport(
			rejects("", "DU01").ofFile(), rejects("x", "DU01"), rejects("y", "DU01"), rejects("z", "DU01"))),
			"CCC duplicate"},
		{"two reports refuse one duplicate",
			these(customerReport(rejects("y", "AM05")), answerTable(rejects("y", "DUPL"))), "CCC duplicate"},
		{"three files show one short debit", these(notice("N1", short), intraday(short), firstDay(short)),
			"CCC amount_differs; 2 repeat, 1 break"},
		{"two files show one unknown debit", these(export(unknown), firstDay(unknown)), "CCC unmatched"},
		{"a rejected order's refund is short",
			these(answerTable(rejects("y", "AC01")), firstDay(whole, cameBack("y", "19"))), "SRS amount_differs"},
	})
}

func TestLaterEvidenceClosesABreakAndSaysWhy(t *testing.T) {
	b := newSharedBook(t)
	yRejected := answerTable(rejects("y", "AC01"))
	for _, c := range []struct {
		name       string
		files      []string
		later, why string
	}{
		{"a report explains a net debit", these(firstDay(paid("", "50"))), yRejected,
			"After file2, it now matches batch @-1."},
		{"a refund follows a gross debit", these(yRejected, firstDay(paid("", "70"))), endOfDay(2, "430", refund("20")),
			"After file3, the bank's answers now agree with the book."},
		{"a second debit is reversed", these(firstDay(paid("y", "20"), paid("y", "20"))),
			endOfDay(2, "460", line{amount: "20", order: "y", isReversal: true}),
			"After file2, the bank's answers now agree with the book."},
		{"a fuller file shows the entry", these(export(line{amount: "-20", ref: "B1"})),
			firstDay(paid("y", "20").withRef("B1")), "After file2, it is the same movement as entry 1 of file2."},
		{"the lost statement comes", these(firstDay(), endOfDay(3, "480")), endOfDay(2, "500", paid("y", "20")),
			"After file3, the statements now follow on here."},
	} {
		b.run(c.name, func(p *payer) {
			p.read(c.files...)
			opened := p.onlyOpenBreak()
			outcome := p.read(c.later)
			closed := p.lastBreak()
			if closed.ID != opened.ID || !closed.Explained || closed.Blocks || outcome.ExplainedBreaks != 1 {
				p.t.Fatalf("break %d has become %+v", opened.ID, closed)
			}
			p.equal(closed.Resolution, c.why)
		})
	}
}

func TestBreakKeepsItsIdWhileMoreEvidenceComes(t *testing.T) {
	p := newPayer(t)
	short := paid("", "49").withRef("B1")
	p.read(intraday(short))
	id := p.onlyOpenBreak().ID
	for i, file := range these(answerTable(rejects("y", "AC01")), firstDay(short), answerTable(settles("x"))) {
		p.read(file)
		if all := p.breaks(); len(all) != 1 || all[0].ID != id || all[0].ResolvedAt != nil {
			t.Fatalf("after %d more files the breaks are %+v, want only break %d, open", i+1, all, id)
		}
	}
}

func TestBreakKeepsItsIdWhenAFullerFileShowsItsEntry(t *testing.T) {
	p := newPayer(t)
	p.read(export(line{amount: "-19", ref: "B1", order: "y"}))
	id := p.onlyOpenBreak().ID
	p.read(firstDay(paid("y", "19").withRef("B1")))
	if got := p.onlyOpenBreak().ID; got != id {
		t.Fatalf("break %d has become break %d", id, got)
	}
}

func TestBreakAboutTheRestOfABatchQuotesWhatWasStillOwed(t *testing.T) {
	p := newPayer(t)
	p.read(firstDay(paid("x", "10"), paid("", "59")))
	p.equal(p.onlyOpenBreak().Difference, "It is BRL 1.00 short.")
}

func TestBreakQuotesAllOfTheDebitsThatAreTooMany(t *testing.T) {
	p := newPayer(t)
	p.read(firstDay(paid("y", "20"), paid("y", "20"), paid("y", "20")))
	p.contains(p.onlyOpenBreak().Difference, "BRL 40.00")
}

func TestAnotherSystemsBatchIsOneBreak(t *testing.T) {
	theirs := func(id string) answer { return rejects(id, "AC01").inBatch("ERP-@") }
	newSharedBook(t).check([]fileCase{
		{"its report", these(customerReport(theirs("").ofFile(), theirs(""), theirs("e1"), theirs("e2"))),
			"CCC unmatched"},
		{"its lump sum", these(firstDay(line{amount: "-6", batch: "ERP-5", details: []line{
			{amount: "-1", order: "e1"}, {amount: "-2", order: "e2"}, {amount: "-3", order: "e3"},
		}})), "CCC unmatched"},
	})
}

func TestBreakClosedWithAReasonStillBlocksWhenAFullerFileShowsItsEntry(t *testing.T) {
	p := newPayer(t)
	p.read(answerTable(rejects("y", "AB05")), export(line{amount: "-19", ref: "B1", order: "y"}))
	p.resolveAs(store.OnlyAReason)
	p.read(firstDay(paid("y", "19").withRef("B1")))
	p.expect("CRC")
	p.resolveAs(store.AsNotOurs)
	p.expect("CRC, may pay y")
}
