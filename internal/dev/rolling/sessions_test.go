//go:build crashpoints

package rolling

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/ops"
)

func sharesSessions(t *testing.T, binary string) {
	s := controlledSite{site: site{Fixture: booktest.New(t), t: t, binary: binary}}
	console := "http://" + s.serve()
	file := config.Config{OIDC: config.OIDC{Admins: []string{"platform"}}}
	service := ops.New(s.Pool, ops.Config{File: &file, Logger: s.Log})
	defer service.Close()

	// Ana signs in on the release. Ben and Eva are admins who came through the provider, to a replica of today's.
	_, cookies := s.visit("POST", console+"/sign-in", "", url.Values{"key": {s.newKey("ana", "")}})
	ana := cookies[0].Value
	admin := func(subject string) string {
		who := keys.Identity{Issuer: "https://login.example.com", Subject: subject}
		secret, err := service.SignInWithProvider(t.Context(), who, []string{"platform"})
		s.Must(err)
		return secret
	}
	ben, eva := admin("ben"), admin("eva")
	expect := func(want int, sessions ...string) {
		t.Helper()
		for i, session := range sessions {
			if status, _ := s.visit("GET", console+"/audit", session, nil); status != want {
				t.Fatalf("session %d of these gives %d on the release, want %d", i+1, status, want)
			}
		}
	}
	expect(http.StatusOK, ana, ben, eva)

	for _, person := range []string{"key:ana", "ben"} {
		_, err := service.EndSessionsOf(t.Context(), ops.ShellUser("sam", nil), person, "left")
		s.Must(err)
	}
	expect(http.StatusSeeOther, ana, ben)
	expect(http.StatusOK, eva)
	s.Exec("update settlement.sessions set expires_at = expires_at - $1::interval", keys.IdleLimit)
	expect(http.StatusSeeOther, eva)
}

// visit makes one request of the console, and follows no redirect.
func (s controlledSite) visit(method, address, session string, form url.Values) (int, []*http.Cookie) {
	request, err := http.NewRequestWithContext(s.t.Context(), method, address, strings.NewReader(form.Encode()))
	s.Must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.AddCookie(&http.Cookie{Name: "settlebatch_session", Value: session})
	request.Close = true
	answer, err := http.DefaultTransport.RoundTrip(request)
	s.Must(err)
	s.Must(answer.Body.Close())
	return answer.StatusCode, answer.Cookies()
}
