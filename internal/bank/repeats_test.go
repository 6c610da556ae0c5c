package bank_test

import (
	"testing"

	"example.com/settlebatch/internal/format/bankfile"
)

func TestBanksReferenceProvesARepeatInAnyFormat(t *testing.T) {
	debit := paid("", "70").withRef("B1")
	const want = "SSS; 1 matched, 1 repeat"
	newSharedBook(t).check([]fileCase{
		{"camt.052 and camt.053", these(intraday(debit), firstDay(debit)), want},
		{"camt.054 and camt.053", these(notice("N1", debit), firstDay(debit)), want},
		{"table and camt.053", these(export(debit), firstDay(debit)), want},
		{"two notifications", these(notice("N1", debit), notice("N2", debit)), want},
		{"all four", these(notice("N1", debit), intraday(debit), export(debit), firstDay(debit)),
			"SSS; 1 matched, 3 repeat"},
		{"one has none of our references", these(firstDay(debit), export(line{amount: "-70", ref: "B1"})), want},
		{"a return", these(
			firstDay(debit, cameBack("y", "20").withRef("B2")), notice("N1", cameBack("y", "20").withRef("B2"))),
			"SRS, may pay y; 2 matched, 1 repeat"},
		{"a pending entry is no movement", these(
			intraday(line{amount: "-70", batch: "@-1", pending: true}), firstDay(debit)),
			"SSS; 1 matched, 1 not booked"},
	})
}

func TestPlaceOrRunningBalanceProvesARepeat(t *testing.T) {
	x, y := paid("x", "10"), paid("y", "20")
	after := func(l line, balance string) line {
		l.balance = balance
		return l
	}
	newSharedBook(t).check([]fileCase{
		{"a report that has grown", these(intraday(x), intraday(x, y)), "SSC; 2 matched, 1 repeat"},
		{"tables that overlap", these(export(after(x, "490")), export(after(x, "490"), after(y, "470"))),
			"SSC; 2 matched, 1 repeat"},
		{"a table and a camt.053", these(export(after(y, "470")), firstDay(x, y)), "SSC; 2 matched, 1 repeat"},
		{"a camt.052 with balances", these(heading{id: "I1", opening: "500"}.camt052(x), firstDay(x, y)),
			"SSC; 2 matched, 1 repeat"},
	})
}

func TestSecondDebitThatNothingProvesARepeatIsABreak(t *testing.T) {
	x, whole := paid("x", "10"), paid("", "70")
	const twice = "SCC contradiction"
	cases := []fileCase{
		{"the next day, in a table", these(export(whole), export(whole.onDay(2))), "SSS contradiction"},
		{"the next day, in a camt.053", these(firstDay(x), endOfDay(2, "490", x)), twice},
		{"the next day, with the same reference", these(
			firstDay(x.withRef("B1")), endOfDay(2, "490", x.withRef("B1"))), twice},
		{"another reference in the same place", these(intraday(x.withRef("B1")), intraday(x.withRef("B2"))), twice},
		{"another running balance", these(
			heading{id: "I1", opening: "500"}.camt052(x), heading{id: "I2", opening: "490"}.camt052(x)), twice},
		{"the same balance in two statements of one day", these(
			heading{id: "A", sequence: 1, opening: "500"}.camt053(x, line{amount: "10", code: codeReceived}),
			heading{id: "B", sequence: 2, opening: "500"}.camt053(x)), twice},
		{"another account", these(
			notice("N1", x.withRef("B1")), heading{id: "N1", account: "GB00@"}.camt054(x.withRef("B1"))), twice},
		{"twice in one statement", these(firstDay(x.withRef("B1"), x.withRef("B1"))), twice},
		{"twice in one table", these(export(x, x)), twice},
		{"once in a report and twice in the statement", these(
			intraday(x.withRef("B1")), firstDay(x.withRef("B1"), x.withRef("B1"))), twice},
		{"on its own and in the lump sum", these(firstDay(x, whole)), "SSS contradiction"},
	}
	for _, placeholder := range []string{"", "NONREF", "NOTPROVIDED", "nonref"} {
		debit := x.withRef(placeholder)
		files := these(notice("N1", debit), notice("N2", debit))
		cases = append(cases, fileCase{"reference " + placeholder, files, twice})
	}
	newSharedBook(t).check(cases)
}

func TestEntriesForDifferentOrdersAreNeverRepeats(t *testing.T) {
	b := newSharedBook(t)
	b.orders = []string{"x 10", "y 10"}
	debited := firstDay(paid("", "20").withRef("B0"))
	var cases []fileCase
	for _, ref := range []string{"NONREF", "NOTPROVIDED", "", "B1"} {
		cases = append(cases, fileCase{
			"two returns with the reference " + ref,
			these(debited, notice("N1", cameBack("x", "10").withRef(ref)),
				notice("N2", cameBack("y", "10").withRef(ref))),
			"RR, may pay x y; 3 matched",
		})
	}
	b.check(append(cases,
		fileCase{"the same place in notifications of one id",
			these(notice("N1", paid("x", "10")), notice("N1", paid("y", "10"))), "SS; 2 matched"},
		fileCase{"named in the text alone", these(
			export(line{amount: "-10", ref: "B1", text: "to x"}), export(line{amount: "-10", ref: "B1", text: "to y"})),
			"SS; 2 matched"},
	))
}

func TestBanksReferenceIsUniqueOnlyWithinItsAccount(t *testing.T) {
	b := newSharedBook(t)
	for name, write := range statementFormats {
		b.run(name, func(north *payer) {
			south := b.addPayer(north.t)
			south.send()
			for _, p := range []*payer{north, south} {
				p.read(write(line{amount: "-10", order: "x", ref: "0001"}))
				p.expect("SCC")
				p.expectCounts("1 matched")
			}
		})
	}
}

// Two debits and one return leave a debit standing, however many files show the return.
func TestReturnThatTwoFilesShowCountsOnce(t *testing.T) {
	debits := firstDay(paid("x", "10").withRef("B1"), paid("x", "10").withRef("B2"))
	back := cameBack("x", "10")
	const standing = "RCC contradiction"
	newSharedBook(t).check([]fileCase{
		{"with a reference", these(debits, notice("N1", back.withRef("B3")), export(back.withRef("B3"))), standing},
		{"with none", these(debits, notice("N1", back), export(back)), standing},
		{"a pacs.004 and an entry", these(debits, paymentReturn(returns("x", "10")), notice("N1", back)), standing},
		{"two returns are two", these(debits, notice("N1", back.withRef("B3")), notice("N2", back.withRef("B4"))),
			"RCC, may pay x"},
	})
}

func TestLumpSumAndItsDetailsAreOneMovement(t *testing.T) {
	details := []line{paid("x", "10"), paid("y", "20"), paid("z", "40")}
	inOneEntry := notice("N1", line{amount: "-70", code: codeSent, ref: "B1", details: details})
	oneByOne := notice("N1", details[0].withRef("B1-1"), details[1].withRef("B1-2"), details[2].withRef("B1-3"))
	bare := line{amount: "-70", code: codeSent, ref: "B1", detailsIn: "N1"}
	named := paid("", "70").withRef("B1")
	returned := line{amount: "30", code: codeReturned, ref: "B2", detailsIn: "N2"}
	newSharedBook(t).check([]fileCase{
		{"one entry with details", these(inOneEntry, firstDay(bare)), "SSS; 1 matched, 1 repeat"},
		{"an entry for each order", these(oneByOne, firstDay(bare)), "SSS; 3 matched, 1 repeat"},
		{"the lump sum names the batch", these(oneByOne, firstDay(bare.inBatch("@-1"))), "SSS; 3 matched, 1 repeat"},
		{"it points to no notification", these(oneByOne, firstDay(named)), "SSS; 3 matched, 1 repeat"},
		{"it is in a table", these(oneByOne, export(named)), "SSS; 3 matched, 1 repeat"},
		{"it is in a camt.052 too", these(intraday(bare), oneByOne, firstDay(bare)), "SSS"},
		{"a notification for each order", these(
			notice("N1", details[0]), notice("N2", details[1]), notice("N3", details[2]), firstDay(named)), "SSS"},
		{"details of a net debit", these(
			notice("N1", details[0], details[2]), firstDay(line{amount: "-50", batch: "@-1", detailsIn: "N1"})), "SCS"},
		{"returns in one sum", these(
			firstDay(named, returned), notice("N2", cameBack("x", "10"), cameBack("y", "20"))), "RRS, may pay x y"},
		{"returns in one sum that points to no notification", these(
			firstDay(named, refund("30")), notice("N2", cameBack("x", "10"), cameBack("y", "20"))), "RRS, may pay x y"},
		{"one entry with details, and no reference of the bank's",
			these(notice("N1", line{amount: "-70", details: details}), firstDay(paid("", "70"))), "SSS"},

		{"the details have not come", these(firstDay(bare)), "CCC unmatched; 1 break"},
		{"the details come to less", these(firstDay(bare), notice("N1", details[:2]...)), "SSC unmatched"},
		{"a second lump sum is a second debit", these(oneByOne, firstDay(named, named.withRef("B2"))),
			"SSS contradiction"},
		{"so is one on the next day", these(oneByOne, firstDay(named), endOfDay(2, "430", named.withRef("B2"))),
			"SSS contradiction"},
		{"so is one that points to the same notification",
			these(oneByOne, firstDay(bare), endOfDay(2, "430", bare.withRef("B2").inBatch("@-1"))),
			"SSS contradiction"},
		{"so is one beside its orders in a statement", these(firstDay(append(details, named)...)), "SSS contradiction"},
	})
}

func TestFileThatIsReadAgainChangesNothing(t *testing.T) {
	p := newPayer(t)
	files := these(
		customerReport(rejects("x", "AC01")), paymentReturn(returns("y", "20")),
		firstDay(paid("", "60"), cameBack("y", "20"), line{amount: "-3", text: "unknown"}))
	p.read(files...)
	const rows = `
		select (select count(*) from settlement.bank_evidence), (select count(*) from settlement.order_events),
		       (select count(*) from settlement.breaks)`
	before := p.book.Text(rows)
	for i, file := range files {
		if !p.read(file).AlreadyRead {
			t.Errorf("file %d was not known again", i+1)
		}
	}
	p.equal(p.book.Text(rows), before)
	p.expect("RRS unmatched, may pay x y")
}

func TestFilesThatAreReadTogetherAreComparedToo(t *testing.T) {
	p := newPayer(t)
	debit := paid("", "50").withRef("B1")
	contents := these(firstDay(debit), intraday(debit), firstDay(debit), answerTable(rejects("y", "AC01")))
	var files []bankfile.File
	for _, content := range contents {
		files = append(files, p.parse(content, bankfile.Options{}))
	}
	p.readTogether(files...)
	p.expect("SRS, may pay y")
	p.expectCounts("1 matched, 1 repeat")
	if all := p.breaks(); len(all) > 0 {
		t.Errorf("breaks were opened on the way: %+v", all)
	}
}

func TestLumpSumThatPointsToItsDetailsNeedNotAgreeWithThemInAll(t *testing.T) {
	details := notice("N1", paid("x", "10"), paid("y", "20"), paid("z", "40"))
	lump := line{amount: "-70", batch: "@-1", detailsIn: "N1"}
	withCharge := line{amount: "-71", charge: "1", batch: "@-1", detailsIn: "N1"}
	newSharedBook(t).check([]fileCase{
		{"it has a charge", these(details, firstDay(withCharge)), "SSS"},
		{"it is booked a day later", these(details, endOfDay(2, "500", lump)), "SSS"},
	})
}

func TestReversalOfADebitThatTwoFilesMayShowIsABreak(t *testing.T) {
	debit, reversal := paid("y", "20"), line{amount: "20", batch: "@-1", order: "y", isReversal: true}
	newSharedBook(t).check([]fileCase{
		{"nothing tells the debits apart", these(notice("N1", debit), firstDay(debit, reversal)), "CSC contradiction"},
		{"their references do",
			these(notice("N1", debit.withRef("B1")), firstDay(debit.withRef("B2"), reversal)), "CSC"},
	})
}

func TestPartsOfALumpSumThatMayBeOneAreNotAddedUp(t *testing.T) {
	half := paid("", "35")
	newSharedBook(t).check([]fileCase{
		{"in one statement they are two", these(firstDay(half, half)), "SSS"},
		{"in two files they may be one", these(notice("N1", half), firstDay(half)),
			"CCC amount_differs amount_differs"},
	})
}
