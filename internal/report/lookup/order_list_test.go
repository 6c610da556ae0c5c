package lookup_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// littleEffort gives up after two orders, as the usual effort does in a very large book.
var littleEffort = lookup.Effort{Orders: 2}

// walkOrders follows a list to its end, and calls between after each page.
func walkOrders(t *testing.T, f *booktest.Fixture, q lookup.OrderListQuery, between func([]lookup.Order)) []string {
	t.Helper()
	var names []string
	for range 100 {
		page, err := lookup.ListOrders(t.Context(), f.Pool, q)
		f.Must(err)
		for _, o := range page.Orders {
			names = append(names, o.Payer+"/"+o.ID)
		}
		if page.Next == nil {
			return names
		}
		if q.Effort.Time > 0 && len(page.Orders) != q.Limit {
			t.Errorf("%+v: a page that is not the last has %d orders", q, len(page.Orders))
		}
		between(page.Orders)
		q.After = *page.Next
	}
	t.Fatalf("%+v: the list doesn't end", q)
	return nil
}

// expectFirstKeys asks for three, which is fewer than some lists have and more than others.
func expectFirstKeys(t *testing.T, f *booktest.Fixture, filter lookup.OrderFilter, all []string) {
	t.Helper()
	const limit = 3
	keys, err := lookup.FirstListedKeys(t.Context(), f.Pool, filter, limit)
	f.Must(err)
	var names []string
	for _, key := range keys {
		names = append(names, key.Payer+"/"+key.ID)
	}
	if got, want := strings.Join(names, " "), strings.Join(all[:min(limit, len(all))], " "); got != want {
		t.Errorf("the first keys of %+v\n got: %s\nwant: %s", filter, got, want)
	}
}

// answer records the bank's outcome of an order's first attempt.
func answer(f *booktest.Fixture, status settlement.Status, payer, id string) {
	f.Exec(`
		insert into settlement.order_events (
			payer, id, attempt, amount_minor, currency, digits, authority, previous, status, reason)
		select payer, id, attempt, amount_minor, currency, digits, 3, 'CONSUMED', $1, 'AM04'
		from settlement.order_records where (payer, id, attempt) = ($2, $3, 1)`, status, payer, id)
}

// bookOfEveryStatus names each order after what becomes of it.
func bookOfEveryStatus(t *testing.T) *booktest.Fixture {
	f := booktest.New(t)
	submit := func(payer string, ids ...string) {
		for i, id := range ids {
			f.Submit(booktest.Order(payer, id, int64(100*(i+1))))
		}
	}
	submit("A", "settled", "requeued", "undecided", "closed", "consumed")
	submit("B", "undecided", "settled")
	f.CloseAndDeliver()
	answer(f, settlement.Settled, "A", "settled")
	answer(f, settlement.Settled, "B", "settled")
	for _, name := range []string{"A/undecided", "A/requeued", "B/undecided", "A/closed", "A/undecided"} {
		payer, id, _ := strings.Cut(name, "/")
		answer(f, settlement.Rejected, payer, id)
	}
	f.Must(f.Do(book.Close, "A", "closed"))
	submit("B", "batched")
	f.CloseOffline()
	f.Must(f.Do(book.Requeue, "A", "requeued"))
	submit("A", "pending", "held", "cancelled")
	submit("C", "pending", "held")
	f.Must(f.Do(book.Hold, "A", "held"))
	f.Must(f.Do(book.Hold, "C", "held"))
	f.Must(f.Do(book.Cancel, "A", "cancelled"))
	return f
}

func TestOrderListsAreTheSameHoweverTheyAreCut(t *testing.T) {
	t.Parallel()
	f := bookOfEveryStatus(t)
	const ofA = "A/cancelled A/closed A/consumed A/held A/pending A/requeued A/settled A/undecided"
	const ofB = "B/batched B/settled B/undecided"
	type filter = lookup.OrderFilter
	ids := []store.OrderKey{{Payer: "A", ID: "settled"}, {Payer: "A", ID: "none"}, {Payer: "A", ID: "requeued"}}
	businessDate := f.Text("select business_date from settlement.batches where id = 'B-1'")
	inThatDay := f.Text(`
		select string_agg(o.payer || '/' || o.id, ' ' order by o.payer, o.id)
		from settlement.orders o join settlement.batches b on b.id = o.batch_id
		where b.business_date = $1::text::date and o.id <> 'requeued'`, businessDate)

	for _, c := range []struct {
		filter filter
		want   string
	}{
		{filter{}, ofA + " " + ofB + " C/held C/pending"},
		{filter{Payer: "A"}, ofA},
		{filter{AllowedPayers: []string{"C", "B"}}, ofB + " C/held C/pending"},
		{filter{Status: "PENDING"}, "A/requeued A/pending C/pending"},
		{filter{Status: "PENDING", AllowedPayers: []string{"B", "C"}}, "C/pending"},
		{filter{Status: "HELD"}, "A/held C/held"},
		{filter{Status: "HELD", AllowedPayers: []string{"A", "B"}}, "A/held"},
		{filter{Status: "CANCELLED"}, "A/cancelled"},
		{filter{Status: "BATCHED"}, "B/batched"},
		{filter{Status: "PUBLISHED"}, ""},
		{filter{Status: "CONSUMED"}, "A/consumed"},
		{filter{Status: "SETTLED"}, "A/settled B/settled"},
		{filter{Status: "REJECTED"}, "A/closed B/undecided A/undecided"},
		{filter{Status: "UNDECIDED"}, "B/undecided A/undecided"},
		{filter{Status: "UNDECIDED", AllowedPayers: []string{"B"}}, "B/undecided"},
		{filter{Status: "CLOSED"}, "A/closed"},
		{filter{Status: "REPLACED"}, ""},
		{filter{BatchID: "A-1"}, "A/settled A/requeued A/undecided A/closed A/consumed"},
		{filter{BatchID: "A-1", Status: "REJECTED"}, "A/requeued A/undecided A/closed"},
		{filter{BusinessDate: businessDate}, inThatDay},
		{filter{BusinessDate: "2001-01-01"}, ""},
		{filter{ReceivedFrom: "2001-01-01", MinAmount: "3.00", MaxAmount: "4"}, "A/cancelled A/closed A/undecided"},
		{filter{ReceivedTo: "2001-01-01"}, ""},
		{filter{Payer: "A", Listed: ids}, "A/requeued A/settled"},
	} {
		for _, q := range []lookup.OrderListQuery{
			{OrderFilter: c.filter, Limit: 2, Effort: lookup.Effort{Orders: 2, Time: time.Minute}},
			{OrderFilter: c.filter, Limit: 1, Effort: littleEffort},
		} {
			if got := strings.Join(walkOrders(t, f, q, func([]lookup.Order) {}), " "); got != c.want {
				t.Errorf("%+v\n got: %s\nwant: %s", q, got, c.want)
			}
		}
		expectFirstKeys(t, f, c.filter, strings.Fields(c.want))
	}

	rare := lookup.OrderListQuery{OrderFilter: filter{Reference: "none"}, Limit: 9, Effort: littleEffort}
	if page, err := lookup.ListOrders(t.Context(), f.Pool, rare); err != nil || page.Next == nil {
		t.Errorf("a search whose effort was spent gave %+v, %v", page, err)
	}
}

func TestWalkGivesEachOrderOnceWhileTheBookChanges(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	for payer, status := range map[string]settlement.Status{"ANY": "", "PENDING": settlement.Pending} {
		f.Submit(booktest.Orders(payer, "x", 6)...)
		pages := 0
		change := func(seen []lookup.Order) {
			pages++
			f.Must(f.Do(book.Cancel, payer, seen[0].ID))
			f.Submit(booktest.Order(payer, fmt.Sprint("a-", pages), 1))
			if status == "" && pages == 2 {
				f.CloseOffline()
				return
			}
			// This moves the order to the end of its lane.
			f.Must(f.Do(book.Hold, payer, seen[1].ID))
			f.Must(f.Do(book.Release, payer, seen[1].ID))
		}
		filter := lookup.OrderFilter{Payer: payer, Status: status}
		query := lookup.OrderListQuery{OrderFilter: filter, Limit: 2, Effort: lookup.UsualEffort}
		got := walkOrders(t, f, query, change)
		var want []string
		for _, o := range booktest.Orders(payer, "x", 6) {
			want = append(want, payer+"/"+o.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
