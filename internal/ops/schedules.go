package ops

import (
	"context"
	"errors"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement"
)

// Schedules gives the book's schedules, in order, and the database's time.
func (s *Service) Schedules(ctx context.Context, caller Caller) ([]*scheduler.Schedule, time.Time, error) {
	if err := caller.Check(keys.Read); err != nil {
		return nil, time.Time{}, err
	}
	return scheduler.Load(ctx, s.pool)
}

// Zone gives the book's time zone, which is that of its first schedule.
func (s *Service) Zone(ctx context.Context, caller Caller) (*time.Location, error) {
	schedules, _, err := s.Schedules(ctx, caller)
	if err != nil {
		return nil, err
	}
	return schedules[0].Location(), nil
}

// ClosedWindow is what a close did.
type ClosedWindow struct {
	scheduler.Result
	Batches []lookup.Batch `json:"batches"`
	Totals  tally.Totals   `json:"totals"`
	// Unpublished counts the batches that the hook left BATCHED.
	Unpublished int `json:"unpublished"`
	// Unfit counts the schedule's orders that this close or an earlier one has held, as its format can't carry them.
	Unfit int `json:"unfit,omitzero"`
	// Paused are the orders that were due, and that a pause has kept out of the window.
	Paused []tally.Total `json:"paused,omitempty"`
}

// CloseWindow closes a window of the named schedule now, or of the first if the name is empty.
func (s *Service) CloseWindow(ctx context.Context, caller Caller, schedule, reason string) (ClosedWindow, error) {
	if err := caller.CheckForAll(keys.Operate); err != nil {
		return ClosedWindow{}, err
	}
	reason, err := CheckReason(reason)
	if err != nil {
		return ClosedWindow{}, err
	}
	e, err := s.engine(ctx)
	if err != nil {
		return ClosedWindow{}, err
	}
	if caller, err = s.namedByKey(ctx, caller); err != nil {
		return ClosedWindow{}, err
	}
	// CloseNow changes and audits.
	result, err := e.scheduler.CloseNow(ctx, schedule, caller.name, reason)
	if errors.Is(err, store.ErrClock) {
		return ClosedWindow{}, withKind(Refused, err)
	}
	if err != nil {
		return ClosedWindow{}, err
	}
	return s.sumUpWindow(ctx, result)
}

func (s *Service) sumUpWindow(ctx context.Context, result scheduler.Result) (ClosedWindow, error) {
	settings, err := s.book.Settings(ctx)
	if err != nil {
		return ClosedWindow{}, err
	}
	batches, err := lookup.WindowBatches(ctx, s.pool, result.Window.ID)
	if err != nil {
		return ClosedWindow{}, err
	}
	unfit, err := lookup.CountUnfitOrders(ctx, s.pool, result.Window.Schedule)
	if err != nil {
		return ClosedWindow{}, err
	}
	paused, err := lookup.PausedOutOf(ctx, s.pool, result.Window)
	if err != nil {
		return ClosedWindow{}, err
	}
	closed := ClosedWindow{Result: result, Batches: append([]lookup.Batch{}, batches...), Unfit: unfit, Paused: paused}
	for _, batch := range batches {
		closed.Totals.Add(batch.OrderCount, batch.Amount)
		if batch.Status == settlement.Batched && settings.Delivery.Hooked() {
			closed.Unpublished++
		}
	}
	return closed, nil
}
