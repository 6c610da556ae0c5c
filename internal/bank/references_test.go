package bank_test

import (
	"testing"

	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/store"
)

const foreignUETR = "0b7f3c1e-52aa-4d09-9c64-7e1d2f8a6b30"

func TestReturnWithAForeignReferenceChangesNoState(t *testing.T) {
	b := newSharedBook(t)
	b.useFormat("pain.001")
	debited := firstDay(paid("", "70"))
	back := func(l line) []string {
		l.amount, l.code = "20", codeReturned
		return these(debited, notice("N1", l))
	}
	const untouched = "SSS unmatched"
	b.check([]fileCase{
		{"another batch", back(line{batch: "ERP-5", order: "y"}), untouched},
		{"another file", back(line{message: "ERP-5", order: "y"}), untouched},
		{"another UETR", back(line{order: "y", uetr: foreignUETR}), untouched},
		{"another UETR beside our batch", back(line{batch: "@-1", order: "y", uetr: foreignUETR}), untouched},
		{"another id beside our batch", back(line{batch: "@-1", order: "w"}), untouched},
		{"another id, and ours in the text", back(line{order: "w", text: "refund of y"}), untouched},
		{"the UETR of our other order", back(line{order: "y", uetr: uetrOf("@-1", "x")}), untouched},
		{"in a table", these(debited, export(cameBack("y", "20").inBatch("ERP-5"))), untouched},
		{"in a pacs.004", these(debited, paymentReturn(returns("y", "20").inBatch("ERP-@"))), untouched},
		{"in a pain.002", these(debited, customerReport(rejects("y", "AC01").inBatch("ERP-@"))), untouched},
		{"in a pacs.002", these(debited,
			interbankReport(answer{batch: "@-1", order: "y", uetr: foreignUETR, status: "RJCT"})), untouched},

		{"all of them ours", back(line{message: "@-1", batch: "@-1", order: "y", uetr: uetrOf("@-1", "y")}),
			"SRS, may pay y"},
	})
}

func TestReferenceIsForeignOnlyIfOurFileCarriedThatField(t *testing.T) {
	banksUETR := line{amount: "-20", batch: "@-1", order: "y", uetr: foreignUETR}
	banksBlock := line{amount: "-20", batch: "BANK-9", order: "y"}
	banksFile := line{amount: "-20", message: "BANK-9", order: "y"}
	b := newSharedBook(t)
	for format, want := range map[string]struct{ uetr, block, file string }{
		"csv":      {uetr: "CSC", block: "CCC unmatched", file: "CSC"},
		"pacs.008": {uetr: "CCC unmatched", block: "CSC", file: "CCC unmatched"},
		"pain.001": {uetr: "CCC unmatched", block: "CCC unmatched", file: "CCC unmatched"},
	} {
		b.useFormat(format)
		b.check([]fileCase{
			{format + ", a UETR", these(firstDay(banksUETR)), want.uetr},
			{format + ", a block", these(firstDay(banksBlock)), want.block},
			{format + ", a file", these(firstDay(banksFile)), want.file},
		})
	}
}

func TestEntryOnAnotherPayersAccountChangesNoState(t *testing.T) {
	b := newSharedBook(t)
	for name, l := range map[string]line{
		"a debit":            paid("x", "10"),
		"the batch's debit":  paid("", "70"),
		"a return":           cameBack("x", "10"),
		"a return with UETR": {amount: "10", code: codeReturned, uetr: uetrOf("@-1", "x")},
	} {
		b.run(name, func(p *payer) {
			other := b.addPayer(p.t)
			p.read(heading{id: "S1", account: other.account}.camt053(l))
			p.expect("CCC unmatched")
			p.equal(p.lastBreak().Difference, "It is on the account of payer "+other.code+", not of @.")
		})
	}
}

func TestReturnByIdAloneMustBeOnTheAccountThatPaid(t *testing.T) {
	b := newSharedBook(t)
	b.orders = []string{"@x 10"}
	elsewhere := heading{id: "N1", account: "NL02ABNA0123456789"}.camt054(cameBack("@x", "10").inBatch(""))
	b.check([]fileCase{{"the directory has the account", these(firstDay(paid("", "10")), elsewhere), "S unmatched"}})
	for name, files := range map[string][]string{
		"only the debit shows it":     {firstDay(paid("", "10")), elsewhere},
		"only a later debit shows it": {elsewhere, firstDay(paid("", "10"))},
	} {
		b.run(name, func(p *payer) {
			b.Exec("update settlement.participants set account = '' where code = $1", p.code)
			p.read(files...)
			p.expect("S unmatched")
		})
	}
}

func TestBankMayChangeTheLetterCase(t *testing.T) {
	b := newSharedBook(t)
	b.orders = []string{"Inv-a 10", "inv-b 20"}
	b.check([]fileCase{
		{"a status", these(customerReport(rejects("INV-A", "AC01"))), "RC, may pay Inv-a"},
		{"an entry", these(firstDay(paid("INV-A", "10"))), "SC"},
		{"a lower-case id alone", these(firstDay(line{amount: "-20", order: "INV-B"})), "CS"},
		{"a mixed-case id alone", these(firstDay(line{amount: "-10", order: "INV-A"})), "SC"},
		{"a text", these(export(line{amount: "-20", text: "PAID INV-B"})), "CS"},
	})
}

func TestIdsThatDifferOnlyInCaseAreNeverGuessedAt(t *testing.T) {
	b := newSharedBook(t)
	b.orders = []string{"KEY 10", "key 10"}
	byUETR := answer{batch: "@-1", order: "KEY", uetr: uetrOf("@-1", "key"), status: "RJCT"}
	back := line{amount: "10", code: codeReturned, batch: "@-1", order: "KEY"}
	backByUETR := back
	backByUETR.uetr = byUETR.uetr
	var cases []fileCase
	for name, write := range statusFormats {
		cases = append(cases,
			fileCase{name + " with none", these(write(rejects("KEY", "AC01"))), "CC ambiguous"})
	}
	b.check(append(cases,
		fileCase{"pain.002 with a UETR", these(customerReport(byUETR)), "CR, may pay key"},
		fileCase{"pacs.002 with a UETR", these(interbankReport(byUETR)), "CR, may pay key"},
		fileCase{"lower case is not the bank's doing", these(customerReport(rejects("key", "AC01"))),
			"CR, may pay key"},
		fileCase{"a return with a UETR", these(firstDay(paid("", "20"), backByUETR)), "SR, may pay key"},
		fileCase{"a return with none", these(firstDay(paid("", "20"), back)), "SS ambiguous"},
	))
}

func TestReferencesAreFoundInFreeText(t *testing.T) {
	b := newSharedBook(t)
	b.orders = []string{"INV/7 10", "po-8 20", "2026 40"}
	inText := func(amount, text string) []string { return these(export(line{amount: amount, text: text})) }
	b.check([]fileCase{
		{"between slashes", inText("-20", "/TRTP/SEPA/EREF/po-8/NAME/Smith"), "CCS"},
		{"after EREF+", inText("-20", "EREF+po-8 SVWZ+March"), "CCS"},
		{"a batch between slashes", inText("-70", "/PREF/@-1/NRTX/3"), "SSS"},
		{"an id that has a slash", inText("-10", "paid INV/7."), "CSC"},
		{"in a camt.053", these(firstDay(line{amount: "-20", text: "/EREF/po-8/"})), "CCS"},
		{"the marked id outranks another", inText("-20", "/EREF/po-8/REMI/with INV/7"), "CCS"},
		{"a year that is also an id", inText("-70", "@-1 of March 2026"), "SSS"},
		{"two orders that come to the amount", inText("-30", "INV/7 and po-8"), "CSS"},
		{"part of a longer word", inText("-20", "po-88"), "CCC unmatched"},
		{"part of a longer batch id", inText("-70", "@-11"), "CCC unmatched"},
	})
}

func TestWordThatCouldBeABatchOrAnOrderIsABreakAboutBoth(t *testing.T) {
	b := newSharedBook(t)
	b.orders = []string{"x 10", "y 20"}
	p := b.addPayer(t)
	p.send()
	p.submit("@-1 30")
	p.send()
	p.read(answerTable(rejects("x", "AC01"), rejects("@-1", "AC01").inBatch("@-2")))
	p.expect("RRC, may pay @-1 x")
	p.read(export(line{amount: "-30", text: "transfer @-1"}))
	p.expect("RRC ambiguous")
}

func TestAnswerAboutASecondAttemptNeedsMoreThanItsId(t *testing.T) {
	b := newSharedBook(t)
	b.orders = []string{"@x 10"}
	debited := firstDay(paid("", "10").inBatch("@-2"))
	back := func(l line) string {
		l.amount, l.code = "10", codeReturned
		return notice("N1", l)
	}
	const returned = "RR, may pay @x"
	for _, c := range []fileCase{
		{"a return with its batch", these(debited, back(line{batch: "@-2", order: "@x"})), returned},
		{"with its batch in the text", these(debited, back(line{order: "@x", text: "from @-2"})), returned},
		{"with its UETR", these(debited, back(line{order: "@x", uetr: uetrOf("@-2", "@x")})), returned},
		{"a pacs.004 with its UETR alone",
			these(debited, paymentReturn(answer{uetr: uetrOf("@-2", "@x"), amount: "10"})), returned},
		{"a return with the id alone", these(debited, back(line{order: "@x"})), "RS ambiguous"},
		{"a pacs.004 with the id alone", these(debited, paymentReturn(returns("@x", "10").inBatch(""))),
			"RS ambiguous"},
		{"a status with the id alone", these(answerTable(rejects("@x", "AC01").inBatch(""))), "RC ambiguous"},
		{"the first rejection once more", these(customerReport(rejects("@x", "AB05"))), "RC"},
		{"one attempt's UETR and the other's batch",
			these(debited, back(line{batch: "@-2", order: "@x", uetr: uetrOf("@-1", "@x")})), "RS unmatched"},
	} {
		b.run(c.name, func(p *payer) {
			p.sendAgain("@-1", "@x")
			p.read(c.files...)
			p.expect(c.want)
		})
	}
}

func TestIdAloneMatchesTheOnlyAttemptThatWasBatched(t *testing.T) {
	b := newSharedBook(t)
	b.orders = []string{"@x 10"}
	byID := rejects("@x", "AC01").inBatch("")
	b.check([]fileCase{
		{"a table", these(answerTable(byID)), "R, may pay @x"},
		{"a pacs.002", these(interbankReport(byID)), "R, may pay @x"},
		{"a pacs.004", these(paymentReturn(returns("@x", "10").inBatch(""))), "R, may pay @x"},
	})
	b.run("a waiting attempt doesn't count", func(p *payer) {
		p.read(answerTable(byID), firstDay(paid("", "10"), cameBack("@x", "10")))
		p.requeue("@x")
		p.read(interbankReport(byID))
		p.expect("RP")
	})
}

func TestEvidenceIsNeverAboutAnAttemptThatWasBatchedLater(t *testing.T) {
	b := newSharedBook(t)
	b.runUnsent("a rejection of a batch that is yet to be made", func(p *payer) {
		p.read(customerReport(rejects("", "AM04")))
		p.send()
		p.read(customerReport(answer{batch: "@-1", status: "ACTC"}))
		p.expect("CCC unmatched")
		p.cantResolve(bank.Resolution{As: store.AsRejected, BatchID: "@-1"}, "made after the bank's file was read")
	})
	b.run("a return by id alone stays with the first attempt", func(p *payer) {
		back := line{amount: "20", code: codeReturned, order: "y", ref: "B2"}
		p.read(intraday(paid("", "70").withRef("B1"), back))
		p.requeue("y")
		p.send()
		p.read(firstDay(paid("", "70").withRef("B1"), back))
		p.expect("SRCS")
	})
}

func TestPayersThatShareAnAccountAreToldApartByTheirBatches(t *testing.T) {
	p := newPayer(t)
	other := p.book.addPayer(t)
	other.send()
	p.book.Exec("update settlement.participants set account = $1", p.account)
	p.read(firstDay(line{amount: "-30", details: []line{paid("x", "10"), paid("y", "20").inBatch(other.fill("@-1"))}}))
	p.expect("SCC")
	other.expect("CSC")
	p.read(notice("N1", line{amount: "-40", order: "z"}))
	p.expect("SCC ambiguous")
	other.expect("CSC ambiguous")
}

func TestUETRInATableSaysWhichOrderIsMeant(t *testing.T) {
	b := newSharedBook(t)
	b.orders = []string{"KEY 10", "key 10"}
	b.check([]fileCase{
		{"a status", these(answerTable(answer{batch: "@-1", order: "KEY", uetr: uetrOf("@-1", "key"), status: "RJCT"})),
			"CR, may pay key"},
		{"an entry", these(export(line{amount: "-10", batch: "@-1", order: "KEY", uetr: uetrOf("@-1", "key")})), "CS"},
	})
}
