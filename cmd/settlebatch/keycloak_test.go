//go:build keycloak

package main

import (
	"crypto/tls"
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/settlebatch/internal/dev/testkit"
)

// .ci/keycloak runs this test. The people and groups are in .ci/keycloak-realm.json.

const keycloakSettings = `oidc:
  issuer: %s
  client_id: settlebatch
  redirect_url: %s/sign-in/oidc/callback
  admins: [/settlement-admins]
  operators: [/finance-ops]
  tls: {ca_file: %s}
`

const (
	consolesSignInPage = "Sign in with your company account"
	keycloaksForm      = `id="kc-form-login"`
)

func TestPersonSignsInThroughKeycloakAndIsLockedOutWhenAnAdminEndsTheSession(t *testing.T) {
	sh, f := newBookShell(t)
	certificate := newTestCertificate(t, time.Now().Add(time.Hour), "127.0.0.1")
	first, second := "http://"+sh.freeAddress(), "http://"+sh.freeAddress()
	issuer := startKeycloak(sh, certificate, first)

	settings := fmt.Sprintf(keycloakSettings, issuer, first, sh.file("ca.pem", certificate.certificate))
	sh = sh.with("SETTLEBATCH_OIDC_CLIENT_SECRET=s3cret")
	// The second replica alone has max_age. Keycloak sends everyone back to the first, as a load balancer might.
	for replica, more := range map[string]string{first: "", second: "  max_age: 0s\n"} {
		sh.with("SETTLEBATCH_CONFIG="+sh.file("c.yaml", settings+more)).
			start("serve", "--listen", strings.TrimPrefix(replica, "http://"))
		sh.awaitPage(http.DefaultClient, replica+"/readyz", "ready")
	}
	signIn := func(name string) *formFiller {
		b := newFormFiller(t, certificate.config())
		b.open(first+"/sign-in/oidc").expect(200, keycloaksForm)
		return b.submit(url.Values{"username": {name}, "password": {"password of " + name}})
	}

	ana := signIn("ana").expect(200, "oidc:ana@example.com, operator")
	ana.open(second).expect(200, "oidc:ana@example.com, operator")
	ana.open(first+"/sessions").expect(403, "may not")
	eva := signIn("eva").expect(403, "none of the groups")
	eva.open(first).expect(200, consolesSignInPage)
	ben := signIn("ben").expect(200, "oidc:ben@example.com, admin")

	ben.open(first+"/sessions").expect(200, "oidc:ana@example.com").expect(200, `action="/sessions/1/end"`)
	ben.post(first+"/sessions/1/end", url.Values{"reason": {"her laptop is lost"}}).
		expect(200, "Session 1 of oidc:ana@example.com")
	ana.open(second).expect(200, consolesSignInPage)
	ana.open(first).expect(200, consolesSignInPage)
	ben.open(second).expect(200, "oidc:ben@example.com, admin")

	// Keycloak still knows her browser, and asks for her password again only under max_age.
	ana.open(first+"/sign-in/oidc").expect(200, "oidc:ana@example.com, operator")
	ana.open(second+"/sign-in/oidc").expect(200, keycloaksForm)

	// When she signs out there, it tells the first replica.
	ana.open(issuer+"/protocol/openid-connect/logout").submit(url.Values{}).expect(200, "You are logged out")
	ana.open(second).expect(200, consolesSignInPage)
	f.Expect("oidc:ben@example.com session:1, identity provider session:3",
		"select actor || ' ' || subject from settlement.audit where action = 'session.end' order by id")
	sh.expect(0, "1 session.", "sessions", "list")
}

// startKeycloak returns the issuer's address once it answers.
func startKeycloak(sh *shell, certificate testCertificate, console string) string {
	address := sh.freeAddress()
	_, port, _ := net.SplitHostPort(address)
	pem := sh.file("keycloak.pem", certificate.key+certificate.certificate)
	cmd := exec.CommandContext(sh.t.Context(), "../../.ci/keycloak", "serve", port, pem, console)
	cmd.Stdout, cmd.Stderr = sh.t.Output(), sh.t.Output()
	// It has nothing to save. Its script may have started Java as a child.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Start(); err != nil {
		sh.t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait() // Its log says why.
	}()
	sh.t.Cleanup(func() { <-ended })

	issuer := "https://" + address + "/realms/company"
	client := newFormFiller(sh.t, certificate.config()).client
	testkit.Within(sh.t, 10*time.Minute, "Keycloak to answer", func() bool {
		select {
		case <-ended:
			sh.t.Fatal("Keycloak has ended")
		case <-time.After(500 * time.Millisecond): // Each handshake takes time from its start.
		}
		answer, err := client.Get(issuer + "/.well-known/openid-configuration")
		return err == nil && answer.Body.Close() == nil && answer.StatusCode == http.StatusOK
	})
	return issuer
}

// formFiller is one person's browser. It keeps cookies, follows redirects and remembers the page that it is on.
type formFiller struct {
	t      *testing.T
	client *http.Client
	at     *url.URL
	status int
	page   string
}

func newFormFiller(t *testing.T, trust *tls.Config) *formFiller {
	jar, _ := cookiejar.New(nil) // With no options it can't fail.
	transport := &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}
	return &formFiller{t: t, client: &http.Client{Jar: jar, Transport: transport, Timeout: time.Minute}}
}

func (b *formFiller) open(address string) *formFiller {
	b.t.Helper()
	return b.read(b.client.Get(address))
}

func (b *formFiller) post(address string, form url.Values) *formFiller {
	b.t.Helper()
	return b.read(b.client.PostForm(address, form))
}

var (
	formAction  = regexp.MustCompile(`<form[^>]* action="([^"]+)"`)
	hiddenInput = regexp.MustCompile(`<input type="hidden" name="([^"]+)" value="([^"]*)"`)
)

// submit sends the page's first form.
func (b *formFiller) submit(form url.Values) *formFiller {
	b.t.Helper()
	action := formAction.FindStringSubmatch(b.page)
	if action == nil {
		b.t.Fatalf("%s has no form:\n%s", b.at, b.page)
	}
	for _, input := range hiddenInput.FindAllStringSubmatch(b.page, -1) {
		form.Set(input[1], html.UnescapeString(input[2]))
	}
	address, err := b.at.Parse(html.UnescapeString(action[1]))
	if err != nil {
		b.t.Fatal(err)
	}
	return b.post(address.String(), form)
}

func (b *formFiller) read(answer *http.Response, err error) *formFiller {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
	defer answer.Body.Close() //nolint:errcheck // It was only read.
	page, err := io.ReadAll(answer.Body)
	if err != nil {
		b.t.Fatal(err)
	}
	b.at, b.status, b.page = answer.Request.URL, answer.StatusCode, string(page)
	return b
}

func (b *formFiller) expect(status int, text string) *formFiller {
	b.t.Helper()
	if b.status != status || !strings.Contains(b.page, text) {
		b.t.Fatalf("want %d and %q, got %d at %s\n%s", status, text, b.status, b.at, b.page)
	}
	return b
}
