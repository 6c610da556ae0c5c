//go:build long

package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
)

// shopServer is another system, on loopback. It takes an event only if that is signed with the secret that it has.
type shopServer struct {
	*httptest.Server
	t *testing.T

	mu     sync.Mutex
	secret string
	// taken has the path of each call that it took.
	taken []string
}

func newShopServer(t *testing.T) *shopServer {
	shop := &shopServer{t: t}
	shop.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		shop.mu.Lock()
		defer shop.mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		verifier, err := standardwebhooks.NewWebhook(shop.secret)
		if err != nil || verifier.Verify(body, r.Header) != nil {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		shop.taken = append(shop.taken, r.URL.Path)
	}))
	t.Cleanup(shop.Close)
	return shop
}

func (s *shopServer) useSecret(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.secret = secret
}

func (s *shopServer) awaitTaken(paths string) {
	s.t.Helper()
	testkit.Eventually(s.t, "the shop to take "+paths, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return strings.Join(s.taken, " ") == paths
	})
}

func TestBrowserAdminRunsAWebhookEndpoint(t *testing.T) {
	shop := newShopServer(t)
	d := newDesk(t, "").serve()
	name := "shop-" + strings.Repeat("x", 59)
	page := "/webhooks/" + name
	root := d.signIn("root", keys.Admin).open("/webhooks").see("There is no endpoint yet").inspect("webhooks-empty")
	awaitCaughtUp := func(paths string) {
		shop.awaitTaken(paths)
		root.open(page).await("No event waits")
	}

	root.fill("Name", name).fill("Address", shop.URL+"/old").fill("Payers", "ACME Ltd").fill("Events", "order.received")
	root.fill("Reason", "for the shop").press("Add the endpoint").see("Nothing was done", "must be a code")
	root.fill("Payers", "a").pressTwice("Add the endpoint").see("It is not shown again")
	first := root.texts(".webhook-secret")[0]
	root.inspect("webhooks-secret").press("Go to the endpoint").back().see("shown only once").seeNo(first)
	d.Expect(first, "select secret from settlement.endpoint_secrets")
	shop.useSecret(first)
	d.Submit(booktest.Order("A", "1", 100), booktest.Order("B", "not wanted", 100))
	awaitCaughtUp("/old")

	// The shop isn't told the secret, so it refuses what comes next.
	stale := root.secondTab()
	root.unfold("Rotate").fill("The old secret", "Not at all").fill("Reason", "leaked")
	root.pressTwice("Make another secret")
	second := root.texts(".webhook-secret")[0]
	root.reload().seeNo(second).back().see("Endpoint " + name)
	stale.unfold("Remove it").fill("Reason", "stale").press("Remove for good").see("this endpoint has changed")
	d.Expect(second, "select secret from settlement.endpoint_secrets")
	d.Submit(booktest.Order("A", "2", 100), booktest.Order("A", "3", 100))
	d.Await("true", "select failures > 0 from settlement.endpoints")
	root.open("/webhooks").see("it answered 401", "Up to 2 events wait").inspect("webhooks-trouble")
	root.press(name).see("No event is lost").unfold("Give up the event").inspect("webhook-trouble")
	root.fill("Reason", "it never will").pressTwice("Give it up").see("Gave up event")

	root.unfold("Disable it").within("Stop sending").fill("Reason", "until they have the secret")
	root.pressTwice("Stop sending").see("a person disabled it", "Up to 1 event waits").back().see("is disabled")
	shop.useSecret(second)
	root.unfold("Change its address").fill("Address", "ftp"+strings.TrimPrefix(shop.URL, "http"))
	root.fill("Reason", "moved").press("Save the change").see("The address is not an address")
	root.fill("Address", shop.URL+"/new").pressTwice("Save the change").see("Changed the endpoint", "/new")
	root.pressTwice("Enable").see("Sending goes on")
	awaitCaughtUp("/old /new")

	root.unfold("Replay events").choose("One event").fill("Reason", "they lost it").press("Send them again")
	root.see("fill in the field").inspect("webhook-busy")
	root.fill("Its id", d.Text("select min(last_event) from settlement.endpoint_attempts"))
	root.pressTwice("Send them again")
	awaitCaughtUp("/old /new /new")
	root.unfold("Replay events").choose("All from the start").fill("The day", "2020-01-01")
	root.fill("Reason", "they lost all").pressTwice("Send them again").back()
	awaitCaughtUp("/old /new /new /new /new /new")
	root.press("Only those that failed").see("it answered 401").seeNo("delivered").inspect("webhook-attempts").back()

	stale.open(page)
	root.unfold("Remove it").fill("Reason", "shop closed").pressTwice("Remove for good").see("Removed the endpoint")
	stale.unfold("Disable it").fill("Reason", "late").press("Stop sending").see("has been removed")
	d.Expect("0", "select count(*) from settlement.endpoints")
	d.Expect("add, rotate, skip, enable, disable, update, enable, replay, replay, remove", `
		select split_part(action, '.', 2) from settlement.audit where subject like 'webhook:%' order by id`)
	root.open("/audit?kind=webhooks").see("ended the old one at once").seeNo(first, second, "/old")
}
