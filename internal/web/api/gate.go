package api

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
)

// public is the permission of a route that needs no key.
const public keys.Permission = ""

// access has the permission that each route needs. A route that is not here can't be added.
// Package ops checks every call again; this table lets the gate refuse a request before its body is read.
var access = map[string]keys.Permission{
	"POST /v1/orders":                      keys.Submit,
	"POST /v1/orders/bulk":                 keys.Submit,
	"GET /v1/orders/{payer}/{id}":          keys.Read,
	"GET /v1/batches":                      keys.Read,
	"GET /v1/batches/{id}":                 keys.Read,
	"POST /v1/orders/{payer}/{id}/cancel":  keys.Operate,
	"POST /v1/orders/{payer}/{id}/hold":    keys.Operate,
	"POST /v1/orders/{payer}/{id}/release": keys.Operate,
	"POST /v1/orders/{payer}/{id}/requeue": keys.Operate,
	"POST /v1/orders/{payer}/{id}/replace": keys.Operate,
	"POST /v1/orders/{payer}/{id}/close":   keys.Operate,
	"POST /v1/bank/status":                 keys.Operate,
	"POST /v1/bank/statement":              keys.Operate,
	"POST /v1/breaks/{id}/resolve":         keys.Operate,
	"GET /v1/breaks":                       keys.Inspect,
	"GET /v1/breaks/{id}":                  keys.Inspect,
	"GET /v1/report":                       keys.Inspect,
	"GET /v1/export":                       keys.Inspect,
	"GET /v1/audit":                        keys.Inspect,
	"GET /v1/controls":                     keys.Inspect,
	"GET /v1/next":                         keys.Inspect,
	"POST /v1/runs":                        keys.Import,
	"GET /v1/runs":                         keys.Read,
	"GET /v1/runs/{id}":                    keys.Read,
	"GET /v1/runs/{id}/orders":             keys.Read,
	"POST /v1/runs/{id}/cancel":            keys.Operate,
	"POST /v1/runs/{id}/hold":              keys.Operate,
	"POST /v1/runs/{id}/release":           keys.Import, // Whoever can send a run may ask for its release.
	"POST /v1/runs/{id}/requeue":           keys.Operate,
	"POST /v1/orders/bulk/cancel":          keys.Operate,
	"POST /v1/orders/bulk/hold":            keys.Operate,
	"POST /v1/orders/bulk/release":         keys.Operate,
	"POST /v1/orders/bulk/requeue":         keys.Operate,
	"GET /v1/approvals":                    keys.Inspect,
	"GET /v1/approvals/{id}":               keys.Read, // This and "withdraw" are also for a submitter's own request.
	"GET /v1/approvals/{id}/orders":        keys.Inspect,
	"POST /v1/approvals/{id}/approve":      keys.Operate,
	"POST /v1/approvals/{id}/decline":      keys.Operate,
	"POST /v1/approvals/{id}/withdraw":     keys.Read,
	"GET /v1/screening":                    keys.Screen,
	"POST /v1/screening/release":           keys.Screen,
	"POST /v1/screening/cancel":            keys.Screen,
	"GET /v1/pauses":                       keys.Inspect,
	"POST /v1/pause":                       keys.Operate,
	"POST /v1/resume":                      keys.Operate,
	"GET /healthz":                         public,
	"GET /readyz":                          public,
	"GET /metrics":                         public,
	"GET /openapi.json":                    public,
	"GET /openapi.yaml":                    public,
	"GET /openapi-3.0.json":                public,
	"GET /openapi-3.0.yaml":                public,
}

// Gate is a mux that checks each request's key, role and rate, and counts its answer.
type Gate struct {
	// Patterns are all of its routes.
	Patterns []string

	mux               *http.ServeMux
	ops               *ops.Service
	log               *slog.Logger
	requestsPerSecond int
	// limiters maps a caller's name to its *rate.Limiter.
	limiters sync.Map
	seconds  *prometheus.HistogramVec
}

func newGate(service *ops.Service, config Config) *Gate {
	seconds := prometheus.HistogramOpts{
		Name: "settlebatch_http_request_seconds",
		Help: "Time taken to answer HTTP requests.",
	}
	return &Gate{
		mux:               http.NewServeMux(),
		ops:               service,
		log:               config.Logger,
		requestsPerSecond: config.RequestsPerSecond,
		seconds:           promauto.With(config.Metrics).NewHistogramVec(seconds, []string{"route", "code"}),
	}
}

func (g *Gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	began := time.Now()
	response := &responseWriter{ResponseWriter: w, status: http.StatusOK}
	g.mux.ServeHTTP(response, r)
	g.seconds.WithLabelValues(r.Pattern, strconv.Itoa(response.status)).Observe(time.Since(began).Seconds())
}

// HandleFunc adds a route of the API.
func (g *Gate) HandleFunc(pattern string, next func(http.ResponseWriter, *http.Request)) {
	permission, listed := access[pattern]
	if !listed {
		panic("api: no access rule for " + pattern)
	}
	g.handle(pattern, permission, next)
}

func (g *Gate) handle(pattern string, permission keys.Permission, next http.HandlerFunc) {
	g.Patterns = append(g.Patterns, pattern)
	g.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		w.(*responseWriter).routed = true
		if permission == public {
			next(w, r)
			return
		}
		caller, refusal := g.admit(r, permission)
		if refusal != nil {
			writeProblem(w, refusal)
			return
		}
		next(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
	})
}

// admit returns the request's caller, or the problem that keeps them out.
func (g *Gate) admit(r *http.Request, permission keys.Permission) (ops.Caller, *problem) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		const advice = "send the header Authorization: Bearer <key>; `settlebatch keys create` makes a key"
		return ops.Caller{}, newProblem(http.StatusUnauthorized, advice)
	}
	caller, err := g.ops.Authenticate(r.Context(), strings.TrimSpace(secret))
	if err != nil {
		return ops.Caller{}, problemFor(r.Context(), g.log, err)
	}
	if err := caller.Check(permission); err != nil {
		return ops.Caller{}, problemFor(r.Context(), g.log, err)
	}
	if !g.limiter(caller.Name()).Allow() {
		const limit = "a key may make %d requests a second"
		return ops.Caller{}, newProblem(http.StatusTooManyRequests, limit, g.requestsPerSecond)
	}
	return caller, nil
}

func (g *Gate) limiter(name string) *rate.Limiter {
	limiter, known := g.limiters.Load(name)
	if !known {
		fresh := rate.NewLimiter(rate.Limit(g.requestsPerSecond), g.requestsPerSecond)
		limiter, _ = g.limiters.LoadOrStore(name, fresh)
	}
	return limiter.(*rate.Limiter)
}

type callerKey struct{}

// callerOf gives the caller that the gate admitted. On a public route that is the zero Caller, who may do nothing.
func callerOf(ctx context.Context) ops.Caller {
	caller, _ := ctx.Value(callerKey{}).(ops.Caller)
	return caller
}
