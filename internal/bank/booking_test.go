package bank_test

import (
	"testing"

	"example.com/settlebatch/internal/report/lookup"
)

// refund is a credit that names only the first batch.
func refund(amount string) line { return line{amount: amount, code: codeReturned, batch: "@-1"} }

func TestGrossAndNetBookingGiveTheSameStates(t *testing.T) {
	b := newSharedBook(t)
	b.orders = []string{"x 30", "y 30"}
	rejected := customerReport(rejects("y", "AC01"))
	with := func(statement string) []string { return these(rejected, statement) }
	const want = "SR, may pay y"
	b.check([]fileCase{
		{"net, as a lump sum", with(firstDay(paid("", "30"))), want},
		{"net, as single entries", with(firstDay(paid("x", "30"))), want},
		{"gross, and a credit for the batch", with(firstDay(paid("", "60"), refund("30"))), want},
		{"gross, and a credit for the order", with(firstDay(paid("", "60"), cameBack("y", "30"))), want},
		{"gross, as single entries", with(intraday(paid("x", "30"), paid("y", "30"), refund("30"))), want},
		{"gross, with the credit on the next day",
			these(rejected, firstDay(paid("", "60")), endOfDay(2, "440", refund("30"))), want},
		{"gross, and money received for the order",
			with(firstDay(paid("", "60"), line{amount: "30", code: codeReceived, order: "y"})), want},
		{"gross, and a reversal", with(firstDay(paid("", "60"), line{amount: "30", batch: "@-1", isReversal: true})),
			want},
		{"gross, in a table's text",
			with(export(line{amount: "-60", text: "Bulk @-1"}, line{amount: "30", text: "Back from @-1 y"})), want},
		{"gross, and no credit yet", with(firstDay(paid("", "60"))), "SR contradiction"},
		{"gross, and the other order comes back", with(firstDay(paid("", "60"), cameBack("x", "30"))),
			"RR contradiction, may pay x"},
		{"net, and then the other order comes back", with(firstDay(paid("", "30"), cameBack("x", "30"))),
			"RR, may pay x y"},
	})
}

func TestCreditThatNamesOnlyABatchIsNeverGuessedAt(t *testing.T) {
	b := newSharedBook(t)
	b.orders = []string{"x 10", "y 10", "z 40"}
	gross := paid("", "60")
	xAndY := customerReport(rejects("x", "AC01"), rejects("y", "AC04"))
	b.check([]fileCase{
		{"all that was rejected", these(xAndY, firstDay(gross, refund("20"))), "RRS, may pay x y"},
		{"what is left of that", these(xAndY, firstDay(gross, cameBack("x", "10"), refund("10"))), "RRS, may pay x y"},
		{"the whole debit", these(firstDay(gross, refund("60"))), "RRR, may pay x y z"},
		{"half of what was rejected", these(xAndY, firstDay(gross, refund("10"))), "RRS amount_differs"},
		{"an order that was not rejected", these(firstDay(gross, refund("40"))), "SSS amount_differs"},
		{"a rejected order that was never debited",
			these(customerReport(rejects("x", "AC01")), firstDay(paid("", "50"), refund("10"))), "RSS amount_differs"},
		{"the refund twice", these(customerReport(rejects("x", "AC01")), firstDay(gross, refund("10"), refund("10"))),
			"RSS amount_differs"},
		{"a debit that some orders happen to come to", these(firstDay(paid("", "50"))), "CCC amount_differs"},
	})
}

func TestPaymentComesBackInAnyFormat(t *testing.T) {
	debited := endOfDay(1, "500", paid("", "70"))
	back := cameBack("y", "20").onDay(2)
	const want = "SRS, may pay y"
	newSharedBook(t).check([]fileCase{
		{"a pacs.004 after a settlement", these(interbankReport(settles("")), paymentReturn(returns("y", "20"))), want},
		{"a pacs.004 after the order's own settlement",
			these(interbankReport(settles("y")), paymentReturn(returns("y", "20"))), "CRC, may pay y"},
		{"a pacs.004 after a debit", these(debited, paymentReturn(returns("y", "20"))), want},
		{"a pacs.004 and its credit", these(debited, paymentReturn(returns("y", "20")), endOfDay(2, "430", back)),
			want},
		{"a pacs.004 of the whole file", these(debited, paymentReturn(returns("", "70"))), "RRR, may pay x y z"},
		{"a pacs.004 of another amount", these(debited, paymentReturn(returns("y", "19"))), "SSS amount_differs"},
		{"a camt.052", these(debited, intraday(back)), want},
		{"a table", these(debited, export(back)), want},
		{"money received, with a return's reason",
			these(debited, notice("N1", line{amount: "20", code: codeReceived, order: "y", reason: "AC04"})), want},
		{"a rejection after a debit is not a return", these(debited, interbankReport(rejects("y", "AC04"))),
			"SRS contradiction"},
	})
}

func (p *payer) order(id string) lookup.Story {
	p.t.Helper()
	story, err := lookup.OrderHistory(p.t.Context(), p.book.Pool, p.code, id)
	p.must(err)
	return story
}

func TestChargesAndExchangeAreKeptBesideTheOrder(t *testing.T) {
	b := newSharedBook(t)
	inDollars := heading{id: "S1", opening: "USD 100"}
	const returned = "CRC, may pay y"
	for _, c := range []struct {
		name                    string
		files                   []string
		want, charges, bookedAs string
	}{
		{"a charge inside the debit", these(firstDay(line{amount: "-23", order: "y", charge: "3"})), "CSC", "BRL 3.00",
			""},
		{"a debit above the instructed amount",
			these(intraday(line{amount: "-23", order: "y", instructed: "20"})), "CSC", "BRL 3.00", ""},
		{"a charge that is booked apart", these(firstDay(
			line{amount: "-20", order: "y"}, line{amount: "-3", order: "y", code: codeFee})), "CSC", "BRL 3.00", ""},
		{"a charge that two files show", these(
			intraday(line{amount: "-23", order: "y", charge: "3", ref: "B1"}),
			firstDay(line{amount: "-23", order: "y", charge: "3", ref: "B1"})), "CSC", "BRL 3.00", ""},
		{"a charge on one detail", these(firstDay(line{amount: "-33", details: []line{
			paid("x", "10"), {amount: "-20", order: "y", charge: "3"},
		}})), "SSC", "BRL 3.00", ""},
		{"another currency",
			these(inDollars.camt053(line{amount: "USD -3.70", order: "y", instructed: "20"})), "CSC", "", "USD 3.70"},
		{"another currency and a charge", these(inDollars.camt053(
			line{amount: "USD -4.20", order: "y", instructed: "20", charge: "USD 0.50"})), "CSC", "USD 0.50",
			"USD 4.20"},
		{"a return at another rate", these(inDollars.camt053(
			line{amount: "USD -3.70", order: "y", instructed: "20"},
			line{amount: "USD 3.55", order: "y", instructed: "20", reason: "AC04"})), returned, "", "USD 3.70"},
		{"a return less a fee", these(firstDay(
			paid("y", "20"), line{amount: "18", order: "y", instructed: "20", reason: "AC04"})), returned, "BRL 2.00",
			""},
		{"a return that states only its fee", these(firstDay(
			paid("y", "20"), line{amount: "18", order: "y", charge: "2", reason: "AC04"})), returned, "BRL 2.00", ""},
		{"a return of a debit that had a charge", these(firstDay(
			line{amount: "-23", order: "y", charge: "3"}, cameBack("y", "20"))), returned, "BRL 3.00", ""},
		{"a pacs.004 less a fee", these(firstDay(paid("y", "20")),
			paymentReturn(answer{batch: "@-1", order: "y", amount: "20", returned: "18"})), returned, "BRL 2.00", ""},
	} {
		b.run(c.name, func(p *payer) {
			p.read(c.files...)
			p.expect(c.want)
			y := p.order("y")
			p.equal(y.Charges, c.charges)
			p.equal(y.BookedAs, c.bookedAs)
		})
	}
}

func TestInstructedAmountIsComparedFirst(t *testing.T) {
	debit := func(l line) []string {
		l.batch = "@-1"
		return these(notice("N1", l))
	}
	const differs = "CCC amount_differs"
	newSharedBook(t).check([]fileCase{
		{"a lump sum with a charge", debit(line{amount: "-71.50", charge: "1.50"}), "SSS"},
		{"a lump sum in another currency", debit(line{amount: "USD -13", instructed: "70"}), "SSS"},
		{"booked as ours, and instructed as less", debit(line{amount: "-20", order: "y", instructed: "19"}), differs},
		{"another currency, and instructed as less", debit(line{amount: "USD -20", order: "y", instructed: "19"}),
			differs},
		{"another currency, and not instructed", debit(line{amount: "USD -3.70", order: "y"}), differs},
		{"a charge that is not stated", debit(line{amount: "-23", order: "y"}), differs},
		{"a charge that explains only part", debit(line{amount: "-23", order: "y", charge: "2"}), differs},
		{"a return less a fee that is not stated", these(firstDay(paid("y", "20"), cameBack("y", "18"))),
			"CSC amount_differs"},
	})
}

func TestPayeeCheckShowsOnTheOrderAndDecidesNothing(t *testing.T) {
	b := newSharedBook(t)
	checked := func(id, code string) answer { return answer{batch: "@-1", order: id, status: code} }
	for _, c := range []struct {
		name        string
		answers     []answer
		want, shown string
	}{
		{"all match", []answer{checked("", "RCVC").ofFile()}, "CCC", ""},
		{"it matches", []answer{checked("y", "RCVC")}, "CCC", ""},
		{"another doesn't", []answer{checked("", "RVCM"), checked("x", "RVNM")}, "CCC", ""},
		{"no match", []answer{checked("", "RVCM").ofFile(), checked("y", "RVNM")}, "CCC", "RVNM"},
		{"a close match", []answer{checked("y", "RVMC")}, "CCC", "RVMC"},
		{"no check was possible", []answer{checked("", "RVNA")}, "CCC", "RVNA"},
	} {
		b.run(c.name, func(p *payer) {
			p.read(customerReport(c.answers...))
			p.expect(c.want)
			p.read(firstDay(paid("", "70")))
			p.expect("SSS")
			shown := p.order("y").PayeeCheck
			p.equal(shown[:min(len(shown), len("RVNM"))], c.shown)
		})
	}
}

func TestOrdersOwnPayeeCheckOutranksThatOfItsBatch(t *testing.T) {
	p := newPayer(t)
	checked := func(id, code string) answer { return answer{batch: "@-1", order: id, status: code} }
	p.read(customerReport(checked("", "RVNM"), checked("x", "RVNM"), checked("y", "RCVC")))
	p.contains(p.order("x").PayeeCheck, "RVNM")
	p.equal(p.order("y").PayeeCheck, "")
}

func TestReturnMessageExplainsACreditThatIsLessItsFee(t *testing.T) {
	message := paymentReturn(answer{batch: "@-1", order: "y", amount: "20", returned: "18"})
	statement := firstDay(paid("y", "20"), cameBack("y", "18"))
	newSharedBook(t).check([]fileCase{{"a pacs.004", these(message, statement), "CRC, may pay y"}})
}
