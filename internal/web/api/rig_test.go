package api

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/ops"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type rig struct {
	*booktest.Fixture
	t       *testing.T
	handler http.Handler
	secret  string
}

// newRig has an admin's key.
func newRig(t *testing.T, changes ...func(*Config)) rig {
	t.Parallel()
	f := booktest.New(t)
	config := Config{
		MaxBodyBytes:      4096,
		MaxBulkOrders:     3,
		RequestsPerSecond: 1_000_000,
		Metrics:           prometheus.NewRegistry(),
		Logger:            f.Log,
	}
	for _, change := range changes {
		change(&config)
	}
	service := ops.New(f.Pool, ops.Config{Logger: f.Log})
	return rig{Fixture: f, t: t, handler: New(service, config)}.as("root", keys.Admin)
}

// as returns the rig with a new key.
func (r rig) as(name string, role keys.Role, payers ...string) rig {
	_, secret, err := keys.Create(r.t.Context(), r.Pool, keys.Key{Name: name, Role: role, Payers: payers})
	r.Must(err)
	r.secret = secret
	return r
}

func (r rig) do(route, body string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	request := httptest.NewRequestWithContext(r.t.Context(), method, path, strings.NewReader(body))
	request.ContentLength = -1 // Unknown, so that a limit has to be applied while the body is read.
	if r.secret != "" {
		request.Header.Set("Authorization", "Bearer "+r.secret)
	}
	response := httptest.NewRecorder()
	r.handler.ServeHTTP(response, request)
	return response
}

// expect checks the status, that an error is a problem document, and that the body has the text.
func (r rig) expect(status int, text, route, body string) string {
	r.t.Helper()
	response := r.do(route, body)
	got := response.Body.String()
	if response.Code != status || !strings.Contains(got, text) {
		r.t.Fatalf("%s %.200s: want %d and %q, got %d %s", route, body, status, text, response.Code, got)
	}
	if status >= http.StatusBadRequest {
		if err := checkProblem(response); err != nil {
			r.t.Fatalf("%s: %v: %s", route, err, got)
		}
	}
	return got
}

func order(payer, id, amount string) string {
	return fmt.Sprintf(`{"id":%q,"payer":%q,"payee":"B","amount":%q,"currency":"BRL"}`, id, payer, amount)
}

func orders(each ...string) string { return `{"orders":[` + strings.Join(each, ",") + `]}` }
