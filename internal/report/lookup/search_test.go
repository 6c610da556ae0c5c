package lookup_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/store/search"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

func TestSearchReadsAmountsAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"1,234.56": "1234.56", "1.234,56": "1234.56", "1 234,56": "1234.56", "1\u202f234,56": "1234.56",
		"1'234.56": "1234.56", "1234,56": "1234.56", "12,34,567.80": "1234567.8", "1.234.567": "1234567",
		"EUR 1234.56": "1234.56 EUR", "1234.56eur": "1234.56 EUR", "€1234.5": "1234.5 EUR", "R$ 5,00": "5 BRL",
		"-1.234,56 €": "1234.56 EUR", "$12": "12", ".5": "0.5", "100": "100", "0,125": "0.125", "1234.567": "1234.567",
		"1,234": "1234 1.234", "1.000": "1 1000",
		"INV 100": "", "1,23,4": "", "31.12.2026": "", "EUR 5 USD": "", "12 34": "", "EUR": "", "": "",
	} {
		amounts, currency := lookup.AmountsIn(typed)
		if got := strings.TrimSpace(strings.Join(amounts, " ") + " " + currency); got != want {
			t.Errorf("%q is read as %q, not %q", typed, got, want)
		}
	}
}

// indexAll builds segments until the queue is empty.
func indexAll(t *testing.T, f *booktest.Fixture, segmentOrders int) {
	for built := true; built; {
		var err error
		built, err = search.Sizes{Segment: segmentOrders, Queue: 1}.Build(t.Context(), f.Pool)
		f.Must(err)
	}
}

// searchAll follows a search to its end. It names each order with what it was found by.
func searchAll(t *testing.T, f *booktest.Fixture, q lookup.OrderListQuery) (found []string) {
	for {
		page, err := lookup.ListOrders(t.Context(), f.Pool, q)
		f.Must(err)
		for _, o := range page.Orders {
			found = append(found, o.ID+":"+o.Matched)
		}
		if page.Next == nil {
			return found
		}
		q.After = *page.Next
	}
}

func expectFound(t *testing.T, f *booktest.Fixture, filter lookup.OrderFilter, want string) {
	t.Helper()
	query := lookup.OrderListQuery{OrderFilter: filter, Limit: 2, Effort: littleEffort}
	if got := strings.Join(searchAll(t, f, query), "; "); got != want {
		t.Errorf("%+v\n got: %s\nwant: %s", filter, got, want)
	}
}

func TestSearchFindsTheSameWhateverIsIndexed(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	submit := func(payer, id, payee, account, reference string, cents int64) {
		amount := settlement.Money{Minor: cents, Currency: "EUR"}
		f.Submit(settlement.Order{
			Payer: payer, ID: id, Payee: payee, PayeeAccount: account, Reference: reference, Amount: amount,
		})
	}
	submit("OLD", "Pruned-1", "Secret Łódź", "NL91ABNA0417164300", "", 777)
	submit("A", "INV-1", "Müller & Söhne GmbH", "DE89370400440532013000", "Invoice 2026-0042", 123456)
	submit("A", "requeued", "Straße AG", "", "", 123400)
	f.CloseAndDeliver()
	answer(f, settlement.Rejected, "A", "requeued")
	late := f.Begin(pgx.ReadCommitted)
	_, err := book.SubmitTx(t.Context(), late, booktest.Order("C", "late", 1))
	f.Must(err)
	submit("B", "INV-10", "MULLER", "", "123456", 1250)
	submit("B", "held", "Bolt Ltd", "", "for inv-1", 5)
	f.Must(f.Do(book.Hold, "B", "held"))

	type filter = lookup.OrderFilter
	expectAll := func() {
		t.Helper()
		for text, want := range map[string]string{
			"mül": "INV-10:payee; INV-1:payee", "sohne gm": "INV-1:payee", "STRASSE": "requeued:payee", "ller": "",
			"de89 3704 0044": "INV-1:account", "0042": "INV-1:reference", "1.234,56": "INV-1:amount",
			"1,234": "requeued:amount", "USD 12.50": "", "123456": "INV-10:reference", "%": "",
			"inv-1": "INV-1:id; held:reference; INV-10:id",
		} {
			expectFound(t, f, filter{Text: text}, want)
		}
		expectFound(t, f, filter{Text: "inv", Status: settlement.Held}, "held:reference")
		expectFound(t, f, filter{Text: "inv-1", AllowedPayers: []string{"B"}}, "held:reference; INV-10:id")
		expectFound(t, f, filter{Payee: "müller"}, "INV-10:")
	}
	expectAll()
	indexAll(t, f, 4)
	f.Must(late.Commit(t.Context()))
	f.Must(f.Do(book.Requeue, "A", "requeued"))
	expectFound(t, f, filter{Text: "payee of"}, "late:payee")
	expectFound(t, f, filter{Text: "strasse"}, "requeued:payee")
	f.Exec("update settlement.order_records set attempt = 2 where id = 'held'") // As taking a batch back does.
	expectFound(t, f, filter{Text: "bolt"}, "held:payee")
	indexAll(t, f, 4)
	expectAll()
	expectFound(t, f, filter{Text: "payee of"}, "late:payee")

	pruningTakesTermsOut(t, f)
	indexAgreesWithReadingEveryOrder(t, f)
}

func pruningTakesTermsOut(t *testing.T, f *booktest.Fixture) {
	const secrets = `
		select count(*) from settlement.search_terms, unnest('{ecretlodz, 91abna, ned1}'::bytea[]) part
		where position(part in content) > 0`
	expectFound(t, f, lookup.OrderFilter{Text: "lodz"}, "Pruned-1:payee")
	f.Expect("3", secrets)
	f.Exec(`
		set local settlement.rewinding = on;
		update settlement.order_records set received_at = received_at - interval '3 days' where payer = 'OLD'`)
	prune := func(tx pgx.Tx) error { return store.PruneBatch(t.Context(), tx, "OLD-1") }
	f.Must(postgres.InTx(t.Context(), f.Pool, prune))
	for range 2 { // Before its segment is built again, and after.
		f.Expect("0", secrets)
		expectFound(t, f, lookup.OrderFilter{Text: "Pruned-1"}, "Pruned-1:id")
		expectFound(t, f, lookup.OrderFilter{Text: "sohne"}, "INV-1:payee")
		expectFound(t, f, lookup.OrderFilter{Currency: "EUR", MinAmount: "7.77", MaxAmount: "7.77"}, "Pruned-1:")
		indexAll(t, f, 4)
	}
	f.Expect("0", "select count(*) from settlement.search_segments where not has_terms")
}

// This has segments of several blocks, and a queue. The indexer also runs between two pages.
func indexAgreesWithReadingEveryOrder(t *testing.T, f *booktest.Fixture) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string { return fmt.Sprintf("z%03b", random.IntN(8)) }
	var orders []settlement.Order
	for n := range 4 {
		indexAll(t, f, 300)
		some := booktest.Orders("R", fmt.Sprint("r", n), 150)
		for i := range some {
			some[i].Payee = word() + " " + word()
		}
		f.Submit(some...)
		orders = append(orders, some...)
	}
	for _, text := range []string{"z011 z1", "z000", "z111z111", "z2", "z1"} {
		var want []string
		for _, o := range orders {
			if search.Parse(text).MatchesName(o.Payee) {
				want = append(want, "R/"+o.ID)
			}
		}
		query := lookup.OrderListQuery{OrderFilter: lookup.OrderFilter{Text: text}, Limit: 120, Effort: littleEffort}
		got := walkOrders(t, f, query, func([]lookup.Order) {
			if text == "z1" {
				indexAll(t, f, 300)
			}
		})
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%q found %d orders, not %d", text, len(got), len(want))
		}
	}
}
