package lookup_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement/book"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestListsGiveEachRowOnce(t *testing.T) {
	t.Parallel()
	f := booktest.New(t, func(s *book.Settings) { s.MaxBatchOrders = 2 })
	f.Submit(append(booktest.Orders("A", "x", 3), booktest.Order("B", "x", 1))...)
	f.CloseOffline()
	f.Submit(booktest.Order("A", "y", 1))
	f.CloseOffline()
	f.Submit(booktest.Orders("A", "z", 3)...)

	var ids []string
	for query := (lookup.BatchQuery{Limit: 3}); ; {
		page, err := lookup.Batches(t.Context(), f.Pool, query)
		f.Must(err)
		for _, b := range page.Batches {
			ids = append(ids, b.ID)
		}
		if page.Next == "" {
			break
		}
		query.Cursor = page.Next
	}
	for _, filter := range []lookup.OrderFilter{
		{BatchID: "A-1"},
		{BatchID: "A-2"},
		{Status: "PENDING"},
		{Status: "PENDING", Payer: "B"},
	} {
		query := lookup.OrderListQuery{OrderFilter: filter, Limit: 2, Effort: lookup.UsualEffort}
		page, err := lookup.ListOrders(t.Context(), f.Pool, query)
		f.Must(err)
		for _, o := range page.Orders {
			ids = append(ids, o.ID+":"+o.BatchID)
		}
		ids = append(ids, fmt.Sprint(page.Next != nil))
	}
	const want = "A-3 B-1 A-2 A-1 x-1:A-1 x-2:A-1 false x-3:A-2 false z-1: z-2: true false"
	if got := strings.Join(ids, " "); got != want {
		t.Fatalf("got %s", got)
	}
}

func survey(t *testing.T, f *booktest.Fixture, patience time.Duration) string {
	o, err := lookup.Survey(t.Context(), f.Pool, lookup.Patience{Close: patience, Publish: patience, Receipt: patience})
	f.Must(err)
	text := fmt.Sprint(o.Stages)
	for _, p := range o.Problems {
		text += " " + p.Kind
	}
	return text
}

func TestSurveyFollowsTheMoneyAndFlagsWhatIsStuck(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	expect := func(patience time.Duration, want string) {
		t.Helper()
		if got := survey(t, f, patience); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	f.Submit(booktest.Orders("A", "x", 3)...)
	expect(0, "[{PENDING BRL 3 0.06}]")
	f.Close()
	expect(time.Hour, "[{PUBLISHED BRL 3 0.06}]")
	expect(0, "[{PUBLISHED BRL 3 0.06}] unconfirmed_batches")
	f.Submit(booktest.Order("B", "x", 100))
	f.CloseOffline()
	expect(time.Hour, "[{BATCHED BRL 1 1.00} {PUBLISHED BRL 3 0.06}] unpublished_batches")
}

func TestOrderLeftPendingPastItsWindowIsFlagged(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	f.Exec(`alter table settlement.batch_records add check (payer <> 'A')`)
	f.Submit(booktest.Order("A", "x", 1))
	f.CloseOffline()
	if got := survey(t, f, 0); got != "[{PENDING BRL 1 0.01}] close_failed overdue_orders" {
		t.Fatal(got)
	}
}

func TestOrderIsFlaggedWhenNoSchedulerSawItsCutoff(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	everySecond := scheduler.Definition{Name: "fast", Timezone: "UTC", Cutoffs: []string{"* * * * * *"}}
	f.Must(scheduler.Record(t.Context(), f.Pool, []scheduler.Definition{everySecond}))
	f.Submit(booktest.Order("A", "x", 1))
	testkit.Eventually(t, "the flag", func() bool { return strings.HasSuffix(survey(t, f, 0), "overdue_orders") })
}

func TestEachStepHasItsOwnPatience(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	f.Submit(booktest.Order("A", "x", 1))
	f.Close()
	f.Submit(booktest.Order("B", "x", 1))
	f.CloseOffline()
	// A failed send is a problem at any age.
	f.Exec("update settlement.batch_states set failure = null")

	for patience, want := range map[lookup.Patience]string{
		{Publish: time.Hour, Receipt: time.Hour}: "",
		{Publish: time.Hour}:                     "unconfirmed_batches",
		{Receipt: time.Hour}:                     "unpublished_batches",
	} {
		if got := problemKinds(t, f, patience); got != want {
			t.Errorf("with %+v got %q, want %q", patience, got, want)
		}
	}
}

func problemKinds(t *testing.T, f *booktest.Fixture, patience lookup.Patience) string {
	problems, err := lookup.Problems(t.Context(), f.Pool, patience)
	f.Must(err)
	var kinds []string
	for _, p := range problems {
		kinds = append(kinds, p.Kind)
	}
	return strings.Join(kinds, " ")
}

func TestFrozenPayerIsAProblemUntilItsBatchIsDismissed(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	f.Exec("insert into settlement.unknown_batches values ('hash', 'A-1', 'A', 1, 'BRL', 1, 100, 0, 0, '')")
	if got := problemKinds(t, f, lookup.Patience{}); got != "frozen_payers" {
		t.Fatalf("got %q", got)
	}
	f.Exec("update settlement.unknown_batches set dismissed_at = now()")
	if got := problemKinds(t, f, lookup.Patience{}); got != "" {
		t.Fatalf("after the dismissal got %q", got)
	}
}
