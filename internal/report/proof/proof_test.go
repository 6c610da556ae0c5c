package proof_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/proof"
	"example.com/settlebatch/internal/report/verify"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type days struct {
	*booktest.Fixture
	t *testing.T
}

func newDays(t *testing.T) days {
	t.Parallel()
	f := booktest.New(t)
	f.AtNoon()
	return days{f, t}
}

func (d days) report(daysAgo int) proof.Report {
	d.t.Helper()
	r, err := proof.Make(d.t.Context(), d.Pool, "")
	d.Must(err)
	today, err := time.Parse(time.DateOnly, r.BusinessDate)
	d.Must(err)
	r, err = proof.Make(d.t.Context(), d.Pool, today.AddDate(0, 0, -daysAgo).Format(time.DateOnly))
	d.Must(err)
	return r
}

func (d days) batchOf(o settlement.Order) string {
	const query = "select coalesce(max(batch_id), 'none') from settlement.orders where payer = $1 and id = $2"
	return d.Text(query, o.Payer, o.ID)
}

// bankReports reads a status report of one line. With no order's id, it is about the whole batch.
func (d days) bankReports(batchID, orderID, status string) {
	d.ReadFromBank(fmt.Sprintf("batch_id,order_id,status\n%s,%s,%s", batchID, orderID, status))
}

// bankBooks reads a statement of one entry, a "debit" or a "return".
func (d days) bankBooks(o settlement.Order, kind string, bankRef int) {
	entry := fmt.Sprintf("%s,%s,%s,%s,%s,%d", d.batchOf(o), o.ID, o.Amount.Decimal(), o.Amount.Currency, kind, bankRef)
	d.ReadFromBank("batch_id,order_id,amount,currency,type,bank_ref\n" + entry)
}

// try does an action that the book may refuse.
func (d days) try(action book.Action, o settlement.Order) {
	err := d.Do(action, o.Payer, o.ID)
	if _, refused := errors.AsType[*book.RefusedError](err); !refused {
		d.Must(err)
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// step does one thing, at random, to an order that is picked at random.
func (d days) step(random *rand.Rand, orders *[]settlement.Order) {
	kind := random.IntN(16)
	if kind < 4 || len(*orders) == 0 {
		o := booktest.Order(pick(random, "P0", "P1"), fmt.Sprint(len(*orders)), 1+random.Int64N(1e6))
		o.Amount.Currency = pick(random, "BRL", "JPY")
		d.Submit(o)
		*orders = append(*orders, o)
		return
	}
	o := pick(random, *orders...)
	switch kind {
	case 4:
		d.CloseOffline()
	case 5:
		d.CloseAndDeliver()
	case 6:
		d.try(book.Cancel, o)
	case 7:
		d.try(book.Hold, o)
	case 8:
		d.try(book.Release, o)
	case 9, 10:
		d.try(book.Requeue, o)
	case 11, 12:
		d.bankReports(d.batchOf(o), o.ID, pick(random, "ACSC", "RJCT"))
	case 13:
		d.bankReports(d.batchOf(o), "", pick(random, "ACSC", "RJCT"))
	case 14:
		d.bankBooks(o, "debit", random.Int())
	case 15:
		d.bankBooks(o, "return", random.Int())
	}
}

func TestRandomDaysBalanceAndStayAsTheyWere(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			d, random := newDays(t), rand.New(rand.NewPCG(seed, 0))
			var orders []settlement.Order
			var seen []proof.Report
			for range 4 {
				for range 40 {
					d.step(random, &orders)
				}
				today := d.report(0)
				if !today.Balanced || today.Final || len(today.Lines) == 0 {
					t.Fatalf("%+v", today)
				}
				d.expectClosingIsWhatIsOpen(today)
				seen = append(seen, today)
				d.PassDay()
			}
			// Added up afresh, after all that came later.
			for i, then := range seen {
				now := d.report(len(seen) - i)
				if !now.Final || !sameFigures(now, then) {
					t.Fatalf("day %d was\n%+v\nand is\n%+v", i, then, now)
				}
			}
			if result, err := verify.Run(t.Context(), d.Pool); err != nil || result.DifferenceCount > 0 {
				t.Fatal(result, err)
			}
		})
	}
}

func (d days) expectClosingIsWhatIsOpen(today proof.Report) {
	d.t.Helper()
	for _, l := range today.Lines {
		d.Expect("true", `
			select (coalesce(sum(amount), 0) = $3::text::numeric)::text from settlement.orders
			where payer = $1 and currency = $2 and status not in ('SETTLED', 'REJECTED', 'CANCELLED')`,
			l.Payer, l.Currency, l.Closing)
	}
}

// sameFigures leaves out the orders' ages, which go on rising until the day ends.
func sameFigures(a, b proof.Report) bool {
	return reflect.DeepEqual(a.Lines, b.Lines) &&
		a.OpenBreaks == b.OpenBreaks &&
		reflect.DeepEqual(a.Positions, b.Positions) &&
		reflect.DeepEqual(byStatus(a), byStatus(b))
}

func byStatus(r proof.Report) map[string]int64 {
	orders := map[string]int64{}
	for _, o := range r.Closing {
		orders[o.Payer+o.Currency+string(o.Status)] += o.Orders
	}
	return orders
}

func TestPastDayIsFinalOnlyOnceItsTransactionsHaveEnded(t *testing.T) {
	d := newDays(t)
	d.Submit(booktest.Order("a", "1", 100))
	d.PassDay()
	open := d.Begin(pgx.ReadCommitted)
	_, err := book.SubmitTx(t.Context(), open, booktest.Order("a", "2", 1))
	d.Must(err)
	if d.report(1).Final {
		t.Fatal("it is final while intake is in flight")
	}
	d.Must(open.Rollback(t.Context()))
	final := d.report(1)
	d.Exec("update settlement.order_records set amount_minor = 5")
	if again := d.report(1); !final.Final || final.Lines[0].Closing != "1.00" || !reflect.DeepEqual(final, again) {
		t.Fatalf("%+v, then %+v", final, again)
	}
}

func TestLostOrderUnbalancesTheDay(t *testing.T) {
	d := newDays(t)
	d.Submit(booktest.Order("a", "1", 100))
	d.Exec("set local session_replication_role = replica; update settlement.order_records set withdrawn = 'CANCELLED'")
	if d.report(0).Balanced {
		t.Fatal("it balances")
	}
}

func TestNetPositionsAndAges(t *testing.T) {
	d := newDays(t)
	pay := func(payer, payee, agent string, cents int64) settlement.Order {
		o := booktest.Order(payer, payee, cents)
		o.Payee, o.PayeeAgent = payee, agent
		return o
	}
	d.Submit(pay("A", "B", "", 500), pay("B", "Ana", "A", 200), pay("B", "Rui", "", 1))
	for range 3 {
		d.PassDay()
	}
	d.CloseOffline()
	r, got := d.report(0), ""
	for _, p := range r.Positions {
		got += fmt.Sprintln(p.Participant, p.Pays, p.Receives, p.Net)
	}
	if got != "(others) 0.00 0.01 0.01\nA 5.00 2.00 -3.00\nB 2.01 5.00 2.99\n" {
		t.Fatal(got)
	}
	if got := fmt.Sprint(r.Closing[1]); got != "{B BRL BATCHED 3 to 7 days 2 2.01}" {
		t.Fatal(got)
	}

	d.Exec("insert into settlement.participants (code) values ('A'), ('RUI')")
	got = ""
	for _, p := range d.report(0).Positions {
		got += fmt.Sprintln(p.Participant, p.Receives)
	}
	if got != "(others) 5.00\nA 2.00\nB 0.00\nRUI 0.01\n" {
		t.Fatal("with a directory:", got)
	}
}

func TestEachAmountIsUnderItsOwnHeading(t *testing.T) {
	d := newDays(t)
	d.Submit(booktest.Order("A", "settled", 100), booktest.Order("A", "rejected", 200))
	d.CloseAndDeliver()
	d.PassDay()
	d.bankReports("A-1", "settled", "ACSC")
	d.bankReports("A-1", "rejected", "RJCT")
	d.Submit(booktest.Order("A", "cancelled", 400), booktest.Order("A", "held", 800))
	d.Submit(booktest.Order("A", "pending", 1600))
	d.Must(d.Do(book.Cancel, "A", "cancelled"))
	d.Must(d.Do(book.Hold, "A", "held"))

	r := d.report(0)
	want := proof.ReportLine{
		Payer: "A", Currency: "BRL", Opening: "3.00", Received: "28.00",
		Settled: "1.00", Rejected: "2.00", Cancelled: "4.00", Closing: "24.00", Balanced: true,
	}
	if len(r.Lines) != 1 || r.Lines[0] != want {
		t.Errorf("got %+v", r.Lines)
	}
	const wantClosing = "[{A BRL HELD under 1 day 1 8.00} {A BRL PENDING under 1 day 1 16.00}]"
	if got := fmt.Sprint(r.Closing); got != wantClosing {
		t.Errorf("got %s", got)
	}
}

func TestDayThatDoesNotBalanceIsNotStored(t *testing.T) {
	d := newDays(t)
	d.Submit(booktest.Order("A", "1", 100))
	d.PassDay()
	d.Exec("set local session_replication_role = replica; update settlement.order_records set withdrawn = 'CANCELLED'")
	if r := d.report(1); r.Balanced || r.Final {
		t.Fatalf("%+v", r)
	}
	d.Expect("0", "select count(*) from settlement.day_reports")
}

func TestNoDayIsFinalWhileAPayerIsFrozen(t *testing.T) {
	d := newDays(t)
	d.Submit(booktest.Order("A", "1", 100))
	d.PassDay()
	d.Exec("insert into settlement.unknown_batches values ('hash', 'A-1', 'A', 1, 'BRL', 1, 100, 0, 0, '')")
	if d.report(1).Final {
		t.Fatal("it is final, though the order that looks pending may have been paid")
	}
	d.Exec("update settlement.unknown_batches set dismissed_at = now()")
	if !d.report(1).Final {
		t.Fatal("it is not final after the batch was dismissed")
	}
}

func TestDaysMeetAfterAChangeOfZone(t *testing.T) {
	for name, zone := range map[string]string{"east": "Asia/Tokyo", "west": "America/Lima"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := booktest.New(t)
			report := func(date string) proof.Report {
				r, err := proof.Make(t.Context(), f.Pool, date)
				f.Must(err)
				return r
			}
			stored := report("2020-03-10")
			schedule := booktest.Rare("default")
			schedule.Timezone = zone
			f.Must(scheduler.Record(t.Context(), f.Pool, []scheduler.Definition{schedule}))

			if before := report("2020-03-09"); !before.Until.Equal(stored.From) {
				t.Errorf("the day before ends at %s, and the stored one starts at %s", before.Until, stored.From)
			}
			if after := report("2020-03-11"); !after.From.Equal(stored.Until) {
				t.Errorf("the day after starts at %s, and the stored one ends at %s", after.From, stored.Until)
			}
		})
	}
}

func TestPayersReportHasNothingOfAnotherPayer(t *testing.T) {
	about := func(payers ...string) (r proof.Report) {
		for _, payer := range payers {
			r.Lines = append(r.Lines, proof.ReportLine{Payer: payer})
			r.Closing = append(r.Closing, proof.ClosingPart{Payer: payer})
			r.Breaks = append(r.Breaks, lookup.Break{Payer: payer})
			r.Positions = append(r.Positions, proof.Position{Participant: payer})
			r.OpenBreaks++
		}
		return r
	}
	if got := about("A", "B", "", "C").Of([]string{"B"}); !reflect.DeepEqual(got, about("B")) {
		t.Fatalf("got %+v", got)
	}
}
