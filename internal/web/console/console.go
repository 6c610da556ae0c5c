// Package console is the web pages for finance ops. A handler reads a form, calls package ops and shows the answer.
// The pages are rendered here, run no script and load nothing from elsewhere.
package console

import (
	"log/slog"
	"net/http"
	"slices"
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
	limiters    sync.Map
	uploadSlots chan struct{}
}

// A handler answers one request. The error that it returns is shown as a page.
type handler func(visit) error

// public is the permission of a page that needs no session.
const public keys.Permission = ""

// route has the permission that a page needs. Package ops checks every call again; this lets the guard refuse a
// request before its form is read.
type route struct {
	pattern    string
	permission keys.Permission
	handle     handler
}

// routes has each subject's routes, which stand in the subject's own file.
var routes = slices.Concat(
	frameRoutes, signInRoutes, todayRoutes,
	payRoutes, runRoutes, pauseRoutes, approvalRoutes, bulkRoutes,
	searchRoutes, orderRoutes, batchRoutes, reconcileRoutes, deadLetterRoutes,
	bankRoutes, breakRoutes, gatewayRoutes, proofRoutes, auditRoutes,
	participantRoutes, keyRoutes, sessionRoutes, webhookRoutes,
)

var frameRoutes = []route{
	{"/", public, visit.noSuchPage},
	{"GET " + stylesheetPath, public, visit.stylesheet},
	{"GET " + answersPath + "{id}", keys.Inspect, visit.storedAnswer},
}

// Routes gives the console's handlers, by pattern.
func Routes(service *ops.Service, config Config) map[string]http.HandlerFunc {
	c := &console{Config: config, ops: service, origins: http.NewCrossOriginProtection()}
	c.uploadSlots = make(chan struct{}, uploadsAtOnce)
	handlers := map[string]http.HandlerFunc{}
	for _, route := range routes {
		handlers[route.pattern] = c.guard(route.permission, route.handle)
	}
	return handlers
}
