package bank

import (
	"cmp"
	"context"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// outcomes has every status code that we know, with the outcome that it gives. Accepted is not settled: only ACSC
// and ACCC say that money moved.
var outcomes = map[string]settlement.Status{
	"ACSC": settlement.Settled,
	"ACCC": settlement.Settled,
	"RJCT": settlement.Rejected,
	// These say that the payment is on its way.
	"RCVD": "", "ACTC": "", "ACCP": "", "ACFC": "", "ACSP": "", "ACWC": "",
	"ACWP": "", "ACIS": "", "ACPD": "", "PATC": "", "PDNG": "", "PART": "",
}

// duplicateReason finds the codes that say that the bank had this before. The first copy may be paid.
var duplicateReason = regexp.MustCompile(`(?i)\b(DU0[1-5]|AM05|DUPL|RF01|duplicated?)\b`)

var authorities = map[iso20022.Level]store.Authority{
	iso20022.FileLevel:  store.ByFile,
	iso20022.BlockLevel: store.ByBlock,
	iso20022.OrderLevel: store.ByOrder,
}

func (c *changeSet) applyAnswers(ctx context.Context, answers []iso20022.Answer) error {
	var inOrder []*batch
	byBatch := map[*batch][]iso20022.Answer{}
	for _, a := range answers {
		b, err := c.batchOfAnswer(ctx, a)
		if err != nil {
			return err
		}
		if b == nil {
			c.raiseUnknownBatch(a)
			continue
		}
		if byBatch[b] == nil {
			inOrder = append(inOrder, b)
		}
		byBatch[b] = append(byBatch[b], a)
	}
	for _, b := range inOrder {
		c.answerBatch(b, byBatch[b])
	}
	return nil
}

func (c *changeSet) batchOfAnswer(ctx context.Context, a iso20022.Answer) (*batch, error) {
	b, err := c.batch(ctx, a.BlockID)
	if b != nil || err != nil {
		return b, err
	}
	return c.batch(ctx, a.MessageID)
}

func (c *changeSet) raiseUnknownBatch(a iso20022.Answer) {
	if a.Status == "" {
		return
	}
	c.raise(unmatched, subject{}, claim{a.Amount, a.Currency},
		"The bank says %s of %s %q, but the book has no batch %q.",
		said(a), a.Level, cmp.Or(a.OrderID, a.UETR, a.BlockID, a.MessageID), cmp.Or(a.MessageID, a.BlockID))
}

// said is an answer's status with its reason, such as "RJCT (AC01)".
func said(a iso20022.Answer) string {
	if a.Reason == "" {
		return a.Status
	}
	return a.Status + " (" + a.Reason + ")"
}

func refusesAsDuplicate(a iso20022.Answer) bool {
	return outcomes[a.Status] == settlement.Rejected && duplicateReason.MatchString(a.Reason)
}

// answerBatch applies each order's own answers first, and those about the whole file or block to the other orders.
func (c *changeSet) answerBatch(b *batch, answers []iso20022.Answer) {
	wholeBatch := subject{batch: b}
	// A file that was refused as a duplicate says nothing about its orders, at any level.
	for _, a := range answers {
		if a.Level != iso20022.OrderLevel && refusesAsDuplicate(a) {
			c.raise(duplicate, wholeBatch, claimOf(b.total),
				"The bank refused batch %s as a duplicate, %s. Ask it whether the first copy was paid.", b.id, said(a))
			return
		}
	}

	var general []iso20022.Answer
	trustGeneral := true
	own := map[*order][]iso20022.Answer{}
	for _, a := range answers {
		if a.Level != iso20022.OrderLevel {
			general = append(general, a)
			trustGeneral = trustGeneral && c.checkFigures(wholeBatch, a)
			continue
		}
		o := b.find(a.OrderID, a.UETR)
		if o == nil {
			// It may be the rejection of one of ours, so we can't take the rest for settled.
			trustGeneral = false
			c.raise(unmatched, wholeBatch, claim{a.Amount, a.Currency},
				"The bank says %s of order %q, which is not in batch %s.", said(a), cmp.Or(a.OrderID, a.UETR), b.id)
			continue
		}
		own[o] = append(own[o], a)
	}

	var unanswered []*order
	for _, o := range b.orders {
		if !c.checkFigures(subject{b, o}, own[o]...) {
			continue
		}
		hasOwnStatus := c.answer(subject{b, o}, []*order{o}, own[o])
		if !hasOwnStatus {
			unanswered = append(unanswered, o)
		}
	}
	if trustGeneral {
		c.answer(wholeBatch, unanswered, general)
	}
}

// checkFigures reports whether the counts and amounts that the answers repeat are ours. It raises a break for the
// first that isn't.
func (c *changeSet) checkFigures(about subject, answers ...iso20022.Answer) bool {
	ours, count := about.batch.total, len(about.batch.orders)
	if about.order != nil {
		ours, count = about.batch.amountOf(about.order), 1
	}
	for _, a := range answers {
		currency := strings.ToUpper(cmp.Or(a.Currency, ours.Currency))
		if currency != ours.Currency || !absentOrEqual(a.Amount, ours.Decimal()) {
			c.raise(amountDiffers, about, claim{a.Amount, currency},
				"The bank answers %s for %s %s, but %s is for %s.", said(a), currency, a.Amount, about, ours)
			return false
		}
		if !absentOrEqual(a.Count, strconv.Itoa(count)) {
			c.raise(amountDiffers, about, claim{},
				"The bank answers %s for %s orders, but %s has %d.", said(a), a.Count, about, count)
			return false
		}
	}
	return true
}

// absentOrEqual compares two decimals by value.
func absentOrEqual(stated, ours string) bool {
	if stated == "" {
		return true
	}
	statedValue, isNumber := new(big.Rat).SetString(stated)
	ourValue, _ := new(big.Rat).SetString(ours)
	return isNumber && statedValue.Cmp(ourValue) == 0
}

// verdict is what several answers about the same orders come to.
type verdict struct {
	// Answer is the most specific one that has a status. It is the zero value if none has.
	iso20022.Answer
	// unknown is true if we don't know its status code.
	unknown bool
	// disputed is true if an answer that is just as specific gives the opposite outcome.
	disputed bool
}

func weigh(answers []iso20022.Answer) (best verdict) {
	for _, a := range answers {
		if a.Status == "" || authorities[a.Level] < authorities[best.Level] {
			continue
		}
		outcome, known := outcomes[a.Status]
		moreSpecific := authorities[a.Level] > authorities[best.Level]
		switch {
		case !known:
			return verdict{Answer: a, unknown: true}
		case moreSpecific || outcomes[best.Status] == "":
			best = verdict{Answer: a}
		case outcome != "" && outcome != outcomes[best.Status]:
			best.disputed = true
		}
	}
	return best
}

// answer applies the most specific of the answers to the orders, and reports whether any answer had a status.
func (c *changeSet) answer(about subject, orders []*order, answers []iso20022.Answer) bool {
	b := about.batch
	best := weigh(answers)
	outcome := outcomes[best.Status]
	switch {
	case best.unknown:
		c.raise(unknownStatus, about, claim{},
			"The bank says %s in batch %s, which is neither settled, rejected nor on its way.", said(best.Answer), b.id)
	case best.disputed:
		c.raiseForEach(contradiction, b, orders, "one report says both settled and rejected")
	case refusesAsDuplicate(best.Answer):
		c.raiseForEach(duplicate, b, orders,
			"the bank refused it as a duplicate, "+said(best.Answer)+". Ask it whether the first copy was paid")
	case outcome != "":
		var contradicted []*order
		for _, o := range orders {
			if !o.take(outcome, authorities[best.Level], clip(best.Reason)) {
				contradicted = append(contradicted, o)
			}
		}
		c.raiseForEach(contradiction, b, contradicted, "the bank says "+said(best.Answer)+", but had said the opposite")
	}
	return best.Status != ""
}

// take gives the order an outcome, and reports false if that contradicts one that has to stand.
func (o *order) take(outcome settlement.Status, by store.Authority, reason string) bool {
	if o.Status == outcome && by <= o.Authority {
		return true
	}
	// A batch is commonly reported as settled, except for the rejections that were reported on their own.
	if o.isRejected() && by < o.Authority {
		return true
	}
	reverses := o.Status != "" && o.Status != outcome
	// Once money has moved on the strength of an outcome, only a person may reverse it.
	mayReverse := by > o.Authority && !o.Requeued && o.Debits <= 0
	if reverses && !mayReverse {
		return false
	}
	o.Status = outcome
	o.Authority = by
	o.Reason = reason
	return true
}
