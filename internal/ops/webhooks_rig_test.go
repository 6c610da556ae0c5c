package ops_test

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/notify/endpoints"
	"example.com/settlebatch/internal/notify/events"
	"example.com/settlebatch/internal/ops"
)

// urlToken is in the URL of every receiver, and must get into no log or audit entry.
const urlToken = "t0ken"

// receiver is an endpoint's server, on loopback.
type receiver struct {
	*httptest.Server
	name, secret string

	mutex sync.Mutex
	calls []call
	// answer is nil for a receiver that takes every event.
	answer http.HandlerFunc
}

type call struct {
	header http.Header
	body   []byte
}

func (c call) id() string { return c.header.Get("webhook-id") }

// verifies asks the library of Standard Webhooks.
func (c call) verifies(secret string) bool {
	verifier, err := standardwebhooks.NewWebhook(secret)
	return err == nil && verifier.Verify(c.body, c.header) == nil
}

func (rc *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return
	}
	rc.mutex.Lock()
	rc.calls = append(rc.calls, call{header: request.Header, body: body})
	answer := rc.answer
	rc.mutex.Unlock()
	if answer != nil {
		answer(w, request)
	}
}

func (rc *receiver) answerWith(answer http.HandlerFunc) {
	rc.mutex.Lock()
	defer rc.mutex.Unlock()
	rc.answer = answer
}

// take gives the calls since it was last asked.
func (rc *receiver) take() []call {
	rc.mutex.Lock()
	defer rc.mutex.Unlock()
	calls := rc.calls
	rc.calls = nil
	return calls
}

func (rc *receiver) count() int {
	rc.mutex.Lock()
	defer rc.mutex.Unlock()
	return len(rc.calls)
}

func answering(status int, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
	}
}

func neverAnswering(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }

// receiver starts a server, and adds its endpoint.
func (r *rig) receiver(n ops.NewEndpoint, answer http.HandlerFunc) *receiver {
	r.t.Helper()
	return r.receiverOn(httptest.NewServer, n, answer)
}

func (r *rig) receiverOn(
	start func(http.Handler) *httptest.Server, n ops.NewEndpoint, answer http.HandlerFunc,
) *receiver {
	r.t.Helper()
	rc := &receiver{name: n.Name, answer: answer}
	rc.Server = start(rc)
	r.t.Cleanup(func() {
		rc.CloseClientConnections()
		rc.Close()
	})
	n.URL = rc.URL + "/" + urlToken
	added, err := r.service.AddEndpoint(r.ctx, r.shell, n)
	r.Must(err)
	rc.secret = added.Secret
	return rc
}

// startSender runs what one serve would, under some settings of webhooks. stop gives its log.
func (r *rig) startSender(settings string) (stop func() string) {
	var log bytes.Buffer
	file := r.settingsFile("webhooks: {" + settings + "}")
	logger := slog.New(slog.NewTextHandler(io.MultiWriter(&log, r.t.Output()), nil))
	stopSender := r.Go(endpoints.NewSender(r.Pool, file.Webhooks.Settings, logger).Run)
	return func() string {
		stopSender()
		return log.String()
	}
}

// newEvents submits orders, and gives the events that this makes.
func (r *rig) newEvents(payer, prefix string, orders int) []events.Event {
	r.t.Helper()
	r.Must(events.Number(r.ctx, r.Pool))
	before, err := events.Newest(r.ctx, r.Pool)
	r.Must(err)
	r.Submit(booktest.Orders(payer, prefix, orders)...)
	made := r.Events(before)
	if len(made) != orders {
		r.t.Fatalf("%d orders have made %d events", orders, len(made))
	}
	return made
}

func (r *rig) awaitEndpoint(rc *receiver, what string, is func(ops.WebhookEndpoint) bool) (e ops.WebhookEndpoint) {
	r.t.Helper()
	testkit.Eventually(r.t, rc.name+" to be "+what, func() bool {
		var err error
		e, err = r.service.Endpoint(r.ctx, r.shell, rc.name)
		r.Must(err)
		return is(e)
	})
	return e
}

func (r *rig) awaitState(rc *receiver, state string) ops.WebhookEndpoint {
	r.t.Helper()
	return r.awaitEndpoint(rc, state, func(e ops.WebhookEndpoint) bool { return e.State == state })
}

// expectDelivered waits until an endpoint has caught up. Its calls must then be just these events, in this order.
func (r *rig) expectDelivered(rc *receiver, want ...events.Event) []call {
	r.t.Helper()
	r.awaitEndpoint(rc, "up to date", func(e ops.WebhookEndpoint) bool { return e.Behind == 0 && len(e.Resend) == 0 })
	return r.expectCalls(rc, want...)
}

func (r *rig) expectCalls(rc *receiver, want ...events.Event) []call {
	r.t.Helper()
	calls := rc.take()
	if !slices.EqualFunc(calls, want, func(c call, e events.Event) bool { return c.id() == e.ID.String() }) {
		var got, wanted []string
		for _, c := range calls {
			got = append(got, c.id())
		}
		for _, e := range want {
			wanted = append(wanted, e.ID.String())
		}
		r.t.Fatalf("%s got %v; want %v", rc.name, got, wanted)
	}
	for _, c := range calls {
		if !c.verifies(rc.secret) {
			r.t.Fatalf("%s can't verify %v %s", rc.name, c.header, c.body)
		}
	}
	return calls
}

func (r *rig) enable(rc *receiver, how ops.Enabling) error {
	_, err := r.service.EnableEndpoint(r.ctx, r.shell, rc.name, how)
	return err
}

func (r *rig) replay(rc *receiver, what ops.WebhookReplay) error {
	_, err := r.service.ReplayToEndpoint(r.ctx, r.shell, rc.name, what)
	return err
}

// expectNoSecrets looks in a log, in the audit record and in the attempts.
func (r *rig) expectNoSecrets(log string) {
	r.t.Helper()
	all := log + r.Text("select a::text from settlement.audit a") +
		r.Text("select a::text from settlement.endpoint_attempts a")
	if strings.Contains(all, urlToken) || strings.Contains(all, "whsec_") || strings.Contains(log, "127.0.0.1") {
		r.t.Errorf("a secret or a URL is in\n%s", all)
	}
}
