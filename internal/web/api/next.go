package api

import (
	"context"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
)

func (s *server) addNextRoutes() {
	addRoute(s, route{
		id:      "get-next",
		pattern: "GET /v1/next",
		summary: "Show what the next window of each schedule will pay, and what it will leave",
	}, s.getNext)
}

type nextFilter struct {
	Schedule string `query:"schedule" doc:"Only this schedule."`
	Payer    string `query:"payer" doc:"Only this payer."`
}

func (s *server) getNext(ctx context.Context, caller ops.Caller, in *nextFilter) (lookup.Forecast, error) {
	return s.ops.Next(ctx, caller, in.Schedule, in.Payer)
}
