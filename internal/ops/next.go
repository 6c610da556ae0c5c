package ops

import (
	"context"
	"slices"
	"strings"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/report/lookup"
)

// Next says what the next window of each schedule will pay, and what it will leave. The schedule and the payer may be
// empty. A key that is limited to some payers gets only those.
func (s *Service) Next(ctx context.Context, caller Caller, schedule, payer string) (lookup.Forecast, error) {
	if err := caller.checkFor(keys.Inspect, payer); err != nil {
		return lookup.Forecast{}, err
	}
	query := lookup.NextQuery{Schedule: strings.TrimSpace(schedule), Payers: caller.payers}
	if payer != "" {
		code, err := checkPayer(payer)
		if err != nil {
			return lookup.Forecast{}, err
		}
		// For a misspelt payer, "nothing to pay" would leave the real one's account unfunded.
		if err := s.checkPayerIsKnown(ctx, caller, code, "check its spelling"); err != nil {
			return lookup.Forecast{}, err
		}
		query.Payers = []string{code}
	}
	if err := s.endLapsedRequests(ctx, ""); err != nil {
		return lookup.Forecast{}, err
	}
	return lookup.Next(ctx, s.pool, query)
}

// NextFigure names a figure of the forecast for one schedule. The payer and the currency may be empty.
type NextFigure struct {
	Schedule, Payer, Currency string
	Part                      lookup.NextPart
}

// NextOrderPage is some of the orders behind a figure of the forecast.
type NextOrderPage struct {
	// Window has only the lanes that the figure is about.
	Window lookup.NextWindow
	Orders []lookup.NextOrder
	Next   string
}

// NextOrders lists the pending orders behind a figure that Next gives.
func (s *Service) NextOrders(ctx context.Context, caller Caller, f NextFigure, paging Paging) (NextOrderPage, error) {
	if err := caller.Check(keys.Inspect); err != nil {
		return NextOrderPage{}, err
	}
	if !slices.Contains(lookup.NextParts, f.Part) {
		return NextOrderPage{}, invalid("part", "must be pays, paused, frozen, unfit or later")
	}
	if strings.TrimSpace(f.Schedule) == "" {
		return NextOrderPage{}, invalid("schedule", "is required")
	}
	var r filterReader
	currency := ""
	if f.Currency != "" {
		currency = r.currency(&f.Currency)
	}
	if r.err != nil {
		return NextOrderPage{}, r.err
	}
	list := cursor.For[lookup.NextPosition]("orders of the next window", f)
	after, err := startOfPage(list, paging)
	if err != nil {
		return NextOrderPage{}, err
	}
	forecast, err := s.Next(ctx, caller, f.Schedule, f.Payer)
	if err != nil {
		return NextOrderPage{}, err
	}
	page := NextOrderPage{Window: forecast.Windows[0]}
	page.Window.Payers = slices.DeleteFunc(page.Window.Payers, func(lane lookup.NextLane) bool {
		return lane.Part(f.Part).Orders == 0 || currency != "" && lane.Currency != currency
	})
	page.Orders, err = lookup.NextOrders(ctx, s.pool, page.Window, f.Part, after, paging.Limit+1)
	if len(page.Orders) > paging.Limit {
		page.Orders = page.Orders[:paging.Limit]
		page.Next = list.After(page.Orders[paging.Limit-1].Position)
	}
	return page, err
}
