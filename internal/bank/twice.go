package bank

import (
	"context"
	"fmt"
	"slices"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// findPaidTwice raises a break for each payment that one attempt has settled while another is settled or on its way.
// That can only happen if the bank contradicts itself after the next attempt has gone. Call it once the outcomes are
// saved.
func (r *review) findPaidTwice(ctx context.Context, judged []*batch) error {
	var payers, ids []string
	for _, b := range judged {
		for _, o := range b.orders {
			if (o.Requeued || o.PaysAgain) && (o.changed() || r.byPerson) {
				payers = append(payers, b.Payer)
				ids = append(ids, o.ID)
			}
		}
	}
	if len(ids) == 0 {
		return nil
	}
	sent, err := store.ListSentAttempts(ctx, r.tx, payers, ids)
	if err != nil {
		return err
	}
	payments := map[string][]store.SentAttempt{}
	var scopes []string
	for _, attempt := range sent {
		scope := paymentScope(attempt.Payer, attempt.FirstID)
		if payments[scope] == nil {
			scopes = append(scopes, scope)
		}
		payments[scope] = append(payments[scope], attempt)
	}
	r.scopes = append(r.scopes, scopes...)
	isRejected := func(a store.SentAttempt) bool { return a.Status == settlement.Rejected }
	isSettled := func(a store.SentAttempt) bool { return a.Status == settlement.Settled }
	for _, scope := range scopes {
		live := slices.DeleteFunc(payments[scope], isRejected)
		if len(live) > 1 && slices.ContainsFunc(live, isSettled) {
			if err := r.raisePaidTwice(ctx, scope, live); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *review) raisePaidTwice(ctx context.Context, scope string, live []store.SentAttempt) error {
	latestFileID, err := store.LatestBankFile(ctx, r.tx)
	if err != nil {
		return err
	}
	last := live[len(live)-1]
	origin := store.Origin{Scope: scope, Key: scope + " through " + last.BatchID, FileID: latestFileID}
	f := store.Finding{Origin: origin}
	var targets []target
	for _, attempt := range live {
		targets = append(targets, target{Batch: attempt.BatchID, Order: attempt.OrderID})
	}
	f.Kind = paidTwice
	f.Amount, f.Currency = last.Decimal(), last.Currency
	f.Summary = fmt.Sprintf("Order %q of payer %s has gone out again, in batch %s, and its attempt in batch %s "+
		"was not rejected after all.", last.FirstID, last.Payer, last.BatchID, live[0].BatchID)
	f.Sent = capital(describeSome(targets, target.String)) + ", for " + last.String() + "."
	f.BankSaid = capital(describeSome(live, func(a store.SentAttempt) string {
		if a.Status == settlement.Settled {
			return "settled in batch " + a.BatchID
		}
		return "nothing final of batch " + a.BatchID
	})) + "."
	f.Difference = last.String() + " is paid twice, or is about to be."
	f.LikelyCause = "The bank took a rejection back after the order had been requeued."
	f.NextStep = "Ask the bank at once to stop or recall the later payment; its return will close this break. If you " +
		"recover the money outside the book, resolve the break --as accepted."
	r.raise(f, targets...)
	return nil
}
