package ops_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/notify/events"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/ops/errcode"
	"example.com/settlebatch/settlement/book"
)

// writeOutOfOrder keeps some transactions open, each for a payer of its own, and ends them in a random order. It gives
// the orders that were committed, as PAYER/ID.
func (r *rig) writeOutOfOrder(
	ctx context.Context, random *rand.Rand, payers ...string,
) (committed []string, err error) {
	open, pending := map[string]pgx.Tx{}, map[string][]string{}
	defer func() {
		for _, tx := range open {
			err = errors.Join(err, tx.Rollback(r.ctx))
		}
	}()
	for step := range 60 {
		payer := payers[random.IntN(len(payers))]
		tx, isOpen := open[payer]
		switch {
		case !isOpen:
			if tx, err = r.Pool.Begin(ctx); err != nil {
				return nil, err
			}
			open[payer], pending[payer] = tx, nil
			orders := booktest.Orders(payer, fmt.Sprint(step), []int{1, 3, 260}[random.IntN(5)/2])
			for _, order := range orders {
				pending[payer] = append(pending[payer], payer+"/"+order.ID)
			}
			_, err = book.SubmitTx(ctx, tx, orders...)
		case random.IntN(5) == 0:
			delete(open, payer)
			err = tx.Rollback(ctx)
		default:
			delete(open, payer)
			committed = append(committed, pending[payer]...)
			err = tx.Commit(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	return committed, nil
}

// readUntil gives the orders of the events that it reads, and stops at the first end that it reaches after done.
func (r *rig) readUntil(ctx context.Context, done <-chan struct{}, limit int) (orders []string, err error) {
	for after := (events.Cursor{}); ; {
		isLastTry := false
		select {
		case <-done:
			isLastTry = true
		default:
		}
		page, err := r.service.Events(ctx, r.shell, ops.EventFilter{After: after.String(), Limit: limit})
		if err != nil {
			return nil, err
		}
		for _, event := range page.Events {
			var order events.OrderData
			if err := json.Unmarshal(event.Data, &order); err != nil {
				return nil, err
			}
			if orders = append(orders, order.Payer+"/"+order.ID); event.ID.Number != int64(len(orders)) {
				return nil, fmt.Errorf("event %s is the %dth", event.ID, len(orders))
			}
		}
		if after = page.Next; isLastTry && !page.More {
			return orders, nil
		}
	}
}

func TestReadersSeeEachEventOnceThoughTransactionsCommitOutOfOrder(t *testing.T) {
	r := newRig(t)
	// This one records the very first event, and stays open while all the others are read.
	slow := r.Begin(pgx.RepeatableRead)
	_, err := book.SubmitTx(r.ctx, slow, booktest.Order("SLOW", "1", 1))
	r.Must(err)

	var written, read [2][]string
	var writers, readers errgroup.Group
	done := make(chan struct{})
	for i, payers := range [][]string{{"A", "B", "C"}, {"D", "E", "F"}} {
		writers.Go(func() (err error) {
			written[i], err = r.writeOutOfOrder(r.ctx, rand.New(rand.NewPCG(15, uint64(i))), payers...)
			return err
		})
		readers.Go(func() (err error) {
			read[i], err = r.readUntil(r.ctx, done, 97+i*900)
			return err
		})
	}
	err = writers.Wait()
	close(done)
	r.Must(errors.Join(err, readers.Wait()))

	if !slices.Equal(read[0], read[1]) {
		t.Errorf("two readers got different events, %d and %d", len(read[0]), len(read[1]))
	}
	want := slices.Sorted(slices.Values(slices.Concat(written[0], written[1])))
	if got := slices.Sorted(slices.Values(read[0])); !slices.Equal(got, want) || len(want) < 1000 {
		t.Fatalf("%d orders were committed, and the reader got %d events that don't match them", len(want), len(got))
	}
	reader := r.eventsFromNow()
	r.Must(slow.Commit(r.ctx))
	reader.expect("payer", "order.received SLOW")
}

// expectGone checks the error for a cursor, and then has the reader go on from where that says.
func (e *eventReader) expectGone(code errcode.Code, resume events.Cursor) {
	e.t.Helper()
	_, err := e.service.Events(e.ctx, e.caller, e.filter)
	if err == nil || ops.CodeOf(err) != code || ops.ResumeAfter(err) != resume.String() {
		e.t.Fatalf("after %s the error is %v; want %s, going on after %s", e.filter.After, err, code.Name, resume)
	}
	e.filter.After = resume.String()
}

func TestReaderOfARestoredBookIsToldWhatItMustForget(t *testing.T) {
	r := newRig(t)
	r.Submit(booktest.Order("A", "kept", 1))
	common := r.Events(events.Cursor{})[0].ID
	restored := &rig{Fixture: r.Backup(), t: t, ctx: r.ctx, shell: r.shell}
	restored.service = restored.serviceWith("")
	readerAfter := func(id events.Cursor) *eventReader {
		reader := restored.eventsFor(r.shell)
		reader.filter.After = id.String()
		return reader
	}

	r.Submit(booktest.Order("A", "paid", 2))
	r.Close()
	lost := r.Events(common)[0].ID
	r.Exec("update settlement.event_epochs set incarnation = 'before a restart'")
	r.Submit(booktest.Order("A", "lost", 4))
	ofLostEpoch := slices.MaxFunc(r.Events(common), func(a, b events.Event) int { return a.ID.Compare(b.ID) }).ID
	if ofLostEpoch.Epoch <= common.Epoch {
		t.Fatalf("after a restart the event is %s, in the epoch of %s", ofLostEpoch, common)
	}

	// Nobody has taken anything back yet, and then the book gives the lost numbers out again.
	readerAfter(lost).expectGone(errcode.CursorEpochEnded, common)
	restored.Submit(booktest.Orders("B", "new", 5)...)
	readerAfter(lost).expectGone(errcode.CursorEpochEnded, common)
	reader := readerAfter(ofLostEpoch)
	reader.expectGone(errcode.CursorEpochEnded, common)
	before := reader.read()
	_, err := restored.service.Event(r.ctx, r.shell, lost.String())
	r.expectKind(ops.NotFound, err)

	_, err = restored.service.TakeBack(r.ctx, r.shell, "restored")
	r.Must(err)
	reader.expect("id status", "book.restored", "order.rescheduled kept PENDING", "order.restored paid PENDING",
		"batch.batched A-1 BATCHED", "batch.published A-1 PUBLISHED")
	if newest, _ := events.ParseCursor(reader.filter.After); len(before) != 5 || newest.Epoch <= before[4].ID.Epoch {
		t.Errorf("take-back began no epoch: %s comes after %v", newest, before)
	}
	restored.ExpectLedgerOfEvents()
}

func TestPruningLeavesNoSilentGapAndWaitsForOurOwnReaders(t *testing.T) {
	r := newRig(t)
	r.AtNoon()
	r.Submit(booktest.Orders("A", "old", 2)...)
	r.Submit(booktest.Order("A", "needed", 1))
	old := r.Events(events.Cursor{})
	r.Must(events.SavePosition(r.ctx, r.Pool, "webhook:shop", old[1].ID))
	r.PassDay()
	r.Submit(booktest.Order("A", "young", 1))
	prune := func(dryRun bool, want string) {
		t.Helper()
		run := ops.PruneRun{OlderThan: new(time.Duration), ArchiveDir: t.TempDir(), DryRun: dryRun}
		pruned, err := r.service.Prune(r.ctx, r.shell, run)
		if got := fmt.Sprint(pruned.Events, " ", pruned.EventsKeptFor); err != nil || got != want {
			t.Fatalf("pruned %s, %v; want %s", got, err, want)
		}
	}

	prune(true, "2 webhook:shop")
	prune(false, "2 webhook:shop")
	reader := r.eventsFor(r.shell)
	reader.filter.After = old[0].ID.String()
	reader.expectGone(errcode.CursorPruned, old[1].ID)
	reader.expect("id", "order.received needed", "order.received young")
	_, err := r.service.Event(r.ctx, r.shell, old[1].ID.String())
	r.expectKind(ops.Gone, err)

	r.Must(events.ForgetPosition(r.ctx, r.Pool, "webhook:shop"))
	prune(false, "1 ")
	r.eventsFor(r.shell).expect("id", "order.received young")
	if since, err := events.Before(r.ctx, r.Pool, time.Now().Add(-time.Hour)); err != nil || since != old[2].ID {
		t.Errorf("the last hour's events come after %s, %v; want %s", since, err, old[2].ID)
	}
	if _, err := events.Before(r.ctx, r.Pool, time.Now().AddDate(0, 0, -2)); ops.ResumeAfter(err) == "" {
		t.Errorf("asking for the events since a time that has been pruned gave %v", err)
	}
}

func TestEveryReaderLearnsOfTheGapWhileEventsWereOff(t *testing.T) {
	r := newRig(t)
	reader := r.eventsFor(r.key("shop", keys.Submitter, "A"), "order.received")
	r.Must(r.migrateAs(r.shell, "events: {enabled: false}"))
	r.Must(r.migrateAs(r.shell, "batch: {max_orders: 7}"))
	r.Submit(booktest.Order("A", "unheard", 1))
	r.Must(r.Do(book.Hold, "A", "unheard"))
	reader.expect("id", "recording.stopped")

	// Whoever catches up on hearing that events are on again must find all that has none.
	unheard := r.Begin(pgx.ReadCommitted)
	_, err := unheard.Exec(r.ctx, "update settlement.order_records set withdrawn = 'CANCELLED'")
	r.Must(err)
	var turningOn errgroup.Group
	on := r.serviceWith("events: {enabled: true}")
	turningOn.Go(func() error {
		_, err := on.Migrate(r.ctx, r.shell, ops.Migration{SkipTopics: true})
		return err
	})
	r.Await("1", "select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'advisory'")
	reader.expect("id")
	r.Must(errors.Join(unheard.Commit(r.ctx), turningOn.Wait()))
	r.Submit(booktest.Order("A", "heard", 1))
	reader.expect("id", "recording.started", "order.received heard")
	r.Expect("1", "select count(*) from settlement.event_log where type like 'order.%'")
}
