package api

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/infra/requestid"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/ops/errcode"
)

// Gate is a mux that checks each request's key, role and rate, gives it an id, and counts and logs its answer.
type Gate struct {
	// Patterns are all of its routes.
	Patterns []string

	mux *http.ServeMux
	// noSuchPage is nil if there is no console.
	noSuchPage        http.HandlerFunc
	ops               *ops.Service
	requests          *requestLog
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
		requests:          &requestLog{log: config.Logger},
		requestsPerSecond: config.RequestsPerSecond,
		seconds:           promauto.With(config.Metrics).NewHistogramVec(seconds, []string{"route", "code"}),
	}
}

func (g *Gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	began := time.Now()
	id := requestid.OwnOrNew(r.Header.Get(requestIDHeader))
	w.Header().Set(requestIDHeader, id)
	r = r.WithContext(requestid.With(r.Context(), id))
	response := &responseWriter{ResponseWriter: w, requestID: id, status: http.StatusOK}

	whole := g.answer(response, r)
	took := time.Since(began)
	g.seconds.WithLabelValues(r.Pattern, strconv.Itoa(response.status)).Observe(took.Seconds())
	g.requests.note(r, response, took)
	if !whole {
		panic(http.ErrAbortHandler) // This cuts the connection, so that half an answer can't pass for all of it.
	}
}

// answer turns a handler's panic into a problem. It reports false if it was too late for that.
func (g *Gate) answer(w *responseWriter, r *http.Request) (whole bool) {
	defer func() {
		fault := recover()
		if fault == nil {
			return
		}
		p := codedProblem(errcode.Internal, "settlebatch has a fault; report it with this request's id")
		p.cause = fmt.Errorf("panic: %v\n%s", fault, debug.Stack())
		whole = !w.begun
		if whole {
			writeProblem(w, p)
		} else {
			w.answerWith(p)
		}
	}()
	if g.isLostBrowser(r) {
		w.routed = true
		g.noSuchPage(w, r)
	} else {
		g.mux.ServeHTTP(w, r)
	}
	return true
}

// isLostBrowser is true of a person who has asked for a page that the console doesn't have.
func (g *Gate) isLostBrowser(r *http.Request) bool {
	isForAPI := strings.HasPrefix(r.URL.Path, "/v1/")
	if isForAPI || g.noSuchPage == nil || !strings.Contains(r.Header.Get("Accept"), "text/html") {
		return false
	}
	_, pattern := g.mux.Handler(r)
	return pattern == ""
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
		response := w.(*responseWriter)
		response.routed = true
		if permission == public {
			next(w, r)
			return
		}
		caller, refusal := g.admit(r, permission)
		response.caller = caller.Name()
		if refusal == nil {
			refusal = checkQuerySyntax(r)
		}
		if refusal != nil {
			writeProblem(w, refusal)
			return
		}
		next(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
	})
}

// admit returns the request's caller if the key is known, and any problem that keeps them out.
func (g *Gate) admit(r *http.Request, permission keys.Permission) (ops.Caller, *problem) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		const advice = "send the header Authorization: Bearer <key>; `settlebatch keys create` makes a key"
		return ops.Caller{}, codedProblem(errcode.KeyMissing, advice)
	}
	caller, err := g.ops.Authenticate(r.Context(), strings.TrimSpace(secret))
	if err != nil {
		return ops.Caller{}, problemFor(err)
	}
	if err := caller.Check(permission); err != nil {
		return caller, problemFor(err)
	}
	if !g.limiter(caller.Name()).Allow() {
		const limit = "a key may make %d requests a second"
		return caller, codedProblem(errcode.RateLimited, limit, g.requestsPerSecond)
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
