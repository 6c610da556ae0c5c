package bank_test

import (
	"strings"
	"testing"

	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

func TestWhatAResolutionDoes(t *testing.T) {
	b := newSharedBook(t)
	yRejected := answerTable(rejects("y", "AB05"))
	unknown := func(amount string) string { return firstDay(line{amount: amount}) }
	as := func(decision store.Decision) bank.Resolution { return bank.Resolution{As: decision} }
	toY, toBatch := bank.Resolution{OrderID: "y", BatchID: "@-1"}, bank.Resolution{BatchID: "@-1"}
	for _, c := range []struct {
		name       string
		files      []string
		resolution bank.Resolution
		want       string
	}{
		{"a debit is assigned to an order", these(unknown("-21")), toY, "CSC"},
		{"to a batch", these(unknown("-70")), toBatch, "SSS"},
		{"to a batch, net and with a charge", these(yRejected, unknown("-51")), toBatch, "SRS, may pay y"},
		{"to a batch, gross", these(yRejected, unknown("-70")), toBatch, "SRS contradiction"},
		{"to another order than the rejected one", these(yRejected, unknown("-40")),
			bank.Resolution{BatchID: "@-1", OrderID: "z"}, "CRS, may pay y"},
		{"to the rejected one", these(yRejected, unknown("-20")), toY, "CRC contradiction"},
		{"to one that has its debit", these(firstDay(paid("y", "20"), line{amount: "-20"})), toY, "CSC contradiction"},
		{"a credit is assigned to an order", these(firstDay(paid("", "70"), line{amount: "18"})), toY,
			"SRS, may pay y"},
		{"a batch's credit is assigned to an order", these(firstDay(paid("", "70"), refund("20"))),
			bank.Resolution{OrderID: "y"}, "SRS, may pay y"},

		{"a debit is not ours", these(yRejected, unknown("-20")), as(store.AsNotOurs), "CRC, may pay y"},
		{"a debit is accepted", these(yRejected, unknown("-20")), as(store.AsAccepted), "CRC, may pay y"},
		{"a debit did not pay the order", these(yRejected, unknown("-20")),
			bank.Resolution{As: store.AsRejected, BatchID: "@-1", OrderID: "y"}, "CRC, may pay y"},
		{"a debit gets only a reason", these(yRejected, unknown("-20")), as(store.OnlyAReason), "CRC"},
		{"a credit with our id is not ours", these(firstDay(paid("y", "20"), line{amount: "20", order: "y"})),
			as(store.AsNotOurs), "CSC"},
		{"a credit with our id is a return", these(firstDay(paid("y", "20"), line{amount: "20", order: "y"})),
			as(store.AsRejected), "CRC, may pay y"},
		{"a short debit paid the order", these(firstDay(paid("y", "19"))), as(store.AsSettled), "CSC"},
		{"a short debit paid the batch", these(yRejected, firstDay(paid("", "49"))), as(store.AsSettled),
			"SRS, may pay y"},
		{"a standing debit paid the order", these(yRejected, firstDay(paid("y", "20"))), as(store.AsSettled), "CSC"},
		{"a standing debit did not", these(yRejected, firstDay(paid("y", "20"))), as(store.AsRejected),
			"CRC, may pay y"},
		{"a pacs.004 of another amount is its return",
			these(firstDay(paid("y", "20")), paymentReturn(returns("y", "19"))), as(store.AsRejected),
			"CRC, may pay y"},
		{"a duplicate was paid", these(answerTable(rejects("", "DU01"))), as(store.AsSettled), "SSS"},
		{"a duplicate was not", these(answerTable(rejects("y", "AM05"))), as(store.AsRejected), "CRC, may pay y"},
		{"a duplicate is accepted", these(answerTable(rejects("y", "AM05"))), as(store.AsAccepted), "CCC"},
		{"one order of a duplicate was not", these(answerTable(rejects("", "DU01"))),
			bank.Resolution{As: store.AsRejected, OrderID: "y"}, "CRC duplicate, may pay y"},
		{"a gateway's id was our batch", these(customerReport(rejects("", "AM04").inBatch("GATE-@"))),
			bank.Resolution{As: store.AsRejected, BatchID: "@-1"}, "RRR, may pay x y z"},
		{"a stray status is not ours", these(customerReport(settles(""), rejects("w", "AC01"))),
			as(store.AsNotOurs), "SSS"},
	} {
		b.run(c.name, func(p *payer) {
			p.read(c.files...)
			p.resolve(c.resolution)
			p.expect(c.want)
			// Any file about the batch has all of its evidence judged again.
			p.read(customerReport(answer{batch: "@-1", status: "ACTC"}))
			p.expect(c.want)
		})
	}
}

func TestResolutionThatCannotBeRightIsRefused(t *testing.T) {
	p := newPayer(t)
	p.read(firstDay(line{amount: "-20"}))
	p.submit("w 20")
	p.send()
	for want, resolution := range map[string]bank.Resolution{
		"say which with --batch or --order":   {As: store.AsSettled},
		`can't be about order "v"`:            {OrderID: "v"},
		`can't be about batch "@-9"`:          {BatchID: "@-9"},
		`can't be about order "w"`:            {OrderID: "w"},
		"made after the bank's file was read": {BatchID: "@-2"},
		"and be not ours or accepted too":     {OrderID: "y", As: store.AsNotOurs},
		"break 99":                            {IDs: []int64{1, 99}, As: store.AsNotOurs},
	} {
		p.cantResolve(resolution, want)
	}
	p.expect("CCCC unmatched")
}

func TestResolutionThatNamesNoAttemptAppliesToTheOnlyOneThatItWouldChange(t *testing.T) {
	b := newSharedBook(t)
	b.orders = []string{"@x 10"}
	debited := firstDay(paid("", "10").inBatch("@-2"))
	for name, file := range map[string]string{
		"an entry": notice("N1", cameBack("@x", "10").inBatch("")),
	} {
		b.run(name, func(p *payer) {
			p.sendAgain("@-1", "@x")
			p.read(debited, file)
			p.resolveAs(store.AsRejected)
			p.expect("RR, may pay @x")
			p.contains(p.order(p.fill("@x")).Reason, "AC01")
		})
	}
	b.run("it would change neither", func(p *payer) {
		p.sendAgain("@-1", "@x")
		p.read(answerTable(rejects("@x", "AB05").inBatch("@-2")), firstDay(line{amount: "-10", order: "@x"}))
		p.resolveAs(store.AsRejected)
		p.expect("RR, may pay @x")
	})
	b.run("it would change either", func(p *payer) {
		p.sendAgain("@-1", "@x")
		p.read(firstDay(line{amount: "-10", order: "@x"}))
		p.cantResolve(bank.Resolution{As: store.AsSettled}, "say which with --batch and --order")
		p.resolve(bank.Resolution{BatchID: "@-2", OrderID: "@x"})
		p.expect("RS")
	})
}

func TestResolutionCanBeCorrected(t *testing.T) {
	b := newSharedBook(t)
	b.run("a break that got only a reason can still settle its orders", func(p *payer) {
		p.read(firstDay(paid("", "69")))
		p.resolveAs(store.OnlyAReason)
		p.expect("CCC")
		p.resolveAs(store.AsSettled)
		p.expect("SSS")
	})
	b.run("an assignment moves to another order", func(p *payer) {
		p.read(firstDay(line{amount: "-15"}))
		p.resolve(bank.Resolution{BatchID: "@-1", OrderID: "x"})
		p.cantResolve(bank.Resolution{BatchID: "@-1", OrderID: "y"}, "pass --correct")
		p.resolve(bank.Resolution{BatchID: "@-1", OrderID: "y", Correct: true})
		p.expect("CSC")
		p.equal(p.book.Text("select order_ids[1] from settlement.resolutions where break_id = $1 order by id",
			p.lastBreak().ID), "x, y")
	})
	b.run("an assignment to a batch is taken back", func(p *payer) {
		p.read(firstDay(line{amount: "-70"}))
		p.resolve(bank.Resolution{BatchID: "@-1"})
		p.resolve(bank.Resolution{As: store.AsNotOurs, Correct: true})
		p.expect("CCC")
		p.equal(p.text("select status from settlement.batches where payer = $1"), "CONSUMED")
	})
	b.run("unpaid becomes paid, and holds the next attempt", func(p *payer) {
		p.read(answerTable(rejects("y", "AM05")))
		p.resolveAs(store.AsRejected)
		p.requeue("y")
		p.resolveAs(store.AsSettled)
		p.expect("CSHC")
		p.fails(p.do(book.Release, "y"), "is settled")
	})
	b.run("not ours becomes only a reason, and the block is back", func(p *payer) {
		p.read(answerTable(rejects("y", "AB05")), firstDay(line{amount: "-20"}))
		p.resolveAs(store.AsNotOurs)
		p.requeue("y")
		p.resolve(bank.Resolution{Correct: true})
		p.expect("CRHC")
		p.fails(p.do(book.Release, "y"), "was closed with only a reason")
	})
	b.run("a return that was taken for ours is not", func(p *payer) {
		p.read(firstDay(paid("y", "20")), paymentReturn(returns("y", "20").inBatch("ERP-@")))
		p.resolve(bank.Resolution{As: store.AsRejected, BatchID: "@-1", OrderID: "y"})
		p.requeue("y")
		p.resolve(bank.Resolution{As: store.AsNotOurs, Correct: true})
		p.expect("CSHC")
	})
	b.run("paid becomes unpaid", func(p *payer) {
		p.read(answerTable(rejects("", "DU01")))
		p.resolveAs(store.AsSettled)
		p.cantResolve(bank.Resolution{As: store.AsRejected}, "pass --correct")
		p.resolve(bank.Resolution{As: store.AsRejected, Correct: true})
		p.expect("RRR, may pay x y z")
		p.expectVerified()
	})
}

func TestResolutionAnswersOnlyTheEvidenceThatCameBeforeIt(t *testing.T) {
	b := newSharedBook(t)
	unknown, short := line{amount: "-20", ref: "B1"}, paid("y", "19").withRef("B1")
	duplicate := answerTable(rejects("y", "AM05"))
	for _, c := range []struct {
		name, first string
		as          store.Decision
		later, want string
	}{
		{"unpaid, and then a debit", duplicate, store.AsRejected, firstDay(paid("y", "20")), "CRC contradiction"},
		{"unpaid, and then a settlement", duplicate, store.AsRejected, interbankReport(settles("y")),
			"CSC contradiction"},
		{"paid, and then its debit", duplicate, store.AsSettled, firstDay(paid("y", "20")), "CSC"},
		{"paid, and then a return", firstDay(short), store.AsSettled, notice("N1", cameBack("y", "20")),
			"CRC, may pay y"},
		{"paid, and then another debit", firstDay(short), store.AsSettled, endOfDay(2, "481", paid("y", "20")),
			"CSC contradiction"},
		{"paid, and then the same entry", intraday(short), store.AsSettled, firstDay(short), "CSC"},
		{"paid, and then the same entry in more detail", export(line{amount: "-19", order: "y", ref: "B1"}),
			store.AsSettled, firstDay(short), "CSC"},
		{"not ours, and then the same entry", intraday(unknown), store.AsNotOurs, firstDay(unknown), "CCC"},
		{"not ours, and then the same entry with our id", intraday(unknown), store.AsNotOurs,
			firstDay(paid("y", "20").withRef("B1")), "CSC"},
		{"only a reason, and then the report that explains it", firstDay(paid("", "50")), store.OnlyAReason,
			answerTable(rejects("y", "AC01")), "SRS, may pay y"},
	} {
		b.run(c.name, func(p *payer) {
			p.read(c.first)
			p.resolveAs(c.as)
			p.read(c.later)
			p.expect(c.want)
		})
	}
}

const countRows = `
	select (select count(*) from settlement.resolutions), (select count(*) from settlement.order_events),
	       (select count(*) from settlement.audit), (select count(*) from settlement.bank_evidence)`

func TestTrialOfAResolutionForecastsItAndStoresNothing(t *testing.T) {
	p := newPayer(t)
	p.read(answerTable(rejects("y", "AB05")))
	p.requeue("y")
	p.read(firstDay(line{amount: "-70"}))
	before := p.book.Text(countRows)

	trial := p.resolve(bank.Resolution{BatchID: "@-1", Trial: true})
	forecast := strings.Join(trial.Forecast(), " ")
	p.equal(forecast, "It would settle 2 orders, BRL 50.00 in all. It would open 1 break.")
	p.equal(p.book.Text(countRows), before)
	p.expect("CRHC unmatched")

	applied := p.resolve(bank.Resolution{BatchID: "@-1"})
	p.equal(strings.Join(applied.Forecast(), " "), forecast)
	p.expect("SRHS contradiction")
	p.equal(p.book.Text("select id from settlement.breaks order by id"), "1, 2")
}

func TestPersonsNoteIsNeverTheBanksReason(t *testing.T) {
	b := newSharedBook(t)
	for reason, file := range map[string]string{
		"AM05":          answerTable(rejects("y", "AM05")),
		"returned AC01": firstDay(paid("y", "20"), cameBack("y", "17")),
		"":              customerReport(answer{batch: "@-1", order: "y", status: "XYZW"}),
	} {
		b.run("the bank's is "+reason, func(p *payer) {
			p.read(file)
			p.resolveAs(store.AsRejected)
			p.expect("CRC, may pay y")
			p.equal(p.order("y").Reason, reason)
			p.equal(p.lastBreak().Resolution, personsNote)
		})
	}
}

func TestResolvingAnUnplacedReturnMessageCountsItsMoney(t *testing.T) {
	b := newSharedBook(t)
	b.orders = []string{"x 10"}
	p := b.addPayer(t)
	p.send()
	p.sendAgain("@-1", "x")
	p.read(firstDay(paid("", "10").inBatch("@-2")), paymentReturn(returns("x", "10").inBatch("")))
	p.resolveAs(store.AsRejected)
	p.expect("RR, may pay x")
	p.contains(p.order("x").Reason, "AC01")
}

func TestCreditAfterAResolutionNeverFreesAnOrderThatMayBePaid(t *testing.T) {
	b := newSharedBook(t)
	debit, back := paid("y", "20"), cameBack("y", "20")
	reversal := line{amount: "20", batch: "@-1", order: "y", isReversal: true}
	debitedTwice := these(firstDay(debit, debit))
	rejectedAndDebited := these(answerTable(rejects("y", "AB05")), firstDay(debit))
	for _, c := range []struct {
		name  string
		files []string
		as    store.Decision
		later []line
		want  string
	}{
		{"one of two debits is reversed", debitedTwice, store.AsSettled, []line{reversal}, "CSC"},
		{"one is returned", debitedTwice, store.AsSettled, []line{back}, "CRC contradiction"},
		{"both are returned", debitedTwice, store.AsSettled, []line{back, back}, "CRC, may pay y"},
		{"a third comes", debitedTwice, store.AsSettled, []line{debit}, "CSC contradiction"},
		{"one of two lump sums is reversed", these(firstDay(paid("", "70"), paid("", "70"))), store.AsSettled,
			[]line{{amount: "70", batch: "@-1", isReversal: true}}, "SSS"},
		{"another file shows the return that it was paid despite", these(firstDay(debit, debit, back)),
			store.AsSettled, []line{back}, "CRC contradiction"},
		{"a statement shows the pacs.004 that it was paid despite",
			these(firstDay(debit, debit), paymentReturn(returns("y", "20"))),
			store.AsSettled, []line{back}, "CRC contradiction"},
		{"the credit that was owed comes", rejectedAndDebited, store.AsRejected, []line{back}, "CRC, may pay y"},
		{"it doesn't undo a new debit too", rejectedAndDebited, store.AsRejected, []line{debit, back},
			"CRC contradiction"},
	} {
		b.run(c.name, func(p *payer) {
			p.read(c.files...)
			p.resolveAs(c.as)
			p.read(notice("N1", c.later...))
			p.expect(c.want)
		})
	}
}
