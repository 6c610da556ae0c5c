// Package api is the HTTP API. It parses a request, calls package ops and prints the answer.
// It needs only PostgreSQL, so orders are taken while Kafka and Redis are down.
package api

import (
	"log/slog"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.com/settlebatch/internal/infra/fair"
	"example.com/settlebatch/internal/ops"
)

const maxScrapesAtOnce = 4

// Config holds the API's limits. Every field but Pages is required.
type Config struct {
	MaxBodyBytes  int64
	MaxBulkOrders int
	// RequestsPerSecond applies to each key.
	RequestsPerSecond int
	// Metrics gets the API's metrics, and is what /metrics shows.
	Metrics *prometheus.Registry
	Logger  *slog.Logger
	// Pages are more routes, which check their callers themselves. The one for "/" gets only what a browser asks for
	// outside /v1 and no other route takes.
	Pages map[string]http.HandlerFunc
}

type server struct {
	Config
	ops  *ops.Service
	gate *Gate
	// huma decodes most requests, and writes the OpenAPI document.
	huma huma.API
	// These bound the memory that bulks, and the bank's files, take up between them.
	bulkSlots, fileSlots *fair.Slots
	// heavySlots bounds the requests of the routes that are heavy.
	heavySlots *fair.Slots
}

// New returns the API of a service.
func New(service *ops.Service, config Config) *Gate {
	gate := newGate(service, config)
	s := &server{
		Config:     config,
		ops:        service,
		gate:       gate,
		huma:       humago.New(gate, humaConfig()),
		bulkSlots:  fair.New(bulkSlots),
		fileSlots:  fair.New(fileSlots),
		heavySlots: fair.New(heavySlots),
	}
	s.addIntakeRoutes()
	s.addOrderRoutes()
	s.addOrderListRoutes()
	s.addBatchRoutes()
	s.addBankRoutes()
	s.addBreakRoutes()
	s.addReportRoutes()
	s.addRunRoutes()
	s.addOrderSetRoutes()
	s.addApprovalRoutes()
	s.addControlRoutes()
	s.addScreeningRoutes()
	s.addPauseRoutes()
	s.addNextRoutes()
	s.addExportRoutes()
	s.addAuditRoutes()
	s.addEventRoutes()
	s.addWebhookRoutes()
	s.addSessionRoutes()
	s.addOperationsRoutes()
	s.finishDocument()
	s.addMonitoringRoutes()
	for pattern, page := range config.Pages {
		if pattern == "/" {
			gate.noSuchPage = page
		} else {
			gate.handle(pattern, public, page)
		}
	}
	return gate
}

func (s *server) addMonitoringRoutes() {
	metrics := promhttp.HandlerFor(s.Metrics, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapesAtOnce})
	s.gate.HandleFunc("GET /healthz", alive)
	s.gate.HandleFunc("GET /readyz", s.ready)
	s.gate.HandleFunc("GET /metrics", metrics.ServeHTTP)
}

type health struct {
	Status string `json:"status"`
}

func alive(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, health{Status: "ok"})
}

func (s *server) ready(w http.ResponseWriter, r *http.Request) {
	if err := s.ops.Ready(r.Context()); err != nil {
		writeProblem(w, unavailable(err))
		return
	}
	writeJSON(w, http.StatusOK, health{Status: "ready"})
}
