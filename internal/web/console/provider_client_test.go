package console_test

import (
	"encoding/pem"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/settlebatch/internal/access/idp"
	"example.com/settlebatch/internal/infra/secure"
	"example.com/settlebatch/internal/upkeep/doctor"
)

// These tests are of how the console speaks to the provider. They need no book.

// signInThrough goes to the provider and back.
func signInThrough(t *testing.T, fake *fakeProvider, client *idp.Provider, changes claims) (sentTo string, err error) {
	sentTo, challenge, err := client.Begin(t.Context())
	if err != nil {
		return "", err
	}
	_, err = client.Finish(t.Context(), challenge, fake.answer(sentTo, changes, fake.sign))
	return sentTo, err
}

func expectError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("want an error with %q, got %v", text, err)
	}
}

func TestMaxAgeIsAskedForAndCheckedInTheToken(t *testing.T) {
	fake := newFakeProvider(t)
	fake.Start()
	for maxAge, asks := range map[time.Duration]string{time.Hour: "max_age=3600", 0: "prompt=login"} {
		settings := fake.settings()
		settings.MaxAge = &maxAge
		client := idp.New(settings.Client(), clientSecret, nil)
		oldest := time.Now().Add(-maxAge)

		sentTo, err := signInThrough(t, fake, client, claims{"auth_time": oldest.Unix()})
		if err != nil || !strings.Contains(sentTo, asks) {
			t.Errorf("with a max_age of %s the browser goes to %s, and gets %v", maxAge, sentTo, err)
		}
		_, err = signInThrough(t, fake, client, claims{"auth_time": oldest.Add(-2 * time.Minute).Unix()})
		expectError(t, err, "longer ago than oidc.max_age")
		_, err = signInThrough(t, fake, client, nil)
		expectError(t, err, "no auth_time")
	}
}

func TestProviderThatMisbehavesIsRefused(t *testing.T) {
	for says, discovery := range map[string]func(self string) claims{
		"too large":          func(string) claims { return claims{"padding": strings.Repeat("x", 1<<20)} },
		"no web address":     func(string) claims { return claims{"authorization_endpoint": "javascript:alert(1)"} },
		"endpoint redirects": func(self string) claims { return claims{"token_endpoint": self + "/moved"} },
		"did not match":      func(self string) claims { return claims{"issuer": self + "/other"} },
	} {
		fake := newFakeProvider(t)
		fake.discovery = discovery("http://" + fake.Listener.Addr().String())
		fake.Start()
		_, err := signInThrough(t, fake, idp.New(fake.settings().Client(), clientSecret, nil), nil)
		expectError(t, err, says)
	}
}

func TestProviderWithAPrivateAuthorityNeedsItsFile(t *testing.T) {
	fake := newFakeProvider(t)
	fake.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelInfo)
	fake.StartTLS()
	_, err := signInThrough(t, fake, idp.New(fake.settings().Client(), clientSecret, nil), nil)
	expectError(t, err, "unknown authority")

	path := filepath.Join(t.TempDir(), "ca.pem")
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: fake.Certificate().Raw})
	if err := os.WriteFile(path, authority, 0o600); err != nil {
		t.Fatal(err)
	}
	watcher := secure.NewWatcher(slog.Default(), time.Hour)
	defer watcher.Close()
	certificates, err := watcher.Watch("oidc.tls", secure.TLS{CAFile: path})
	if err != nil {
		t.Fatal(err)
	}
	if _, err = signInThrough(t, fake, idp.New(fake.settings().Client(), clientSecret, certificates), nil); err != nil {
		t.Fatal(err)
	}
}

// Only the fake provider is ever asked. An issuer that draws the warning is not, and nor is any endpoint.
func TestPlainHTTPOffLoopbackDrawsAWarningAtStartAndInDoctor(t *testing.T) {
	sound, careless := newFakeProvider(t), newFakeProvider(t)
	careless.discovery = claims{"token_endpoint": "http://login.invalid/token"}
	sound.Start()
	careless.Start()
	for _, c := range []struct{ issuer, redirectURL, want string }{
		{sound.URL, "https://settle.invalid/", "none"},
		{sound.URL, "http://LOCALHOST:8080/", "none"},
		{sound.URL, "http://[::1]:8080/", "none"},
		{sound.URL, "http://localhost.invalid/", "oidc.redirect_url http://localhost.invalid/"},
		{sound.URL, "http://127.0.0.1@settle.invalid/", "oidc.redirect_url http://127.0.0.1@settle.invalid/"},
		{sound.URL, "http://192.0.2.1/", "oidc.redirect_url http://192.0.2.1/"},
		{careless.URL, "https://settle.invalid/", "token_endpoint http://login.invalid/token"},
		{"http://login.invalid", "https://settle.invalid/", "oidc.issuer http://login.invalid"},
	} {
		client := idp.New(idp.Settings{Issuer: c.issuer, RedirectURL: c.redirectURL}, "", nil)
		var checks doctor.Checks
		checks.SignIn(t.Context(), client)
		var log strings.Builder
		client.LogRisks(t.Context(), slog.New(slog.NewTextHandler(&log, nil)))

		warns := c.want != "none"
		if len(checks) != 1 || checks[0].Found != c.want || (checks[0].Result == doctor.Warn) != warns {
			t.Errorf("%+v: doctor finds %+v", c, checks)
		}
		if (log.Len() > 0) != warns || strings.Contains(log.String(), c.want) != warns {
			t.Errorf("%+v: the log has %q", c, log.String())
		}
	}
}
