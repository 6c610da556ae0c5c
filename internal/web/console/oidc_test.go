package console_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"example.com/settlebatch/internal/config"
)

type claims = map[string]any

// newProviderRig has an identity provider that signs the code it is given as the token's claims, so that each test
// can choose them. It also returns the provider's address.
func newProviderRig(t *testing.T) (rig, string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	provider := &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.ES256}},
		Algorithms: []string{oidc.ES256},
	}
	mux := http.NewServeMux()
	mux.Handle("/", provider)
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		token := oidctest.SignIDToken(key, "k", oidc.ES256, r.FormValue("code"))
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]string{"access_token": "a", "id_token": token})
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	provider.SetIssuer(server.URL)

	return newRig(t, config.OIDC{
		Issuer:      server.URL,
		ClientID:    "console",
		RedirectURL: "http://example.com/sign-in/oidc/callback",
		RolesClaim:  "groups",
		Auditors:    []string{"finance"},
		Operators:   []string{"treasury"},
	}), server.URL
}

// visitProvider starts a sign-in. It returns the query that the provider sends the browser back with, and the
// browser's cookies. The token is that of an auditor, but for the changes.
func (r rig) visitProvider(issuer string, changes claims) (query url.Values, cookie string) {
	start := r.expect(303, "", "GET /sign-in/oidc", "")
	sentTo, err := url.Parse(start.Header().Get("Location"))
	r.Must(err)
	token := claims{
		"iss":            issuer,
		"aud":            "console",
		"sub":            "7",
		"exp":            time.Now().Add(time.Hour).Unix(),
		"nonce":          sentTo.Query().Get("nonce"),
		"email":          "Ops@example.com",
		"email_verified": true,
		"groups":         []string{"finance"},
	}
	maps.Copy(token, changes)
	code, err := json.Marshal(token)
	r.Must(err)
	return url.Values{"state": {sentTo.Query().Get("state")}, "code": {string(code)}}, cookies(start)
}

func (r rig) comeBack(status int, query url.Values, cookie string) *httptest.ResponseRecorder {
	r.t.Helper()
	return r.expect(status, "", "GET /sign-in/oidc/callback?"+query.Encode(), "", "Cookie", cookie)
}

func TestProvidersTokenGivesTheNameAndTheRole(t *testing.T) {
	r, issuer := newProviderRig(t)
	for _, c := range []struct {
		changes claims
		want    string
	}{
		{nil, "oidc:ops@example.com, auditor"},
		{claims{"groups": []string{"finance", "treasury"}}, "oidc:ops@example.com, operator"},
		{claims{"groups": "treasury"}, "oidc:ops@example.com, operator"},
		// Whoever could pick their own address could act under another's name.
		{claims{"email_verified": false}, "oidc:7, auditor"},
	} {
		query, cookie := r.visitProvider(issuer, c.changes)
		signedIn := r.comeBack(303, query, cookie)
		r.expect(200, c.want, "GET /", "", "Cookie", cookies(signedIn))
	}
	query, cookie := r.visitProvider(issuer, claims{"email": "new@example.com", "name": "Ana Sá"})
	r.expect(200, issuer+"#7", "GET /audit", "", "Cookie", cookies(r.comeBack(303, query, cookie)))
	r.Expect("oidc:"+issuer+"#7", "select distinct person from settlement.audit where action = 'console.sign_in'")
	r.Expect("7, ana sa, new@example.com, ops@example.com", "select folded from settlement.person_names order by 1")
}

func TestWrongAnswerFromTheProviderSignsNobodyIn(t *testing.T) {
	r, issuer := newProviderRig(t)
	for _, c := range []struct {
		changes claims
		status  int
	}{
		{claims{"groups": []string{"sales"}}, 403},
		{claims{"sub": ""}, 401},
		{claims{"aud": "another client"}, 401},
		{claims{"nonce": "of another sign-in"}, 401},
	} {
		query, cookie := r.visitProvider(issuer, c.changes)
		r.comeBack(c.status, query, cookie)
	}
	query, cookie := r.visitProvider(issuer, nil)
	query.Set("state", "of another sign-in")
	r.comeBack(401, query, cookie)
	r.Expect("0", "select count(*) from settlement.sessions")
}
