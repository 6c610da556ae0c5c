//go:build long

package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/notify/events"
)

// verifyingShop takes each event that the library of Standard Webhooks verifies, unless it is down.
type verifyingShop struct {
	t        *testing.T
	verifier atomic.Pointer[standardwebhooks.Webhook]
	isUp     atomic.Bool

	mutex sync.Mutex
	// ids has each event once, in the order of their first arrivals.
	ids []string
	// onEvent is told how many have come.
	onEvent func(count int)
}

func (s *verifyingShop) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil || !s.isUp.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	if err := s.verifier.Load().Verify(body, request.Header); err != nil {
		s.t.Error(err)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if id := request.Header.Get("webhook-id"); !slices.Contains(s.ids, id) {
		s.ids = append(s.ids, id)
		s.onEvent(len(s.ids))
	}
}

func TestLongEndpointGetsEveryEventAfterAnOutageAndAKilledServe(t *testing.T) {
	sh, f := newBookShell(t)
	sh = sh.with("SETTLEBATCH_CONFIG=" + sh.settings(f, "webhooks: {max_attempts: 2, backoff: 1ms}", ""))
	shop := &verifyingShop{t: t}
	server := httptest.NewServer(shop)
	t.Cleanup(server.Close)
	secret := sh.expect(0, "Added shop", "webhooks", "add", "shop", "--url", server.URL+"/s3cret", "--type", "order")
	verifier, err := standardwebhooks.NewWebhook(strings.TrimSpace(secret))
	f.Must(err)
	shop.verifier.Store(verifier)

	listen := sh.freeAddress()
	doomed := sh.command(t.Context(), []string{"serve", "--listen", listen})
	doomed.Stderr = t.Output()
	f.Must(doomed.Start())
	shop.mutex.Lock()
	shop.onEvent = func(count int) {
		if count == 100 {
			_ = doomed.Process.Kill() // Wait, below, shows whether this worked.
		}
	}
	shop.mutex.Unlock()
	f.Submit(booktest.Orders("A", "o", 300)...)
	f.Await("failures", "select disabled_for from settlement.endpoints")
	sh.expect(3, "settlebatch webhooks show shop", "status")
	sh.expect(0, "it answered 503", "webhooks", "attempts", "shop")
	sh.awaitPage(http.DefaultClient, "http://"+listen+"/metrics", "settlebatch_disabled_endpoints 1")

	shop.isUp.Store(true)
	sh.expect(0, "shop is active", "webhooks", "enable", "shop")
	if err := doomed.Wait(); doomed.ProcessState.Exited() {
		t.Fatalf("serve was not killed: %v", err)
	}
	f.Exec("update settlement.endpoints set leased_at = leased_at - interval '9s' -- so as not to wait for it")
	sh.start("serve")
	f.Await("", "select lease from settlement.endpoints")
	sh.expect(0, "active", "webhooks", "list")

	received := events.Filter{Types: []events.Type{events.OrderReceived}}
	page, err := events.Read(t.Context(), f.Pool, events.Cursor{}, received, events.MaxPage)
	f.Must(err)
	shop.mutex.Lock()
	defer shop.mutex.Unlock()
	isSame := func(id string, event events.Event) bool { return id == event.ID.String() }
	if len(shop.ids) != 300 || !slices.EqualFunc(shop.ids, page.Events, isSame) {
		t.Errorf("the shop has %d events: %v", len(shop.ids), shop.ids)
	}
}
