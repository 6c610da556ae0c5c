package rewind_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/settlebatch/internal/batching"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/proof"
	"example.com/settlebatch/internal/report/verify"
	"example.com/settlebatch/internal/upkeep/rewind"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const twoDays = 48 * time.Hour

type rig struct {
	*booktest.Fixture
	t *testing.T
}

func newRig(t *testing.T) rig {
	t.Parallel()
	f := booktest.New(t, func(s *book.Settings) { s.MaxBatchOrders = 2 })
	f.AtNoon()
	return rig{f, t}
}

func (r rig) request() rewind.Request {
	return rewind.Request{Actor: "ana", Reason: "the clock jumped", TrueTime: time.Now()}
}

func (r rig) confirm() rewind.Result {
	r.t.Helper()
	result, err := rewind.Confirm(r.t.Context(), r.Pool, r.request())
	r.Must(err)
	return result
}

func (r rig) expectProblems(want string) {
	r.t.Helper()
	patience := lookup.Patience{Close: time.Hour, Publish: time.Hour, Receipt: time.Hour}
	problems, err := lookup.Problems(r.t.Context(), r.Pool, patience)
	r.Must(err)
	var kinds []string
	for _, problem := range problems {
		kinds = append(kinds, problem.Kind)
	}
	if got := strings.Join(kinds, " "); got != want {
		r.t.Fatalf("the problems are %+v, want %q", problems, want)
	}
}

// expectSound checks that each batch's range has exactly the orders of its message, that today adds up, and that the
// events tell the same.
func (r rig) expectSound(received string) {
	r.t.Helper()
	checked, err := verify.Run(r.t.Context(), r.Pool)
	r.Must(err)
	today, err := proof.Make(r.t.Context(), r.Pool, "")
	r.Must(err)
	if checked.DifferenceCount != 0 || !today.Balanced || today.Final || today.Lines[0].Received != received {
		r.t.Fatalf("verify found %v, and today is %+v", checked.Differences, today)
	}
	r.ExpectLedgerOfEvents()
}

// addWindow records a scheduled cutoff that is the given number of hours away, as if the clock were there.
func (r rig) addWindow(hours int) *batching.Closing {
	var id int64
	r.Must(r.Pool.QueryRow(r.t.Context(), `
		insert into settlement.windows (schedule, cutoff, business_date, kind, recorded_at)
		select 'default', at, at, 'late', at from (select $1::timestamptz) cutoff (at) returning id`,
		started.Add(time.Duration(hours)*time.Hour)).Scan(&id))
	window, err := batching.Begin(r.t.Context(), r.Pool, id)
	r.Must(err)
	return window
}

var started = time.Now().Truncate(time.Second)

func (r rig) batch(window *batching.Closing) error {
	return r.Book.InTx(r.t.Context(), func(tx *book.Tx) error {
		_, err := window.BatchOrders(r.t.Context(), tx, "A")
		return err
	})
}

func order(id string) settlement.Order { return booktest.Order("A", id, 100) }

// dated is an order for the day that is so many days after today, in the zone of AtNoon.
func dated(id string, days int) settlement.Order {
	o := order(id)
	o.SettleOn = time.Now().UTC().AddDate(0, 0, days).Format(time.DateOnly)
	return o
}

const placements = "select id, coalesce(batch_id, status) from settlement.orders order by id"

func TestRewoundBookPaysEachOrderOnceAndNoneBeforeItsDate(t *testing.T) {
	r := newRig(t)
	r.Submit(order("a"), dated("b-tomorrow", 1), dated("c-next-week", 7))
	r.JumpUnnoticed(twoDays, func() {
		r.Submit(order("d"), order("e"))
		r.Close()
		r.addWindow(49)
		_, err := proof.Make(t.Context(), r.Pool, time.Now().UTC().Format(time.DateOnly))
		r.Must(err)
	})
	r.Submit(order("f"), dated("g-tomorrow", 1), order("h"), dated("i-today", 0))
	r.Must(r.Do(book.Cancel, "A", "h"))
	// A batch that was sent in the future counts as overdue, too.
	const whileAhead = "book_ahead unconfirmed_batches"
	r.expectProblems(whileAhead)

	want := rewind.Result{
		Rewound: true, WindowsRemoved: 1, WindowsKept: 1, OrdersMoved: 6, BatchesPaidEarly: []string{"A-1"},
		ProofsRemoved: []string{time.Now().UTC().Format(time.DateOnly)},
	}
	trial := r.request()
	trial.DryRun = true
	tried, err := rewind.Confirm(t.Context(), r.Pool, trial)
	r.Must(err)
	r.expectProblems(whileAhead)
	if got := r.confirm(); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(tried, want) {
		t.Fatalf("tried %+v\ngot %+v\nwant %+v", tried, got, want)
	}
	r.expectProblems("")

	r.Submit(order("j"))
	r.Close()
	r.Expect("a A-1, b-tomorrow A-1, c-next-week PENDING, d A-2, e A-2, f A-3, g-tomorrow PENDING, h CANCELLED, "+
		"i-today A-3, j A-4", placements)
	r.expectSound("10.00")
	r.Expect("clock.confirm 1, clock.rewind 2", `
		select action, count(*) from settlement.audit where actor = 'ana' group by action order by action`)
	if again := r.confirm(); again.Rewound {
		t.Fatalf("a second rewind did %+v", again)
	}

	r.JumpUnnoticed(24*time.Hour, func() { r.Close() })
	r.Expect("c-next-week", "select id from settlement.orders where status = 'PENDING'")
}

func TestCloseThatHasAnUndoneWindowInHandMakesNoBatch(t *testing.T) {
	r := newRig(t)
	r.Submit(order("a"))
	kept, removed := r.addWindow(47), r.addWindow(48)
	r.Must(r.batch(kept))
	r.confirm()
	r.Submit(order("b"), dated("c", 1))
	for _, window := range []*batching.Closing{kept, removed} {
		if err := r.batch(window); err == nil || !strings.Contains(err.Error(), "has been undone") {
			t.Fatalf("got %v", err)
		}
	}
	r.Expect("a A-1, b PENDING, c PENDING", placements)
}

func TestCutoffThatWasRewoundCanComeAgain(t *testing.T) {
	r := newRig(t)
	for _, id := range []string{"a", "b"} {
		r.Submit(order(id))
		r.Must(r.batch(r.addWindow(48)))
		r.confirm()
	}
	r.expectSound("2.00")
	r.Submit(order("c"))
	r.Must(r.batch(r.addWindow(48)))
	r.Expect("a A-1, b A-2, c A-3", placements)
}

func TestOrdersThatPourInDuringARewindAreEachBatchedOnce(t *testing.T) {
	r := newRig(t)
	var sent atomic.Int64
	var stop atomic.Bool
	var client errgroup.Group
	client.Go(func() error {
		for !stop.Load() {
			if _, err := r.Book.Submit(t.Context(), order(fmt.Sprint(sent.Add(1)))); err != nil {
				return err
			}
			time.Sleep(5 * time.Millisecond) // This only keeps the book small.
		}
		return nil
	})
	awaitOrders := func() {
		before := sent.Load()
		testkit.Eventually(t, "more orders", func() bool { return sent.Load() > before+2 })
	}
	for range 3 {
		r.JumpUnnoticed(twoDays, func() {
			awaitOrders()
			r.Close()
		})
		awaitOrders()
		r.confirm()
		awaitOrders()
	}
	stop.Store(true)
	r.Must(client.Wait())
	r.Close()

	paid := map[string]int{}
	for _, batch := range r.Batches() {
		for _, line := range batch.Orders {
			paid[line.ID]++
		}
	}
	for n := range sent.Load() {
		if times := paid[fmt.Sprint(n+1)]; times != 1 {
			t.Fatalf("order %d is in %d messages", n+1, times)
		}
	}
	r.expectSound(fmt.Sprint(sent.Load(), ".00"))
}

func TestOrderThatOnlyAnOldReplicaStampedDuringAJumpIsNoticed(t *testing.T) {
	r := newRig(t)
	r.Submit(order("a"), dated("b", 7))
	r.expectProblems("")
	r.JumpUnnoticed(twoDays, func() { r.Submit(order("c")) })
	r.expectProblems("book_ahead")
	r.confirm()
	r.Close()
	r.Expect("a A-1, b PENDING, c A-1", placements)
}

func TestClockIsConfirmedOnlyAtTheTrueTime(t *testing.T) {
	r := newRig(t)
	r.Must(scheduler.Record(t.Context(), r.Pool, nil))
	r.ShiftClock(twoDays)
	r.expectProblems("database_clock")
	if _, err := rewind.Confirm(t.Context(), r.Pool, r.request()); !errors.Is(err, rewind.ErrClockIsWrong) {
		t.Fatalf("got %v", err)
	}
	r.expectProblems("database_clock")

	// It was the host that was wrong.
	request := r.request()
	request.TrueTime = time.Now().Add(twoDays)
	_, err := rewind.Confirm(t.Context(), r.Pool, request)
	r.Must(err)
	r.expectProblems("")
	r.Submit(order("a"))
	r.Close()
	r.Expect("a A-1", placements)
}
