// Package console is the web pages for finance ops. A handler reads a form, calls package ops and shows the answer.
// The pages are rendered here, run no script and load nothing from elsewhere.
package console

import (
	"log/slog"
	"net/http"
	"sync"

	"example.com/settlebatch/internal/access/idp"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
)

// Config says how people sign in, and where failures are logged.
type Config struct {
	// Provider is nil unless people sign in through one.
	Provider *idp.Provider
	Logger   *slog.Logger
}

type console struct {
	Config
	ops     *ops.Service
	origins *http.CrossOriginProtection
	// limiters maps an identity's name to its *rate.Limiter.
	limiters sync.Map
}

// A handler answers one request. The error that it returns is shown as a page.
type handler func(visit) error

// public is the permission of a page that needs no session.
const public keys.Permission = ""

// routes has the permission that each page needs. Package ops checks every call again; this table lets the guard
// refuse a request before its form is read.
var routes = []struct {
	pattern    string
	permission keys.Permission
	handle     handler
}{
	{"GET /console.css", public, visit.stylesheet},
	{"GET /sign-in", public, visit.signInForm},
	{"POST /sign-in", public, visit.signInWithKey},
	{"GET /sign-in/link", public, visit.signInWithLink},
	{"GET /sign-in/oidc", public, visit.goToProvider},
	{"GET /sign-in/oidc/callback", public, visit.backFromProvider},
	{logoutPattern, public, visit.providerSignsOut},
	{"POST /sign-out", public, visit.signOut},

	{"GET /{$}", keys.Inspect, visit.overview},
	{"GET /batches", keys.Inspect, visit.batches},
	{"GET /batches/{id}", keys.Inspect, visit.batch},
	{"GET /order", keys.Inspect, visit.order},
	{"GET /orders", keys.Inspect, visit.orders},
	{"GET /search", keys.Inspect, visit.search},
	{"GET /breaks", keys.Inspect, visit.breaks},
	{"GET /dead-letters", keys.Inspect, visit.deadLetters},
	{"GET /proof", keys.Inspect, visit.proof},
	{"GET /audit", keys.Inspect, visit.audit},

	{"POST /reconcile", keys.Operate, visit.reconcile},
	{"POST /order", keys.Operate, visit.changeOrder},
	{"POST /order/replace", keys.Operate, visit.replaceOrder},
	{"POST /breaks/{id}", keys.Operate, visit.resolveBreak},

	{"GET /sessions", keys.Administer, visit.sessions},
	{"POST /sessions/end", keys.Administer, visit.endSessionsOfPerson},
	{"POST /sessions/{id}/end", keys.Administer, visit.endSession},
}

// Routes gives the console's handlers, by pattern.
func Routes(service *ops.Service, config Config) map[string]http.HandlerFunc {
	c := &console{Config: config, ops: service, origins: http.NewCrossOriginProtection()}
	handlers := map[string]http.HandlerFunc{}
	for _, route := range routes {
		handlers[route.pattern] = c.guard(route.permission, route.handle)
	}
	return handlers
}
