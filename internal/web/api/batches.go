package api

import (
	"context"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
)

func (s *server) addBatchRoutes() {
	addRoute(s, route{
		id:      "list-batches",
		pattern: "GET /v1/batches",
		summary: "List batches, the newest window's first",
	}, s.listBatches)
	addRoute(s, route{
		id:      "get-batch",
		pattern: "GET /v1/batches/{id}",
		summary: "Look up a batch and its receipts",
	}, s.getBatch)
}

type batchFilter struct {
	Payer      string `query:"payer"`
	Status     string `query:"status" example:"BATCHED"`
	Unanswered bool   `query:"unanswered" doc:"Only those that the bank is late in answering."`
	Paging
}

func (s *server) listBatches(ctx context.Context, caller ops.Caller, in *batchFilter) (lookup.BatchPage, error) {
	return s.ops.Batches(ctx, caller, ops.BatchFilter{
		Payer:      in.Payer,
		Status:     in.Status,
		Unanswered: in.Unanswered,
		Cursor:     in.Cursor,
		Limit:      in.Limit,
	})
}

type batchPath struct {
	ID string `path:"id"`
}

func (s *server) getBatch(ctx context.Context, caller ops.Caller, in *batchPath) (lookup.BatchDetail, error) {
	return s.ops.Batch(ctx, caller, in.ID)
}
