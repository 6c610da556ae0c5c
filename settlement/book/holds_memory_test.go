package book_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// memories has some rules, and how a payer's later orders must be judged by what became of its earlier ones.
var memories = map[string]struct {
	rules store.ControlRules
	test  func(controlledPayer)
}{
	"REPEATS": {
		store.ControlRules{DailyTotal: store.Limits{"EUR": "3"}, DuplicatesWithin: month}, repeatCountsForNothing,
	},
	"LARGE":     {store.ControlRules{DailyTotal: store.Limits{"EUR": "300"}}, repeatsInALargeCallCountOnce},
	"TOTAL":     {store.ControlRules{DailyTotal: store.Limits{"EUR": "10"}}, totalHasHeldOrdersButNotCancelledOnes},
	"DUPLICATE": {store.ControlRules{DuplicatesWithin: time.Hour}, duplicateNeedsARecentOrderThatStands},
	"ACCOUNTS":  {store.ControlRules{NewAccounts: true, ChangedAccounts: true}, accountIsKnownOnceReleased},
}

func TestControlsFollowWhatBecomesOfOrders(t *testing.T) {
	t.Parallel()
	f := newBookAtNoon(t)
	controls := store.Controls{Payers: map[string]store.ControlRules{}}
	for payer, m := range memories {
		controls.Payers[payer] = m.rules
	}
	f.SetControls(controls)
	for payer, m := range memories {
		m.test(controlledPayer{f, t, payer})
	}
}

func repeatCountsForNothing(p controlledPayer) {
	first, second := bill{id: "1", reference: "a"}, bill{id: "2", reference: "a"}
	p.submits("- - duplicate=1", first, first, second)
	p.submits("- duplicate=1", first, second)

	third := bill{id: "3", reference: "b"}
	conflict := bill{id: "1", reference: "c"}
	if _, err := p.Book.Submit(p.t.Context(), p.orders([]bill{third, conflict})...); err == nil {
		p.t.Error("a conflict was accepted")
	}
	tx := p.Begin(pgx.ReadCommitted)
	_, err := book.SubmitTx(p.t.Context(), tx, third.of(p.code))
	p.Must(err)
	p.Must(tx.Rollback(p.t.Context()))

	p.submits("- - above_daily_total", first, bill{id: "4", reference: "b"}, bill{id: "5", reference: "c"})
}

func repeatsInALargeCallCountOnce(p controlledPayer) {
	var bills []bill
	for i := range 301 {
		bills = append(bills, bill{id: fmt.Sprint(i)})
	}
	p.submits(strings.Repeat("- ", 249)+"-", bills[:250]...)
	p.submits(strings.Repeat("- ", 300)+"above_daily_total", bills...)
	p.Expect("300", "select id from settlement.orders where payer = $1 and status = 'HELD'", p.code)
}

func totalHasHeldOrdersButNotCancelledOnes(p controlledPayer) {
	p.submits("- above_daily_total", bill{id: "1", cents: 600}, bill{id: "2", cents: 500})
	p.submits("above_daily_total", bill{id: "3", cents: 1})
	p.does(book.Cancel, "2")
	p.does(book.Release, "3")
	p.submits("- above_daily_total", bill{id: "4", cents: 399}, bill{id: "5", cents: 1})

	// Yesterday's orders are not today's, and cancelling one gives today nothing.
	p.Exec("update settlement.order_records set received_at = received_at - interval '24 h' where payer = $1", p.code)
	p.does(book.Cancel, "1")
	p.submits("- above_daily_total", bill{id: "6", cents: 1000}, bill{id: "7", cents: 1})
}

func duplicateNeedsARecentOrderThatStands(p controlledPayer) {
	p.submits("- duplicate=d1", bill{id: "d1"}, bill{id: "d2"})
	p.does(book.Cancel, "d1")
	p.submits("duplicate=d2", bill{id: "d3"})
	p.does(book.Cancel, "d2")
	p.does(book.Cancel, "d3")
	p.submits("-", bill{id: "d4"})
	p.Exec("update settlement.recent_payments set received_at = now() - interval '61 min' where id = 'd4'")
	p.submits("-", bill{id: "d5"})
}

func accountIsKnownOnceReleased(p controlledPayer) {
	p.submits("new_account", bill{id: "1", account: ibanOfAna})
	p.does(book.Cancel, "1")
	p.submits("new_account", bill{id: "2", account: ibanOfAna})
	p.does(book.Release, "2")
	p.submits("- -", bill{id: "3", account: ibanOfAna}, bill{id: "4", account: ibanOfAna, payee: "Ana's firm"})

	p.submits("new_account+changed_account", bill{id: "5", account: ibanOfBen})
	p.does(book.Cancel, "5")
	p.submits("new_account+changed_account", bill{id: "6", account: ibanOfBen})
	p.submits("new_account", bill{id: "7", account: ibanOfBen, payee: "Ben"})
	p.does(book.Release, "7")
	p.submits("changed_account", bill{id: "8", account: ibanOfBen})
	p.does(book.Release, "8")
	p.submits("- -", bill{id: "9", account: ibanOfBen}, bill{id: "10", account: ibanOfAna})
}

func TestNoScheduleGivesASecondAllowance(t *testing.T) {
	t.Parallel()
	p := controlledPayer{newBookAtNoon(t), t, "A"}
	inZones := func(first, second string) {
		schedules := []scheduler.Definition{booktest.Rare("default"), booktest.Rare("other")}
		schedules[0].Timezone, schedules[1].Timezone = first, second
		p.Must(scheduler.Record(t.Context(), p.Pool, schedules))
	}
	// The clocks of these two zones are 25 hours apart, so they never have the same date.
	inZones("Pacific/Kiritimati", "Pacific/Pago_Pago")
	p.SetControls(store.Controls{ControlRules: store.ControlRules{DailyTotal: store.Limits{"EUR": "2"}}})
	p.submits("- -", bill{id: "yesterday"}, bill{id: "today"})
	p.Exec(`
		update settlement.order_records set received_at = date_trunc('day', now(), 'Pacific/Kiritimati')
			- case id when 'yesterday' then interval '1 microsecond' else '0' end`)

	inZones("Pacific/Pago_Pago", "Asia/Kathmandu")
	p.SetControls(store.Controls{ControlRules: store.ControlRules{DailyTotal: store.Limits{"EUR": "2", "USD": "1"}}})
	later := bill{id: "later"}.of("A")
	later.Schedule, later.SettleOn = "other", "2099-01-01"
	if hold := p.Submit(later)[0].Hold; hold.Reasons != 0 {
		t.Errorf("the day's second order was held because %s", hold)
	}
	p.submits("above_daily_total", bill{id: "third", cents: 1})
}

func TestMemoryKeepsOnlyWhatAControlWillAskFor(t *testing.T) {
	t.Parallel()
	p := controlledPayer{newBookAtNoon(t), t, "A"}
	p.submits("-", bill{id: "1", account: ibanOfAna})
	p.SetControls(store.Controls{ControlRules: rulesWithMemory})
	expectAfter := func(age, want string) {
		t.Helper()
		p.Exec("update settlement.intake_totals set slot = now() - $1::text::interval", age)
		p.Exec("update settlement.recent_payments set received_at = now() - $1::text::interval", age)
		p.Exec("update settlement.known_accounts set known_at = now() - $1::text::interval", age)
		p.Must(store.ForgetOldOrders(t.Context(), p.Pool))
		p.Expect(want, `
			select (select count(*) from settlement.intake_totals) as totals,
			       (select count(*) from settlement.recent_payments) as payments,
			       (select count(*) from settlement.known_accounts) as accounts`)
	}
	expectAfter("25 hours", "1 1 1")
	expectAfter("29 days", "0 1 1")
	expectAfter("730 days", "0 0 1")
	expectAfter("800 days", "0 0 0")
}

func TestReplacementIsJudgedAndCountedButARequeueIsNot(t *testing.T) {
	rejected := []bill{{id: "requeued", reference: "a"}, {id: "replaced", reference: "b"}, {id: "big", reference: "c"}}
	b := newRejectedBook(t, controlledPayer{code: "A"}.orders(rejected)...)
	p := controlledPayer{b.Fixture, t, "A"}
	p.AtNoon()
	p.SetControls(store.Controls{ControlRules: store.ControlRules{
		DailyTotal: store.Limits{"EUR": "4"}, DuplicatesWithin: month,
	}})
	p.Exec("update settlement.recent_payments set received_at = now() - interval '31 days' where id = 'requeued'")
	p.does(book.Requeue, "requeued")
	p.Must(b.replaceBy("replaced", "within"))
	p.Must(b.replaceBy("big", "above"))
	p.Expect("above HELD 4 ana, requeued null null null, within null null null", `
		select id, withdrawn, held_for, sender from settlement.order_records
		where attempt = 2 or id in ('within', 'above') order by id`)
	p.submits("above_daily_total+duplicate=requeued", bill{id: "again", reference: "a"})
}

func TestDuplicatesInANewBookAreHeldWithoutReadingAllOrdersForEach(t *testing.T) {
	t.Parallel()
	p := controlledPayer{newBookAtNoon(t), t, "A"}
	p.SetControls(store.Controls{ControlRules: store.ControlRules{DuplicatesWithin: month}})
	tx := p.BeginOurs()
	const calls, each = 8, 25
	for call := range calls {
		var orders []settlement.Order
		for i := range each {
			orders = append(orders, bill{id: fmt.Sprint(call, "-", i)}.of("A"))
		}
		_, err := book.SubmitTx(t.Context(), tx, orders...)
		p.Must(err)
	}
	var read int
	p.Must(tx.QueryRow(t.Context(), `
		select sum(pg_stat_get_xact_tuples_returned(indexrelid))
		       + pg_stat_get_xact_tuples_returned('settlement.order_records'::regclass)
		from pg_index where indrelid = 'settlement.order_records'::regclass`).Scan(&read))
	if read > 2*calls*each {
		t.Errorf("holding %d orders read %d", calls*each-1, read)
	}
}
