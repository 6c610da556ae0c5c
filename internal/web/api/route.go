package api

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"example.com/settlebatch/internal/infra/fair"
	"example.com/settlebatch/internal/ops"
)

// maxSmallBodyBytes is the limit of every body but a bulk and a bank's file.
const maxSmallBodyBytes = 64 << 10

// The statuses that the OpenAPI document lists as a route's errors.
var (
	// commonErrors can come from any route that needs a key.
	commonErrors = []int{
		http.StatusUnauthorized,
		http.StatusForbidden,
		http.StatusUnprocessableEntity,
		http.StatusTooManyRequests,
		http.StatusInternalServerError,
		http.StatusServiceUnavailable,
	}
	// postErrors can come from any route that takes a body.
	postErrors = []int{http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge}
)

// route describes a route for the mux and the OpenAPI document. Its pattern must also be in the table access.
type route struct {
	id      string
	pattern string
	summary string
	// takesFile is true if the body is a file, and not JSON.
	takesFile bool
	// takesList is true if the JSON may list very many orders, and so be as large as a bulk.
	takesList bool
	// patience is set for an operation that may take longer than the HTTP server gives an answer.
	patience time.Duration
	// timeLimit, if set, ends the work of a route that only reads.
	timeLimit time.Duration
	// heavy is true for a route that reads much of the book, or a topic. Only a few such requests run at once.
	heavy bool
	// moreErrors are the statuses of its errors that most routes don't have, such as 410.
	moreErrors []int
}

// operation starts the route's entry in the OpenAPI document.
func (r route) operation() huma.Operation {
	method, path, _ := strings.Cut(r.pattern, " ")
	return huma.Operation{OperationID: r.id, Method: method, Path: path, Summary: r.summary}
}

// reply is how huma wants an answer.
type reply[T any] struct {
	Status int
	Body   T
}

// storing is an answer that is 201 if its request stored something.
type storing interface{ storedAny() bool }

// humaOperation gives the limits and the checks that huma is to apply to a route.
func (s *server) humaOperation(r route) huma.Operation {
	operation := r.operation()
	operation.RejectUnknownQueryParameters = true
	operation.Middlewares = huma.Middlewares{ignoreContentType, refuseLostValues, notePayer}
	if r.patience > 0 {
		operation.Middlewares = append(operation.Middlewares, s.allowTime(r.patience))
	}
	if r.heavy {
		operation.Middlewares = append(operation.Middlewares, s.takeHeavySlot)
	}
	operation.BodyReadTimeout = -1 // The HTTP server's own ReadTimeout bounds it.
	operation.MaxBodyBytes = maxSmallBodyBytes
	if r.takesFile || r.takesList {
		operation.MaxBodyBytes = s.MaxBodyBytes
	}
	operation.Errors = slices.Concat([]int{http.StatusNotFound}, commonErrors, r.moreErrors)
	if operation.Method == http.MethodPost {
		operation.Errors = append(operation.Errors, postErrors...)
	}
	return operation
}

// addRoute adds a route that huma decodes.
func addRoute[In, Out any](s *server, r route, handle handler[In, Out]) {
	if r.timeLimit > 0 {
		handle = withTimeLimit(r.timeLimit, handle)
	}
	huma.Register(s.huma, s.humaOperation(r), func(ctx context.Context, in *In) (*reply[Out], error) {
		payer, _ := ctx.Value(payerKey{}).(string)
		release, err := s.ops.TakeTurn(ctx, fair.Sharer{Key: callerOf(ctx).Name(), Payer: payer})
		if err != nil {
			return nil, problemFor(err)
		}
		defer release()
		answer, err := handle(ctx, callerOf(ctx), in)
		if own, ok := errors.AsType[huma.StatusError](err); ok {
			return nil, own
		}
		if field, ok := errors.AsType[*ops.FieldError](err); ok {
			return nil, fieldProblem(r.placeOf(field.Field), field)
		}
		if err != nil {
			return nil, withApprovalID(problemFor(err), err)
		}
		stored, ok := any(answer).(storing)
		return &reply[Out]{Status: storedStatus(ok && stored.storedAny()), Body: answer}, nil
	})
	if reflect.TypeFor[Out]().Implements(reflect.TypeFor[storing]()) {
		responses := s.huma.OpenAPI().Paths[r.operation().Path].Post.Responses
		responses["201"] = &huma.Response{Description: "Stored", Content: responses["200"].Content}
	}
}

// timeToAnswer is what allowTime adds, to read the request, wait for a turn and write a long answer.
const timeToAnswer = 2 * time.Minute

// allowTime moves the HTTP server's deadline for writing the answer.
func (s *server) allowTime(patience time.Duration) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		_, w := humago.Unwrap(ctx)
		err := http.NewResponseController(w).SetWriteDeadline(time.Now().Add(patience + timeToAnswer))
		// A writer that has no deadlines has none to move.
		if err != nil && !errors.Is(err, http.ErrNotSupported) {
			writeProblem(w, unavailable(err))
			return
		}
		next(ctx)
	}
}

// placeOf names the part of a request that has a field.
func (r route) placeOf(field string) string {
	switch {
	case strings.Contains(r.pattern, "{"+field+"}"):
		return "path"
	case strings.HasPrefix(r.pattern, http.MethodPost) && !r.takesFile:
		return "body"
	default:
		return "query"
	}
}

// ignoreContentType makes huma take a body as JSON whatever its Content-Type, so that a plain `curl -d` works.
func ignoreContentType(ctx huma.Context, next func(huma.Context)) {
	r, _ := humago.Unwrap(ctx)
	r.Header.Del("Content-Type")
	next(ctx)
}

type payerKey struct{}

// notePayer keeps the payer that the path names, if any, so that the request can wait in that payer's queue.
func notePayer(ctx huma.Context, next func(huma.Context)) {
	next(huma.WithValue(ctx, payerKey{}, strings.ToUpper(ctx.Param("payer"))))
}
