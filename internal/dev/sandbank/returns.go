package sandbank

const returnFeeCents = 450

// refundRejections gives back what gross booking took for orders that were not paid.
func (a *account) refundRejections(in *instruction, rejected []*Payment) {
	if a.oneCredit {
		a.bank.did(oneCreditForAll)
		e := a.lumpOf(in, rejected)
		e.Purpose, e.code = Refund, codeReturn
		a.post(e)
		return
	}
	a.bank.did(creditForEach)
	for _, p := range rejected {
		a.post(a.refundOf(in, p, p.rejection))
	}
}

func (a *account) refundOf(in *instruction, p *Payment, reason string) Entry {
	d := a.detailOf(in, p)
	d.returnReason = reason
	return Entry{Cents: d.cents, Purpose: Refund, Payments: []*Payment{p}, code: codeReturn, details: []detail{d}}
}

// planReturns decides which of a file's payments will come back.
func (a *account) planReturns(in *instruction) {
	b := a.bank
	paid, _ := in.split()
	if len(paid) > 0 && b.mishap(paidTwicePercent) {
		a.payTwice(in, paid[0])
		paid = paid[1:]
	}
	for _, p := range paid {
		if b.failure(returnedPercent) {
			b.after(b.between(1, MaxReturnDays), func() { a.bringBack(in, p) })
		}
	}
}

// bringBack books the return of a payment by the payee's bank, which may keep a fee.
func (a *account) bringBack(in *instruction, p *Payment) {
	b := a.bank
	reason := oneOf(b, "AC04", "AC06", "MD07", "MS02")
	p.Credits--
	b.note(p, "returned, "+reason)

	e := a.refundOf(in, p, reason)
	how := returnInFull
	if !a.exports && e.Cents > 2*returnFeeCents {
		how = oneOf(b, returnInFull, returnInFull, returnWithOriginal, returnWithCharge)
	}
	b.did(how)
	var feeCents int64
	if how != returnInFull {
		feeCents = returnFeeCents
	}
	d := &e.details[0]
	e.Cents -= feeCents
	d.cents -= feeCents
	switch how {
	case returnWithOriginal:
		d.instructedCents = p.Cents
	case returnWithCharge:
		d.chargeCents = feeCents
	}
	if a.returnsAsReceived && !a.exports {
		b.did(returnAsReceived)
		e.code = codeReceived
	}
	a.post(e)
	if a.Format == Pacs008 {
		a.sendPacs004(p, reason, feeCents)
	}
}

// payTwice is the bank's own mistake. The payee's bank sends one copy back, and the other stays paid.
func (a *account) payTwice(in *instruction, p *Payment) {
	b := a.bank
	b.did(paidTwice)
	p.Credits++
	b.note(p, "paid a second time by the bank's mistake")
	debit := a.singleDebit(in, p)
	debit.Purpose = Mistake
	a.post(debit)

	b.after(b.between(MaxDelayDays+1, MaxReturnDays), func() {
		b.did(copyReturned)
		p.Credits--
		b.note(p, "second payment returned")
		reason := oneOf(b, "AM05", "MS02", "FOCR")
		credit := a.refundOf(in, p, reason)
		credit.Purpose = Mistake
		a.post(credit)
		if a.Format == Pacs008 {
			a.sendPacs004(p, reason, 0)
		}
	})
}
