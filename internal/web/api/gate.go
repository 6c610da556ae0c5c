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
