package ops_test

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/notify/endpoints"
	"example.com/settlebatch/internal/notify/events"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
)

func TestStandardWebhooksVerifiesEachDeliveryAlsoDuringARotation(t *testing.T) {
	r := newRig(t)
	earlier := r.newEvents("A", "earlier", 2)
	shop := r.receiver(ops.NewEndpoint{Name: "shop"}, nil)
	fromFirst := r.receiver(ops.NewEndpoint{Name: "first", From: "first", Payers: []string{"a"}}, nil)
	fromCursor := r.receiver(ops.NewEndpoint{Name: "cursor", From: earlier[0].ID.String()}, nil)
	batches := r.receiver(ops.NewEndpoint{Name: "batches", Types: []string{"batch.*"}}, nil)
	stop := r.startSender("")

	later := r.newEvents("B", "later", 3)
	for i, c := range r.expectDelivered(shop, later...) {
		want, err := json.Marshal(later[i])
		r.Must(err)
		if string(c.body) != string(want) || c.header.Get("Content-Type") != "application/json" {
			t.Errorf("got %v %s; want %s", c.header, c.body, want)
		}
		if c.verifies(fromFirst.secret) {
			t.Error("another endpoint's secret verifies it")
		}
	}
	r.expectDelivered(fromFirst, earlier...)
	r.expectDelivered(fromCursor, slices.Concat(earlier[1:], later)...)
	r.expectDelivered(batches)

	rotate := func(overlap time.Duration) (old string) {
		rotated, err := r.service.RotateEndpointSecret(r.ctx, r.shell, "shop", overlap, "")
		r.Must(err)
		old, shop.secret = shop.secret, rotated.Secret
		return old
	}
	oldStillSigns := func(prefix, old string) bool {
		return r.expectDelivered(shop, r.newEvents("B", prefix, 1)...)[0].verifies(old)
	}
	original := rotate(time.Hour)
	rotate(time.Hour) // As when the first answer was lost.
	if !oldStillSigns("during", original) {
		t.Error("the old secret doesn't sign during the overlap")
	}
	r.Exec("update settlement.endpoint_secrets set retired_at = retired_at - interval '61 min'")
	if oldStillSigns("after", original) {
		t.Error("the old secret signs after the overlap")
	}
	if oldStillSigns("leaked", rotate(0)) {
		t.Error("the old secret signs with no overlap")
	}
	r.expectNoSecrets(stop())
}

func TestEndpointThatWasDownForTheWholeRunGetsEveryEventAfterwards(t *testing.T) {
	r := newRig(t)
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	shop := r.receiver(ops.NewEndpoint{Name: "shop"}, hangUp)
	stop := r.startSender("max_attempts: 3, backoff: 1ms")
	run := r.newEvents("A", "one", 250)

	disabled := r.awaitState(shop, ops.EndpointDisabled)
	r.expectCalls(shop, run[0], run[0], run[0])
	if disabled.DisabledFor != endpoints.ForFailures || disabled.Behind != 250 || disabled.Failure.Attempts != 3 {
		t.Errorf("got %+v with %+v", disabled, disabled.Failure)
	}
	r.expectProblem("disabled_endpoints", "endpoint shop gets no events")
	run = append(run, r.newEvents("A", "two", 5)...)
	r.pruneEvents()

	shop.answerWith(nil)
	r.Must(r.enable(shop, ops.Enabling{}))
	r.expectDelivered(shop, run...)
	r.expectProblem("disabled_endpoints", "")
	r.Expect("3 255", `
		select count(*) filter (where not delivered), sum(events) filter (where delivered)
		from settlement.endpoint_attempts`)
	r.expectNoSecrets(stop())
}

// expectProblem checks that status has a problem of a kind with some words, or for no words that it has none.
func (r *rig) expectProblem(kind, words string) {
	r.t.Helper()
	problems, err := lookup.Problems(r.ctx, r.Pool, lookup.Patience{})
	r.Must(err)
	found := slices.ContainsFunc(problems, func(p lookup.Problem) bool {
		return p.Kind == kind && strings.Contains(p.Summary, words)
	})
	if found != (words != "") {
		r.t.Errorf("want %s with %q; got %v", kind, words, problems)
	}
}

// pruneEvents removes every event that no reader needs.
func (r *rig) pruneEvents() {
	r.t.Helper()
	tx := r.BeginOurs()
	_, err := store.PruneEvents(r.ctx, tx, time.Now().Add(time.Hour))
	r.Must(err)
	r.Must(tx.Commit(r.ctx))
}

func TestEachKindOfFailureHoldsUpOnlyItsOwnEndpoint(t *testing.T) {
	r := newRig(t)
	// These outnumber the connections that the sender may use.
	var silent []*receiver
	for _, name := range strings.Fields("a b c d e") {
		silent = append(silent, r.receiver(ops.NewEndpoint{Name: name}, neverAnswering))
	}
	live := r.receiverOn(httptest.NewTLSServer, ops.NewEndpoint{Name: "live"}, nil)
	moved := r.receiver(ops.NewEndpoint{Name: "moved"}, answering(http.StatusTemporaryRedirect, "Location", live.URL))
	gone := r.receiver(ops.NewEndpoint{Name: "gone"}, answering(http.StatusGone))
	forEver := answering(http.StatusTooManyRequests, "Retry-After", "99999999999")
	busy := r.receiver(ops.NewEndpoint{Name: "busy"}, forEver)
	endless := r.receiver(ops.NewEndpoint{Name: "endless"}, func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 32<<10))
		}
	})
	authority := filepath.Join(t.TempDir(), "ca.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: live.Certificate().Raw})
	r.Must(os.WriteFile(authority, certificate, 0o600))
	stop := r.startSender("timeout: 1m, backoff: 4m, ca_file: " + authority)

	all := r.newEvents("A", "o", 3)
	r.awaitState(moved, ops.EndpointFailing)
	r.expectDelivered(live, all...)
	r.expectDelivered(endless, all...)
	r.awaitState(busy, ops.EndpointFailing)
	r.awaitState(gone, ops.EndpointDisabled)
	for _, rc := range append(silent, moved, gone, busy) {
		testkit.Eventually(t, "a call to "+rc.name, func() bool { return rc.count() > 0 })
		r.expectCalls(rc, all[0])
	}
	testkit.Eventually(t, "no connection to be in use", func() bool { return r.Pool.Stat().AcquiredConns() == 0 })
	r.Expect("it answered 307, and redirects are not followed", `
		select last_failure from settlement.endpoints
		where name = 'moved' and retry_at - failed_at between '3 min' and '4 min'`)
	r.Expect("01:00:00", "select (retry_at - failed_at)::text from settlement.endpoints where name = 'busy'")
	r.Expect("gone", "select disabled_for from settlement.endpoints where name = 'gone'")

	r.expectProblem("failing_endpoints", "")
	r.Exec("update settlement.endpoints set failing_since = failing_since - interval '6 min'")
	r.expectProblem("failing_endpoints", "1 more is failing too")

	// To be stopped in the middle of a call is no failure, and frees the lease.
	r.expectNoSecrets(stop())
	r.Expect("0 0", "select failures, length(lease) from settlement.endpoints where name = 'a'")

	r.Exec("delete from settlement.endpoints where name not in ('a', 'live')")
	r.startSender("timeout: 100ms")
	if e := r.awaitState(silent[0], ops.EndpointFailing); !strings.Contains(e.Failure.Last, "no answer within") {
		t.Errorf("a silent endpoint gives %+v", e.Failure)
	}
	r.newEvents("A", "untrusted", 1)
	r.awaitEndpoint(live, "distrusted", func(e ops.WebhookEndpoint) bool {
		return e.Failure != nil && strings.Contains(e.Failure.Last, "unknown authority")
	})
	r.expectCalls(live)
}

func TestPersonCanSkipAndReplayEvents(t *testing.T) {
	r := newRig(t)
	others := r.newEvents("B", "b", 1)
	all := slices.Concat(r.newEvents("A", "one", 2), r.newEvents("A", "two", 2))
	refuseSecond := func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("webhook-id") == all[1].ID.String() {
			w.WriteHeader(http.StatusBadRequest)
		}
	}
	shop := r.receiver(ops.NewEndpoint{Name: "shop", From: "first", Payers: []string{"A"}}, refuseSecond)
	r.startSender("backoff: 5m")
	r.awaitState(shop, ops.EndpointFailing)
	r.expectCalls(shop, all[:2]...)

	// A replay from further on gives up nothing.
	r.Must(r.replay(shop, ops.WebhookReplay{From: all[2].ID.String()}))
	r.awaitState(shop, ops.EndpointFailing)
	r.expectCalls(shop, all[1])

	skip := ops.Enabling{Skip: all[1].ID.String(), Reason: "the shop can't read it"}
	r.expectKind(ops.Invalid, r.enable(shop, ops.Enabling{Skip: skip.Skip}))
	r.expectKind(ops.Refused, r.enable(shop, ops.Enabling{Skip: all[2].ID.String(), Reason: "why"}))
	r.Must(r.enable(shop, skip))
	r.expectDelivered(shop, all[2:]...)
	r.expectKind(ops.Refused, r.enable(shop, skip))
	r.Expect(skip.Skip+" "+skip.Reason,
		"select detail->>'event', reason from settlement.audit where action = 'webhook.skip'")

	shop.answerWith(nil)
	r.Must(r.replay(shop, ops.WebhookReplay{Event: skip.Skip}))
	r.expectDelivered(shop, all[1])
	r.Must(r.replay(shop, ops.WebhookReplay{Since: all[2].Timestamp}))
	r.expectDelivered(shop, all[2:]...)
	r.Must(r.replay(shop, ops.WebhookReplay{From: all[0].ID.String()}))
	r.expectDelivered(shop, all[1:]...)
	r.expectKind(ops.NotFound, r.replay(shop, ops.WebhookReplay{Event: others[0].ID.String()}))
	r.expectKind(ops.Invalid, r.replay(shop, ops.WebhookReplay{Event: skip.Skip, From: "first"}))
}

func TestTwoReplicasSendEachEventOnceAndInOrder(t *testing.T) {
	r := newRig(t)
	proceed := make(chan struct{})
	var open atomic.Int32
	shop := r.receiver(ops.NewEndpoint{Name: "shop"}, func(_ http.ResponseWriter, request *http.Request) {
		if open.Add(1) > 1 {
			t.Error("two calls are open at once")
		}
		defer open.Add(-1)
		select {
		case <-proceed:
		case <-request.Context().Done():
		}
	})
	all := r.newEvents("A", "o", 20)
	// A serve that was killed has left its lease behind, a moment short of running out.
	r.Exec("update settlement.endpoints set lease = 'killed', leased_at = now() - interval '9.8s'")
	r.startSender("")
	r.startSender("")

	// While a call is open, its replica renews the lease, and the other keeps away.
	testkit.Eventually(t, "the first call", func() bool { return shop.count() == 1 })
	leasedAt := r.Text("select leased_at::text from settlement.endpoints")
	r.Await("true", "select leased_at > $1::text::timestamptz from settlement.endpoints", leasedAt)
	close(proceed)
	r.expectDelivered(shop, all...)
}

func TestTurnYieldsToAPersonAndToAnotherReplica(t *testing.T) {
	r := newRig(t)
	all := r.newEvents("A", "o", 3)
	// Each of these takes the second event, and has something happen before it answers the third.
	during := func(name string, happen func()) *receiver {
		var once atomic.Bool
		afterFirst := ops.NewEndpoint{Name: name, From: all[0].ID.String()}
		return r.receiver(afterFirst, func(_ http.ResponseWriter, request *http.Request) {
			if request.Header.Get("webhook-id") == all[2].ID.String() && !once.Swap(true) {
				happen()
			}
		})
	}
	replayed := during("replayed", func() {
		if err := r.replay(&receiver{name: "replayed"}, ops.WebhookReplay{From: "first"}); err != nil {
			t.Error(err)
		}
	})
	overtaken := during("overtaken", func() {
		const takeOver = "update settlement.endpoints set lease = 'other', position = '0' where name = 'overtaken'"
		if _, err := r.Pool.Exec(r.ctx, takeOver); err != nil {
			t.Error(err)
		}
	})
	stop := r.startSender("")

	testkit.Eventually(t, "the replay", func() bool { return replayed.count() == 5 && overtaken.count() >= 2 })
	r.expectDelivered(replayed, slices.Concat(all[1:], all)...)
	stop()
	r.Expect("other 0", "select lease, position from settlement.endpoints where name = 'overtaken'")
}

func TestEndpointIsToldOfARestoreAndStopsAtAGap(t *testing.T) {
	r := newRig(t)
	shop := r.receiver(ops.NewEndpoint{Name: "shop", Payers: []string{"A"}, Types: []string{"order"}}, nil)
	before := r.newEvents("A", "before", 1)
	_, err := r.service.TakeBack(r.ctx, r.shell, "restored")
	r.Must(err)
	told := r.Events(before[0].ID)
	if len(told) != 1 || told[0].Type != events.BookRestored || told[0].ID.Epoch == before[0].ID.Epoch {
		t.Fatalf("take-back has made the events %v", told)
	}
	after := r.newEvents("A", "after", 1)
	stop := r.startSender("")
	r.expectDelivered(shop, slices.Concat(before, told, after)...)
	stop()

	// Pruning passes a position only if it overlaps with the replay that sets it.
	r.Must(r.replay(shop, ops.WebhookReplay{From: before[0].ID.String()}))
	r.Must(r.replay(shop, ops.WebhookReplay{Event: after[0].ID.String()}))
	r.Must(events.ForgetPosition(r.ctx, r.Pool, "webhook:shop"))
	r.pruneEvents()
	kept := r.newEvents("A", "kept", 1)
	r.startSender("")
	if e := r.awaitState(shop, ops.EndpointDisabled); e.DisabledFor != endpoints.ForGap {
		t.Fatalf("got %+v", e)
	}
	r.Expect(after[0].ID.String(), "select last_event from settlement.endpoint_attempts where failure like '%pruned%'")
	r.expectKind(ops.Gone, r.replay(shop, ops.WebhookReplay{From: before[0].ID.String()}))
	r.expectKind(ops.Refused, r.enable(shop, ops.Enabling{}))
	r.Must(r.enable(shop, ops.Enabling{AcceptGap: true, Reason: "the shop has read the orders"}))
	r.expectDelivered(shop, kept...)
	r.Expect(after[0].ID.String(), "select detail->>'resume' from settlement.audit where action = 'webhook.accept_gap'")
}
