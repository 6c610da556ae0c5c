package lookup_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// tiles gives "CURRENCY STATUS ORDERS TOTAL" for each sum, as Fixture.Text would, with ALL for a currency's total.
func tiles(t *testing.T, f *booktest.Fixture) string {
	t.Helper()
	today, err := lookup.SoFarToday(t.Context(), f.Pool)
	f.Must(err)
	var sums []string
	for _, c := range today.Currencies {
		sums = append(sums, fmt.Sprint(c.Currency, " ALL ", c.Orders, " ", c.Total.Total))
		for _, status := range slices.Sorted(maps.Keys(c.ByStatus)) {
			sum := c.ByStatus[status]
			sums = append(sums, fmt.Sprint(c.Currency, " ", status, " ", sum.Orders, " ", sum.Total))
		}
	}
	return strings.Join(sums, ", ")
}

// listToday reads all the pages behind a tile, and gives the orders' ids in order.
func listToday(t *testing.T, f *booktest.Fixture, status settlement.Status, currency string) string {
	t.Helper()
	var ids []string
	for query := (lookup.TodaysOrdersQuery{Status: status, Currency: currency, Limit: 2}); ; {
		page, err := lookup.TodaysOrders(t.Context(), f.Pool, query)
		f.Must(err)
		for _, o := range page.Orders {
			ids = append(ids, o.ID)
		}
		if query.Cursor = page.Next; page.Next == "" {
			slices.Sort(ids)
			return strings.Join(ids, ", ")
		}
	}
}

// todaysOrders is their definition, order by order and by the book's views.
const todaysOrders = `(
	select o.* from settlement.orders o
	left join settlement.batches b on b.id = o.batch_id,
	lateral (select date_trunc('day', now(), timezone) from settlement.schedules) day (began)
	where attempt = (select max(attempt) from settlement.order_records where (payer, id) = (o.payer, o.id))
	  and case o.status
		when 'CANCELLED' then (select max(at) from settlement.order_events where id = o.id) >= began
		when 'SETTLED' then b.answered_at is null or b.answered_at >= began
		when 'REJECTED' then b.answered_at is null or b.answered_at >= began
			or not exists (select from settlement.order_endings where id = o.id and at < began)
		else true end) o`

// randomDay does to a book what people and banks do.
type randomDay struct {
	*booktest.Fixture
	random *rand.Rand
	orders int
}

// some calls act with the id, amount, currency and batch of each of a few latest attempts that have the status.
func (d *randomDay) some(status string, act func(id, amount, currency, batch string)) {
	found := d.Text("select id, amount, currency, batch_id from "+todaysOrders+" where status = $1 order by id", status)
	for row := range strings.SplitSeq(found, ", ") {
		if o := strings.Fields(row); len(o) > 0 && d.random.IntN(3) == 0 {
			act(o[0], o[1], o[2], o[3])
		}
	}
}

func (d *randomDay) do(action book.Action) func(id, _, _, _ string) {
	// The book refuses some, such as the requeue of an order that was closed. Its views show what came of each.
	return func(id, _, _, _ string) { _ = d.Do(action, "A", id) }
}

func (d *randomDay) submit() {
	var orders []settlement.Order
	for range 6 {
		d.orders++
		order := booktest.Order("A", fmt.Sprintf("o%03d", d.orders), 1+d.random.Int64N(100_000))
		order.Amount.Currency = []string{"BRL", "BRL", "JPY"}[d.random.IntN(3)]
		orders = append(orders, order)
	}
	d.Submit(orders...)
}

func (d *randomDay) hearFromBank() {
	var report, returns string
	d.some("SETTLED", func(id, amount, currency, _ string) {
		returns += fmt.Sprintf("2026-01-06,%s,%s,%s,return,AC01\n", amount, currency, id)
	})
	for _, answer := range []string{"ACSC", "ACSC", "RJCT"} {
		d.some("CONSUMED", func(id, _, _, batch string) {
			if !strings.Contains(report, id) {
				report += batch + "," + id + "," + answer + "\n"
			}
		})
	}
	if report != "" {
		d.ReadFromBank("batch_id,order_id,status\n" + report)
	}
	if returns != "" {
		d.ReadFromBank("date,amount,currency,order_id,type,reason\n" + returns)
	}
}

func TestEachOfTodaysOrdersIsInOneTileAndInItsList(t *testing.T) {
	t.Parallel()
	f := booktest.New(t, func(s *book.Settings) { s.MaxBatchOrders = 3 })
	f.AtNoon()
	d := &randomDay{Fixture: f, random: rand.New(rand.NewPCG(1, 16))}
	steps := []func(){
		d.submit,
		func() { d.some("PENDING", d.do([]book.Action{book.Hold, book.Cancel}[d.orders/6%2])) },
		func() { f.CloseOffline() },
		// A batch that is closed on one day is delivered on the next.
		func() {
			if d.orders%12 == 0 {
				f.PassDay()
			}
		},
		f.CloseAndDeliver,
		d.hearFromBank,
		func() { d.some("REJECTED", d.do(book.Requeue)); d.some("REJECTED", d.do(book.Close)) },
	}
	for i := range 5 * len(steps) {
		steps[i%len(steps)]()
		if i%2 == 1 {
			continue // A round has an odd number of steps, so each is checked in every other round.
		}
		f.Expect(tiles(t, f), `
			select currency, coalesce(status, 'ALL') as status, count(*), sum(amount) from `+todaysOrders+`
			group by currency, rollup (o.status) order by currency, coalesce(status, 'ALL') collate "C"`)
	}

	d.submit()
	d.some("PENDING", d.do(book.Cancel))
	f.CloseOffline()
	for _, status := range []settlement.Status{"BATCHED", "CONSUMED", "SETTLED", "REJECTED", "CANCELLED"} {
		const ids = "select id from " + todaysOrders + " where status = $1 and currency = 'BRL' order by id"
		listed := listToday(t, f, status, "BRL")
		f.Expect(listed, ids, status)
		if listed == "" {
			t.Errorf("this seed leaves no order %s", status)
		}
	}
	f.Expect("true true", `
		select exists (select from settlement.order_events where previous = 'SETTLED' and status = 'REJECTED') as back,
		       exists (select from settlement.orders where attempt > 1 and batch_id is not null) as requeued`)
}
