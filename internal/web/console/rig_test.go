package console_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/settlebatch/internal/access/idp"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/web/api"
	"example.com/settlebatch/internal/web/console"
	"example.com/settlebatch/settlement/book"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const (
	sessionCookie = "settlebatch_session"
	clientSecret  = "a secret that is long enough for HS256"
)

// rig is the console and the API on one book, put together as serve does it.
type rig struct {
	*booktest.Fixture
	t    *testing.T
	gate *api.Gate
}

func newRig(t *testing.T, provider config.OIDC, changes ...func(*book.Settings)) rig {
	t.Parallel()
	f := booktest.New(t, changes...)
	file, err := config.Load("")
	f.Must(err)
	file.OIDC = provider
	service := ops.New(f.Pool, ops.Config{
		File:    &file,
		Cluster: func() (kafka.Cluster, error) { return f.Cluster(), nil },
		Logger:  f.Log,
	})
	t.Cleanup(service.Close)
	pages := console.Config{Logger: f.Log}
	if provider.Issuer != "" {
		pages.Provider = idp.New(provider.Client(), clientSecret, nil)
	}
	gate := api.New(service, api.Config{
		MaxBodyBytes:      4096,
		MaxBulkOrders:     1,
		RequestsPerSecond: 1000,
		Metrics:           prometheus.NewRegistry(),
		Logger:            f.Log,
		Pages:             console.Routes(service, pages),
	})
	return rig{Fixture: f, t: t, gate: gate}
}

// key stores a key and returns its secret.
func (r rig) key(key keys.Key) string {
	_, secret, err := keys.Create(r.t.Context(), r.Pool, key)
	r.Must(err)
	return secret
}

func (r rig) revoke(name string) {
	_, _, err := keys.Revoke(r.t.Context(), r.Pool, name)
	r.Must(err)
}

// signIn makes a key, signs in with it, and returns the browser's Cookie header.
func (r rig) signIn(name string, role keys.Role) string {
	return cookies(r.do("POST /sign-in", "key="+r.key(keys.Key{Name: name, Role: role})))
}

// do takes headers as name, value, name, value.
func (r rig) do(route, form string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	request := httptest.NewRequestWithContext(r.t.Context(), method, path, strings.NewReader(form))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	answer := httptest.NewRecorder()
	r.gate.ServeHTTP(answer, request)
	return answer
}

// expect checks the answer's status, and that its body has the text.
func (r rig) expect(status int, text, route, form string, headers ...string) *httptest.ResponseRecorder {
	r.t.Helper()
	answer := r.do(route, form, headers...)
	if answer.Code != status || !strings.Contains(answer.Body.String(), text) {
		r.t.Fatalf("%s: want %d and %q, got %d %s", route, status, text, answer.Code, answer.Body)
	}
	return answer
}

// cookies gives the Cookie header that a browser would send after the answer.
func cookies(answer *httptest.ResponseRecorder) string {
	var pairs []string
	for _, line := range answer.Header().Values("Set-Cookie") {
		pair, _, _ := strings.Cut(line, ";")
		pairs = append(pairs, pair)
	}
	return strings.Join(pairs, "; ")
}

func sendsToSignIn(answer *httptest.ResponseRecorder) bool {
	path, _, _ := strings.Cut(answer.Header().Get("Location"), "?")
	return answer.Code == http.StatusSeeOther && path == "/sign-in"
}
