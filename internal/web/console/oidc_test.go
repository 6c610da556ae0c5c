package console_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"example.com/settlebatch/settlement/book"
)

// providerRig is a console that people sign in to through a fake provider.
type providerRig struct {
	rig
	provider *fakeProvider
}

func newProviderRig(t *testing.T, changes ...func(*book.Settings)) providerRig {
	provider := newFakeProvider(t)
	provider.Start()
	return providerRig{rig: newRig(t, provider.settings(), changes...), provider: provider}
}

// visitProvider starts a sign-in. It returns the query that the browser is sent back with, and the browser's cookies.
func (r providerRig) visitProvider(changes claims) (query url.Values, cookie string) {
	start := r.expect(303, "", "GET /sign-in/oidc", "")
	return r.provider.answer(start.Header().Get("Location"), changes, r.provider.sign), cookies(start)
}

func (r providerRig) comeBack(status int, text string, query url.Values, cookie string) *httptest.ResponseRecorder {
	r.t.Helper()
	return r.expect(status, text, "GET /sign-in/oidc/callback?"+query.Encode(), "", "Cookie", cookie)
}

// signInAs returns the browser's Cookie header.
func (r providerRig) signInAs(changes claims) string {
	r.t.Helper()
	query, cookie := r.visitProvider(changes)
	return cookies(r.comeBack(303, "", query, cookie))
}

func TestProvidersTokenGivesTheNameAndTheRole(t *testing.T) {
	r := newProviderRig(t)
	for _, c := range []struct {
		changes claims
		want    string
	}{
		{nil, "oidc:ops@example.com, auditor"},
		{claims{"groups": []string{"finance", "treasury"}}, "oidc:ops@example.com, operator"},
		{claims{"groups": "treasury"}, "oidc:ops@example.com, operator"},
		{claims{"groups": []string{"treasury", "platform"}}, "oidc:ops@example.com, admin"},
		{claims{"aud": []string{"console", "reports"}, "azp": "console"}, "oidc:ops@example.com, auditor"},
		// Whoever could pick their own address could act under another's name.
		{claims{"email_verified": false}, "oidc:7, auditor"},
		{claims{"email_verified": nil}, "oidc:7, auditor"},
		{claims{"email": "ops@example.com\x00"}, "oidc:7, auditor"},
	} {
		r.expect(200, c.want, "GET /", "", "Cookie", r.signInAs(c.changes))
	}
	ana := r.signInAs(claims{"email": "new@example.com", "name": "Ana Sá"})
	r.expect(200, r.provider.URL+"#7", "GET /audit", "", "Cookie", ana)
	r.Expect("oidc:"+r.provider.URL+"#7",
		"select distinct person from settlement.audit where action = 'console.sign_in'")
	r.Expect("7, ana sa, new@example.com, ops@example.com", "select folded from settlement.person_names order by 1")

	// The browser always lands on the first page, and its earlier session, or one planted on it, is worth nothing.
	query, cookie := r.visitProvider(claims{"sub": "<b>8</b>", "email": nil, "groups": "platform"})
	query.Set("next", "//elsewhere.example")
	signedIn := r.comeBack(303, "", query, cookie+"; "+strings.Split(ana, "; ")[1])
	if to := signedIn.Header().Get("Location"); to != "/" {
		t.Errorf("the browser is sent to %s", to)
	}
	r.expectSignedOut(ana)
	page := r.expect(200, "oidc:&lt;b&gt;8", "GET /sessions", "", "Cookie", cookies(signedIn))
	if strings.Contains(page.Body.String(), "<b>") {
		t.Error("the provider's text has become HTML")
	}
}

func TestWrongAnswerFromTheProviderSignsNobodyIn(t *testing.T) {
	r := newProviderRig(t)
	now := time.Now()
	for _, changes := range []claims{
		{"sub": nil}, {"sub": " "}, {"sub": 7}, {"sub": "7\n"}, {"sub": strings.Repeat("7", 256)},
		{"iat": nil}, {"iat": now.Add(10 * time.Minute).Unix()}, {"iat": now.Add(-time.Hour).Unix()},
		{"exp": nil}, {"exp": now.Add(-time.Minute).Unix()}, {"nbf": now.Add(time.Hour).Unix()},
		{"iss": r.provider.URL + "/other"},
		{"aud": nil}, {"aud": "reports"}, {"aud": []string{"console", "reports"}},
		{"azp": "reports"}, {"azp": []string{"console"}},
		{"nonce": nil}, {"nonce": "of another sign-in"},
	} {
		query, cookie := r.visitProvider(changes)
		if answer := r.do("GET /sign-in/oidc/callback?"+query.Encode(), "", "Cookie", cookie); answer.Code != 401 {
			t.Errorf("a token with %v gives %d", changes, answer.Code)
		}
	}
	for _, groups := range []any{nil, []string{"sales"}, "Finance"} {
		query, cookie := r.visitProvider(claims{"groups": groups})
		r.comeBack(403, "none of the groups", query, cookie)
	}
	r.refusesWrongQueries()
	r.refusesWrongSignatures()
	r.Expect("0", "select count(*) from settlement.sessions")
	r.signInAs(nil)
}

func (r providerRig) refusesWrongQueries() {
	const notStartedHere, notSignedIn = "did not start here", "did not sign you in"
	ofAnotherBrowser, _ := r.visitProvider(nil)
	for _, c := range []struct {
		parameter string
		values    []string
		says      string
	}{
		{"state", nil, notStartedHere},
		{"state", ofAnotherBrowser["state"], notStartedHere},
		{"code", nil, notSignedIn},
		{"code", ofAnotherBrowser["code"], notSignedIn},
		{"iss", nil, notSignedIn},
		{"iss", []string{r.provider.URL + "/other"}, notSignedIn},
		// These come with a good code.
		{"error", []string{"access_denied"}, "denied the sign-in"},
		{"error", []string{"<b>Call us</b>"}, notSignedIn},
	} {
		query, cookie := r.visitProvider(nil)
		query[c.parameter] = c.values
		query.Set("error_description", "<b>Call us</b>")
		if page := r.comeBack(401, c.says, query, cookie); strings.Contains(page.Body.String(), "Call us") {
			r.t.Errorf("with %s=%s the page has the provider's words", c.parameter, c.values)
		}
	}
	query, _ := r.visitProvider(claims{"nonce": nil})
	r.comeBack(401, notStartedHere, query, "")
	query.Del("state")
	r.comeBack(401, notStartedHere, query, "")
}

func (r providerRig) refusesWrongSignatures() {
	encode := base64.RawURLEncoding.EncodeToString
	for _, sign := range []func(payload []byte) string{
		func([]byte) string { return "" },
		func(payload []byte) string { return encode([]byte(`{"alg":"none"}`)) + "." + encode(payload) + "." },
		func(payload []byte) string {
			signed := encode([]byte(`{"alg":"HS256"}`)) + "." + encode(payload)
			withClientSecret := hmac.New(sha256.New, []byte(clientSecret))
			withClientSecret.Write([]byte(signed))
			return signed + "." + encode(withClientSecret.Sum(nil))
		},
		func(payload []byte) string {
			return oidctest.SignIDToken(newSigningKey(r.t), "k", oidc.ES256, string(payload))
		},
	} {
		start := r.do("GET /sign-in/oidc", "")
		r.comeBack(401, "", r.provider.answer(start.Header().Get("Location"), nil, sign), cookies(start))
	}
}

func TestProvidersLogoutEndsOnlyTheSessionsThatItNames(t *testing.T) {
	r := newProviderRig(t)
	laptop, phone := r.signInAs(claims{"sid": "laptop"}), r.signInAs(claims{"sid": "phone"})
	ben := r.signInAs(claims{"sub": "8", "email": "ben@example.com"})
	logOut := func(status int, changes claims) {
		t.Helper()
		r.expect(status, "", "POST /sign-in/oidc/logout", "logout_token="+r.provider.logoutToken(changes))
	}
	for _, wrong := range []claims{
		{"events": nil}, {"nonce": "n"}, {"aud": "reports"}, {"azp": "reports"}, {"iat": nil}, {"sub": nil},
		{"sub": "\x00"}, {"iss": r.provider.URL + "/other"},
	} {
		logOut(400, wrong)
	}
	r.expect(400, "", "POST /sign-in/oidc/logout", "logout_token="+r.provider.logoutToken(nil)+"A")
	// This one was made before any of the sessions.
	logOut(200, claims{"iat": time.Now().Add(-10 * time.Minute).Unix()})
	r.Expect("3", "select count(*) from settlement.sessions")

	logOut(200, claims{"sid": "laptop"})
	r.expectSignedOut(laptop)
	r.expect(200, "", "GET /", "", "Cookie", phone)
	logOut(200, nil)
	r.expectSignedOut(phone)
	r.expect(200, "", "GET /", "", "Cookie", ben)
	r.Expect("identity provider session:1, identity provider session:2",
		"select actor || ' ' || subject from settlement.audit where action = 'session.end' order by id")
}

func TestCookiesAreSecureAtTheHTTPSAddressEvenIfTheProxyDoesNotSaySo(t *testing.T) {
	provider := newFakeProvider(t)
	provider.Start()
	settings := provider.settings()
	settings.RedirectURL = "https://example.com/sign-in/oidc/callback" // That is the host of each test's request.
	r := providerRig{rig: newRig(t, settings), provider: provider}
	start := r.do("GET /sign-in/oidc", "")
	signedIn := r.comeBack(303, "", provider.answer(start.Header().Get("Location"), nil, provider.sign), cookies(start))
	lines := append(start.Header().Values("Set-Cookie"), signedIn.Header().Values("Set-Cookie")...)
	if len(lines) != 3 {
		t.Fatalf("want the challenge, its removal and the session, got %q", lines)
	}
	for _, line := range lines {
		cookie, err := http.ParseSetCookie(line)
		r.Must(err)
		if !cookie.Secure || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
			t.Errorf("a cookie is %s", line)
		}
	}
}
