package api

import (
	"context"
	"time"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/verify"
)

// verifyTimeLimit is far less than the command's, since a request keeps a connection from other requests.
const verifyTimeLimit = 10 * time.Minute

// addOperationsRoutes adds what those who run a book read about the whole of it.
func (s *server) addOperationsRoutes() {
	addRoute(s, route{
		id:        "get-status",
		pattern:   "GET /v1/status",
		summary:   "Show what is pending, on its way and in need of a person",
		timeLimit: readTimeLimit,
		heavy:     true,
	}, s.getStatus)
	addRoute(s, route{
		id:        "verify",
		pattern:   "GET /v1/verify",
		summary:   "Check every hash, total and sequence against the orders, and each day against the last",
		timeLimit: verifyTimeLimit,
		patience:  verifyTimeLimit,
		heavy:     true,
	}, s.verify)
	addRoute(s, route{
		id:        "search",
		pattern:   "GET /v1/search",
		summary:   "Find orders by payee, account, amount, reference or id, and payers, batches and runs",
		timeLimit: readTimeLimit,
	}, s.search)
	s.addMessageRoute()
	s.addInstallationRoutes()
	s.addOpenWorkRoutes()
}

func (s *server) getStatus(ctx context.Context, caller ops.Caller, _ *struct{}) (lookup.Overview, error) {
	return s.ops.Status(ctx, caller)
}

func (s *server) verify(ctx context.Context, caller ops.Caller, _ *struct{}) (verify.Result, error) {
	return s.ops.Verify(ctx, caller)
}

type searchQuery struct {
	Text string `query:"text" required:"true" minLength:"1" maxLength:"200"`
	Paging
}

// foundOrders has the payers, batches and runs on its first page only.
type foundOrders ops.Found

func (s *server) search(ctx context.Context, caller ops.Caller, in *searchQuery) (foundOrders, error) {
	found, err := s.ops.Search(ctx, caller, in.Text, ops.Paging(in.Paging))
	return foundOrders(found), err
}
