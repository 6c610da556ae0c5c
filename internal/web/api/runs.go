package api

import (
	"context"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
)

func (s *server) addRunRoutes() {
	s.addImportRoute()
	addRoute(s, route{
		id:      "list-runs",
		pattern: "GET /v1/runs",
		summary: "List runs, the newest first",
	}, s.listRuns)
	addRoute(s, route{
		id:       "get-run",
		pattern:  "GET /v1/runs/{id}",
		summary:  "Look up a run, and how far its orders have come",
		patience: lookup.RunTimeout,
	}, s.getRun)
	addRoute(s, route{
		id:       "list-run-orders",
		pattern:  "GET /v1/runs/{id}/orders",
		summary:  "List a run's orders",
		patience: lookup.RunTimeout,
	}, s.listRunOrders)
}

type runFilter struct {
	Payer string `query:"payer" doc:"Only those with an order of this payer."`
	Actor string `query:"actor" example:"key:ana" doc:"Only those that this name sent."`
	Kind  string `query:"kind" doc:"import or bulk."`
	File  string `query:"file" doc:"A part of the file's name."`
	From  string `query:"from" example:"2026-12-01" doc:"The first day, in the book's time zone."`
	To    string `query:"to" example:"2026-12-31" doc:"The last day."`
	Month string `query:"month" example:"2026-12" doc:"Instead of from and to."`
	Held  bool   `query:"held" doc:"Only those that have a held order."`
	Paging
}

func (s *server) listRuns(ctx context.Context, caller ops.Caller, in *runFilter) (lookup.RunPage, error) {
	return s.ops.Runs(ctx, caller, ops.RunFilter{
		Payer:  in.Payer,
		Actor:  in.Actor,
		Kind:   in.Kind,
		File:   in.File,
		From:   in.From,
		To:     in.To,
		Month:  in.Month,
		Held:   in.Held,
		Cursor: in.Cursor,
		Limit:  in.Limit,
	})
}

type runIDPath struct {
	ID string `path:"id"`
}

func (s *server) getRun(ctx context.Context, caller ops.Caller, in *runIDPath) (lookup.RunDetail, error) {
	return s.ops.ShowRun(ctx, caller, in.ID)
}

type runOrderFilter struct {
	ID     string `path:"id"`
	Status string `query:"status" example:"HELD" doc:"A status of the run's progress."`
	Paging
}

func (s *server) listRunOrders(
	ctx context.Context, caller ops.Caller, in *runOrderFilter,
) (lookup.RunOrderPage, error) {
	filter := ops.RunOrderFilter{Status: in.Status, Cursor: in.Cursor, Limit: in.Limit}
	return s.ops.RunOrders(ctx, caller, in.ID, filter)
}
