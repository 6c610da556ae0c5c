package api

import (
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/settlebatch/internal/ops/errcode"
)

const (
	jsonType        = "application/json"
	requestIDHeader = "X-Request-Id"
	retryHeader     = "Retry-After"
)

// retryStatuses are those of the answers that have the retryHeader.
var retryStatuses = []int{http.StatusTooManyRequests, http.StatusServiceUnavailable}

func writeJSON(w http.ResponseWriter, status int, body any) {
	write(w, status, jsonType, body)
}

func write(w http.ResponseWriter, status int, contentType string, body any) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	// Only a client that has gone can fail this, and it will ask again.
	_ = json.MarshalEncode(jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true)), body)
}

// responseWriter notes the answer for the metrics and the log, sets the headers that go with its status, and turns the
// mux's own plain-text refusals into problems.
type responseWriter struct {
	http.ResponseWriter
	requestID string
	// caller is empty until a key has been recognised.
	caller string
	status int
	// problem is set if the answer is one.
	problem *problem
	// routed is true once the mux has found a route for the request.
	routed bool
	// replaced is true if a problem was written in place of the mux's text.
	replaced bool
	// begun is true once the status has been sent.
	begun bool
}

// answerWith is told of a problem before it is written.
func (w *responseWriter) answerWith(p *problem) {
	p.RequestID = w.requestID
	w.problem = p
}

func (w *responseWriter) WriteHeader(status int) {
	if w.begun {
		w.status = status // huma sets 499, for the metrics, if the client hangs up during the answer.
		return
	}
	if w.problem != nil {
		status = w.problem.Status // That of its code, where huma chose another.
	} else if !w.routed && status >= http.StatusBadRequest {
		writeProblem(w, noRouteProblem(w.Header().Get("Allow")))
		w.replaced = true
		return
	}
	w.status, w.begun = status, true
	switch {
	case status == http.StatusUnauthorized && w.problem != nil:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case slices.Contains(retryStatuses, status):
		w.Header().Set(retryHeader, "1")
	}
	w.ResponseWriter.WriteHeader(status)
}

// noRouteProblem takes the methods that the request's path has, if any.
func noRouteProblem(allowed string) *problem {
	if allowed != "" {
		return codedProblem(errcode.MethodNotAllowed, "this route takes only %s", allowed)
	}
	return codedProblem(errcode.NoSuchRoute, "there is no such route; /openapi.json lists them")
}

func (w *responseWriter) Write(body []byte) (int, error) {
	if w.replaced {
		return len(body), nil
	}
	w.begun = true
	return w.ResponseWriter.Write(body)
}

// Unwrap lets http.ResponseController reach the connection.
func (w *responseWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
