package lookup_test

import (
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// twinPayers makes a book in which A and B have orders with the same ids, each named after its status.
func twinPayers(t *testing.T) *booktest.Fixture {
	f := booktest.New(t)
	payers := []string{"A", "B"}
	for _, payer := range payers {
		f.Submit(booktest.Order(payer, "rejected", 1))
	}
	f.CloseAndDeliver()
	f.Exec(`
		insert into settlement.order_events (
			payer, id, attempt, amount_minor, currency, digits, previous, status, authority)
		select payer, id, attempt, amount_minor, currency, digits, 'BATCHED', 'REJECTED', 3
		from settlement.order_records`)
	for _, payer := range payers {
		for _, id := range []string{"pending", "held", "cancelled"} {
			f.Submit(booktest.Order(payer, id, 1))
		}
		f.Must(f.Do(book.Hold, payer, "held"))
		f.Must(f.Do(book.Cancel, payer, "cancelled"))
	}
	return f
}

func listOrders(t *testing.T, f *booktest.Fixture, payer string, status settlement.Status) string {
	filter := lookup.OrderFilter{Payer: payer, Status: status}
	query := lookup.OrderListQuery{OrderFilter: filter, Limit: 9, Effort: lookup.UsualEffort}
	page, err := lookup.ListOrders(t.Context(), f.Pool, query)
	f.Must(err)
	var names []string
	for _, o := range page.Orders {
		names = append(names, o.Payer+"/"+o.ID)
	}
	return strings.Join(names, " ")
}

func TestPayersListsHaveNothingOfAnotherPayer(t *testing.T) {
	t.Parallel()
	f := twinPayers(t)
	for status, want := range map[settlement.Status]string{
		settlement.Pending:   "B/pending",
		settlement.Held:      "B/held",
		settlement.Cancelled: "B/cancelled",
		settlement.Rejected:  "B/rejected",
	} {
		if got := listOrders(t, f, "B", status); got != want {
			t.Errorf("%s: got %q, want %q", status, got, want)
		}
	}
	page, err := lookup.Batches(t.Context(), f.Pool, lookup.BatchQuery{Payers: []string{"B"}, Limit: 9})
	f.Must(err)
	if len(page.Batches) != 1 || page.Batches[0].ID != "B-1" {
		t.Errorf("got %+v", page.Batches)
	}
}

func TestStoryHasNothingOfAnotherPayersOrderWithTheSameID(t *testing.T) {
	t.Parallel()
	f := twinPayers(t)
	stories := map[string]string{"rejected": "received batched published consumed rejected", "held": "received held"}
	for id, want := range stories {
		story, err := lookup.OrderHistory(t.Context(), f.Pool, "B", id)
		f.Must(err)
		var steps []string
		for _, event := range story.Events {
			steps = append(steps, event.What)
		}
		if got := strings.Join(steps, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRequeuedOrderIsNotListedAsRejected(t *testing.T) {
	t.Parallel()
	f := twinPayers(t)
	f.Must(f.Do(book.Requeue, "A", "rejected"))
	if got := listOrders(t, f, "", settlement.Rejected); got != "B/rejected" {
		t.Fatalf("got %q", got)
	}
}
