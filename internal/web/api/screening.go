package api

import (
	"context"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
)

func (s *server) addScreeningRoutes() {
	addRoute(s, route{
		id:      "list-screening",
		pattern: "GET /v1/screening",
		summary: "List the orders that wait for screening",
	}, s.listScreening)
	addRoute(s, route{
		id:        "release-screened",
		pattern:   "POST /v1/screening/release",
		summary:   "Pass orders in screening, and release those that wait for nothing else",
		takesList: true,
	}, s.releaseScreened)
	addRoute(s, route{
		id:        "cancel-screened",
		pattern:   "POST /v1/screening/cancel",
		summary:   "Cancel orders that have failed screening",
		takesList: true,
	}, s.cancelScreened)
}

// screeningFilter is Paging with longer pages.
type screeningFilter struct {
	Cursor string `query:"cursor" maxLength:"1000" doc:"The next of the page before."`
	Limit  int    `query:"limit" default:"1000" minimum:"1" maximum:"10000"`
}

func (s *server) listScreening(
	ctx context.Context, caller ops.Caller, in *screeningFilter,
) (lookup.ScreeningPage, error) {
	return s.ops.Screening(ctx, caller, ops.Paging(*in))
}

type screeningDecision struct {
	Explanation
	Orders []ops.ScreenedOrder `json:"orders" nullable:"false" doc:"From 1 to 10,000, each once."`
}

type screeningCall struct{ Body screeningDecision }

func (s *server) releaseScreened(
	ctx context.Context, caller ops.Caller, in *screeningCall,
) (ops.ScreeningAnswer, error) {
	return s.ops.ReleaseScreened(ctx, caller, in.Body.Orders, string(in.Body.Reason))
}

func (s *server) cancelScreened(
	ctx context.Context, caller ops.Caller, in *screeningCall,
) (ops.ScreeningAnswer, error) {
	return s.ops.CancelScreened(ctx, caller, in.Body.Orders, string(in.Body.Reason))
}
