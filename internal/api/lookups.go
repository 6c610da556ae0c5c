package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"example.com/settlebatch/internal/lookup"
	"example.com/settlebatch/settlement"
)

// commonErrors are the statuses that any route behind a key can give.
var commonErrors = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusUnprocessableEntity,
	http.StatusTooManyRequests, http.StatusServiceUnavailable}

type reply[T any] struct{ Body T }

// get adds a route whose handler returns its body, a problem, or an error of package lookup.
func get[In, Out any](s *server, api huma.API, id, path, summary string, handler func(context.Context, *In) (Out, error)) {
	operation := huma.Operation{OperationID: id, Method: http.MethodGet, Path: path, Summary: summary,
		RejectUnknownQueryParameters: true, Errors: append([]int{http.StatusNotFound}, commonErrors...)}
	huma.Register(api, operation, func(ctx context.Context, in *In) (*reply[Out], error) {
		body, err := handler(ctx, in)
		if _, isProblem := errors.AsType[*problem](err); isProblem {
			return nil, err
		}
		switch {
		case errors.Is(err, lookup.ErrNotFound):
			return nil, newProblem(http.StatusNotFound, "%v", err)
		case errors.Is(err, lookup.ErrBadQuery):
			return nil, newProblem(http.StatusUnprocessableEntity, "%v", err)
		case err != nil:
			return nil, unavailable(ctx, s.Logger, err)
		}
		return &reply[Out]{body}, nil
	})
}

func (s *server) addLookups(api huma.API) {
	get(s, api, "get-order", "/v1/orders/{payer}/{id}", "Look up an order", s.getOrder)
	get(s, api, "list-batches", "/v1/batches", "List batches, the newest window's first", s.listBatches)
	get(s, api, "get-batch", "/v1/batches/{id}", "Look up a batch and its receipts", s.getBatch)
}

type orderPath struct {
	Payer string `path:"payer"`
	ID    string `path:"id"`
}

func (s *server) getOrder(ctx context.Context, in *orderPath) (lookup.Order, error) {
	if payer, err := settlement.NormalizePayer(in.Payer); err == nil && !caller(ctx).Covers(payer) {
		return lookup.Order{}, notYourPayer(payer)
	}
	return lookup.FindOrder(ctx, s.pool, in.Payer, in.ID)
}

type batchPath struct {
	ID string `path:"id"`
}

func (s *server) getBatch(ctx context.Context, in *batchPath) (lookup.BatchDetail, error) {
	if payer, _, ok := lookup.SplitBatchID(in.ID); ok && !caller(ctx).Covers(payer) {
		return lookup.BatchDetail{}, notYourPayer(payer)
	}
	return lookup.FindBatch(ctx, s.pool, in.ID)
}

type batchFilter struct {
	Payer  string `query:"payer"`
	Status string `query:"status" example:"BATCHED"`
	Cursor string `query:"cursor" doc:"The next of the page before."`
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

func (s *server) listBatches(ctx context.Context, in *batchFilter) (lookup.BatchPage, error) {
	query := lookup.BatchQuery{Payers: caller(ctx).Payers, Status: settlement.Status(strings.ToUpper(in.Status)), Cursor: in.Cursor, Limit: in.Limit}
	if in.Payer != "" {
		payer, err := settlement.NormalizePayer(in.Payer)
		if err != nil {
			return lookup.BatchPage{}, problemAt(http.StatusUnprocessableEntity, "query.payer", err.Error())
		}
		if !caller(ctx).Covers(payer) {
			return lookup.BatchPage{}, notYourPayer(payer)
		}
		query.Payers = []string{payer}
	}
	return lookup.Batches(ctx, s.pool, query)
}
