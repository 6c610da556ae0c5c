package reconcile_test

import (
	"testing"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/reconcile"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

func TestSkippedBatchIsResentOnlyForOtherGroupsAndIsNeverConsumed(t *testing.T) {
	f := published(t, func(s *book.Settings) { s.RequiredGroups = append(s.RequiredGroups, s.Topic+".new") })
	newGroup := f.Settings.RequiredGroups[1]
	f.sendReceipt(func(r *settlement.Receipt) { r.Group, r.Outcome = newGroup, settlement.Skipped })
	f.passAll()
	f.expectRun(atOnce, "A-1 passed_no_receipt republished")

	f.sendReceipt(asIs)
	f.expectRun(atOnce, "A-1 skipped none!")
	f.expectCopies(2)
	f.Expect("A-1 PUBLISHED", statuses)

	// A dead letter of that group's would need no replay.
	asked := []store.DeadLetter{{Source: "default", BatchID: "A-1", Group: newGroup}}
	if facts, err := store.ReadLetterFacts(t.Context(), f.Pool, asked); err != nil || !facts[0].GroupIsDone {
		t.Fatalf("got %v, %v", facts, err)
	}

	// The other group has paid it, so a person requires only that one.
	f.Settings.RequiredGroups = f.Settings.RequiredGroups[:1]
	f.Must(f.Book.Configure(t.Context(), f.Settings))
	f.expectRun(reconcile.Options{}, "")
	f.Expect("A-1 CONSUMED", statuses)
}
