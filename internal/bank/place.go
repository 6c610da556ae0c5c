package bank

import (
	"cmp"
	"maps"
	"slices"

	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/store"
)

// posting is a movement that has been placed in a batch.
type posting struct {
	*movement
	entry  *entry
	part   int
	target target
	// assignment is set if a person placed it. Its amount then needn't agree.
	assignment *store.Resolution
	// since is the first file that showed it.
	since int64
}

// placeEvidence gives each batch under review the statuses and movements that are about it. Touched evidence that is
// about no one batch is not ours, or a break.
func (r *review) placeEvidence() {
	for _, id := range slices.Sorted(maps.Keys(r.touched)) {
		if id < r.firstNewID {
			r.scopes = append(r.scopes, evidenceScope(id))
		}
	}
	var unplaced []*status
	for _, id := range slices.Sorted(maps.Keys(r.statuses)) {
		if s := r.statuses[id]; r.placeStatus(s) {
			unplaced = append(unplaced, s)
		}
	}
	for _, s := range oneForEachForeignFile(unplaced) {
		if s.ACH != nil {
			r.raiseUnplacedACH(s)
		} else {
			r.raiseUnplacedStatus(s)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(r.entries)) {
		e := r.entries[id]
		if !e.counts() {
			continue
		}
		movements := e.movements()
		for part := range movements {
			r.placeMovement(&posting{movement: &movements[part], entry: e, part: part, since: e.firstFileID()})
		}
	}
}

// underReview gives nil unless the batch is being judged.
func (r *review) underReview(batchID string) *batch {
	if b := r.byID[batchID]; b != nil && r.touchedBatches[batchID] && !b.Pruned {
		return b
	}
	return nil
}

// isInBook is false for a target that has been pruned, or was voided after a restore. Its batch must be loaded.
func (r *review) isInBook(t target) bool {
	b := r.batchOf(t)
	return b != nil && !b.Pruned && (t.Order == "" || b.byID[t.Order] != nil)
}

func (r *review) placeStatus(s *status) (isBreak bool) {
	switch decided := r.decisions[partID{s.id, 0}]; {
	case decided.Decision == store.AsNotOurs, s.isNoticeOfChange():
		return false
	case s.disputesReturn():
		return r.touched[s.id]
	case decided.Decision == store.AsRejected && s.Returned && !s.isDuplicate() && len(decided.OrderIDs) == 1:
		s.Reading, s.isAssigned = match(target{Batch: decided.BatchID, Order: decided.OrderIDs[0]}), true
	}
	// A status that only may be about a batch still keeps us from trusting what its report says of the whole batch.
	for _, t := range s.Reading.Targets {
		if b := r.underReview(t.Batch); b != nil {
			b.statuses = append(b.statuses, s)
		}
	}
	return r.touched[s.id] && !r.isPlaced(s) && s.needsAPlace()
}

func (r *review) isPlaced(s *status) bool {
	return s.Reading.matches() && r.isInBook(s.Reading.Targets[0])
}

// needsAPlace is false for a step on the way, unless that is of a file or an order that we never sent.
func (s *status) needsAPlace() bool {
	isUnknownToUs := len(s.Reading.Targets) == 0 || s.Reading.Conflict != ""
	return s.isFinal() || (isUnknownToUs && s.meaning() != iso20022.Silent)
}

// oneForEachForeignFile keeps one status of all that a report has about a file which the book knows nothing of: the
// first that is final, or else the first.
func oneForEachForeignFile(unplaced []*status) (kept []*status) {
	type foreignFile struct {
		reportID int64
		name     string
	}
	places := map[foreignFile]int{}
	for _, s := range unplaced {
		file := foreignFile{s.fileID, s.foreignFile()}
		switch i, isKnown := places[file]; {
		case !isKnown || file.name == "":
			places[file] = len(kept)
			kept = append(kept, s)
		case s.isFinal() && !kept[i].isFinal():
			kept[i] = s
		}
	}
	return kept
}

// foreignFile gives the id of the file that the status answers, if none of its references is ours.
func (s *status) foreignFile() string {
	if len(s.Reading.Targets) > 0 {
		return ""
	}
	return cmp.Or(slices.Concat(s.Refs.Messages, s.Refs.Blocks)...)
}

func (r *review) placeMovement(p *posting) {
	decided := r.decisions[partID{p.entry.id, p.part}]
	switch {
	case assigns(decided, p.movement):
		p.target = target{Batch: decided.BatchID}
		if !decided.WholeBatch && len(decided.OrderIDs) == 1 {
			p.target.Order = decided.OrderIDs[0]
		}
		p.assignment = &decided
		r.post(p)
	case decided.Decision != store.OnlyAReason:
		p.entry.account(NotOurs, "a person's resolution")
	case p.codeSays() == aFee && !r.isTooLargeForAFee(p):
		r.placeFee(p)
	case len(p.Reading.Targets) == 0 && r.otherTraffic(p.entry, p.movement) != "":
		p.entry.account(NotOurs, r.otherTraffic(p.entry, p.movement))
	case p.Reading.matches() && r.isInBook(p.Reading.Targets[0]) && (p.mayBeTransferOfOurs() || r.isOffsetDebit(p)):
		p.target = p.Reading.Targets[0]
		r.post(p)
	case r.touched[p.entry.id] && r.isCreditOfReturns(p.entry):
		p.entry.account(Matched, "what has come back in an ACH file")
	case r.touched[p.entry.id]:
		r.raiseUnplacedMovement(p)
	}
}

// assigns is true if the person said that the movement is the debit, or the return, of the orders that they named.
func assigns(decided store.Resolution, m *movement) bool {
	switch decided.Decision {
	case store.AsAssigned:
		return true
	case store.AsSettled:
		return m.isDebit() && decided.BatchID != ""
	case store.AsRejected:
		return !m.isDebit() && decided.BatchID != ""
	}
	return false
}

// mayBeTransferOfOurs is false for a direct debit or the like, whatever references it has.
func (m *movement) mayBeTransferOfOurs() bool {
	what := m.codeSays()
	return what == "" || (what == aTransferReceived && !m.isDebit())
}

func (r *review) post(p *posting) {
	p.entry.account(Matched, p.target.String())
	if b := r.underReview(p.target.Batch); b != nil {
		b.postings = append(b.postings, p)
	}
}

// isTooLargeForAFee is true of a movement that is half of what it names, or more. It may be the payment itself.
func (r *review) isTooLargeForAFee(p *posting) bool {
	return slices.ContainsFunc(p.Reading.Targets, func(t target) bool {
		sent, known := r.amountOf(t)
		return known && p.Amount.Currency == sent.Currency && p.size().Minor >= sent.Minor-sent.Minor/2
	})
}

// placeFee keeps a fee beside the order or batch that it names. It never settles anything.
func (r *review) placeFee(p *posting) {
	if !p.Reading.matches() || !r.isInBook(p.Reading.Targets[0]) {
		p.entry.account(NotOurs, aFee)
		return
	}
	t := p.Reading.Targets[0]
	p.entry.account(Matched, "a fee for "+t.String())
	b := r.underReview(t.Batch)
	if b == nil {
		return
	}
	fee := p.Amount
	fee.Minor = -fee.Minor
	if o := b.byID[t.Order]; o != nil {
		o.charges = append(o.charges, fee)
	} else {
		b.charges = append(b.charges, fee)
	}
}
