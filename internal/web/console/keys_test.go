package console_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/ops"
)

// Whoever can make a key with no owner, or with another's name, can approve their own requests with it. So before a
// page or a route may make keys, it has to ask a second person, and this test has to show that it does.
func TestNoRoleRouteOrFormCanMakeAKey(t *testing.T) {
	r := newRig(t, config.OIDC{})
	service := ops.New(r.Pool, ops.Config{})
	roles := []keys.Role{keys.Submitter, keys.Screener, keys.Auditor, keys.Operator, keys.Admin}
	var adminsSecret string
	for _, role := range roles {
		secret := r.key(keys.Key{Name: string(role), Role: role})
		caller, err := service.Authenticate(t.Context(), secret)
		r.Must(err)
		_, err = service.CreateKey(t.Context(), caller, ops.NewKey{Name: "second", Role: "operator"})
		if ops.KindOf(err) != ops.Forbidden {
			t.Errorf("making a key as %s gives %v", role, err)
		}
		_, err = service.SetKeyOwner(t.Context(), caller, string(role), "somebody else")
		if ops.KindOf(err) != ops.Forbidden {
			t.Errorf("giving a key an owner as %s gives %v", role, err)
		}
		if role == keys.Admin {
			adminsSecret = secret
		}
	}

	fillPath := strings.NewReplacer("{$}", "", "{payer}", "A", "{id}", "1", "{name}", "admin")
	listOrRevoke := []string{"GET /v1/keys", "GET /keys", "GET /keys/revoke", "POST /keys/revoke"}
	for _, pattern := range r.gate.Patterns {
		if strings.Contains(pattern, "key") && !slices.Contains(listOrRevoke, pattern) {
			t.Errorf("the route %s seems to do more with keys than list and revoke them", pattern)
		}
		if !strings.HasPrefix(pattern, "POST ") {
			continue
		}
		body := "name=second&role=operator&owner=eve&reason=r&version=1"
		if strings.Contains(pattern, "/v1/") {
			body = `{"name": "second", "role": "operator", "owner": "eve"}`
		}
		r.do(fillPath.Replace(pattern), body, "Authorization", "Bearer "+adminsSecret, "Cookie", r.session(keys.Admin))
	}
	r.Expect("0", "select count(*) from settlement.api_keys where name <> role or owner is not null")
}
