package proof_test

import (
	"fmt"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/report/verify"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

func TestOrderThatIntakeHeldIsHeldUntilItsFirstEvent(t *testing.T) {
	d := newDays(t)
	d.SetControls(store.Controls{ControlRules: store.ControlRules{DailyTotal: store.Limits{"BRL": "0.01"}}})
	d.Submit(booktest.Order("A", "passed", 1), booktest.Order("A", "paid", 20), booktest.Order("A", "cancelled", 300))
	d.Submit(booktest.Order("A", "kept", 4000))
	d.Expect("0", "select count(*) from settlement.order_events")
	d.PassDay()
	d.Must(d.Do(book.Release, "A", "paid"))
	d.Must(d.Do(book.Cancel, "A", "cancelled"))
	d.CloseOffline()

	for daysAgo, want := range []string{"HELD 40.00, BATCHED 0.21, ", "HELD 43.20, PENDING 0.01, "} {
		report, got := d.report(daysAgo), ""
		for _, part := range report.Closing {
			got += fmt.Sprintf("%s %s, ", part.Status, part.Total)
		}
		if got != want || !report.Balanced {
			t.Errorf("%d days ago: got %swant %sbalanced is %v", daysAgo, got, want, report.Balanced)
		}
	}

	differences := func() string {
		result, err := verify.Run(t.Context(), d.Pool)
		d.Must(err)
		return fmt.Sprint(result.Differences)
	}
	if got := differences(); got != "[]" {
		t.Errorf("verify found %s", got)
	}
	d.Exec(`
		set local session_replication_role = replica;
		update settlement.order_records set withdrawn = null, ready_at = now() + '1 hour' where id = 'kept'`)
	if got := differences(); got != `[{order "kept" of A does not agree with its history}]` {
		t.Errorf("after a release with no event, verify found %s", got)
	}
}
