package bank

import (
	"slices"

	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// This file gives one attempt its outcome, and says whether that needs a person. It looks at nothing but the attempt's
// testimony, and at no part of that in any order.

// rank says which of two reports wins. A batch is commonly reported as settled, except for the rejections that were
// reported on their own, and a return comes after a settlement.
type rank int

const (
	ofBatch rank = iota + 1
	ofOrder
	ofReturn
)

func (v *verdict) rank() rank {
	switch {
	case v.returned:
		return ofReturn
	case v.isWide():
		return ofBatch
	}
	return ofOrder
}

// weighing is what an attempt's testimony comes to.
type weighing struct {
	// Each of these is the highest rank of the verdicts that say so, or zero.
	settled, rejected, rejectedEarly, duplicate, both rank
	// net is the debits less all that came back.
	net int
	// The credits, by how they came back.
	returns, reversals, duplicates int
	// creditsMayBeOne is true if several debits have come back, unless two files show the same credit.
	creditsMayBeOne bool
	// cameBack is true if a payment was returned, or each of its debits reversed.
	cameBack bool
	// disputed is true if reports contradict one another, and nothing settles the matter.
	disputed bool
}

func (o *order) judge() {
	o.applyRulings()
	o.countReturnMessage()
	w := o.weigh()
	o.weighed = w

	// Where reports disagree we say settled, which can't lead to a second payment. But an order that has been
	// requeued stays rejected, so that it doesn't show as paid twice on the strength of a dispute.
	isRejected := w.cameBack || w.rejected > w.settled || (w.disputed && o.Requeued && w.rejected > 0)
	isSettled := w.settled > 0 || w.net > 0 || w.creditsMayBeOne || (len(o.debits) > 0 && w.duplicates > 0)
	outcome := store.Outcome{Debits: int16(max(min(w.net, 1000), -1000))}
	switch {
	case isRejected:
		outcome.Status = settlement.Rejected
		outcome.Authority = o.authority(saysRejected, w.cameBack)
		outcome.Reason = o.banksReason()
	case isSettled:
		outcome.Status = settlement.Settled
		outcome.Authority = o.authority(saysSettled, len(o.debits) > 0)
	default:
		outcome = store.Outcome{}
	}
	// An outcome that the first release wrote stays as it is until there is more to say.
	if outcome.Status == o.stored.Status && outcome.Debits == o.stored.Debits && !o.hasNewEvidence() {
		outcome = o.stored
	}
	o.Outcome = outcome
}

// hasNewEvidence is false of an attempt about which nothing has come since the first release's outcome.
func (o *order) hasNewEvidence() bool {
	old := o.FirstRelease
	return old == nil || len(o.rulings) > 0 || o.latestFileID() > old.ThroughFileID
}

// countReturnMessage counts the money of a pacs.004, unless a statement shows it too.
func (o *order) countReturnMessage() {
	if len(o.credits) > 0 {
		return
	}
	for _, v := range o.verdicts {
		if !v.movesMoney {
			continue
		}
		credit := money{fileID: v.fileID, how: asReturn, early: v.early}
		if v.says == saysDuplicate {
			credit.how = asDuplicate
		}
		if len(o.credits) == 0 || credit.how == asDuplicate {
			o.credits = []money{credit}
		}
	}
}

func (o *order) weigh() (w weighing) {
	for _, v := range o.verdicts {
		switch {
		case v.says == saysSettled:
			w.settled = max(w.settled, v.rank())
		case v.says == saysDuplicate:
			w.duplicate = max(w.duplicate, v.rank())
		case v.says == saysBoth:
			w.both = max(w.both, v.rank())
		case v.early && !v.isFirstRelease():
			w.rejectedEarly = max(w.rejectedEarly, v.rank())
		default:
			w.rejected = max(w.rejected, v.rank())
		}
	}
	for _, credit := range o.credits {
		switch credit.how {
		case asReturn:
			w.returns++
		case asReversal:
			w.reversals++
		case asDuplicate:
			w.duplicates++
		}
	}
	w.net = len(o.debits) - len(o.credits)
	w.creditsMayBeOne = w.net <= 0 && len(o.debits) > max(surelyDistinct(o.credits), 1)
	w.cameBack = w.returns > 0 || (w.reversals > 0 && w.net <= 0 && !w.creditsMayBeOne)

	areOpposed := w.settled > 0 && w.rejected > 0
	// Once an order has been requeued on the strength of a rejection, only a person may overrule that.
	isUndecided := w.settled == w.rejected || (w.settled > w.rejected && o.Requeued)
	w.disputed = !w.cameBack && ((areOpposed && isUndecided) || w.both >= max(w.settled, w.rejected, ofBatch))
	return w
}

// authority gives the strongest source of an outcome.
func (o *order) authority(says saying, byStatement bool) (strongest store.Authority) {
	if byStatement {
		strongest = store.ByStatement
	}
	for _, v := range o.verdicts {
		if v.says == says {
			strongest = max(strongest, v.authority)
		}
	}
	return strongest
}

// problem is what is wrong with an attempt's testimony. It has at most one, so that one cause gives one break.
type problem string

const (
	noProblem          problem = ""
	disputed           problem = "disputed"
	refusedAsDuplicate problem = "duplicate"
	debitedTwice       problem = "debited twice"
	debitedYetRejected problem = "debited though rejected"
	cameBackTwice      problem = "came back twice"
	creditsMayBeOne    problem = "credits may be one"
	debitsMayBeOne     problem = "debits may be one"
	returnMayBeKnown   problem = "return may be known"
	reversedUnseen     problem = "reversed with no debit"
	acceptedLater      problem = "accepted later"
	rejectedEarly      problem = "rejected early"
)

// findProblem takes whether the bank has settled any order of the batch, which shows that it processed a copy.
func (o *order) findProblem(batchIsProcessed bool) {
	w := o.weighed
	isRejected := o.Status == settlement.Rejected
	switch {
	case !o.hasNewEvidence():
		// The first release has opened its own breaks, for all but this.
		if isRejected && !o.Requeued && !o.isRejectedAfterDelivery() {
			o.problem = rejectedEarly
		}
	case w.disputed:
		o.problem = disputed
	case o.mayHaveFirstCopy(batchIsProcessed):
		o.problem = refusedAsDuplicate
	case w.net > max(o.knownDebits, 1):
		o.problem = debitedTwice
	case isRejected && w.net > 0:
		if !o.hasStrayCredit {
			o.problem = debitedYetRejected
		}
	case len(o.credits) > max(len(o.debits), 1):
		o.problem = cameBackTwice
	case w.creditsMayBeOne:
		o.problem = creditsMayBeOne
	case w.reversals > 0 && w.net > 0 && surelyDistinct(o.debits) <= len(o.credits):
		o.problem = debitsMayBeOne
	case isRejected && o.wasPaidDespiteReturn:
		o.problem = returnMayBeKnown
	case w.reversals > 0 && len(o.debits) == 0 && w.rejected == 0:
		o.problem = reversedUnseen
	case isRejected && !w.cameBack && len(o.laterAcceptances()) > 0:
		o.problem = acceptedLater
	case isRejected && !o.isRejectedAfterDelivery():
		o.problem = rejectedEarly
	case !isRejected && w.rejectedEarly > 0 && !o.isPaidAfterEarlyRejection():
		o.problem = rejectedEarly
	}
}

// mayHaveFirstCopy is true while a refusal as a duplicate leaves open what became of the copy that the bank kept.
func (o *order) mayHaveFirstCopy(batchIsProcessed bool) bool {
	w := o.weighed
	isSettled := o.Status == settlement.Settled
	switch {
	case w.duplicates > 0 || w.duplicate == ofReturn:
		// The money of one copy came back, so only another debit shows the first.
		return !isSettled || len(o.debits) <= w.duplicates
	case w.duplicate == ofOrder:
		// A debit of the whole batch may be gross, and so include an order that the bank refused.
		hasOwnDebit := slices.ContainsFunc(o.debits, func(m money) bool { return !m.isLump })
		return !isSettled || (w.settled < ofOrder && !hasOwnDebit)
	case w.duplicate == ofBatch:
		return o.Status == "" || !batchIsProcessed
	}
	return false
}

// isPaidAfterEarlyRejection is true if the evidence shows that the file arrived after all. An early rejection of one
// order is more likely real, and a debit doesn't answer it, since the bank may book gross.
func (o *order) isPaidAfterEarlyRejection() bool {
	return o.Status == settlement.Settled && (o.weighed.rejectedEarly == ofBatch || o.weighed.settled == ofOrder)
}

func (o *order) isRejectedAfterDelivery() bool {
	return slices.ContainsFunc(o.verdicts, func(v *verdict) bool { return v.says == saysRejected && !v.early }) ||
		slices.ContainsFunc(o.credits, func(m money) bool { return !m.early })
}

// surelyDistinct counts the debits, or the credits, that can't be repeats of one another, though nothing proved them
// so: those of one statement, of different days, or with different references of the bank's.
func surelyDistinct(movements []money) (most int) {
	perStatement := map[string]int{}
	days, bankRefs, endOfDay := map[string]bool{}, map[string]bool{}, 0
	for _, m := range movements {
		if m.posting == nil {
			return len(movements)
		}
		e := m.entry
		perStatement[e.Statement]++
		most = max(most, perStatement[e.Statement])
		if len(e.Days) > 0 {
			days[e.dayKey()] = true
		}
		if e.BankRef != "" {
			bankRefs[e.BankRef] = true
		}
		if e.Kind == iso20022.EndOfDay {
			endOfDay++
		}
	}
	return max(most, len(days), len(bankRefs), endOfDay)
}

// isAboutBatch is true if the problem comes from something that the bank said of the whole batch. All orders that
// have it then share one break.
func (o *order) isAboutBatch() bool {
	w := o.weighed
	allLumps := func(all []money) bool { return !slices.ContainsFunc(all, func(m money) bool { return !m.isLump }) }
	switch o.problem {
	case disputed:
		return max(w.settled, w.rejected, w.both) == ofBatch
	case refusedAsDuplicate:
		return w.duplicate == ofBatch || (w.duplicate == 0 && allLumps(o.credits))
	case debitedTwice:
		return slices.ContainsFunc(o.debits, func(m money) bool { return m.isLump })
	case debitedYetRejected:
		return allLumps(o.debits) || w.rejected == ofBatch
	case acceptedLater:
		return w.rejected == ofBatch
	case rejectedEarly:
		return max(w.rejected, w.rejectedEarly) <= ofBatch && allLumps(o.credits)
	}
	return allLumps(o.credits)
}
