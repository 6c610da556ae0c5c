package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
)

func (s *server) addBreakRoutes() {
	addRoute(s, route{
		id:      "list-breaks",
		pattern: "GET /v1/breaks",
		summary: "List breaks, the oldest first",
	}, s.listBreaks)
	addRoute(s, route{
		id:      "get-break",
		pattern: "GET /v1/breaks/{id}",
		summary: "Show a break",
	}, s.getBreak)
	addRoute(s, route{
		id:      "resolve-break",
		pattern: "POST /v1/breaks/{id}/resolve",
		summary: "Resolve a break",
	}, s.resolveBreak)
}

type breakFilter struct {
	All      bool  `query:"all" doc:"Take in the resolved ones."`
	Blocking bool  `query:"blocking" doc:"Only those, open or not, that keep orders from being paid again."`
	After    int64 `query:"after" doc:"Instead of a cursor: the id of the last break on the page before."`
	Paging
}

func (s *server) listBreaks(ctx context.Context, caller ops.Caller, in *breakFilter) (lookup.BreakPage, error) {
	filter := ops.BreakFilter{All: in.All, Blocking: in.Blocking, Cursor: in.Cursor, After: in.After, Limit: in.Limit}
	return s.ops.Breaks(ctx, caller, filter)
}

type breakPath struct {
	ID int64 `path:"id"`
}

func (s *server) getBreak(ctx context.Context, caller ops.Caller, in *breakPath) (lookup.Break, error) {
	return s.ops.Break(ctx, caller, in.ID)
}

type resolution struct {
	ID     int64 `path:"id"`
	DryRun bool  `query:"dry_run" doc:"Say what would change, and store nothing."`
	Body   struct {
		Justification
		As      outcomeText `json:"as,omitempty" nullable:"true"`
		BatchID string      `json:"batch_id,omitempty" maxLength:"40" doc:"The batch that it is about."`
		OrderID string      `json:"order_id,omitempty" maxLength:"140" doc:"The order that it is about."`
		Correct bool        `json:"correct,omitempty" doc:"Put this in the place of an earlier resolution."`
	}
}

type outcomeText string

// Schema describes the field for the OpenAPI document.
func (outcomeText) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Type:        huma.TypeString,
		Pattern:     "^(SETTLED|REJECTED|NOT_OURS|ACCEPTED)?$",
		Description: "Whether the break's orders were paid; or that it is not ours, or that the book is right.",
	}
}

func (s *server) resolveBreak(ctx context.Context, caller ops.Caller, in *resolution) (bank.OrderChanges, error) {
	return s.ops.ResolveBreaks(ctx, caller, ops.Resolution{
		IDs:      []int64{in.ID},
		As:       string(in.Body.As),
		BatchID:  in.Body.BatchID,
		OrderID:  in.Body.OrderID,
		Correct:  in.Body.Correct,
		DryRun:   in.DryRun,
		Reason:   string(in.Body.Reason),
		Versions: []string{in.Body.Version},
	})
}
