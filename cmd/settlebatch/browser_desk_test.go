//go:build long

package main

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/access/rights"
	"example.com/settlebatch/internal/dev/booktest"
)

// desk is a book with a real serve on it, which people use through Chromium.
type desk struct {
	*booktest.Fixture
	t *testing.T
	// sh runs commands on the same book, with serve's settings.
	sh *shell
	// out is the folder of the consumer that startConsumer starts.
	out string
	// address is serve's own, and site is the proxy before it, which the browser opens.
	address, site string
	stopServe     func()

	// sendTwice makes the proxy send the next form twice, as a double click does.
	sendTwice atomic.Bool
	downloads chan download
}

type download struct {
	name    string
	content []byte
}

// newDesk takes more settings, as YAML. The reconcile job is left idle, so that a stuck batch waits for a person.
// Nothing runs until serve is called.
func newDesk(t *testing.T, settings string) *desk {
	needChromium(t)
	sh, f := newBookShell(t)
	return &desk{
		Fixture:   f,
		t:         t,
		sh:        sh.with("SETTLEBATCH_CONFIG=" + sh.settings(f, settings, "every: 24h")),
		out:       t.TempDir(),
		downloads: make(chan download, 1),
	}
}

// serve starts the server, with no more rights in the book than a deployment gives it. env overrides its environment.
func (d *desk) serve(env ...string) *desk {
	d.sh.expect(0, "", "migrate") // This stores the settings.
	d.address = d.sh.freeAddress()
	login := d.LoginFor(rights.Serve)
	d.stopServe = d.sh.with("SETTLEBATCH_DATABASE_URL="+login.URL).with(env...).start("serve", "--listen", d.address)
	d.sh.awaitPage(http.DefaultClient, "http://"+d.address+"/readyz", "")
	d.startProxy()
	return d
}

// startConsumer starts the required group, which writes its files to d.out.
func (d *desk) startConsumer(flags ...string) (stop func()) {
	args := []string{"consume", "--out", d.out, "--group", d.Settings.RequiredGroups[0], "--from", "earliest"}
	return d.sh.start(append(args, flags...)...)
}

// key makes a key whose owner has the same name, and gives its secret.
func (d *desk) key(name string, role keys.Role) string {
	_, secret, err := keys.Create(d.t.Context(), d.Pool, keys.Key{Name: name, Role: role, Owner: name})
	d.Must(err)
	return secret
}

// signIn opens a browser of its own for a new person, and leaves it on the first page.
func (d *desk) signIn(name string, role keys.Role) *tab {
	d.t.Helper()
	return d.newBrowser().open("/sign-in").fill("API key", d.key(name, role)).press("Sign in")
}

// file writes a file to upload, and gives its path.
func (d *desk) file(name, content string) string {
	path := filepath.Join(d.t.TempDir(), name)
	d.Must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (d *desk) startProxy() {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: d.address})
	proxy.Transport = &http.Transport{DisableKeepAlives: true}
	proxy.ErrorLog = slog.NewLogLogger(d.Log.Handler(), slog.LevelInfo)
	proxy.ModifyResponse = d.noteDownload
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && d.sendTwice.Swap(false) {
			form, _ := io.ReadAll(r.Body)
			first := r.Clone(context.WithoutCancel(r.Context()))
			first.Body, r.Body = io.NopCloser(bytes.NewReader(form)), io.NopCloser(bytes.NewReader(form))
			answered := make(chan struct{})
			defer func() { <-answered }()
			go func() {
				defer close(answered)
				proxy.ServeHTTP(httptest.NewRecorder(), first)
			}()
		}
		proxy.ServeHTTP(w, r)
	}))
	d.t.Cleanup(server.Close)
	d.site = server.URL
}

func (d *desk) noteDownload(answer *http.Response) error {
	_, params, _ := mime.ParseMediaType(answer.Header.Get("Content-Disposition"))
	if params["filename"] == "" {
		return nil
	}
	content, err := io.ReadAll(answer.Body)
	if err != nil {
		return err
	}
	d.downloads <- download{name: params["filename"], content: content}
	err = answer.Body.Close()
	answer.Body = io.NopCloser(bytes.NewReader(content))
	return err
}
