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

// whoMayUse has every route of the API and the console.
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

	"GET /answers/{id}": finance,
	"GET /{$}":          finance,
	"GET /batches":      finance,
	"GET /batches/{id}": finance,
	"GET /order":        finance,
	"GET /orders":       finance,
	"GET /search":       finance,
	"GET /breaks":       finance,
	"GET /dead-letters": finance,
	"GET /proof":        finance,
	"GET /audit":        finance,
	"POST /reconcile":   operators,
	"POST /order":       operators,
	"POST /breaks/{id}": operators,

	"GET /sessions":           admins,
	"POST /sessions/end":      admins,
	"POST /sessions/{id}/end": admins,

	// Without four eyes an operator is refused. The API's route above refuses one too, once it has a valid body.
	"POST /order/replace": admins,
}

func TestEveryRouteAgainstEveryRole(t *testing.T) {
	r := newRig(t, config.OIDC{})
	r.Submit(booktest.Order("1", "1", 1))
	r.CloseOffline()
	fillPath := strings.NewReplacer("{$}", "", "{payer}", "1", "batches/{id}", "batches/1-1", "{id}", "1")

	if len(whoMayUse) != len(r.gate.Patterns) {
		t.Errorf("there are %d routes, and whoMayUse has %d", len(r.gate.Patterns), len(whoMayUse))
	}
	for _, role := range anyone {
		var secret string
		if role != nobody {
			secret = r.key(keys.Key{Name: string(role), Role: role})
		}
		for _, pattern := range r.gate.Patterns {
			// Each request has a session of its own, since one of the routes ends it.
			answer := r.do(fillPath.Replace(pattern), "", "Authorization", "Bearer "+secret, "Cookie", r.session(role))
			allowed := slices.Contains(whoMayUse[pattern], role)
			if gotIn(pattern, answer) != allowed || answer.Code >= http.StatusInternalServerError {
				t.Errorf("%s as %s gives %d; whoMayUse has %v", pattern, role, answer.Code, whoMayUse[pattern])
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
