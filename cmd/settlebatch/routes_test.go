package main

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/format/duration"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/web/api"
)

// routesOfReads has the paths that give what each reading command shows.
var routesOfReads = map[string]string{
	"approvals list":    "/v1/approvals",
	"approvals show":    "/v1/approvals/{id} /v1/approvals/{id}/orders",
	"audit":             "/v1/audit",
	"batches list":      "/v1/batches",
	"batches show":      "/v1/batches/{id}",
	"breaks list":       "/v1/breaks",
	"breaks show":       "/v1/breaks/{id}",
	"controls":          "/v1/controls",
	"dead-letters list": "/v1/dead-letters",
	"doctor":            "/v1/doctor",
	"events list":       "/v1/events",
	"events show":       "/v1/events/{id}",
	"export":            "/v1/export",
	"gateway list":      "/v1/gateway/uploads /v1/gateway/files",
	"keys list":         "/v1/keys",
	"next":              "/v1/next",
	"orders list":       "/v1/orders",
	"orders show":       "/v1/orders/{payer}/{id} /v1/search",
	"participants list": "/v1/participants",
	"report":            "/v1/report",
	"restore check":     "/v1/restore",
	"runs list":         "/v1/runs",
	"runs orders":       "/v1/runs/{id}/orders",
	"runs show":         "/v1/runs/{id}",
	"schedule":          "/v1/schedule",
	"sessions list":     "/v1/sessions",
	"status":            "/v1/status",
	"verify":            "/v1/verify",
	"version":           "/v1/version",
	"webhooks attempts": "/v1/webhooks/{id}/attempts",
	"webhooks list":     "/v1/webhooks",
	"webhooks show":     "/v1/webhooks/{id}",

	// These change something, but also show what no other command does.
	"batches deliver": "/v1/batches/{id}/message",
	"clock confirm":   "/v1/clock",
	"migrate":         "/v1/settings",
	"reconcile":       "/v1/reconcile",
}

// withoutRoute has every other command, under the reason why it needs no GET.
var withoutRoute = map[string][]string{
	"it runs a process":          {"consume", "demo", "dev", "gateway run", "serve"},
	"it reads nothing of a book": {"completion", "help", "roles print"},
	"it changes something, and a dry run only rehearses that": {
		"approvals approve", "approvals decline", "approvals withdraw",
		"bank statement", "bank status", "batches waive", "breaks resolve", "close",
		"dead-letters release", "dead-letters replay", "gaps accept",
		"gateway arrived", "gateway by-hand", "gateway dismiss", "gateway resend", "gateway retire", "gateway retry",
		"import", "keys create", "keys revoke", "keys set-owner",
		"orders cancel", "orders close", "orders hold", "orders release", "orders replace", "orders requeue",
		"orders bulk cancel", "orders bulk hold", "orders bulk release", "orders bulk requeue",
		"participants load", "participants resume", "participants suspend", "pause", "prune",
		"restore delivered", "restore dismiss", "restore take-back", "resume", "roles apply", "roles revoke",
		"runs cancel", "runs hold", "runs release", "runs requeue", "sessions end",
		"webhooks add", "webhooks disable", "webhooks enable", "webhooks remove", "webhooks replay",
		"webhooks rotate", "webhooks update",
	},
}

func newAPI(service *ops.Service, log *slog.Logger) *api.Gate {
	return api.New(service, api.Config{
		MaxBodyBytes:      1 << 20,
		MaxBulkOrders:     10,
		RequestsPerSecond: 1000,
		Metrics:           prometheus.NewRegistry(),
		Logger:            log,
	})
}

func TestAPIReadsAllThatTheCommandsCan(t *testing.T) {
	t.Parallel()
	parser, err := kong.New(new(commands), duration.Flags(), kong.Vars{"formats": "csv", "default_format": "csv"})
	if err != nil {
		t.Fatal(err)
	}
	pool, err := pgxpool.New(t.Context(), "postgres://"+testkit.UnusedAddr(t)) // It is never used.
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	patterns := newAPI(ops.New(pool, ops.Config{}), slog.Default()).Patterns

	var excepted []string
	for _, names := range withoutRoute {
		excepted = append(excepted, names...)
	}
	for _, command := range parser.Model.Leaves(false) {
		name := command.Path()
		if routesOfReads[name] == "" && !slices.Contains(excepted, name) {
			t.Errorf("give `%s` a GET route and add it to routesOfReads, or say in withoutRoute why it has none", name)
		}
		for path := range strings.FieldsSeq(routesOfReads[name]) {
			if !slices.Contains(patterns, "GET "+path) {
				t.Errorf("`%s` reads what the API can't: there is no GET %s", name, path)
			}
		}
	}
}

// reader reads a book both by the command and by the API.
type reader struct {
	sh     *shell
	api    http.Handler
	secret string
}

// newReader has an admin's key.
func newReader(sh *shell, f *booktest.Fixture) reader {
	cluster := func() (kafka.Cluster, error) { return f.Cluster(), nil }
	service := ops.New(f.Pool, ops.Config{Cluster: cluster, Logger: f.Log})
	sh.t.Cleanup(service.Close)
	_, secret, err := keys.Create(sh.t.Context(), f.Pool, keys.Key{Name: "reader", Role: keys.Admin})
	f.Must(err)
	return reader{sh: sh, api: newAPI(service, f.Log), secret: secret}
}

func (r reader) get(path string) (answer map[string]any) {
	r.sh.t.Helper()
	request := httptest.NewRequestWithContext(r.sh.t.Context(), http.MethodGet, path, nil)
	request.Header.Set("Authorization", "Bearer "+r.secret)
	response := httptest.NewRecorder()
	r.api.ServeHTTP(response, request)
	if err := json.Unmarshal(response.Body.Bytes(), &answer); err != nil || response.Code != http.StatusOK {
		r.sh.t.Fatalf("GET %s: %d %s", path, response.Code, response.Body)
	}
	return answer
}

// expectSame checks that a list has some rows, and the same by the route as by the command, but for their ages.
func (r reader) expectSame(list, path string, status int, command ...string) {
	r.sh.t.Helper()
	var printed map[string]any
	if err := json.Unmarshal([]byte(r.sh.expect(status, "", append(command, "--json")...)), &printed); err != nil {
		r.sh.t.Fatal(err)
	}
	want, _ := printed[list].([]any)
	got, _ := r.get(path)[list].([]any)
	for _, row := range slices.Concat(want, got) {
		delete(row.(map[string]any), "age_seconds")
	}
	if len(want) == 0 || !reflect.DeepEqual(got, want) {
		r.sh.t.Errorf("GET %s has the %s\n%v\nand %v has\n%v", path, list, got, command, want)
	}
}
