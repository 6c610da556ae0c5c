package book_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

const (
	month     = 30 * 24 * time.Hour
	ibanOfAna = "NL91ABNA0417164300"
	ibanOfBen = "DE89370400440532013000"
)

// newBookAtNoon makes a book in which no day ends during the test.
func newBookAtNoon(t *testing.T) *booktest.Fixture {
	f := booktest.New(t)
	f.AtNoon()
	return f
}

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
			{id: "3", account: "IBAN: NL91-ABNA-0417.1643.00", reference: "marz\u200b17"},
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
	f := newBookAtNoon(t)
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
