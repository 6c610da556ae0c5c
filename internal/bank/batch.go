package bank

import (
	"slices"
	"strings"
	"time"

	"example.com/settlebatch/internal/format/bankref"
	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// order is one attempt in a batch. Its Outcome is the book's until a review judges it.
type order struct {
	store.BatchedAttempt
	stored store.Outcome
	testimony
}

func (o *order) changed() bool { return o.Outcome != o.stored }

// batch is a batch that the bank has spoken of. A pruned one has no orders.
type batch struct {
	store.BatchHeader
	orders []*order
	byID   map[string]*order
	// These two are filled in when they are first needed.
	byUpperID map[string][]*order
	byUETR    map[string]*order
	// ach is nil unless it went out as an ACH file, and is not pruned.
	ach *achFile

	// statuses and postings are its evidence, once a review has placed that.
	statuses []*status
	postings []*posting
	// charges are those that are about no one order.
	charges []settlement.Money
}

// newBatch gives the amounts the decimals that the bank's files have, unless one was stored finer than those allow.
func newBatch(header store.BatchHeader, attempts []store.BatchedAttempt) *batch {
	b := &batch{BatchHeader: header, byID: make(map[string]*order, len(attempts))}
	for _, attempt := range attempts {
		o := &order{BatchedAttempt: attempt, stored: attempt.Outcome}
		b.orders = append(b.orders, o)
		b.byID[o.ID] = o
	}
	if !tally.HasUsualDigits(b.Total) {
		b.convertTo(settlement.Money{Currency: b.Total.Currency}.Digits())
	}
	return b
}

// convertTo gives all of the amounts so many decimals, or else none of them.
func (b *batch) convertTo(digits int) {
	total, exact := b.Total.WithDigits(digits)
	if !exact {
		return
	}
	amounts := make([]settlement.Money, len(b.orders))
	for i, o := range b.orders {
		if amounts[i], exact = b.amountOf(o).WithDigits(digits); !exact {
			return
		}
	}
	b.Total = total
	for i, o := range b.orders {
		o.AmountMinor = amounts[i].Minor
	}
}

// money is an amount in the batch's currency and decimals.
func (b *batch) money(minor int64) settlement.Money {
	amount := b.Total
	amount.Minor = minor
	return amount
}

func (b *batch) amountOf(o *order) settlement.Money { return b.money(o.AmountMinor) }

func (b *batch) sum(orders []*order) settlement.Money {
	sum := b.money(0)
	for _, o := range orders {
		sum.Minor += o.AmountMinor
	}
	return sum
}

func (b *batch) target(o *order) target { return target{Batch: b.ID, Order: o.ID} }

// isCalled is true of the batch's id, and of what its file has in place of that, in any letter case.
func (b *batch) isCalled(text string) bool {
	is := func(name string) bool { return name != "" && strings.EqualFold(strings.TrimSpace(text), name) }
	return is(b.ID) || is(b.Key) || (b.Format == rail.SEPA && is(bankref.SEPABatchID(b.ID)))
}

// where lists the orders of which something is true.
func (b *batch) where(isTrue func(*order) bool) []*order {
	var chosen []*order
	for _, o := range b.orders {
		if isTrue(o) {
			chosen = append(chosen, o)
		}
	}
	return chosen
}

// wasDelivered reports whether its file was known to be delivered when a piece of evidence was read.
func (b *batch) wasDelivered(evidence source) bool {
	if b.DeliveredAfterFile != nil {
		return *b.DeliveredAfterFile < evidence.fileID
	}
	return b.wasDeliveredAt(evidence.readAt)
}

// wasDeliveredAt goes by the clock, which is all that the first release recorded.
func (b *batch) wasDeliveredAt(at time.Time) bool {
	return b.DeliveredAt != nil && !b.DeliveredAt.After(at)
}

// find gives the orders that an id could mean, whatever the bank has done to its letter case.
func (b *batch) find(id string) []target {
	if b.byUpperID == nil {
		b.byUpperID = map[string][]*order{}
		for _, o := range b.orders {
			for _, upper := range spellingsOf(o.ID) {
				b.byUpperID[upper] = append(b.byUpperID[upper], o)
			}
		}
	}
	var found []target
	for _, o := range b.byUpperID[strings.ToUpper(id)] {
		found = append(found, b.target(o))
	}
	return preferExact(id, found)
}

// preferExact narrows the orders whose ids differ only in letter case. An id in upper case could be any of them, since
// banks write ids so. Any other id has been left as we sent it.
func preferExact(id string, found []target) []target {
	differs := func(t target) bool { return t.Order != id }
	exact := slices.DeleteFunc(slices.Clone(found), differs)
	if len(exact) == 0 || id == strings.ToUpper(id) {
		return found
	}
	return exact
}

// findUETR gives nil if no order has it.
func (b *batch) findUETR(uetr string) *order {
	if b.byUETR == nil {
		b.byUETR = map[string]*order{}
		for _, o := range b.orders {
			b.byUETR[iso20022.UETR(b.Source, b.ID, o.ID)] = o
		}
	}
	return b.byUETR[uetr]
}

func (b *batch) countAnswers() (counts store.AnswerCounts) {
	for _, o := range b.orders {
		switch o.Status {
		case settlement.Settled:
			counts.Settled++
		case settlement.Rejected:
			counts.Rejected++
		default:
			counts.Open++
		}
	}
	return counts
}
