package book_test

import (
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

var rulesWithMemory = store.ControlRules{
	DailyTotal: store.Limits{"EUR": "5"}, DuplicatesWithin: month, NewAccounts: true, ChangedAccounts: true,
}

func TestControlThatIsTurnedOnKnowsOfEarlierOrders(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	p := controlledPayer{newBookAtNoon(t), t, "A"}
	toAna := func(id, reference string) bill { return bill{id: id, account: ibanOfAna, reference: reference} }
	p.submits("- - -", toAna("before", "a"), toAna("cancelled", "b"), bill{id: "held", account: ibanOfBen})
	p.does(book.Cancel, "cancelled")
	p.does(book.Hold, "held")
	stale := p.Begin(pgx.RepeatableRead)
	_, err := stale.Exec(ctx, "select 1")
	p.Must(err)

	// One transaction is open when the change begins, and another begins during it and outlasts it.
	open := p.Begin(pgx.ReadCommitted)
	_, err = book.SubmitTx(ctx, open, toAna("open", "c").of("A"))
	p.Must(err)
	change := p.BeginOurs()
	saved := make(chan error)
	go func() { saved <- store.SaveControls(ctx, change, store.Controls{ControlRules: rulesWithMemory}) }()
	p.Await("1", `
		select count(*) from pg_locks
		where not granted and database = (select oid from pg_database where datname = current_database())`)
	p.submits("-", toAna("during", "d"))
	late := p.Begin(pgx.ReadCommitted)
	_, err = book.SubmitTx(ctx, late, toAna("late", "e").of("A"))
	p.Must(err)
	p.Must(open.Commit(ctx))
	p.Must(<-saved)
	p.Must(change.Commit(ctx))
	p.Must(late.Commit(ctx))

	p.Expect("5.00", "select sum(amount) from settlement.intake_totals")
	p.submits("above_daily_total+duplicate=before above_daily_total above_daily_total+duplicate=open "+
		"above_daily_total+duplicate=during above_daily_total+duplicate=late "+
		"above_daily_total+duplicate+new_account+changed_account=held",
		toAna("1", "a"), toAna("2", "b"), toAna("3", "c"), toAna("4", "d"), toAna("5", "e"),
		bill{id: "6", account: ibanOfBen})
	if _, err := book.SubmitTx(ctx, stale, toAna("stale", "f").of("B")); !postgres.Is(err, serializationFailure) {
		t.Errorf("a snapshot from before the controls got %v", err)
	}

	// A memory that was off for a while is put right, and not added to.
	p.SetControls(store.Controls{})
	p.does(book.Cancel, "1")
	p.SetControls(store.Controls{ControlRules: rulesWithMemory})
	p.Expect("10.00 12", "select sum(amount), (select count(*) from settlement.recent_payments) "+
		"from settlement.intake_totals")
}

func TestChangeOfControlsThatFailsChangesNothing(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	p := controlledPayer{newBookAtNoon(t), t, "A"}
	open := p.Begin(pgx.RepeatableRead)
	_, err := book.SubmitTx(ctx, open, bill{id: "1"}.of("A"))
	p.Must(err)
	err = postgres.Begin(time.Millisecond).InTx(ctx, p.Pool, func(tx pgx.Tx) error {
		return store.SaveControls(ctx, tx, store.Controls{ControlRules: rulesWithMemory})
	})
	if !errors.Is(err, store.ErrIntakeOpen) {
		t.Errorf("with a transaction open, got %v", err)
	}

	// A control with no memory waits for nobody. Until it is committed it troubles nobody either.
	change := p.BeginOurs()
	p.Must(store.SaveControls(ctx, change, store.Controls{ControlRules: store.ControlRules{HoldAll: true}}))
	_, err = book.SubmitTx(ctx, open, bill{id: "2"}.of("A"))
	p.Must(err)
	p.Must(change.Rollback(ctx))
	_, err = book.SubmitTx(ctx, open, bill{id: "3"}.of("A"))
	p.Must(err)
	p.SetControls(store.Controls{ControlRules: store.ControlRules{HoldAll: true}})
	if _, err := book.SubmitTx(ctx, open, bill{id: "4"}.of("A")); !postgres.Is(err, serializationFailure) {
		t.Errorf("a snapshot from before the controls got %v", err)
	}
	p.Must(open.Commit(ctx))
	p.Expect("1 PENDING, 2 PENDING, 3 PENDING", "select id, status from settlement.orders order by id")
}
