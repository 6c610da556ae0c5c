package bank

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/store/locks"
	"example.com/settlebatch/settlement"
)

// save stores what the review has changed. The batches are in order of id.
func (r *review) save(ctx context.Context, judged []*batch) (changes OrderChanges, err error) {
	changed := slices.DeleteFunc(slices.Clone(judged), func(b *batch) bool {
		return !slices.ContainsFunc(b.orders, (*order).changed)
	})
	if err := r.saveOutcomes(ctx, changed, &changes); err != nil {
		return changes, err
	}
	if err := r.saveNotes(ctx, judged); err != nil {
		return changes, err
	}
	if err := r.findPaidTwice(ctx, judged); err != nil {
		return changes, err
	}
	if err := r.saveBreaks(ctx, &changes); err != nil {
		return changes, err
	}
	if err := r.holdWaitingAttempts(ctx, changed, &changes); err != nil {
		return changes, err
	}
	// Publishing and receipts want the batches' rows too. So we lock them last and, like everyone, in order of id.
	for _, b := range changed {
		if err := r.saveCounts(ctx, b); err != nil {
			return changes, err
		}
	}
	return changes, nil
}

func (r *review) saveOutcomes(ctx context.Context, changed []*batch, totals *OrderChanges) error {
	var changes []store.OutcomeChange
	for _, b := range changed {
		for _, o := range b.where((*order).changed) {
			change := store.OutcomeChange{
				Key:      store.AttemptKey{Payer: b.Payer, ID: o.ID, Attempt: int(o.Attempt)},
				Amount:   b.amountOf(o),
				Previous: o.stored.Status,
				Outcome:  o.Outcome,
			}
			if fileID := max(o.latestFileID(), r.firstNewFileID); !r.byPerson && fileID != 0 {
				change.FileID = &fileID
			}
			changes = append(changes, change)
			totals.add(b, o)
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return store.AddOutcomes(ctx, r.tx, changes, r.now)
}

func (r *review) saveCounts(ctx context.Context, b *batch) error {
	counts := b.countAnswers()
	if err := store.RecordAnswers(ctx, r.tx, b.ID, counts, r.now); err != nil {
		return err
	}
	detail := map[string]any{"settled": counts.Settled, "rejected": counts.Rejected, "open": counts.Open}
	return r.audit(ctx, store.AuditEntry{Action: "batch.answer", Subject: "batch:" + b.ID, Detail: detail})
}

// audit records nothing in a trial, which would leave a gap in the record's numbers.
func (r *review) audit(ctx context.Context, entry store.AuditEntry) error {
	if r.trial {
		return nil
	}
	entry.Actor = r.actor
	return store.RecordAudit(ctx, r.tx, entry)
}

func (r *review) saveNotes(ctx context.Context, judged []*batch) error {
	var batchIDs []string
	var notes []store.BankNote
	for _, b := range judged {
		batchIDs = append(batchIDs, b.ID)
		if charges := addUp(b.charges); charges != "" {
			notes = append(notes, store.BankNote{BatchID: b.ID, Charges: charges})
		}
		for _, o := range b.orders {
			note := store.BankNote{Charges: addUp(o.allCharges()), BookedAs: o.bookedAs, PayeeCheck: o.payeeCheck}
			if note != (store.BankNote{}) {
				note.BatchID, note.OrderID = b.ID, o.ID
				notes = append(notes, note)
			}
		}
	}
	if len(batchIDs) == 0 {
		return nil
	}
	return store.ReplaceBankNotes(ctx, r.tx, batchIDs, notes)
}

// allCharges adds the charge that a return message states, unless a statement has shown the return.
func (o *order) allCharges() []settlement.Money {
	shownByStatement := slices.ContainsFunc(o.credits, func(m money) bool { return m.posting != nil })
	if o.returnCharge == nil || shownByStatement {
		return o.charges
	}
	return append(slices.Clip(o.charges), *o.returnCharge)
}

// addUp gives "CHF 2.00 and EUR 26.00", or "" if they come to nothing.
func addUp(amounts []settlement.Money) string {
	var texts []string
	for _, sum := range sumByCurrency(amounts) {
		texts = append(texts, sum.String())
	}
	return strings.Join(texts, " and ")
}

// sumByCurrency gives the sums that are not zero, in order of currency.
func sumByCurrency(amounts []settlement.Money) (sums []settlement.Money) {
	if len(amounts) == 0 {
		return nil
	}
	minor := map[string]int64{}
	for _, amount := range amounts {
		minor[amount.Currency] += amount.Minor
	}
	for _, currency := range slices.Sorted(maps.Keys(minor)) {
		if minor[currency] != 0 {
			sums = append(sums, settlement.Money{Minor: minor[currency], Currency: currency})
		}
	}
	return sums
}

// holdWaitingAttempts holds each attempt that the rule for paying again no longer allows. One that is in a batch
// already can't be stopped.
func (r *review) holdWaitingAttempts(ctx context.Context, changed []*batch, changes *OrderChanges) error {
	payers := map[string]bool{}
	for _, b := range changed {
		if slices.ContainsFunc(b.orders, func(o *order) bool { return o.Requeued && o.changed() }) {
			payers[b.Payer] = true
		}
	}
	for _, f := range r.findings {
		for _, doubt := range f.Doubts {
			payers[doubt.Payer] = true
		}
	}
	// A correction can let the doubt of a break stand again that no review finds, as the first release's do.
	anyPayer := payers[""] || r.byPerson
	if anyPayer {
		clear(payers)
	} else if len(payers) == 0 {
		return nil
	}
	waiting, err := store.ListWaitingAttempts(ctx, r.tx, slices.Collect(maps.Keys(payers)))
	if err != nil || len(waiting) == 0 {
		return err
	}
	slices.SortFunc(waiting, func(a, b store.WaitingAttempt) int { return cmp.Compare(a.Payer, b.Payer) })
	keys := make([]store.AttemptKey, len(waiting))
	for i, attempt := range waiting {
		keys[i] = attempt.AttemptKey
	}
	obstacles, err := store.ObstaclesToPaying(ctx, r.tx, keys)
	if err != nil {
		return err
	}
	for i, why := range obstacles {
		if why == "" {
			continue
		}
		if err := r.hold(ctx, waiting[i], why, changes); err != nil {
			return err
		}
	}
	return nil
}

func (r *review) hold(ctx context.Context, attempt store.WaitingAttempt, why string, changes *OrderChanges) error {
	if err := locks.Batching(attempt.Payer).Take(ctx, r.tx); err != nil {
		return err
	}
	held, err := store.HoldIfPending(ctx, r.tx, attempt.AttemptKey)
	if err != nil || !held {
		return err
	}
	changes.Held.Add(1, attempt.Money)
	return r.audit(ctx, store.AuditEntry{
		Action:  "order.hold",
		Subject: store.OrderSubject(attempt.Payer, attempt.ID),
		Reason:  "an earlier attempt may be paid: " + why,
		Detail:  map[string]any{"attempt": attempt.Attempt},
	})
}
