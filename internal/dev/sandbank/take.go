package sandbank

import "fmt"

// How often a payment file or an order fails, in percent. Together that is about 2% of payments, unless SetStress
// multiplies them.
const (
	fileRejectedPercent  = 0.375
	orderRejectedPercent = 1
	returnedPercent      = 0.75
)

// How often the bank errs, in percent of payment files. That is far more than a real bank does, so that a short run
// meets each mistake.
const (
	rejectionRecalledPercent = 1.5
	paidTwicePercent         = 1.5
	debitedTwicePercent      = 1.5
)

// Take receives a payment file, and pays or rejects its orders at once. It returns an error, and does nothing, if it
// can't read the file or doesn't know the account.
func (b *Bank) Take(file []byte) error {
	in, err := parseInstruction(file)
	if err != nil {
		return fmt.Errorf("read a payment file: %w", err)
	}
	a := b.findAccount(in.debtor)
	if a == nil || a.Format != in.format {
		return fmt.Errorf("payment file %s: its payer has no account that takes %s files", in.messageID, in.format)
	}
	if a.taken[in.messageID] {
		a.refuseDuplicate(in)
		return nil
	}
	a.taken[in.messageID] = true
	if a.missed[in.messageID] {
		b.did(receivedAfterAll)
	}
	for _, p := range in.payments {
		p.Customer = a.Code
		b.record(p)
	}
	if b.failure(fileRejectedPercent) {
		a.rejectFile(in)
		return nil
	}
	a.pay(in)
	a.reportResult(in)
	a.bookBatch(in)
	a.planReturns(in)
	return nil
}

// Enquire asks after a payment file. If it has not come, the bank says so in today's files, as a rejection. It will
// still pay the file if it comes later.
func (b *Bank) Enquire(customer, messageID string) error {
	a := b.findAccount(customer)
	if a == nil {
		return fmt.Errorf("enquire after %s: %s has no account", messageID, customer)
	}
	if a.taken[messageID] {
		return nil
	}
	a.missed[messageID] = true
	b.did(notReceived)
	answer := verdict{status: "RJCT", reason: "NARR", words: "File not received"}
	a.sendStatus(b.day, report{about: &instruction{messageID: messageID}, whole: answer})
	return nil
}

func (a *account) rejectFile(in *instruction) {
	b := a.bank
	b.did(fileRejected)
	reason := oneOf(b, "FF01", "AM04", "DT01")
	for _, p := range in.payments {
		p.rejection = reason
		b.note(p, "rejected with its file")
	}
	a.sendStatus(b.dueDay(), report{about: in, whole: verdict{status: "RJCT", reason: reason}})
}

// refuseDuplicate rejects the second copy of a file, which says nothing of what became of the first.
func (a *account) refuseDuplicate(in *instruction) {
	b := a.bank
	b.did(refusedDuplicate)
	due := b.dueDay()
	duplicate := verdict{status: "RJCT", reason: oneOf(b, "DU01", "AM05")}
	if b.chance(25) {
		// The status is on the file, and the reason on its orders.
		lines := linesFor(in.payments, verdict{reason: duplicate.reason})
		a.sendStatus(due, report{about: in, whole: verdict{status: "RJCT"}, lines: lines})
		return
	}
	a.sendStatus(due, report{about: in, whole: duplicate})
	if b.chance(50) {
		b.did(copyRejected)
		a.sendStatus(due, report{about: in, lines: linesFor(in.payments, verdict{status: "RJCT", reason: "MS03"})})
	}
}

func (a *account) pay(in *instruction) {
	b := a.bank
	for _, p := range in.payments {
		if b.failure(orderRejectedPercent) {
			b.did(orderRejected)
			p.rejection = oneOf(b, "AC01", "AC04", "AC06", "RC01", "AB08")
			b.note(p, "rejected, "+p.rejection)
			continue
		}
		p.Credits++
		a.lastPaid = p
		b.note(p, "payee credited")
	}
}

// split parts a file's payments into those that the bank made and those that it rejected.
func (in *instruction) split() (paid, rejected []*Payment) {
	for _, p := range in.payments {
		if p.rejection == "" {
			paid = append(paid, p)
		} else {
			rejected = append(rejected, p)
		}
	}
	return paid, rejected
}

// reportResult sends the status reports about a file that the bank has accepted.
func (a *account) reportResult(in *instruction) {
	b := a.bank
	if a.acknowledges {
		a.sendStatus(b.dueDay(), report{about: in, whole: verdict{status: "ACTC"}})
	}
	if a.checksPayees && a.Format == Pain001 {
		a.reportPayeeCheck(in)
	}

	due := b.dueDay()
	recalled := b.mishap(rejectionRecalledPercent)
	if recalled {
		b.did(rejectionRecalled)
		a.sendStatus(due, report{about: in, whole: verdict{status: "RJCT", reason: "AM04"}})
	}

	paid, rejected := in.split()
	result := report{about: in, whole: verdict{status: "ACCP"}}
	if a.confirms || recalled {
		result.whole.status = "ACSC"
	}
	if recalled || a.confirms && len(rejected) > 0 {
		result.lines = linesFor(paid, verdict{status: "ACSC"})
	}
	for _, p := range rejected {
		result.whole.status = "PART"
		result.lines = append(result.lines, line{p, verdict{status: "RJCT", reason: p.rejection}})
	}
	if len(paid) == 0 {
		result.whole.status = "RJCT"
	}
	a.sendStatus(due, result)
}

// reportPayeeCheck says whether the payees' names match their accounts. The customer has asked to pay either way.
func (a *account) reportPayeeCheck(in *instruction) {
	b := a.bank
	b.did(payeeCheck)
	check := report{about: in, whole: verdict{status: "RCVC"}}
	if b.chance(20) {
		check.whole.status = "RVCM"
		check.lines = []line{{oneOf(b, in.payments...), verdict{status: oneOf(b, "RVNM", "RVMC", "RVNA")}}}
	}
	a.sendStatus(b.dueDay(), check)
}
