package book_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

const (
	month     = 30 * 24 * time.Hour
	ibanOfAna = "NL91ABNA0417164300"
	ibanOfBen = "DE89370400440532013000"
)

// bill is an order of a test. It is to Ana and in EUR, unless it says otherwise.
type bill struct {
	id                                         string
	cents                                      int64
	currency, payee, account, agent, reference string
	creditorReference                          string
}

func (b bill) of(payer string) settlement.Order {
	return settlement.Order{
		Payer: payer, ID: b.id, Payee: cmp.Or(b.payee, "Ana"),
		Amount:       settlement.Money{Minor: cmp.Or(b.cents, 100), Currency: cmp.Or(b.currency, "EUR")},
		PayeeAccount: b.account, PayeeAgent: b.agent, Reference: b.reference,
		Details: settlement.Details{CreditorReference: b.creditorReference},
	}
}

// describeHold gives a hold as "duplicate+screening=ID", or "-" for none.
func describeHold(hold settlement.Hold) string {
	text := cmp.Or(strings.Join(hold.Reasons.Codes(), "+"), "-")
	if hold.DuplicateOf != "" {
		text += "=" + hold.DuplicateOf
	}
	return text
}

// controlledPayer is one payer of a book with controls.
type controlledPayer struct {
	*booktest.Fixture
	t    *testing.T
	code string
}

func (p controlledPayer) orders(bills []bill) []settlement.Order {
	var orders []settlement.Order
	for _, b := range bills {
		orders = append(orders, b.of(p.code))
	}
	return orders
}

// submits sends the bills in one call, and checks their holds.
func (p controlledPayer) submits(want string, bills ...bill) {
	p.t.Helper()
	var got []string
	for _, result := range p.Submit(p.orders(bills)...) {
		got = append(got, describeHold(result.Hold))
	}
	if strings.Join(got, " ") != want {
		p.t.Errorf("payer %s, from order %s on\n got: %s\nwant: %s", p.code, bills[0].id, strings.Join(got, " "), want)
	}
}

func (p controlledPayer) does(action book.Action, id string) {
	p.t.Helper()
	p.Must(p.Do(action, p.code, id))
}

// judgements has some rules, and the hold that each of a payer's first orders must get, in turn.
var judgements = []struct {
	name  string
	rules store.ControlRules
	bills []bill
	want  string
}{
	{
		"amount", store.ControlRules{HoldAbove: store.Limits{"EUR": "100.50", "USD": "", "other": "7"}},
		[]bill{
			{id: "1", cents: 10050}, {id: "2", cents: 10051}, {id: "3", cents: 99999, currency: "USD"},
			{id: "4", cents: 7, currency: "JPY"}, {id: "5", cents: 8, currency: "JPY"},
		},
		"- above_amount - - above_amount",
	},
	{
		"total", store.ControlRules{DailyTotal: store.Limits{"other": "10"}},
		[]bill{
			{id: "z", cents: 600}, {id: "y", cents: 1000, currency: "USD"}, {id: "x", cents: 400},
			{id: "w", cents: 1}, {id: "v", cents: 1},
		},
		"- - - above_daily_total above_daily_total",
	},
	{
		"retyped", store.ControlRules{DuplicatesWithin: month},
		[]bill{
			{id: "z", account: ibanOfAna, reference: "März 17"},
			{id: "2", account: "nl91 abna 0417 1643 00", agent: "ABNANL2A", reference: "MÄRZ\u00a0 17", payee: "A. N."},
			{id: "3", account: "IBAN: NL91-ABNA-0417.1643.00", reference: "marz17"},
			{id: "4", account: ibanOfAna, reference: "März 18"},
			{id: "5", account: ibanOfAna, reference: "März 17", cents: 101},
			{id: "6", account: ibanOfAna, reference: "März 17", currency: "USD"},
			{id: "7", account: ibanOfBen, reference: "März 17"},
		},
		"- duplicate=z duplicate=z - - - -",
	},
	{
		"sparse", store.ControlRules{DuplicatesWithin: month},
		[]bill{
			{id: "1", account: "12345", agent: "021000021"}, {id: "2", account: "12345", agent: "011000015"},
			{id: "3", account: "123-45", agent: "021000021"},
			{id: "4", payee: "Ana"}, {id: "5", payee: "Ben"}, {id: "6", payee: "ANA"},
			{id: "7", creditorReference: "RF18539007547034"}, {id: "8", creditorReference: "RF18539007547034"},
		},
		"- - duplicate=1 - - duplicate=4 - duplicate=7",
	},
	{
		"new", store.ControlRules{NewAccounts: true},
		[]bill{{id: "1", account: ibanOfAna}, {id: "2", account: ibanOfAna}, {id: "3"}},
		"new_account new_account new_account",
	},
	{
		"changed", store.ControlRules{ChangedAccounts: true, HoldAbove: store.Limits{"EUR": "5"}},
		[]bill{
			{id: "1", account: "777", cents: 600}, {id: "2", account: ibanOfAna},
			{id: "3", account: ibanOfBen, payee: "ANA"}, {id: "4", account: ibanOfBen}, {id: "5", account: ibanOfAna},
			{id: "6", account: ibanOfBen, payee: "Ben"},
		},
		"above_amount - changed_account changed_account - -",
	},
	{
		"all",
		store.ControlRules{
			HoldAbove: store.Limits{"EUR": "0"}, DailyTotal: store.Limits{"EUR": "1"}, DuplicatesWithin: month,
			NewAccounts: true, ChangedAccounts: true, HoldAll: true,
		},
		[]bill{{id: "1"}, {id: "2"}},
		"above_amount+new_account+screening above_amount+above_daily_total+duplicate+new_account+screening=1",
	},
	{"none", store.ControlRules{}, []bill{{id: "1"}, {id: "2"}}, "- -"},
}

// waysIn each give the holds that some orders of one payer get.
var waysIn = map[string]func(controlledPayer, []settlement.Order) []settlement.Hold{
	"together": func(p controlledPayer, orders []settlement.Order) []settlement.Hold {
		return p.storedHolds(orders, p.Submit(orders...))
	},
	"singly": func(p controlledPayer, orders []settlement.Order) []settlement.Hold {
		var results []book.Result
		for _, order := range orders {
			results = append(results, p.Submit(order)...)
		}
		return p.storedHolds(orders, results)
	},
	"unchecked": func(p controlledPayer, orders []settlement.Order) []settlement.Hold {
		last := len(orders) - 1
		p.insertUnchecked(orders[:last])
		p.insertUnchecked(orders[last:])
		return p.storedHolds(orders, nil)
	},
	"preview": func(p controlledPayer, orders []settlement.Order) []settlement.Hold {
		preview, err := store.NewHoldPreview(p.t.Context(), p.Pool)
		p.Must(err)
		var all []settlement.Hold
		for part := range slices.Chunk(orders, 2) {
			holds, err := preview.Holds(p.t.Context(), part)
			p.Must(err)
			all = append(all, holds...)
		}
		return all
	},
}

// insertUnchecked stores orders without asking the controls, as the first release does.
func (p controlledPayer) insertUnchecked(orders []settlement.Order) {
	now := time.Now()
	var rows []store.NewOrder
	for i := range orders {
		rows = append(rows, store.NewOrder{Order: &orders[i], Schedule: "default", ReadyAt: now, Seq: int64(i + 1)})
	}
	_, err := store.AddNewOrders(p.t.Context(), p.Pool, rows, now)
	p.Must(err)
}

// storedHolds reads the orders' holds, and checks that their states and the answers agree with those.
func (p controlledPayer) storedHolds(orders []settlement.Order, answers []book.Result) []settlement.Hold {
	var holds []settlement.Hold
	for i, order := range orders {
		stored, _, err := store.ReadLatestAttempt(p.t.Context(), p.Pool, order.Payer, order.ID)
		p.Must(err)
		isHeld := stored.Withdrawn == settlement.Held
		if isHeld != (stored.Hold.Reasons != 0) || answers != nil && answers[i].Hold != stored.Hold {
			p.t.Errorf("order %s of %s is stored as %q with %+v", order.ID, p.code, stored.Withdrawn, stored.Hold)
		}
		holds = append(holds, stored.Hold)
	}
	return holds
}

func TestEveryWayInGetsTheSameJudgement(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	payerOf := func(judgement, way string) string { return strings.ToUpper(judgement + "-" + way) }
	controls := store.Controls{ControlRules: store.ControlRules{HoldAll: true}, Payers: map[string]store.ControlRules{}}
	for _, j := range judgements {
		for way := range waysIn {
			controls.Payers[payerOf(j.name, way)] = j.rules
		}
	}
	f.SetControls(controls)
	for _, j := range judgements {
		for way, submit := range waysIn {
			p := controlledPayer{f, t, payerOf(j.name, way)}
			var got []string
			for _, hold := range submit(p, p.orders(j.bills)) {
				got = append(got, describeHold(hold))
			}
			if strings.Join(got, " ") != j.want {
				t.Errorf("%s\n got: %s\nwant: %s", p.code, strings.Join(got, " "), j.want)
			}
		}
	}
	controlledPayer{f, t, "UNNAMED"}.submits("screening", bill{id: "1"})
}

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
	f := booktest.New(t)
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

var rulesWithMemory = store.ControlRules{
	DailyTotal: store.Limits{"EUR": "5"}, DuplicatesWithin: month, NewAccounts: true, ChangedAccounts: true,
}

func TestControlThatIsTurnedOnKnowsOfEarlierOrders(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	p := controlledPayer{booktest.New(t), t, "A"}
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
	p := controlledPayer{booktest.New(t), t, "A"}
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

func TestNoScheduleGivesASecondAllowance(t *testing.T) {
	t.Parallel()
	p := controlledPayer{booktest.New(t), t, "A"}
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
	p := controlledPayer{booktest.New(t), t, "A"}
	p.submits("-", bill{id: "1", account: ibanOfAna})
	p.SetControls(store.Controls{ControlRules: rulesWithMemory})
	expectAfter := func(age, want string) {
		t.Helper()
		p.Exec("update settlement.intake_totals set slot = now() - $1::text::interval", age)
		p.Exec("update settlement.recent_payments set received_at = now() - $1::text::interval", age)
		p.Exec("update settlement.known_accounts set known_at = now() - $1::text::interval", age)
		p.Must(postgres.InTx(t.Context(), p.Pool, func(tx pgx.Tx) error { return store.ForgetOldOrders(t.Context(), tx) }))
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
