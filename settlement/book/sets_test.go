package book_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"example.com/settlebatch/internal/batching"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// setBook gives commands for sets.
type setBook struct {
	*booktest.Fixture
	t *testing.T
}

func newSetBook(t *testing.T, changes ...func(*book.Settings)) setBook {
	t.Parallel()
	return setBook{Fixture: booktest.New(t, changes...), t: t}
}

// setOf is ana's command for orders that are named as in "A/1 B/2".
func setOf(action book.Action, orders string) book.SetCommand {
	c := book.SetCommand{Action: action, Actor: "key:ana", Reason: "testing"}
	for name := range strings.FieldsSeq(orders) {
		payer, id, _ := strings.Cut(name, "/")
		c.Orders = append(c.Orders, book.OrderKey{Payer: payer, ID: id})
	}
	return c
}

// expect checks a command's error, and the verdict on each of its orders in turn.
func (b setBook) expect(c book.SetCommand, wantErr error, verdicts string) book.SetResult {
	b.t.Helper()
	result, err := b.Book.DoAll(b.t.Context(), c)
	var got []string
	for _, order := range result.Orders {
		got = append(got, string(order.Verdict))
	}
	if !errors.Is(err, wantErr) || strings.Join(got, " ") != verdicts {
		b.t.Fatalf("%s: got %v and the error %v; want [%s] and %v", c.Action, got, err, verdicts, wantErr)
	}
	return result
}

func partial(c book.SetCommand) book.SetCommand {
	c.Partial = true
	return c
}

func dryRun(c book.SetCommand) book.SetCommand {
	c.DryRun = true
	return c
}

const statusOfEach = "select id, attempt, status from settlement.orders order by id, attempt"

func TestSetIsChangedWholeOrNotAtAll(t *testing.T) {
	b := newSetBook(t)
	b.Submit(booktest.Order("A", "sent", 1))
	b.CloseOffline()
	later := booktest.Order("A", "later", 2)
	later.SettleOn = "2099-01-01"
	b.Submit(later, booktest.Order("A", "gone", 3), booktest.Order("B", "plain", 4))
	b.Must(b.Do(book.Cancel, "A", "gone"))
	const all = "A/sent a/later A/gone B/plain B/plain"

	refused := b.expect(setOf(book.Hold, all), book.ErrObstacles, "batched changeable skipped changeable")
	if got := refused.Orders[0].BatchID; got != "A-1" {
		t.Errorf("the batched order is in %q", got)
	}
	b.expect(dryRun(partial(setOf(book.Hold, all))), nil, "batched changeable skipped changeable")
	b.Expect("gone 1 CANCELLED, later 1 PENDING, plain 1 PENDING, sent 1 BATCHED", statusOfEach)

	b.expect(partial(setOf(book.Hold, all)), nil, "batched changed skipped changed")
	b.expect(partial(setOf(book.Hold, all)), nil, "batched already skipped already")
	b.Expect("key:ana testing 2 A later, key:ana testing 2 B plain", `
		select actor, reason, detail ->> 'orders' as orders, payer, o.id
		from settlement.audit a join settlement.audit_orders o on o.audit_id = a.id order by payer`)
	b.Expect("1", "select count(*) from settlement.audit where action = 'orders.hold'")

	named := setOf(book.Release, "A/gone A/unknown A/\xff B/plain")
	named.Named = true
	b.expect(named, book.ErrObstacles, "refused refused refused changeable")

	// A release goes through intake's checks, and keeps to the order's date.
	directory := []store.Participant{{Code: "A"}, {Code: "B"}}
	b.Must(store.SaveParticipants(t.Context(), b.Pool, directory))
	b.Exec("update settlement.participants set suspended = true where code = 'B'")
	released := b.expect(partial(setOf(book.Release, all)), nil, "already changed skipped refused")
	if why := released.Orders[3].Why; !strings.Contains(why, "B is suspended") {
		t.Errorf("the reason is %q", why)
	}
	b.CloseOffline()
	b.Expect("gone 1 CANCELLED, later 1 PENDING, plain 1 HELD, sent 1 BATCHED", statusOfEach)

	b.Exec(`
		insert into settlement.unknown_batches
		    (sha256, id, payer, sequence, currency, order_count, total_minor, kafka_partition, kafka_offset, message)
		values ('0', 'B-1', 'B', 1, 'BRL', 1, 4, 0, 0, '')`)
	frozen := b.expect(partial(setOf(book.Cancel, all)), nil, "batched changed already refused")
	if why := frozen.Orders[3].Why; why != book.ErrFrozen.Error() {
		t.Errorf("the reason is %q", why)
	}
}

func TestDecisionOnAStaleVersionIsRefusedButARepeatIsNot(t *testing.T) {
	b := newSetBook(t)
	b.Submit(booktest.Orders("A", "o", 3)...)
	cancel := setOf(book.Cancel, "A/o-1 A/o-2")
	cancel.Version = b.expect(dryRun(cancel), nil, "changeable changeable").Version
	one := book.Command{Action: book.Cancel, Payer: "A", ID: "o-3", Actor: "ana", Reason: "testing"}
	const versionOfOne = "select settlement.order_version(o) from settlement.order_records o where id = 'o-3'"
	one.Version = b.Text(versionOfOne)

	// The orders are pending again, but somebody has had doubts about them.
	b.expect(setOf(book.Hold, "A/o-2 A/o-3"), nil, "changed changed")
	b.expect(setOf(book.Release, "A/o-2 A/o-3"), nil, "changed changed")
	b.expect(cancel, book.ErrStale, "changeable changeable")
	_, err := b.Book.Do(t.Context(), one)
	if _, isRefusal := errors.AsType[*book.RefusedError](err); !isRefusal || !errors.Is(err, book.ErrStale) {
		t.Fatalf("one stale order gives %v", err)
	}
	b.Expect("o-1 1 PENDING, o-2 1 PENDING, o-3 1 PENDING", statusOfEach)

	cancel.Version = b.expect(dryRun(cancel), nil, "changeable changeable").Version
	one.Version = b.Text(versionOfOne)
	for _, verdicts := range []string{"changed changed", "already already"} {
		b.expect(cancel, nil, verdicts)
		_, err := b.Book.Do(t.Context(), one)
		b.Must(err)
	}
	// A filter for pending orders finds none after a close. That is no repeat.
	cancel.Orders = nil
	cancel.Version = "0123"
	b.expect(cancel, book.ErrStale, "")
}

func TestSetIsRequeuedOnlyWhereEachEarlierAttemptIsDead(t *testing.T) {
	b := newSetBook(t)
	b.Submit(booktest.Orders("A", "o", 5)...)
	b.CloseAndDeliver()
	b.ReadFromBank("reference,amount\no-2,-0.02\n")
	b.ReadFromBank("batch_id,order_id,status\nA-1,o-1,RJCT\nA-1,o-2,RJCT\nA-1,o-3,RJCT\nA-1,o-4,ACSC\n")
	b.Must(b.Do(book.Close, "A", "o-3"))
	requeue := setOf(book.Requeue, "A/o-1 A/o-2 A/o-3 A/o-4 A/o-5")

	result := b.expect(requeue, book.ErrObstacles, "changeable refused skipped skipped skipped")
	alone := b.Do(book.Requeue, "A", "o-2")
	if why := result.Orders[1].Why; alone == nil || !strings.HasSuffix(alone.Error(), ": "+why) {
		t.Errorf("the set says %q, and one order %v", why, alone)
	}
	b.expect(partial(requeue), nil, "changed refused skipped skipped skipped")
	b.expect(partial(requeue), nil, "already refused skipped skipped skipped")
	b.CloseOffline()
	b.Expect("o-1 2", "select id, attempt from settlement.orders where batch_id = 'A-2'")
}

func TestReleaseNeedsTwoPeopleIfIntakeHeldAnOrderOrATotalIsAboveTheThreshold(t *testing.T) {
	b := newSetBook(t, func(s *book.Settings) { s.FourEyes, s.ReleaseAbove = true, "1.00" })
	euros := booktest.Order("A", "euros", 100)
	euros.Amount.Currency = "EUR"
	b.Submit(euros, booktest.Order("A", "60", 60), booktest.Order("B", "40", 40), booktest.Order("B", "1", 1))
	b.expect(setOf(book.Hold, "A/euros A/60 B/40 B/1"), nil, "changed changed changed changed")
	b.SetControls(store.Controls{ControlRules: store.ControlRules{HoldAll: true}})
	b.Submit(booktest.Order("A", "intake", 1))

	for orders, want := range map[string]bool{"A/euros A/60 B/40": false, "A/60 B/40 B/1": true, "A/intake": true} {
		result, err := b.Book.DoAll(t.Context(), dryRun(setOf(book.Release, orders)))
		if err != nil || result.NeedsApproval != want {
			t.Errorf("%s needs approval: %t, %v", orders, result.NeedsApproval, err)
		}
	}
	if err := b.Do(book.Release, "A", "intake"); !errors.Is(err, book.ErrNeedsApproval) {
		t.Errorf("one order that intake held gives %v", err)
	}
	release := setOf(book.Release, "A/60 B/40 B/1")
	for range 2 {
		b.expect(release, book.ErrNeedsApproval, "changeable changeable changeable")
	}
	other := setOf(book.Release, "A/60 B/40 B/1 A/euros")
	other.Actor = "key:ben"
	b.expect(other, book.ErrNeedsApproval, "changeable changeable changeable changeable")
	b.Expect("5", "select count(*) from settlement.orders where status = 'HELD'")

	same := setOf(book.Release, "B/1 B/40 A/60")
	same.Actor = "key:ben"
	b.expect(same, nil, "changed changed changed")

	b.checkScreenersException()
}

func (b setBook) checkScreenersException() {
	rules := store.ControlRules{HoldAll: true, HoldAbove: store.Limits{"EUR": "0.5"}}
	b.SetControls(store.Controls{ControlRules: rules})
	flagged := booktest.Order("A", "flagged", 51)
	flagged.Amount.Currency = "EUR"
	b.Submit(flagged, booktest.Order("A", "large", 101), booktest.Order("A", "stopped", 2))
	_, err := b.Book.TrySubmit(b.t.Context(), book.Origin{Sender: "key:ana"}, booktest.Order("A", "own", 3))
	b.Must(err)
	b.expect(setOf(book.Hold, "A/stopped"), nil, "changed")
	b.expect(setOf(book.Hold, "A/stopped"), nil, "already")

	screen := partial(setOf(book.Release, "A/intake A/flagged A/large A/stopped A/own A/euros"))
	screen.Standing = book.Screener
	b.expect(screen, nil, "changed refused refused refused refused refused")
	b.Must(b.Do(book.Hold, "A", "intake"))
	b.expect(screen, nil, "refused refused refused refused refused refused")
	screen.Action = book.Cancel
	b.expect(screen, nil, "changed changed changed changed changed refused")
}

// Past 200 payers, one lock stands for all of theirs.
func TestSetOfManyPayersAndACloseKeepEachOtherOut(t *testing.T) {
	b := newSetBook(t)
	ctx := t.Context()
	cancel := partial(setOf(book.Cancel, ""))
	var orders []settlement.Order
	for i := range 250 {
		orders = append(orders, booktest.Order(fmt.Sprint("P", i), "1", 1))
		cancel.Orders = append(cancel.Orders, book.OrderKey{Payer: orders[i].Payer, ID: "1"})
	}
	b.Submit(orders...)
	var windowID int64
	b.Must(b.Pool.QueryRow(ctx, `
		insert into settlement.windows (schedule, cutoff, business_date, kind)
		values ('default', now(), now(), 'manual') returning id`).Scan(&windowID))
	window, err := batching.Begin(ctx, b.Pool, windowID)
	b.Must(err)
	const locks = `
		select count(*) from pg_locks
		where locktype = 'advisory' and database = (select oid from pg_database where datname = current_database())`

	var result book.SetResult
	var cancelling errgroup.Group
	cancelAll := func(tx *book.Tx) (err error) {
		if result, err = tx.DoAll(ctx, cancel); err != nil {
			return err
		}
		if count := b.Text(locks); len(count) > 1 {
			t.Errorf("the set has %s locks", count)
		}
		err = b.Book.InTx(ctx, func(closing *book.Tx) error {
			_, err := window.BatchOrders(ctx, closing, "P1")
			return err
		})
		if !errors.Is(err, batching.ErrBusy) {
			t.Errorf("a close beside the open set gives %v", err)
		}
		return nil
	}
	b.Must(b.Book.InTx(ctx, func(closing *book.Tx) error {
		_, err := window.BatchOrders(ctx, closing, "P0")
		cancelling.Go(func() error { return b.Book.InTx(ctx, cancelAll) })
		b.Await("1", locks+" and not granted")
		return err
	}))
	b.Must(cancelling.Wait())
	if first := result.Orders[0]; first.Verdict != book.Batched || first.BatchID != "P0-1" {
		t.Errorf("the order that the close had in hand is %+v", first)
	}
	// This is what the first release's release and hold write, if they read the order before the set committed.
	for _, withdrawn := range []string{"null", "'HELD'"} {
		_, err := b.Pool.Exec(ctx, "update settlement.order_records set withdrawn = "+withdrawn+" where payer = 'P1'")
		if err == nil || !strings.Contains(err.Error(), "has been cancelled") {
			t.Errorf("writing %s over a cancel gives %v", withdrawn, err)
		}
	}
	b.Expect("BATCHED 1, CANCELLED 249", "select status, count(*) from settlement.orders group by 1 order by 1")
}
