package console_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/dev/booktest"
)

// nobody has neither a key nor a session.
const nobody keys.Role = "nobody"

var (
	anyone     = []keys.Role{nobody, keys.Submitter, keys.Auditor, keys.Operator, keys.Admin, keys.Screener}
	readers    = []keys.Role{keys.Submitter, keys.Auditor, keys.Operator, keys.Admin}
	submitters = []keys.Role{keys.Submitter, keys.Admin}
	importers  = []keys.Role{keys.Submitter, keys.Operator, keys.Admin}
	screeners  = []keys.Role{keys.Screener}
	finance    = []keys.Role{keys.Auditor, keys.Operator, keys.Admin}
	operators  = []keys.Role{keys.Operator, keys.Admin}
	admins     = []keys.Role{keys.Admin}
)

// whoMayUse has every route of the API, and those of the console that are exceptions to the rule of rolesFor.
var whoMayUse = map[string][]keys.Role{
	"GET /healthz":          anyone,
	"GET /readyz":           anyone,
	"GET /metrics":          anyone,
	"GET /openapi.json":     anyone,
	"GET /openapi.yaml":     anyone,
	"GET /openapi-3.0.json": anyone,
	"GET /openapi-3.0.yaml": anyone,

	"POST /v1/orders":                      submitters,
	"POST /v1/orders/bulk":                 submitters,
	"GET /v1/orders/{payer}/{id}":          readers,
	"GET /v1/batches":                      readers,
	"GET /v1/batches/{id}":                 readers,
	"GET /v1/breaks":                       finance,
	"GET /v1/breaks/{id}":                  finance,
	"GET /v1/report":                       finance,
	"POST /v1/orders/{payer}/{id}/cancel":  operators,
	"POST /v1/orders/{payer}/{id}/hold":    operators,
	"POST /v1/orders/{payer}/{id}/release": operators,
	"POST /v1/orders/{payer}/{id}/requeue": operators,
	"POST /v1/orders/{payer}/{id}/replace": operators,
	"POST /v1/orders/{payer}/{id}/close":   operators,
	"POST /v1/bank/status":                 operators,
	"POST /v1/bank/statement":              operators,
	"POST /v1/breaks/{id}/resolve":         operators,

	"GET /v1/export":   finance,
	"GET /v1/audit":    finance,
	"GET /v1/controls": finance,
	"GET /v1/next":     finance,
	"GET /v1/pauses":   finance,
	"POST /v1/pause":   operators,
	"POST /v1/resume":  operators,

	"POST /v1/runs":                importers,
	"GET /v1/runs":                 readers,
	"GET /v1/runs/{id}":            readers,
	"GET /v1/runs/{id}/orders":     readers,
	"POST /v1/runs/{id}/cancel":    operators,
	"POST /v1/runs/{id}/hold":      operators,
	"POST /v1/runs/{id}/release":   importers,
	"POST /v1/runs/{id}/requeue":   operators,
	"POST /v1/orders/bulk/cancel":  operators,
	"POST /v1/orders/bulk/hold":    operators,
	"POST /v1/orders/bulk/release": operators,
	"POST /v1/orders/bulk/requeue": operators,

	"GET /v1/approvals":                finance,
	"GET /v1/approvals/{id}":           readers,
	"GET /v1/approvals/{id}/orders":    finance,
	"POST /v1/approvals/{id}/approve":  operators,
	"POST /v1/approvals/{id}/decline":  operators,
	"POST /v1/approvals/{id}/withdraw": readers,
	"GET /v1/screening":                screeners,
	"POST /v1/screening/release":       screeners,
	"POST /v1/screening/cancel":        screeners,

	"GET /v1/orders":               readers,
	"GET /v1/events":               readers,
	"GET /v1/events/{id}":          readers,
	"GET /v1/schedule":             readers,
	"GET /v1/version":              readers,
	"GET /v1/status":               finance,
	"GET /v1/settings":             finance,
	"GET /v1/clock":                finance,
	"GET /v1/verify":               finance,
	"GET /v1/participants":         finance,
	"GET /v1/search":               finance,
	"GET /v1/reconcile":            finance,
	"GET /v1/restore":              finance,
	"GET /v1/dead-letters":         finance,
	"GET /v1/gateway/uploads":      finance,
	"GET /v1/gateway/files":        finance,
	"GET /v1/batches/{id}/message": finance,

	"GET /v1/doctor":                 admins,
	"GET /v1/keys":                   admins,
	"GET /v1/sessions":               admins,
	"POST /v1/sessions/end":          admins,
	"POST /v1/sessions/{id}/end":     admins,
	"GET /v1/webhooks":               admins,
	"POST /v1/webhooks":              admins,
	"GET /v1/webhooks/{id}":          admins,
	"GET /v1/webhooks/{id}/attempts": admins,
	"POST /v1/webhooks/{id}/update":  admins,
	"POST /v1/webhooks/{id}/rotate":  admins,
	"POST /v1/webhooks/{id}/replay":  admins,
	"POST /v1/webhooks/{id}/disable": admins,
	"POST /v1/webhooks/{id}/enable":  admins,
	"POST /v1/webhooks/{id}/remove":  admins,

	"GET /console.css":           anyone,
	"GET /sign-in":               anyone,
	"POST /sign-in":              anyone,
	"GET /sign-in/link":          anyone,
	"GET /sign-in/oidc":          anyone,
	"GET /sign-in/oidc/callback": anyone,
	"POST /sign-in/oidc/logout":  anyone,
	"POST /sign-out":             anyone,

	// Whoever may read the queue may have asked for something before their role was changed.
	"POST /approvals/{id}/withdraw": finance,
	// Without four eyes an operator is refused. The API's route above refuses one too, once it has a valid body.
	"POST /order/replace": admins,
}

// rolesFor follows whoMayUse. A page that it lacks may be read by all of finance, and posted to by an operator.
func rolesFor(pattern string) []keys.Role {
	method, path, _ := strings.Cut(pattern, " ")
	under := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
	}
	switch roles, listed := whoMayUse[pattern]; {
	case listed, under("/v1/"):
		return roles
	case under("/keys", "/sessions", "/webhooks", "/participants/load"), method == "POST" && under("/participants"):
		return admins
	// These pages are only steps towards a change.
	case under("/pay", "/bulk", "/bank/uploads", "/breaks/{id}/preview", "/gateway/uploads/{batch}/"), method == "POST":
		return operators
	default:
		return finance
	}
}

func TestEveryRouteAgainstEveryRole(t *testing.T) {
	r := newRig(t, config.OIDC{})
	r.Submit(booktest.Order("1", "1", 1))
	r.CloseOffline()
	fillPath := strings.NewReplacer("{$}", "", "{payer}", "1", "batches/{id}", "batches/1-1", "{id}", "1")

	for pattern := range whoMayUse {
		if !slices.Contains(r.gate.Patterns, pattern) {
			t.Errorf("there is no route %s", pattern)
		}
	}
	for _, role := range anyone {
		var secret string
		if role != nobody {
			secret = r.key(keys.Key{Name: string(role), Role: role})
		}
		for _, pattern := range r.gate.Patterns {
			// Each request has a session of its own, since one of the routes ends it.
			answer := r.do(fillPath.Replace(pattern), "", "Authorization", "Bearer "+secret, "Cookie", r.session(role))
			allowed := slices.Contains(rolesFor(pattern), role)
			if gotIn(pattern, answer) != allowed || answer.Code >= http.StatusInternalServerError {
				t.Errorf("%s as %s gives %d; it is for %v", pattern, role, answer.Code, rolesFor(pattern))
			}
		}
	}
}

// session returns a Cookie header. It goes round the sign-in, which would give a submitter no session to try.
func (r rig) session(role keys.Role) string {
	if role == nobody {
		return ""
	}
	secret, err := keys.SignIn(r.t.Context(), r.Pool, keys.Session{Name: string(role), Role: role})
	r.Must(err)
	return sessionCookie + "=" + secret
}

func gotIn(pattern string, answer *httptest.ResponseRecorder) bool {
	switch {
	case answer.Code == http.StatusForbidden:
		return false
	case strings.Contains(pattern, "/sign-"):
		// These answer an empty form with 401, or by going to the sign-in page, whoever sends it.
		return true
	default:
		return answer.Code != http.StatusUnauthorized && !sendsToSignIn(answer)
	}
}
