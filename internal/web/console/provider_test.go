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
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"example.com/settlebatch/internal/config"
)

// claims are those of a token, or changes to them. A change to nil takes the claim out.
type claims = map[string]any

func changed(original, changes claims) claims {
	maps.Copy(original, changes)
	maps.DeleteFunc(original, func(_ string, value any) bool { return value == nil })
	return original
}

// fakeProvider is an identity provider on loopback, whose tokens each test chooses.
type fakeProvider struct {
	*httptest.Server
	t   *testing.T
	key *ecdsa.PrivateKey
	// discovery has changes to what it says of itself. Set it before the first request.
	discovery claims
	// grants maps each code that has not been used to its grant.
	grants sync.Map
}

type grant struct{ idToken, pkceChallenge string }

// newFakeProvider doesn't start it.
func newFakeProvider(t *testing.T) *fakeProvider {
	p := &fakeProvider{t: t, key: newSigningKey(t)}
	mux := http.NewServeMux()
	mux.Handle("/keys", &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: p.key.Public(), KeyID: "k", Algorithm: oidc.ES256}},
	})
	mux.HandleFunc("/.well-known/openid-configuration", p.describe)
	mux.HandleFunc("/token", p.trade)
	mux.Handle("/moved", http.RedirectHandler("/token", http.StatusTemporaryRedirect))
	p.Server = httptest.NewUnstartedServer(mux)
	t.Cleanup(p.Close)
	return p
}

func newSigningKey(t *testing.T) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func (p *fakeProvider) settings() config.OIDC {
	return config.OIDC{
		Issuer:      p.URL,
		ClientID:    "console",
		RedirectURL: "http://localhost/sign-in/oidc/callback",
		RolesClaim:  "groups",
		Auditors:    []string{"finance"},
		Operators:   []string{"treasury"},
		Admins:      []string{"platform"},
	}
}

func (p *fakeProvider) describe(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(p.toJSON(changed(claims{
		"issuer":                                p.URL,
		"authorization_endpoint":                p.URL + "/auth",
		"token_endpoint":                        p.URL + "/token",
		"jwks_uri":                              p.URL + "/keys",
		"id_token_signing_alg_values_supported": []string{oidc.ES256, "HS256", "none"},

		"authorization_response_iss_parameter_supported": true,
	}, p.discovery)))
}

// trade takes each code once, and only with its PKCE verifier.
func (p *fakeProvider) trade(w http.ResponseWriter, r *http.Request) {
	found, _ := p.grants.LoadAndDelete(r.FormValue("code"))
	g, known := found.(grant)
	if !known || g.pkceChallenge != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
		http.Error(w, "invalid_grant", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(p.toJSON(claims{"access_token": "a", "id_token": g.idToken}))
}

func (p *fakeProvider) toJSON(c claims) []byte {
	text, err := json.Marshal(c)
	if err != nil {
		p.t.Error(err)
	}
	return text
}

func (p *fakeProvider) sign(payload []byte) string {
	return oidctest.SignIDToken(p.key, "k", oidc.ES256, string(payload))
}

// commonClaims are those that an ID token and a logout token share.
func (p *fakeProvider) commonClaims() claims {
	now := time.Now()
	return claims{"iss": p.URL, "aud": "console", "sub": "7", "iat": now.Unix(), "exp": now.Add(time.Hour).Unix()}
}

// answer returns the query with which it sends a browser back. The token is an auditor's, but for the changes.
func (p *fakeProvider) answer(sentTo string, changes claims, sign func([]byte) string) url.Values {
	address, err := url.Parse(sentTo)
	if err != nil {
		p.t.Fatal(err)
	}
	asked := address.Query()
	token := changed(p.commonClaims(), claims{
		"nonce":          asked.Get("nonce"),
		"email":          "Ops@example.com",
		"email_verified": true,
		"groups":         []string{"finance"},
	})
	code := rand.Text()
	p.grants.Store(code, grant{sign(p.toJSON(changed(token, changes))), asked.Get("code_challenge")})
	return url.Values{"state": {asked.Get("state")}, "code": {code}, "iss": {p.URL}}
}

func (p *fakeProvider) logoutToken(changes claims) string {
	token := changed(p.commonClaims(), claims{
		"jti":    rand.Text(),
		"events": claims{"http://schemas.openid.net/event/backchannel-logout": claims{}},
	})
	return p.sign(p.toJSON(changed(token, changes)))
}
