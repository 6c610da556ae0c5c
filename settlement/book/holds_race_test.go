package book_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

const (
	serializationFailure = "40001"
	submitters           = 50
)

// submitAt submits in a caller's transaction, and runs that again after a serialization failure.
func submitAt(ctx context.Context, pool *pgxpool.Pool, level pgx.TxIsoLevel, orders ...settlement.Order) (err error) {
	for range 100 * submitters {
		err = pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: level}, func(tx pgx.Tx) error {
			_, err := book.SubmitTx(ctx, tx, orders...)
			return err
		})
		if !postgres.Is(err, serializationFailure) {
			break
		}
	}
	return err
}

// raceSubmitters has each submitter send an order of two payers, half of them in the other order. One payer has a
// limit of 20 such orders, and the other's are all the same payment.
func raceSubmitters(t *testing.T, f *booktest.Fixture, name string, submit func(...settlement.Order) error) {
	t.Helper()
	limited, repeating := name+"-L", name+"-R"
	f.SetControls(store.Controls{Payers: map[string]store.ControlRules{
		limited:   {DailyTotal: store.Limits{"EUR": "20"}},
		repeating: {DuplicatesWithin: month},
	}})
	var all errgroup.Group
	for i := range submitters {
		orders := []settlement.Order{bill{id: fmt.Sprint(i)}.of(limited), bill{id: fmt.Sprint(i)}.of(repeating)}
		if i%2 == 1 {
			slices.Reverse(orders)
		}
		all.Go(func() error { return submit(orders...) })
	}
	f.Must(all.Wait())
	f.Expect("20 30, 1 49", `
		select count(*) filter (where status = 'PENDING') as passed, count(*) filter (where status = 'HELD') as held
		from settlement.orders where payer in ($1, $2) group by payer order by payer`, limited, repeating)
}

func TestConcurrentSubmittersPassNoLimitAndNoDuplicate(t *testing.T) {
	t.Parallel()
	f := newBookAtNoon(t)
	raceSubmitters(t, f, "SHARED", func(orders ...settlement.Order) error {
		for _, order := range orders {
			if _, err := f.Book.Submit(t.Context(), order); err != nil {
				return err
			}
		}
		return nil
	})
	raceSubmitters(t, f, "CALLERS", func(orders ...settlement.Order) error {
		return submitAt(t.Context(), f.Pool, pgx.ReadCommitted, orders...)
	})

	// This is the race at a higher isolation level, in slow motion: the snapshot lacks the order before.
	for _, level := range []pgx.TxIsoLevel{pgx.RepeatableRead, pgx.Serializable} {
		tx := f.Begin(level)
		_, err := tx.Exec(t.Context(), "select 1")
		f.Must(err)
		f.Submit(bill{id: "first " + string(level), reference: string(level)}.of("CALLERS-R"))
		_, err = book.SubmitTx(t.Context(), tx, bill{id: "second", reference: string(level)}.of("CALLERS-R"))
		if !postgres.Is(err, serializationFailure) {
			t.Errorf("at %s, got %v", level, err)
		}
	}
}

func TestOpenTransactionDelaysOnlyItsPayersIntake(t *testing.T) {
	t.Parallel()
	a := controlledPayer{newBookAtNoon(t), t, "A"}
	a.SetControls(store.Controls{ControlRules: rulesWithMemory})
	a.submits("new_account new_account", bill{id: "1", reference: "1"}, bill{id: "2", reference: "2"})
	open := a.Begin(pgx.ReadCommitted)
	_, err := book.SubmitTx(t.Context(), open, bill{id: "3", reference: "3"}.of("A"))
	a.Must(err)

	a.does(book.Cancel, "1")
	a.does(book.Release, "2")
	controlledPayer{a.Fixture, t, "B"}.submits("new_account", bill{id: "1"})
	_, err = a.Book.TrySubmitShared(t.Context(), book.Origin{}, bill{id: "4"}.of("A"))
	if !errors.Is(err, book.ErrBusy) {
		t.Errorf("another order of the payer got %v", err)
	}
	a.Must(open.Commit(t.Context()))
	a.submits("- above_daily_total", bill{id: "4", cents: 300}, bill{id: "5", cents: 1})
}

func TestWhoeverHasTheTurnCanStoreAnOrderThatAWaitingCallHasToo(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	p := controlledPayer{newBookAtNoon(t), t, "A"}
	p.SetControls(store.Controls{ControlRules: store.ControlRules{DailyTotal: store.Limits{"EUR": "3"}}})
	first := p.Begin(pgx.ReadCommitted)
	_, err := book.SubmitTx(ctx, first, bill{id: "1"}.of("A"))
	p.Must(err)

	var second errgroup.Group
	second.Go(func() error {
		_, err := p.Book.Submit(ctx, p.orders([]bill{{id: "2"}, {id: "3"}, {id: "4"}})...)
		return err
	})
	p.Await("1", `
		select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'transactionid'`)
	_, err = book.SubmitTx(ctx, first, bill{id: "2"}.of("A"))
	p.Must(err)
	p.Must(first.Commit(ctx))
	p.Must(second.Wait())
	p.Expect("1 PENDING, 2 PENDING, 3 PENDING, 4 HELD", "select id, status from settlement.orders order by id")
}
