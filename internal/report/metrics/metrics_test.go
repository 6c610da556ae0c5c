package metrics_test

import (
	"math"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/report/metrics"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// gauges reads each gauge afresh, and adds up its values for all labels.
func gauges(t *testing.T, f *booktest.Fixture) map[string]float64 {
	registry := prometheus.NewRegistry()
	registry.MustRegister(&metrics.Collector{Pool: f.Pool, Cluster: f.Cluster(), Log: f.Log})
	families, err := registry.Gather()
	f.Must(err)
	values := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			values[family.GetName()] += metric.GetGauge().GetValue()
		}
	}
	return values
}

func TestGaugesCountWhatNeedsAPerson(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	f.Submit(booktest.Order("A", "1", 1), booktest.Order("B", "1", 1), booktest.Order("C", "1", 1))
	f.Close()
	f.Exec(`
		insert into settlement.receipts (batch_id, consumer_group, outcome, sha256, order_count, total, confirms)
		values ('A-1', $1, 'dead_lettered', '', 0, 0, false), ('B-1', $1, 'done', '', 0, 0, false)`,
		f.Settings.RequiredGroups[0])
	f.Exec(`
		insert into settlement.unknown_batches
		values ('one', 'D-1', 'D', 1, 'BRL', 1, 1, 0, 0, ''), ('two', 'D-2', 'D', 2, 'BRL', 1, 1, 0, 1, '')`)

	var got map[string]float64
	testkit.Eventually(t, "both servers to answer", func() bool {
		got = gauges(t, f)
		return got["settlebatch_dependency_up"] == 2
	})
	for name, want := range map[string]float64{
		"settlebatch_dead_lettered_batches":      1,
		"settlebatch_frozen_payers":              1,
		"settlebatch_consumer_lag_batches":       3,
		"settlebatch_oldest_unpublished_seconds": 0,
		"settlebatch_unanswered_batches":         0,
		"settlebatch_open_breaks":                0,
	} {
		if value, found := got[name]; !found || value != want {
			t.Errorf("%s is %v, want %v", name, value, want)
		}
	}
	if got["settlebatch_oldest_unconfirmed_seconds"] <= 0 {
		t.Error("no batch counts as unconfirmed")
	}
}

func TestGaugesTellPausedOrdersFromOverdueOnes(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	f.Submit(booktest.Order("A", "1", 1), booktest.Order("B", "1", 1), booktest.Order("B", "2", 1))
	f.Exec(`
		update settlement.order_records set ready_at = now() - interval '3h';
		update settlement.order_records set withdrawn = 'HELD', held_for = nullif(id, '2')::int where payer = 'B';
		insert into settlement.windows (schedule, cutoff, business_date, kind)
		values ('default', now() - interval '2h', current_date, 'on_time')`)
	expect := func(pauses, pausedHours, overdueHours float64) {
		t.Helper()
		got := gauges(t, f)
		hours := func(name string) float64 { return math.Round(got[name] / 3600) }
		if got["settlebatch_pauses"] != pauses || hours("settlebatch_paused_past_cutoff_seconds") != pausedHours ||
			hours("settlebatch_overdue_orders_seconds") != overdueHours ||
			got["settlebatch_held_at_intake_orders"] != 1 {
			t.Fatalf("got %v", got)
		}
	}
	expect(0, 0, 2)
	f.Exec(`
		insert into settlement.pauses (payer, schedule, paused_at, paused_by, reason) values ('A', '', now(), '', '')`)
	expect(1, 2, 0)
	f.Exec("update settlement.pauses set lifted_at = now()")
	expect(0, 0, 0)
}

func TestGaugeCountsTheBatchesThatTheBankIsLateInAnswering(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	f.Submit(booktest.Order("A", "1", 1), booktest.Order("B", "1", 1), booktest.Order("C", "1", 1))
	f.Close()
	f.Must(store.SaveBankSettings(t.Context(), f.Pool, store.BankSettings{AnswerWithinDays: 2}))
	f.Exec("update settlement.batch_states set consumed_at = now() - interval '49h' where payer <> 'C'")
	f.Exec("update settlement.batch_states set consumed_at = now() - interval '47h' where payer = 'C'")
	if got := gauges(t, f)["settlebatch_unanswered_batches"]; got != 2 {
		t.Errorf("got %v, want 2", got)
	}
}

func TestGaugesShowAWrongClockAndABookThatBelievedOne(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	expect := func(refused, skewHours, aheadHours float64) {
		t.Helper()
		got := gauges(t, f)
		hours := func(name string) float64 { return math.Round(got[name] / 3600) }
		if got["settlebatch_clock_refused"] != refused || hours("settlebatch_clock_skew_seconds") != skewHours ||
			hours("settlebatch_book_ahead_seconds") != aheadHours {
			t.Fatalf("got %v", got)
		}
	}
	expect(0, 0, 0)
	f.ShiftClock(48 * time.Hour)
	f.Must(scheduler.Record(t.Context(), f.Pool, nil)) // This is a scheduler's first look.
	expect(1, 48, 0)
	f.JumpUnnoticed(48*time.Hour, func() { f.Close() })
	f.Must(scheduler.Record(t.Context(), f.Pool, nil))
	expect(1, 0, 48)
}
