package restore_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/upkeep/restore"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const orders = `
	select id, attempt, amount, status, batch_id from settlement.orders where payer = 'A' order by id, attempt`

func newBook(t *testing.T) *booktest.Fixture {
	t.Parallel()
	return booktest.New(t, func(s *book.Settings) { s.MaxBatchOrders = 2 })
}

func expectTakeBack(t *testing.T, f *booktest.Fixture, want string) {
	t.Helper()
	var taken restore.TakenBack
	err := postgres.InTx(t.Context(), f.Pool, func(tx pgx.Tx) (err error) {
		taken, err = restore.TakeBackTx(t.Context(), tx, "A")
		return err
	})
	got := fmt.Sprintf("took %v, voided %v, held %v, error %v", taken.Batches, taken.Voided, taken.Held, err)
	if !strings.Contains(got, want) {
		t.Fatalf("got %s, want %s", got, want)
	}
}

// paid lists the orders on the topic, counting a batch once however many copies it has.
func paid(f *booktest.Fixture) map[string]int {
	times, seen := map[string]int{}, map[string]bool{}
	for _, record := range f.Records(f.Settings.Topic) {
		batch, err := settlement.DecodeBatch(record.Value)
		f.Must(err)
		for _, line := range batch.Orders {
			if !seen[string(record.Value)] {
				times[batch.Payer+line.ID]++
			}
		}
		seen[string(record.Value)] = true
	}
	return times
}

func TestRestoredBookPaysNoOrderAgain(t *testing.T) {
	f := newBook(t)
	order := func(id string, cents int64) settlement.Order { return booktest.Order("A", id, cents) }
	f.Submit(order("1", 1))
	f.Close()
	f.Submit(order("2", 2), booktest.Order("B", "1", 1))
	f.Exec("update settlement.order_records set ready_at = ready_at + '1 day' where payer = 'B'")
	restored := f.Backup()
	f.Submit(order("3", 3), order("4", 4), order("5", 5))
	f.Close()

	// One client repeats its order, one reuses an id, and one sends a new order.
	restored.Submit(order("6", 6), order("3", 3), order("4", 44))
	restored.CloseOffline()
	restored.Exec("update settlement.order_records set ready_at = now() where payer = 'B'")
	restored.Close()
	restored.Expect("A-1 PUBLISHED, A-2 BATCHED, A-3 BATCHED, B-1 PUBLISHED",
		"select id, status from settlement.batches order by id")
	restored.Submit(order("7", 7))
	result := restored.Close()
	if len(result.Failures) != 1 || !strings.Contains(result.Failures[0].Error, "frozen") {
		t.Fatalf("a frozen payer's close gave %+v", result)
	}
	if err := restored.Publisher().NewRound().SendAgain(t.Context(), "A-1"); !errors.Is(err, book.ErrFrozen) {
		t.Fatalf("a frozen payer's batch was sent: %v", err)
	}

	// The runbook advises a pause, which must not keep out the batches that have left.
	restored.Exec(`
		insert into settlement.pauses (payer, schedule, paused_at, paused_by, reason) values ('', '', now(), '', '')`)
	expectTakeBack(t, restored, "took [A-2 A-3], voided [A-2 A-3], held [4], error <nil>")
	restored.ExpectLedgerOfEvents()
	restored.Exec("update settlement.pauses set lifted_at = clock_timestamp()")
	if again := restored.Submit(order("5", 5)); again[0].New {
		t.Error("an order that was taken back was accepted as new")
	}
	restored.Close()
	restored.Expect(strings.Join([]string{
		"1 1 0.01 PUBLISHED A-1",
		"2 1 0.02 PUBLISHED A-2",
		"3 1 0.03 PUBLISHED A-2",
		"4 1 0.04 PUBLISHED A-3",
		"4 2 0.44 HELD null",
		"5 1 0.05 PUBLISHED A-3",
		"6 1 0.06 PUBLISHED A-4",
		"7 1 0.07 PUBLISHED A-4",
	}, ", "), orders)
	if got := fmt.Sprint(paid(f)); got != "map[A1:1 A2:1 A3:1 A4:1 A5:1 A6:1 A7:1 B1:1]" {
		t.Fatal(got)
	}
	expectTakeBack(t, restored, "not frozen")
}

func TestBatchThatWentOutAfterTheBackupIsNotSentAgain(t *testing.T) {
	f := newBook(t)
	f.Submit(booktest.Order("A", "1", 1))
	f.CloseOffline()
	restored := f.Backup()
	for _, b := range []*booktest.Fixture{f, restored} {
		_, err := b.Publisher().NewRound().SendThrough(t.Context(), "A", 1)
		b.Must(err)
		b.Expect("1 1 0.01 PUBLISHED A-1", orders)
	}
	if copies := len(f.Records(f.Settings.Topic)); copies != 1 {
		t.Fatalf("%d copies", copies)
	}
}

func TestAnotherBooksBatchIsDismissedNotTakenBack(t *testing.T) {
	f := newBook(t)
	other := f.Backup()
	other.Submit(booktest.Order("Z", "1", 1))
	stale := other.Scheduler() // Its publisher looks at the topic before f has sent anything.
	_, err := stale.CloseNow(t.Context(), "", "ops", "test")
	f.Must(err)
	f.Submit(booktest.Order("A", "1", 1))
	f.Close()
	other.Submit(booktest.Order("A", "9", 9))
	_, err = stale.CloseNow(t.Context(), "", "ops", "test")
	f.Must(err)

	f.Submit(booktest.Order("A", "2", 2))
	f.Close()
	expectTakeBack(t, f, "two different batches went out as A-1")
	unknown, err := restore.List(t.Context(), f.Pool)
	f.Must(err)
	f.Must(postgres.InTx(t.Context(), f.Pool, func(tx pgx.Tx) error {
		_, err := restore.DismissTx(t.Context(), tx, unknown[0].SHA256)
		return err
	}))
	_, err = f.Publisher().NewRound().SendThrough(t.Context(), "A", 2)
	f.Must(err)
	f.Expect("1 1 0.01 PUBLISHED A-1, 2 1 0.02 PUBLISHED A-2", orders)
}

// freeze tells the book that the topic has its last batch again, under the next id.
func freeze(t *testing.T, f *booktest.Fixture) {
	batches := f.Batches()
	unknown := batches[len(batches)-1]
	unknown.Sequence++
	unknown.ID = settlement.BatchID(unknown.Payer, unknown.Sequence)
	_, _, err := store.NoteBatchOnTopic(t.Context(), f.Pool, unknown, unknown.Encode(), store.Location{})
	f.Must(err)
}

func TestFrozenPayersOrderIsNotCancelled(t *testing.T) {
	f := newBook(t)
	f.Submit(booktest.Order("A", "1", 1))
	f.Close()
	f.Submit(booktest.Order("A", "2", 2))
	freeze(t, f)

	// It looks pending, but the batch that the book doesn't know may have paid it.
	if err := f.Do(book.Cancel, "A", "2"); !strings.Contains(fmt.Sprint(err), "frozen") {
		t.Fatalf("the cancel gave %v", err)
	}
	f.Expect("1 1 0.01 PUBLISHED A-1, 2 1 0.02 PENDING null", orders)
}

func TestBatchThatRepeatsABatchedOrderIsNotTakenBack(t *testing.T) {
	f := newBook(t)
	f.Submit(booktest.Order("A", "1", 1))
	f.Close()
	freeze(t, f)

	expectTakeBack(t, f, `order "1" is in an earlier batch too`)
	f.Expect("1 1 0.01 PUBLISHED A-1", orders)
}
