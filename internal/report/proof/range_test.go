package proof_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/settlebatch/internal/report/export"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/proof"
	"example.com/settlebatch/internal/store"
)

func (d days) rangeOf(from, to string) proof.Report {
	d.t.Helper()
	r, err := proof.MakeRange(d.t.Context(), d.Pool, lookup.Period{From: from, To: to})
	d.Must(err)
	return r
}

func TestRangeHasItsBusinessDatesAndShowsALostOrder(t *testing.T) {
	d := newWeekend(t)
	d.expectBadPeriodsAreRefused()

	// Saturday's order counts on Monday, so it is in only one of two ranges that follow one another.
	first := d.rangeOf("1 March 2020", "2020/3/8")
	d.expectText(fmt.Sprint(first.BusinessDate, first.Lines, len(first.Days), first.Final),
		"2020-03-01/2020-03-08[{A BRL 0.00 1.00 0.00 0.00 0.00 1.00 true}] 5 true")
	d.expectText(d.rangeOf(monday, monday).Lines, "[{A BRL 1.00 6.00 0.00 0.00 0.00 7.00 true}]")

	d.deleteOrder(saturday)
	r := d.rangeOf(friday, tuesday)
	d.expectText(r.Gaps, "[2020-03-09 closes at BRL 7.00, but 2020-03-10 opens at BRL 5.00]")
	d.expectText(fmt.Sprint(r.Lines, r.Balanced, r.Final), "[{A BRL 0.00 7.00 0.00 0.00 0.00 5.00 false}] false false")

	query := export.OrderQuery{Period: lookup.Period{From: friday, To: tuesday}, Format: export.CSV}
	_, err := export.Orders(t.Context(), d.Pool, query, new(strings.Builder))
	d.expectText(err, "nothing was exported, because the orders don't add up to the proof: "+
		"received of payer A is BRL 5.00 in the orders, and BRL 7.00 in the proof")

	d.Must(store.RecordAudit(t.Context(), d.Pool, store.AuditEntry{
		Actor: "ana", Action: proof.AcceptAction, Subject: proof.AcceptSubject, Detail: map[string]any{"gaps": r.Gaps},
	}))
	r = d.rangeOf(friday, tuesday)
	d.expectText(fmt.Sprint(r.Lines, r.Balanced, r.Final, len(r.Gaps), r.Gaps[0].AcceptedBy),
		"[{A BRL 0.00 7.00 0.00 0.00 0.00 5.00 true}] true true 1ana")

	other := r.Of([]string{"B"})
	d.expectText(fmt.Sprint(other.Lines, other.Days[0].Lines, other.Gaps), "[] [] []")
}

func (d days) expectBadPeriodsAreRefused() {
	for period, want := range map[lookup.Period]string{
		{From: saturday, To: sunday}:           "those days count in 2020-03-09",
		{From: monday, To: friday}:             "which is after to",
		{From: "2020-01-01", To: "2021-01-01"}: "up to 366 days",
		{From: "03/04/2020", To: monday}:       "could be 2020-03-04 or 2020-04-03",
		{From: "2020-02-30"}:                   "is not a date",
		{To: monday}:                           "to needs from",
		{Month: "2020-13"}:                     "is not a month",
		{Month: "2020-03", From: monday}:       "either a month",
		{Month: "2199-01"}:                     "has not begun",
	} {
		_, err := proof.MakeRange(d.t.Context(), d.Pool, period)
		if !errors.Is(err, lookup.ErrBadQuery) || !strings.Contains(err.Error(), want) {
			d.t.Errorf("%+v: got %v, want %q", period, err, want)
		}
	}
}

func TestMonthHasItsFirstAndLastDateInAnySpelling(t *testing.T) {
	for _, month := range []string{"2020-02", " 2020/2", "02/2020", "feb 2020", "February 2020"} {
		first, last, err := lookup.Period{Month: month}.Dates()
		if first != "2020-02-01" || last != "2020-02-29" || err != nil {
			t.Errorf("%q: got %s to %s, %v", month, first, last, err)
		}
	}
}
