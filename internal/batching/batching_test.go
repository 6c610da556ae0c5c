package batching_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/batching"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/settlement/book"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// beginClose records a window whose cutoff is the given SQL expression.
func beginClose(t *testing.T, f *booktest.Fixture, cutoff string) *batching.Closing {
	t.Helper()
	var id int64
	f.Must(f.Pool.QueryRow(t.Context(), `insert into settlement.windows (schedule, cutoff, business_date, kind)
		values ('default', `+cutoff+`, current_date, 'manual') returning id`).Scan(&id))
	window, err := batching.Begin(t.Context(), f.Pool, id)
	f.Must(err)
	return window
}

func batch(t *testing.T, f *booktest.Fixture, window *batching.Closing, payer string) error {
	t.Helper()
	return f.Book.InTx(t.Context(), func(tx *book.Tx) error {
		_, err := window.BatchOrders(t.Context(), tx, payer)
		return err
	})
}

const whereOrdersAre = "select id, batch_id from settlement.orders order by id"

func TestOrderThatCommitsAfterTheCutoffIsBatchedOnce(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	// The slow order is the payer's first, and has the lower number.
	slow := f.Begin(pgx.ReadCommitted)
	_, err := book.SubmitTx(t.Context(), slow, booktest.Order("A", "slow", 1))
	f.Must(err)
	f.Submit(booktest.Order("A", "quick", 1), booktest.Order("B", "other", 1))

	window := beginClose(t, f, "clock_timestamp()")
	if err := batch(t, f, window, "A"); !errors.Is(err, batching.ErrBusy) {
		t.Fatalf("batching past an open transaction: got %v", err)
	}
	// It holds up neither another payer nor its own payer's intake.
	f.Must(batch(t, f, window, "B"))
	f.Submit(booktest.Order("A", "then", 1))
	if ended, err := window.IntakeEnded(t.Context()); ended || err != nil {
		t.Fatalf("got %v, %v", ended, err)
	}

	f.Must(slow.Commit(t.Context()))
	if ended, err := window.IntakeEnded(t.Context()); !ended || err != nil {
		t.Fatalf("got %v, %v", ended, err)
	}
	f.Must(errors.Join(batch(t, f, window, "A"), batch(t, f, window, "A")))
	f.Expect("other B-1, quick A-1, slow A-1, then null", whereOrdersAre)
	f.Expect("A-1 2, B-1 1", "select id, order_count from settlement.batches order by id")
}

func TestBulkOfManyPayersInFlightIsWaitedFor(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	f.Submit(booktest.Order("P999", "earlier", 1))
	orders := booktest.Orders("", "x", 5000)
	for i := range orders {
		orders[i].Payer = fmt.Sprint("P", i)
	}
	f.Must(f.Book.InTx(t.Context(), func(tx *book.Tx) error {
		_, err := tx.SubmitEach(t.Context(), orders)
		// One lock stands for all the payers, and a change of the controls waits for the other.
		f.Expect("2", `
			select count(*) from pg_locks
			where locktype = 'advisory'
			  and database = (select oid from pg_database where datname = current_database())`)
		if err := batch(t, f, beginClose(t, f, "clock_timestamp()"), "P999"); !errors.Is(err, batching.ErrBusy) {
			t.Errorf("got %v", err)
		}
		return err
	}))
	_, err := book.SubmitTx(t.Context(), f.Begin(pgx.ReadCommitted), orders...)
	if err == nil || !strings.Contains(err.Error(), "more than 1000 payers") {
		t.Fatalf("in a caller's transaction: got %v", err)
	}
}

func TestOrderExactlyAtTheCutoffIsInTheNextWindow(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	f.Submit(booktest.Order("A", "before", 1))
	f.Submit(booktest.Order("A", "exactly", 1))
	const arrival = "(select received_at from settlement.orders where id = 'exactly')"
	f.Must(batch(t, f, beginClose(t, f, arrival), "A"))
	f.Expect("before A-1, exactly null", whereOrdersAre)
	f.Must(batch(t, f, beginClose(t, f, arrival+" + '1 microsecond'"), "A"))
	f.Expect("before A-1, exactly A-2", whereOrdersAre)
}

func TestClockSteppingBackStrandsNoOrder(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	// The caller's snapshot is from before all that follows.
	caller := f.Begin(pgx.RepeatableRead)
	_, err := caller.Exec(t.Context(), "select from settlement.schedules")
	f.Must(err)

	// A book that has batched up to 90 s from now is one whose clock has stepped back 90 s.
	beginClose(t, f, "clock_timestamp() + '80 s'")
	f.Submit(booktest.Order("A", "first", 1))
	f.Must(batch(t, f, beginClose(t, f, "clock_timestamp() + '90 s'"), "A"))

	_, err = book.SubmitTx(t.Context(), caller, booktest.Order("A", "second", 2))
	f.Must(errors.Join(err, caller.Commit(t.Context())))
	f.Expect("first A-1, second null", whereOrdersAre)
	f.CloseOffline()
	f.Expect("A-1 0.01, A-2 0.02", "select id, total from settlement.batches order by id")
}

func TestFutureDatedOrderWaitsForItsDay(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	f.Exec("update settlement.schedules set timezone = 'America/Sao_Paulo'")
	later, past := booktest.Order("A", "later", 1), booktest.Order("A", "past", 1)
	later.SettleOn, past.SettleOn = "2150-06-01", "2020-01-01"
	f.Submit(later, past)
	f.Must(batch(t, f, beginClose(t, f, "'2150-06-01T02:59:59Z'"), "A"))
	f.Expect("later null, past A-1", whereOrdersAre)
	f.Must(batch(t, f, beginClose(t, f, "'2150-06-01T03:00:01Z'"), "A"))
	f.Expect("later A-2, past A-1", whereOrdersAre)
}

func TestLargeWindowIsSplitWithinEveryLimit(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		limit   func(*book.Settings)
		batches int
	}{
		"orders":             {func(s *book.Settings) { s.MaxBatchOrders = 300 }, 4},
		"orders, to the end": {func(s *book.Settings) { s.MaxBatchOrders = 500 }, 2},
		"bytes":              {func(s *book.Settings) { s.MaxBatchBytes = 16384 }, 5},
		"total":              {func(s *book.Settings) { s.MaxBatchTotal = "1000" }, 6},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := booktest.New(t, c.limit)
			f.Submit(booktest.Orders("A", "x", 1000)...)
			f.CloseOffline()
			batches, next := f.Batches(), 1
			for i, b := range batches {
				tooLarge := len(b.Encode()) > f.Settings.MaxBatchBytes || len(b.Orders) > f.Settings.MaxBatchOrders
				tooMuch := name == "total" && b.Total.Minor > 100000
				if tooLarge || tooMuch {
					t.Errorf("%s is over a limit", b.ID)
				}
				if b.Sequence != int64(i+1) || b.Window.Part != i+1 || b.Window.Last != (i == len(batches)-1) {
					t.Errorf("batch %d is %s, %+v", i, b.ID, b.Window)
				}
				for _, line := range b.Orders {
					if line.ID != "x-"+strconv.Itoa(next) {
						t.Fatalf("order %d is %s", next, line.ID)
					}
					next++
				}
			}
			if len(batches) != c.batches || next != 1001 {
				t.Errorf("%d batches with %d orders", len(batches), next-1)
			}
			f.Expect(f.Text("select id, order_count, total from settlement.batches order by 1"),
				"select batch_id, count(*), sum(amount) from settlement.orders group by 1 order by 1")
		})
	}
}

func TestCurrenciesAndHugeTotalsGetBatchesOfTheirOwn(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	yen, dinar := booktest.Order("A", "yen", 5), booktest.Order("A", "dinar", 5)
	yen.Amount.Currency, dinar.Amount.Currency = "JPY", "KWD"
	f.Submit(yen, dinar, booktest.Order("A", "1", 9e17), booktest.Order("A", "2", 9e17))
	f.CloseOffline()
	f.Expect("A-1 BRL 9000000000000000.00, A-2 BRL 9000000000000000.00, A-3 JPY 5, A-4 KWD 0.005",
		"select id, currency, total from settlement.batches order by sequence")
}

func TestReadersSeeTheOldStateOrTheWholeNewOne(t *testing.T) {
	t.Parallel()
	f := booktest.New(t, func(s *book.Settings) { s.MaxBatchOrders = 2 })
	f.Submit(booktest.Orders("A", "x", 5)...)
	window := beginClose(t, f, "clock_timestamp()")
	const state = "select status, count(*), (select count(*) from settlement.batches) from settlement.orders group by 1"
	f.Must(f.Book.InTx(t.Context(), func(tx *book.Tx) error {
		_, err := window.BatchOrders(t.Context(), tx, "A")
		f.Expect("PENDING 5 0", state)
		if err := batch(t, f, window, "A"); !errors.Is(err, batching.ErrBusy) {
			t.Errorf("a second closer: got %v", err)
		}
		tx.AfterCommit(func(context.Context) { f.Expect("BATCHED 5 3", state) })
		return err
	}))
}

func TestCloseReadsNoOldOrderAndWritesToNone(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	for i := range 3 {
		f.Submit(booktest.Orders("A", fmt.Sprint("old", i), 10_000)...)
	}
	f.CloseOffline()
	f.Submit(booktest.Orders("A", "new", 100)...)
	window := beginClose(t, f, "clock_timestamp()")
	f.Must(f.Book.InTx(t.Context(), func(tx *book.Tx) error {
		const work = `select seq_tup_read + pg_stat_get_xact_tuples_returned('settlement.order_position'::regclass)
			+ pg_stat_get_xact_tuples_returned('settlement.order_key'::regclass), n_tup_upd
			from pg_stat_xact_user_tables where relname = 'order_records'`
		var before, after, written int
		f.Must(tx.QueryRow(t.Context(), work).Scan(&before, &written))
		_, err := tx.Exec(t.Context(), "select * from settlement.open_lanes()")
		f.Must(err)
		_, err = window.BatchOrders(t.Context(), tx, "A")
		f.Must(tx.QueryRow(t.Context(), work).Scan(&after, &written))
		if read := after - before; read < 100 || read > 110 || written != 0 {
			t.Errorf("closing 100 orders read %d rows and wrote %d", read, written)
		}
		return err
	}))
}

func TestConstraintsForbidOverlapsGapsAndChanges(t *testing.T) {
	t.Parallel()
	f := booktest.New(t, func(s *book.Settings) { s.MaxBatchOrders = 2 })
	f.Submit(booktest.Orders("A", "x", 4)...)
	f.CloseOffline()
	f.Exec("update settlement.batch_states set published_at = now()")
	another := func(after string) string {
		return `insert into settlement.batch_records (
				id, payer, sequence, window_id, part, schedule, currency, digits, after_at, after_seq,
			through_at, through_seq, order_count, total_minor, source, sha256, message)
			select 'A-3', payer, 3, window_id, 1, schedule, currency, digits, ` + after + `,
				now(), 1, 1, 1, source, sha256, message
			from settlement.batch_records where id = 'A-2'`
	}
	for _, sql := range []string{
		another("after_at, after_seq"),
		another("through_at, through_seq - 1"),
		another("through_at, through_seq + 1"),
		another("'-infinity', 0"),
		"update settlement.batch_records set total_minor = 1", "delete from settlement.batch_records",
		"update settlement.batch_states set published_at = null", "delete from settlement.audit",
	} {
		if _, err := f.Pool.Exec(t.Context(), sql); err == nil || !strings.Contains(err.Error(), "SQLSTATE 23") {
			t.Errorf("%s: got %v", sql, err)
		}
	}
	f.Exec(another("through_at, through_seq"))
}
