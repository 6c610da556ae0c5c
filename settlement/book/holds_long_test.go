//go:build long

package book_test

import (
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/upkeep/restore"
	"example.com/settlebatch/internal/upkeep/rewind"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

func TestLongSubmittersAtAnyIsolationLevelPassNoLimitAndNoDuplicate(t *testing.T) {
	f := newBookAtNoon(t)
	pool := testkit.Pool(t, f.URL+"&pool_max_conns=50")
	for _, level := range []pgx.TxIsoLevel{pgx.ReadCommitted, pgx.RepeatableRead, pgx.Serializable} {
		raceSubmitters(t, f, strings.ToUpper(string(level[:4])), func(orders ...settlement.Order) error {
			return submitAt(t.Context(), pool, level, orders...)
		})
	}
}

func TestLongOrdersThatARestoreTakesBackCountButAreNotHeld(t *testing.T) {
	f := newBookAtNoon(t)
	restored := controlledPayer{f.Backup(), t, "A"}
	controlledPayer{f, t, "A"}.submits("- -",
		bill{id: "lost", cents: 300, account: ibanOfAna}, bill{id: "cancelled", account: ibanOfBen, payee: "Ben"})
	f.Close()

	restored.SetControls(store.Controls{Payers: map[string]store.ControlRules{"A": rulesWithMemory}})
	restored.submits("new_account", bill{id: "cancelled", account: ibanOfBen, payee: "Ben"})
	restored.does(book.Cancel, "cancelled")
	restored.Submit(booktest.Order("B", "1", 1)) // Sending its batch makes the book look at the topic.
	restored.Close()
	restored.Must(postgres.InTx(t.Context(), restored.Pool, func(tx pgx.Tx) error {
		_, err := restore.TakeBackTx(t.Context(), tx, "A")
		return err
	}))
	restored.Expect("1 B-1, cancelled A-1, lost A-1", "select id, batch_id from settlement.orders order by id")
	restored.submits("- above_daily_total+duplicate=lost",
		bill{id: "1", account: ibanOfBen, payee: "Ben", reference: "other"},
		bill{id: "2", cents: 300, account: ibanOfAna})
}

func TestLongOrdersThatARewindBringsBackCountToday(t *testing.T) {
	p := controlledPayer{newBookAtNoon(t), t, "A"}
	p.SetControls(store.Controls{ControlRules: store.ControlRules{
		DailyTotal: store.Limits{"EUR": "2"}, DuplicatesWithin: time.Hour,
	}})
	p.JumpUnnoticed(48*time.Hour, func() {
		p.submits("-", bill{id: "ahead"})
		p.CloseOffline()
	})
	_, err := rewind.Confirm(t.Context(), p.Pool, rewind.Request{Actor: "ana", Reason: "a jump", TrueTime: time.Now()})
	p.Must(err)
	p.Expect("0", "select count(*) from settlement.recent_payments where received_at > now()")
	p.submits("duplicate=ahead above_daily_total", bill{id: "1"}, bill{id: "2", cents: 1})
}
