package bank_test

import (
	"strings"
	"testing"

	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

func TestRejectionAsADuplicateIsABreakAtEveryLevel(t *testing.T) {
	because := func(id, reason string) answer { return answer{batch: "@-1", order: id, reason: reason} }
	const inDoubt = "CCC duplicate"
	cases := []fileCase{
		{"status on the block, reason on the order", these(customerReport(rejects("", ""), because("y", "AM05"))),
			inDoubt},
		{"status on the file, reason on the order",
			these(interbankReport(rejects("", ""), because("y", "AM05"))), inDoubt},
		{"status on the file, reason on the block",
			these(customerReport(rejects("", "").ofFile(), because("", "DU02"))), inDoubt},
		{"status on the block, reason on the file",
			these(customerReport(rejects("", ""), because("", "DU01").ofFile())), inDoubt},
		{"status on the order, reason on the file",
			these(customerReport(rejects("y", ""), because("", "DU01").ofFile())), inDoubt},
		{"status on the order, reason on a block that is partly rejected",
			these(customerReport(rejects("y", ""), answer{status: "PART", reason: "AM05"})), inDoubt},
		{"the order has another reason than its file",
			these(customerReport(rejects("", "DU01").ofFile(), rejects("y", "AC01"))), inDoubt},
		{"a pacs.004", these(paymentReturn(answer{batch: "@-1", order: "y", amount: "20", reason: "AM05"})), inDoubt},
		{"a return in a statement",
			these(firstDay(paid("y", "20"), line{amount: "20", batch: "@-1", order: "y", reason: "DUPL"})),
			"CSC duplicate"},
		{"beside a plain rejection in another report",
			these(answerTable(rejects("y", "AM05")), customerReport(rejects("y", "AC01"))), "CRC duplicate"},
		{"another order's plain rejection stands",
			these(customerReport(rejects("x", "AC01"), rejects("y", "AM05"))), "RCC duplicate, may pay x"},
	}
	plain := customerReport(rejects("y", "NARR"))
	for name, more := range map[string]string{
		"as a second reason":      "</StsRsnInf><StsRsnInf>" + nested("Rsn/Cd", "AM05"),
		"in the words beside one": tag("AddtlInf", "duplicate of an earlier payment"),
	} {
		report := strings.Replace(plain, "</StsRsnInf>", more+"</StsRsnInf>", 1)
		cases = append(cases, fileCase{name, these(report), inDoubt})
	}
	for name, write := range statusFormats {
		cases = append(cases,
			fileCase{name + " of an order", these(write(rejects("y", "AM05"))), inDoubt},
			fileCase{name + " of a batch", these(write(rejects("", "DU01"))), inDoubt})
	}
	for _, reason := range []string{
		"DU02", "DU03", "DU04", "DU05", "DUPL", "RF01", "Duplicate payment", "File already processed",
		"Message ID is not unique", "Doppeleinreichung", "Fichier en doublon", "Déjà reçu", "Arquivo já processado",
	} {
		cases = append(cases, fileCase{reason, these(answerTable(rejects("y", reason))), inDoubt})
	}
	newSharedBook(t).check(cases)
}

func TestPaymentOfTheFirstCopyExplainsADuplicate(t *testing.T) {
	file, order := customerReport(rejects("", "DU01").ofFile()), customerReport(rejects("y", "AM05"))
	copyBack := line{amount: "20", batch: "@-1", order: "y", reason: "AM05"}
	newSharedBook(t).check([]fileCase{
		{"the batch is debited", these(file, firstDay(paid("", "70"))), "SSS"},
		{"the batch is reported settled", these(file, answerTable(settles(""))), "SSS"},
		{"the order is debited", these(order, firstDay(paid("y", "20"))), "CSC"},
		{"one of two debits comes back", these(firstDay(paid("y", "20"), paid("y", "20"), copyBack)), "CSC"},
		{"a gross debit doesn't show that the order was paid", these(order, firstDay(paid("", "70"))), "SSS duplicate"},
		{"nor does the credit for it show that it wasn't",
			these(order, firstDay(paid("", "70"), line{amount: "20", batch: "@-1", code: codeReturned})),
			"SRS duplicate"},
	})
}

func TestRejectionBeforeDeliveryIsNoProof(t *testing.T) {
	b := newSharedBook(t)
	early := map[string]string{
		"pacs.004":                paymentReturn(returns("y", "20")),
		"a return in a statement": firstDay(paid("y", "20"), cameBack("y", "20")),
	}
	for name, write := range statusFormats {
		early[name+" of an order"] = write(rejects("y", "AC01"))
		early[name+" of a batch"] = write(rejects("", "FF01"))
	}
	for name, file := range early {
		b.runUnsent(name, func(p *payer) {
			b.CloseOffline()
			p.read(file)
			p.expectNoWayToPay("y")
			p.cantResolve(bank.Resolution{As: store.AsRejected}, "batch @-1 is not known to be delivered")
			p.send()
			p.expectNoWayToPay("y")
			p.equal(p.lastBreak().Kind, "early_rejection")
			p.resolveAs(store.AsRejected)
			p.requeue("y")
		})
	}
}

func TestWhatFollowsAnEarlyRejection(t *testing.T) {
	b := newSharedBook(t)
	for _, c := range []fileCase{
		{"nothing", nil, "CCC early_rejection"},
		{"the same file again", these(answerTable(rejects("", "no file came"))), "CCC early_rejection"},
		{"the batch is paid", these(firstDay(paid("", "70"))), "SSS"},
		{"it is rejected again", these(customerReport(rejects("", "AM04"))), "RRR, may pay x y z"},
		{"one order is rejected again", these(customerReport(rejects("y", "AC01"))), "CRC early_rejection, may pay y"},
	} {
		b.runUnsent(c.name, func(p *payer) {
			b.CloseOffline()
			p.read(answerTable(rejects("", "no file came")))
			p.expect("BBB early_rejection")
			p.send()
			p.read(c.files...)
			p.expect(c.want)
		})
	}
}

func TestBatchIsDeliveredOncePublishedOnlyIfNoGroupIsRequired(t *testing.T) {
	for want, groups := range map[string][]string{"PRP, may pay y": {}, "PPP early_rejection": {"files"}} {
		t.Run(want, func(t *testing.T) {
			b := newSharedBook(t, func(s *book.Settings) { s.RequiredGroups = groups })
			p := b.addPayer(t)
			b.CloseOffline()
			b.Exec("update settlement.batch_states set published_at = clock_timestamp(), sent_at = clock_timestamp()")
			p.read(answerTable(rejects("y", "AC01")))
			p.expect(want)
		})
	}
}

func TestDebitSettlesABatchThatIsNotKnownToBeDelivered(t *testing.T) {
	b := newSharedBook(t)
	p := b.addPayer(t)
	b.CloseOffline()
	p.read(firstDay(paid("x", "10")))
	p.expect("SBB")
}

func TestThirdAttemptWaitsForBothEarlierOnes(t *testing.T) {
	b := newSharedBook(t)
	secondRejected := answerTable(rejects("y", "AB05").inBatch("@-2"))
	byIDAlone := line{amount: "-20", order: "y"}
	for _, c := range []fileCase{
		{"both are dead", nil, "CRRC, may pay y"},
		{"the first is debited", these(firstDay(paid("y", "20"))), "CRRC contradiction"},
		{"the second is debited", these(firstDay(paid("y", "20").inBatch("@-2"))), "CRRC contradiction"},
		{"the first is reported settled", these(interbankReport(settles("y"))), "CRRC contradiction"},
		{"the first batch is debited in full", these(firstDay(paid("", "70"))), "SRRS contradiction"},
		{"a debit names the id alone", these(firstDay(byIDAlone)), "CRRC ambiguous"},
		{"a table names it in its text", these(export(line{amount: "-20", text: "transfer y"})), "CRRC ambiguous"},
		{"the first batch is debited net", these(firstDay(paid("", "50"))), "SRRS, may pay y"},
	} {
		b.run(c.name, func(p *payer) {
			p.sendAgain("@-1", "y")
			p.read(secondRejected)
			p.read(c.files...)
			p.expect(c.want)
		})
	}
	b.run("a person finds that the first was paid", func(p *payer) {
		p.sendAgain("@-1", "y")
		p.read(firstDay(paid("y", "20")))
		p.resolveAs(store.AsSettled)
		p.expect("CSCC paid_twice")
		p.read(secondRejected)
		p.expect("CSRC")
		p.fails(p.do(book.Requeue, "y"), `order "y" of batch @-1 is settled`)
		p.fails(p.replace("y"), `order "y" of batch @-1 is settled`)
	})
	b.run("the third is waiting when a debit names the id alone", func(p *payer) {
		p.sendAgain("@-1", "y")
		p.read(secondRejected)
		p.requeue("y")
		p.read(export(byIDAlone))
		p.send()
		p.expect("CRRHC ambiguous")
	})
	b.run("the order that it replaced is debited", func(p *payer) {
		p.read(answerTable(rejects("y", "AC01")))
		p.must(p.replace("y"))
		p.send()
		p.read(answerTable(rejects("y2", "AB05").inBatch("@-2")))
		p.expect("CRRC, may pay y2")
		p.read(firstDay(paid("y", "20")))
		p.expect("CRRC contradiction")
		p.expectNoWayToPay("y2")
	})
}
