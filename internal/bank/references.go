package bank

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// This file says what references mean. Of those in their own fields, a UETR outranks a batch with an id, then a batch,
// then an id alone. Free text only counts where they leave a choice. A reference that disagrees makes a conflict.
// references_lines.go takes over wherever there is a line reference.

func match(t target) reading { return reading{Targets: []target{t}} }

func conflict(targets []target, format string, args ...any) reading {
	return reading{Targets: targets, Conflict: clip(fmt.Sprintf(format, args...))}
}

func wholeBatches(named []*batch) (targets []target) {
	for _, b := range named {
		targets = append(targets, target{Batch: b.ID})
	}
	return targets
}

// readStatus gives a status its reading.
func (m *matcher) readStatus(s *status) {
	if s.ACH != nil {
		s.Reading = m.readACH(s)
		return
	}
	// The id that a status answers is by its nature that of the file which the bank got.
	s.Reading = m.checkOffset(m.read(s.Refs, s, true), s.Refs)
	if s.Level == iso20022.OrderLevel && s.Reading.matches() && s.Reading.Targets[0].Order == "" {
		b := m.batchOf(s.Reading.Targets[0])
		if isArchivedLine := b.Pruned && m.hasLine(s.Refs); !isArchivedLine && !b.isCalled(s.Refs.Order) {
			s.Reading.Conflict = "it is about one order, and names none of the batch's"
		}
	}
	if s.OtherMessage != "" && len(s.Reading.Targets) > 0 {
		s.Reading.Conflict = "it answers a " + s.OtherMessage + " message, and not a payment file"
	}
}

// readEntry gives readings to an entry and its details, and decides which of them count.
func (m *matcher) readEntry(e *entry) {
	whole := &e.Whole
	m.readMovement(e, whole)
	if len(e.Details) == 0 {
		m.splitAmongNamedOrders(e)
		return
	}
	var named []target
	for i := range e.Details {
		d := &e.Details[i]
		m.readMovement(e, d)
		named = append(named, d.Reading.Targets...)
		if d.Amount.Currency == "" && d.Reading.matches() && d.Reading.Targets[0].Order != "" {
			d.Amount = m.signedLike(whole, d.Reading.Targets[0])
		}
	}
	// A lump sum with nothing of ours in it is one matter, however many details it has.
	e.Split = len(named) > 0 && e.detailsAddUp()
	if !e.Split && len(whole.Reading.Targets) == 0 && len(named) > 0 {
		slices.SortFunc(named, compareTargets)
		whole.Reading = conflict(slices.Compact(named), "its details don't add up to it")
	}
}

func (m *matcher) readMovement(e *entry, mv *movement) {
	// Banks put ids of their own in MsgId. Taking such an entry for our debit pays nobody twice, but a return might.
	mv.Reading = m.read(mv.Refs, mv, !mv.isDebit())
	if !mv.isDebit() {
		mv.Reading = m.checkOffset(mv.Reading, mv.Refs)
	} else if ofFile, found := m.readACHDebit(e, mv); found {
		mv.Reading = ofFile
	}
}

// signedLike gives the target's amount, in the direction of a movement.
func (m *matcher) signedLike(mv *movement, t target) settlement.Money {
	amount, _ := m.amountOf(t) // The zero value, for a pruned order, adds up to nothing.
	if mv.isDebit() {
		amount.Minor = -amount.Minor
	}
	return amount
}

// read is stricter with a claim that may reject an order, which could then be paid again. A MsgId that is not ours then
// conflicts even if our file may have had none, and so does another payee's account.
func (m *matcher) read(r references, c claim, mayReject bool) reading {
	named := m.named(r.batchFields()...)
	if m.hasLine(r) {
		return m.checkAccount(m.readLines(r, c, named))
	}
	if t, found := m.findUETR(r, named); found {
		return m.checkAccount(m.checkAgainst("UETR", t, r, named))
	}
	var result reading
	switch {
	case len(named) > 1:
		result = conflict(wholeBatches(named), "it names more than one batch")
	case len(named) == 1:
		result = m.readInBatch(named[0], r, c)
	case r.Order != "":
		result = m.readID(r, c)
	default:
		result = m.readText(r, c)
	}
	if result.Conflict == "" && len(result.Targets) > 0 {
		result.Conflict = m.foreignReference(m.batchOf(result.Targets[0]), r, len(named) > 0, mayReject)
	}
	if result.matches() && result.ByIDAlone && m.allWentByACH(result.Targets) {
		result.Conflict = "it has only the order's id, which the ACH file didn't give the bank"
	}
	if result.matches() && result.ByIDAlone && mayReject && m.namesAnotherPayee(r, result.Targets[0]) {
		result.Conflict = "it has only the order's id, and is about another account than the payee's"
	}
	return m.checkAccount(result)
}

// allWentByACH is true if the bank never saw the id of any of these attempts.
func (m *matcher) allWentByACH(targets []target) bool {
	return !slices.ContainsFunc(targets, func(t target) bool { return m.batchOf(t).Format != rail.NACHA })
}

func (m *matcher) findUETR(r references, named []*batch) (t target, found bool) {
	if r.UETR == "" {
		return t, false
	}
	for _, b := range named {
		if o := b.findUETR(r.UETR); o != nil {
			return b.target(o), true
		}
	}
	for _, t := range m.byOrderID[strings.ToUpper(r.Order)] {
		if iso20022.UETR(m.batchOf(t).Source, t.Batch, t.Order) == r.UETR {
			return t, true
		}
	}
	t, found = m.byUETR[r.UETR]
	return t, found
}

// checkAgainst lets a UETR or a line reference overrule what the bank has made of the other references, unless one of
// them names something else of ours. what says which of the two it is.
func (m *matcher) checkAgainst(what string, t target, r references, named []*batch) reading {
	for _, b := range named {
		if b.ID != t.Batch {
			others := b.find(r.Order)
			if len(others) == 0 {
				others = []target{{Batch: b.ID}}
			}
			return conflict(append(others, t), "its %s is that of %s, but it names batch %s", what, t, b.ID)
		}
	}
	others := m.batchOf(t).find(r.Order)
	if len(others) > 0 && !t.isQuotedAs(r.Order) {
		return conflict(append(others, t), "its %s is that of %s, but it names order %q", what, t, r.Order)
	}
	return match(t)
}

// readInBatch is for references that name one batch.
func (m *matcher) readInBatch(b *batch, r references, c claim) reading {
	if b.Pruned {
		fullID := m.prunedIDs[store.OrderKey{Payer: b.Payer, ID: r.Order}]
		return match(target{Batch: b.ID, Order: cmp.Or(fullID, r.Order)})
	}
	if found := b.find(r.Order); len(found) > 0 {
		return reading{Targets: m.narrowByAmount(found, c)}
	}
	// Some banks give a batch's id as the end-to-end id of its one entry.
	if r.Order != "" && !b.isCalled(r.Order) {
		return conflict([]target{{Batch: b.ID}}, "batch %s has no order %.64q", b.ID, r.Order)
	}
	return m.readTextInBatch(b, r, c)
}

// readID is for an order's id in its own field, with no batch of ours in a field beside it.
func (m *matcher) readID(r references, c claim) reading {
	found := m.narrowByAmount(m.attempts(r.Order), c)
	if len(found) == 0 {
		if named := m.named(r.Order); len(named) > 0 {
			return m.readInBatch(named[0], r, c)
		}
		result := m.readText(r, c)
		if len(result.Targets) > 0 {
			result.Conflict = fmt.Sprintf("its end-to-end id is %.64q, which is not ours", r.Order)
		}
		return result
	}
	inText := m.namedInText(r)
	inNamedBatch := slices.DeleteFunc(slices.Clone(found), func(t target) bool {
		return !slices.Contains(inText, m.batchOf(t))
	})
	if len(inNamedBatch) > 0 {
		return reading{Targets: inNamedBatch}
	}
	return reading{Targets: found, ByIDAlone: true}
}

// narrowByAmount chooses among ids that differ in letter case. It never chooses among attempts or payers, since the
// wrong one of those may well have the right amount.
func (m *matcher) narrowByAmount(found []target, c claim) []target {
	if len(found) < 2 {
		return found
	}
	fittingIDs := map[string]bool{}
	for _, t := range found {
		if amount, known := m.amountOf(t); !known || c.isFor(amount) {
			fittingIDs[t.Order] = true
		}
	}
	if len(fittingIDs) == 0 {
		return found
	}
	return slices.DeleteFunc(slices.Clone(found), func(t target) bool { return !fittingIDs[t.Order] })
}

// foreignReference describes a reference that is not ours, in a field that our file carried. It gives "" if there is
// none. One batch's id of ours is enough, since a bank may put its own in the other field.
func (m *matcher) foreignReference(b *batch, r references, namesOurBatch, mayReject bool) string {
	carried := rail.Carried(b.Format)
	switch {
	case r.UETR != "" && carried.UETR && !b.Pruned:
		return fmt.Sprintf("its UETR is %.40q, which is not ours", r.UETR)
	case mayReject && b.hasLineLike(r.Instruction):
		return fmt.Sprintf("its InstrId is %.40q, which is not ours", r.Instruction)
	case namesOurBatch:
		return ""
	case len(r.Blocks) > 0 && carried.BlockID:
		return fmt.Sprintf("it names batch %.40q, which is not ours", r.Blocks[0])
	case len(r.Messages) > 0 && (carried.MessageID || mayReject):
		return fmt.Sprintf("it names file %.40q, which is not ours", r.Messages[0])
	}
	return ""
}

// checkAccount makes a conflict of a match that is on another account than its payer's.
func (m *matcher) checkAccount(r reading) reading {
	if !r.matches() {
		return r
	}
	payer := m.batchOf(r.Targets[0]).Payer
	ours := m.accounts[payer]
	// An account that nobody has may be the payer's, from before a change. That is too little only for an id alone.
	isAnotherIBAN := iso20022.LooksLikeIBAN(ours) && iso20022.LooksLikeIBAN(m.account) && ours != m.account
	switch {
	case len(m.owners) > 0 && !slices.Contains(m.owners, payer):
		r.Conflict = fmt.Sprintf("it is on the account of payer %s, not of %s", m.owners[0], payer)
	case r.ByIDAlone && isAnotherIBAN:
		r.Conflict = "it is not on the account of payer " + payer
	case r.ByIDAlone && m.payer != "" && m.payer != payer:
		r.Conflict = fmt.Sprintf("the file is of payer %s, not of %s", m.payer, payer)
	}
	return r
}
