package lookup

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement"
)

// Today is the calendar day in the first schedule's zone.
type Today struct {
	From, Until time.Time
	// Windows are the latest thousand, and those to come, in order of cutoff.
	Windows []Window
	// Currencies has the sums of today's orders.
	Currencies []CurrencyToday
	// Unanswered is the batch that has waited longest for the bank, if it was delivered before today.
	Unanswered *AwaitedBatch
}

// AwaitedBatch is a batch with an order that the bank has not answered.
type AwaitedBatch struct {
	ID          string
	DeliveredAt time.Time
}

// The states of a window that has no batch. One that has takes the status of the batch that is furthest behind.
const (
	WindowToCome  = "to come"
	WindowEmpty   = "empty"
	WindowClosing = "closing"
	WindowMissed  = "missed"
)

// WindowStates go from the least to the most in need of a look.
var WindowStates = []string{
	WindowToCome, WindowEmpty,
	string(settlement.Settled), string(settlement.Consumed), string(settlement.Published), string(settlement.Batched),
	WindowClosing, string(settlement.PartlyRejected), string(settlement.Rejected), WindowMissed,
}

// Window is a cutoff, and how far its batches have got.
type Window struct {
	Schedule        string
	Cutoff          time.Time
	State           string
	Batches, Orders int64
}

const maxWindowsToday = 1000

// SoFarToday reads the day's windows, and adds up its orders.
func SoFarToday(ctx context.Context, pool *pgxpool.Pool) (Today, error) {
	schedules, now, err := scheduler.Load(ctx, pool)
	if err != nil {
		return Today{}, err
	}
	from := startOfDay(schedules, now)
	until := from.AddDate(0, 0, 1)

	windows, err := recordedWindows(ctx, pool, from)
	if err != nil {
		return Today{}, fmt.Errorf("list today's windows: %w", err)
	}
	for _, s := range schedules {
		windows = append(windows, comingWindows(s, now, until)...)
	}
	slices.SortFunc(windows, func(a, b Window) int { return a.Cutoff.Compare(b.Cutoff) })

	today := Today{From: from, Until: until, Windows: windows}
	if today.Currencies, err = sumToday(ctx, pool, from); err != nil {
		return Today{}, err
	}
	if today.Unanswered, err = longestAwaited(ctx, pool, from); err != nil {
		return Today{}, fmt.Errorf("find the batch that has waited longest for the bank: %w", err)
	}
	return today, nil
}

func startOfDay(schedules []*scheduler.Schedule, now time.Time) time.Time {
	zone := schedules[0].Location()
	year, month, day := now.In(zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, zone)
}

// longestAwaited gives nil if no batch that was delivered before the time waits for the bank.
func longestAwaited(ctx context.Context, pool *pgxpool.Pool, before time.Time) (*AwaitedBatch, error) {
	found, err := collect(ctx, pool, pgx.RowToAddrOfStructByPos[AwaitedBatch], `
		select id, coalesce(consumed_at, published_at)
		from settlement.batch_states s
		where answered_at is null and coalesce(consumed_at, published_at) < @before
		  and `+store.DeliveredAt+` is not null
		order by coalesce(consumed_at, published_at)
		limit 1`, store.Args{"before": before})
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// windowsSince is SQL for a table of the windows with a cutoff at or after @from. It goes schedule by schedule,
// because the index of cutoffs starts with the schedule.
const windowsSince = `(
	select w.*
	from settlement.schedules s,
	lateral (
		select * from settlement.windows
		where schedule = s.name and cutoff >= @from and (rewound_at is null or rewound_at >= @from)
		offset 0) w)`

// recordedWindows gives the latest windows with a cutoff at or after from.
func recordedWindows(ctx context.Context, pool *pgxpool.Pool, from time.Time) ([]Window, error) {
	return collect(ctx, pool, scanWindow, `
		select schedule, cutoff, batches, orders, kind = 'missed', closed_at is not null, coalesce(statuses, '{}')
		from (select * from `+windowsSince+` w order by cutoff desc limit @limit) w,
		lateral (
			select count(*) as batches, coalesce(sum(order_count), 0) as orders,
			       array_agg(distinct s.status) as statuses
			from settlement.batch_records b,
			lateral (select status from settlement.batch_states where id = b.id limit 1) s
			where window_id = w.id) made`,
		store.Args{"from": from, "limit": maxWindowsToday})
}

func scanWindow(row pgx.CollectableRow) (w Window, err error) {
	var missed, closed bool
	var statuses []settlement.Status
	err = row.Scan(&w.Schedule, &w.Cutoff, &w.Batches, &w.Orders, &missed, &closed, &statuses)
	switch {
	case missed:
		w.State = WindowMissed
	case !closed:
		w.State = WindowClosing
	case w.Batches == 0:
		w.State = WindowEmpty
	default:
		w.State = string(furthestBehind(statuses))
	}
	return w, err
}

// furthestBehind takes the different statuses of some batches. Once all are answered, they count as one batch.
func furthestBehind(statuses []settlement.Status) settlement.Status {
	for _, status := range unansweredStatuses {
		if slices.Contains(statuses, status) {
			return status
		}
	}
	if len(statuses) == 1 {
		return statuses[0]
	}
	return settlement.PartlyRejected
}

// comingWindows gives a schedule's first cutoffs after now and before until.
func comingWindows(s *scheduler.Schedule, now, until time.Time) []Window {
	var windows []Window
	for cutoff := s.Next(now); len(windows) < maxWindowsToday; cutoff = s.Next(cutoff) {
		if cutoff.IsZero() || !cutoff.Before(until) {
			break
		}
		windows = append(windows, Window{Schedule: s.Definition().Name, Cutoff: cutoff, State: WindowToCome})
	}
	return windows
}
