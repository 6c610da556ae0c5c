package api

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"example.com/settlebatch/internal/ops"
)

const problemType = "application/problem+json"

// problem is an error as RFC 9457 writes it.
type problem = huma.ErrorModel

func newProblem(status int, format string, args ...any) *problem {
	return &problem{Status: status, Title: http.StatusText(status), Detail: fmt.Sprintf(format, args...)}
}

// problemAt names the place in the request, as in body.orders[3].amount.
func problemAt(status int, location, message string) *problem {
	p := newProblem(status, "%s: %s", location, message)
	p.Errors = []*huma.ErrorDetail{{Location: location, Message: message}}
	return p
}

// statusOfKind has every kind of error whose text is meant for the caller.
var statusOfKind = map[ops.Kind]int{
	ops.Invalid:       http.StatusUnprocessableEntity,
	ops.BadFile:       http.StatusUnprocessableEntity,
	ops.UnknownKey:    http.StatusUnauthorized,
	ops.Forbidden:     http.StatusForbidden,
	ops.NotFound:      http.StatusNotFound,
	ops.Refused:       http.StatusConflict,
	ops.NeedsApproval: http.StatusConflict,
	ops.Gone:          http.StatusGone,
	ops.TooMany:       http.StatusTooManyRequests,
	ops.Busy:          http.StatusServiceUnavailable,
}

// problemFor turns an error of package ops into a problem.
func problemFor(ctx context.Context, log *slog.Logger, err error) *problem {
	status, forCaller := statusOfKind[ops.KindOf(err)]
	if !forCaller {
		return unavailable(ctx, log, err)
	}
	return newProblem(status, "%v", err)
}

// problemIn is problemFor where the error may be about a field. place is the part of the request that has the
// fields, such as query or body.orders[3].
func (s *server) problemIn(ctx context.Context, place string, err error) *problem {
	if field, ok := errors.AsType[*ops.FieldError](err); ok {
		return fieldProblem(place, field)
	}
	return problemFor(ctx, s.Logger, err)
}

func fieldProblem(place string, field *ops.FieldError) *problem {
	p := problemAt(statusOfKind[field.Kind], place+"."+field.Field, field.Reason)
	p.Errors[0].Value = field.Value
	return p
}

// unavailable logs a failure of the database, whose text is not for clients.
func unavailable(ctx context.Context, log *slog.Logger, err error) *problem {
	if ctx.Err() == nil {
		log.ErrorContext(ctx, "a request failed", "error", err)
	}
	const advice = "the order book gave no answer; it is safe to send the same request again"
	return newProblem(http.StatusServiceUnavailable, advice)
}

func writeProblem(w http.ResponseWriter, p *problem) {
	write(w, p.Status, problemType, p)
}

// addAdvice sets the headers that go with an error's status, whether we wrote the error or huma did.
func addAdvice(header http.Header, status int) {
	switch status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		header.Set("Retry-After", "1")
	}
}
