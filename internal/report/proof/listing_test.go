package proof_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/report/export"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/proof"
	"example.com/settlebatch/settlement/book"
)

// entriesOf turns every page of a figure's list.
func (d days) entriesOf(q proof.FigureQuery, limit int) (entries []proof.Entry, last proof.Listing) {
	d.t.Helper()
	for start := (&proof.Place{}); start != nil; {
		page, err := proof.ListFigure(d.t.Context(), d.Pool, q, *start, limit)
		d.Must(err)
		if len(page.Entries) > limit || len(entries) > 1000 {
			d.t.Fatalf("%+v: a page of %d, after %d entries", q, len(page.Entries), len(entries))
		}
		entries, last, start = append(entries, page.Entries...), page.Listing, page.Next
	}
	return entries, last
}

// expectFiguresAreTheirOrders is the property that the random histories of export_random_test.go check: each list adds
// up to its figure, and the open orders are those that were open when the day was seen. Each run checks the lists of
// one line or total, which it picks at random.
func (d days) expectFiguresAreTheirOrders(random *rand.Rand, r proof.Report, seen []pastDay) {
	d.t.Helper()
	from, to, _ := strings.Cut(r.BusinessDate, "/")
	line := pick(random, slices.Concat(r.Figures, r.Totals)...)
	q := proof.FigureQuery{Dates: proof.Dates{Period: lookup.Period{From: from, To: to}}, Currency: line.Currency}
	if from == to {
		q.Dates = proof.Dates{Date: from}
		d.expectText(r.Figures, fmt.Sprint(seen[0].figures))
	}
	if line.Payer != "" {
		q.Payers = []string{line.Payer}
	}
	d.expectText(line.Difference().IsZero(), "true")

	for _, q.Figure = range proof.AllFigures {
		entries, last := d.entriesOf(q, 2+random.IntN(4))
		got, want := columnSums{}, columnSums{}
		want.add("", "", "amount", line.Get(q.Figure).Amount)
		want.add("", "", "orders", fmt.Sprint(line.Get(q.Figure).Orders))
		for _, e := range entries {
			got.add("", "", "amount", e.Part.Amount)
			got.add("", "", "orders", fmt.Sprint(e.Part.Orders))
			if q.Figure == proof.Closing {
				key := fmt.Sprint(e.Payer, "/", e.ID, "/", e.Attempt)
				statusThen, _, _ := strings.Cut(seen[len(seen)-1].standings[key], " ")
				d.expectText(key+" "+string(e.Status), key+" "+statusThen)
			}
		}
		d.expectText(fmt.Sprint(q, got, last.AddsUp()), fmt.Sprint(q, want, true))
	}
}

func (d days) expectList(q proof.FigureQuery, want string) {
	d.t.Helper()
	q.Currency = "BRL"
	entries, _ := d.entriesOf(q, 2)
	var got []string
	for _, e := range entries {
		got = append(got, fmt.Sprint(e.ID, " ", e.Part.Amount, " ", e.What, e.Status))
	}
	d.expectText(strings.Join(got, "; "), want)
}

func TestRequeuesAndReturnsHaveFiguresOfTheirOwn(t *testing.T) {
	d := newDays(t)
	returned, dated := booktest.Order("A", "returned", 1000), booktest.Order("A", "dated", 800)
	dated.SettleOn = d.dateOf(-5)
	d.Submit(returned, booktest.Order("A", "requeued", 200), booktest.Order("A", "replaced", 400), dated)
	d.CloseAndDeliver()
	d.bankBooks(returned, "debit", 1)
	d.bankReports("A-1", "requeued", "RJCT")
	d.PassDay()
	d.bankBooks(returned, "return", 2)
	d.bankReports("A-1", "replaced", "RJCT")
	d.Must(d.Do(book.Requeue, "A", "requeued"))
	_, err := d.Book.Replace(t.Context(), book.Replacement{
		Payer: "A", ID: "replaced", Actor: "tester", Reason: "test", Correction: book.Correction{NewID: "corrected"},
	})
	d.Must(err)

	d.Must((&proof.Keeper{Pool: d.Pool}).Keep(t.Context()))
	d.Expect(d.dateOf(1)+" false",
		"select business_date::text, report::text like '%figures%' from settlement.day_reports")
	today := d.report(0).Totals[0]
	d.expectText(today.Statement(), "[{opening Opening false {2 12.00}} {received Received false {2 6.00}} "+
		"{requeued of which requeued true {1 2.00}} {replacements of which replacements true {1 4.00}} "+
		"{settled Settled false {-1 -10.00}} {paid paid true {0 0.00}} {returned less returned true {1 10.00}} "+
		"{rejected Rejected false {2 14.00}} {returned including returned true {1 10.00}} "+
		"{cancelled Cancelled false {0 0.00}} {closing Closing false {3 14.00}}]")
	d.expectText(today.Notes()[2], "The bank paid BRL 0.00, and sent back BRL 10.00 (1 return) that it had paid "+
		"before. A return is taken off settled and added to rejected.")

	both := proof.Dates{Period: lookup.Period{From: d.dateOf(1)}}
	d.expectList(proof.FigureQuery{Dates: both, Figure: proof.Settled},
		"returned 10.00 paid by the bank; returned -10.00 returned by the bank")
	d.expectList(proof.FigureQuery{Figure: proof.Opening}, "dated 8.00 PENDING; replaced 4.00 CONSUMED")
	d.expectList(proof.FigureQuery{Figure: proof.Closing, Status: "PENDING", Age: "1 to 2 days"}, "dated 8.00 PENDING")

	d.expectDayStoredWithoutFiguresGetsThem()
	d.expectLostOrderIsNotExported("dated")
}

func (d days) expectDayStoredWithoutFiguresGetsThem() {
	want := fmt.Sprint(d.report(1).Totals)
	d.Exec("delete from settlement.day_summaries")
	d.expectText(d.report(1).Totals, want)
	d.expectText(d.rangeOf(d.dateOf(1), d.dateOf(1)).Totals, want)
	d.Must((&proof.Keeper{Pool: d.Pool}).Keep(d.t.Context()))
	d.Expect("1", "select count(*) from settlement.day_summaries")
	d.expectText(d.report(1).Totals, want)
}

// expectLostOrderIsNotExported takes an order that came in yesterday, and is still open.
func (d days) expectLostOrderIsNotExported(id string) {
	d.deleteOrder(id)
	q := proof.FigureQuery{Dates: proof.Dates{Date: d.dateOf(1)}, Figure: proof.Received, Currency: "BRL"}
	_, err := export.Figure(d.t.Context(), d.Pool, q, export.CSV, &bytes.Buffer{})
	if !errors.Is(err, export.ErrDiffers) {
		d.t.Fatal("the export gave", err)
	}
	// Today doesn't take yesterday's closing on trust.
	d.expectText(len(d.report(0).OpenGaps()), "1")
}
