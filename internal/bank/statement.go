package bank

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// applyStatements matches the booked entries with orders. A statement that doesn't balance is a break, and none of its
// entries is used.
func (c *changeSet) applyStatements(ctx context.Context, f bankfile.File, payer string) error {
	for i, s := range f.Statements {
		if summary := f.Summaries[i]; summary.Unbalanced() {
			c.raise(unbalanced, subject{}, claim{summary.Difference, s.Currency},
				"Statement %q closes %s away from its opening and entries, so none of them was used.",
				cmp.Or(s.ID, f.Name), settlement.FormatAmount(summary.Difference, s.Currency))
			continue
		}
		entries, err := c.newEntries(ctx, s)
		if err != nil {
			return err
		}
		if err := c.matchAll(ctx, s.Account, payer, entries); err != nil {
			return err
		}
	}
	c.raiseSurplusDebits()
	return nil
}

// newEntries gives the entries that moved money, less those that an earlier file had, as when a camt.053 repeats a
// camt.054. Only the bank's own reference shows a repeat: without one, an equal entry in another statement may be a
// second payment.
func (c *changeSet) newEntries(ctx context.Context, s iso20022.Statement) ([]iso20022.Entry, error) {
	statementDigest, err := digestOf(s)
	if err != nil {
		return nil, err
	}
	var digests [][]byte
	byDigest := map[string]*iso20022.Entry{}
	occurrences := map[string]int{}
	for i, e := range s.Entries {
		if !e.Booked || e.Amount.Minor == 0 {
			continue
		}
		// Books store these digests, so the text that is hashed must never change.
		identity := fmt.Sprintf("%x", statementDigest)
		if e.BankRef != "" {
			identity = fmt.Sprintf("%q %s %s", e.BankRef, e.Date, e.Amount)
		}
		// Two equal entries of one statement are two payments.
		occurrences[identity]++
		digest := sha256.Sum256(fmt.Appendf(nil, "%s %d", identity, occurrences[identity]))
		digests = append(digests, digest[:])
		byDigest[string(digest[:])] = &s.Entries[i]
	}
	unseen, err := store.AddBankEntries(ctx, c.tx, digests)
	if err != nil {
		return nil, err
	}
	entries := make([]iso20022.Entry, len(unseen))
	for i, digest := range unseen {
		entries[i] = *byDigest[string(digest)]
	}
	return entries, nil
}
