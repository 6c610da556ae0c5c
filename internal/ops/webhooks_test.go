package ops_test

import (
	"errors"
	"net/netip"
	"strings"
	"testing"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/notify/endpoints"
	"example.com/settlebatch/internal/ops"
)

func TestAdminOfSomePayersSetsAndSeesOnlyTheirEndpoints(t *testing.T) {
	r := newRig(t)
	ofA := r.key("a", keys.Admin, "A")
	add := func(caller ops.Caller, name string, payers ...string) (ops.WebhookSecret, error) {
		n := ops.NewEndpoint{Name: name, URL: "http://ana:" + urlToken + "@127.0.0.1/", Payers: payers}
		return r.service.AddEndpoint(r.ctx, caller, n)
	}
	own, err := add(ofA, "own")
	r.Must(err)
	again, err := add(ofA, "OWN", "a")
	r.Must(err)
	if !strings.HasPrefix(own.Secret, "whsec_") || again.Secret != "" || own.URL != "http://ana:xxxxx@127.0.0.1/" {
		t.Errorf("got %+v and then %+v", own, again)
	}
	r.Expect("own {A}", "select name, payers::text from settlement.endpoints")
	r.Expect("1", "select count(*) from settlement.audit where action = 'webhook.add'")
	_, err = add(ofA, "wider", "A", "B")
	r.expectKind(ops.Forbidden, err)
	_, err = r.service.UpdateEndpoint(r.ctx, ofA, "own", ops.EndpointUpdate{Payers: &[]string{"B"}})
	r.expectKind(ops.Forbidden, err)
	_, err = r.service.UpdateEndpoint(r.ctx, ofA, "own", ops.EndpointUpdate{Payers: &[]string{}})
	r.Must(err)
	r.Expect("{A}", "select payers::text from settlement.endpoints")

	for name, payers := range map[string][]string{"all": nil, "both": {"A", "B"}} {
		_, err := add(r.shell, name, payers...)
		r.Must(err)
		_, err = add(ofA, name)
		r.expectKind(ops.Refused, err)
		for _, err := range []error{
			errorOf(r.service.Endpoint(r.ctx, ofA, name)),
			errorOf(r.service.EndpointAttempts(r.ctx, ofA, name, false, ops.Paging{Limit: 1})),
			errorOf(r.service.UpdateEndpoint(r.ctx, ofA, name, ops.EndpointUpdate{Payers: &[]string{"A"}})),
			errorOf(r.service.RotateEndpointSecret(r.ctx, ofA, name, 0, "")),
			errorOf(r.service.ReplayToEndpoint(r.ctx, ofA, name, ops.WebhookReplay{From: "first"})),
			errorOf(r.service.DisableEndpoint(r.ctx, ofA, name, "why")),
			errorOf(r.service.EnableEndpoint(r.ctx, ofA, name, ops.Enabling{})),
			errorOf(r.service.RemoveEndpoint(r.ctx, ofA, name, "why")),
		} {
			r.expectKind(ops.NotFound, err)
		}
	}
	page, err := r.service.Endpoints(r.ctx, ofA, ops.Paging{Limit: 1})
	r.Must(err)
	if len(page.Endpoints) != 1 || page.Endpoints[0].Name != "own" || page.Next != "" {
		t.Errorf("it sees %+v", page)
	}
	r.expectNoSecrets("")
}

func errorOf[T any](_ T, err error) error { return err }

func TestEndpointsSecretsAndAttemptsAreLimited(t *testing.T) {
	r := newRig(t)
	shop := r.receiver(ops.NewEndpoint{Name: "shop"}, nil)
	for range 4 {
		r.Must(errorOf(r.service.RotateEndpointSecret(r.ctx, r.shell, "shop", time.Hour, "")))
	}
	r.expectKind(ops.Refused, errorOf(r.service.RotateEndpointSecret(r.ctx, r.shell, "shop", time.Hour, "")))

	r.Exec(`
		update settlement.endpoint_secrets set retired_at = retired_at - interval '2h';
		insert into settlement.endpoint_attempts
			(endpoint_id, at, delivered, first_event, last_event, events, status, failure, took_ms)
		select 1, now(), n > 3, '', '', n, 0, '', 0 from generate_series(1, 1010) n`)
	stop := r.startSender("")
	r.Await("1", "select count(*) from settlement.endpoint_secrets")
	r.Await("1003 11", "select count(*), min(events) filter (where delivered) from settlement.endpoint_attempts")
	stop()
	first, err := r.service.EndpointAttempts(r.ctx, r.shell, "shop", true, ops.Paging{Limit: 2})
	r.Must(err)
	second, err := r.service.EndpointAttempts(r.ctx, r.shell, "shop", true, ops.Paging{Limit: 2, Cursor: first.Next})
	r.Must(err)
	endsWithOldest := len(second.Attempts) == 1 && second.Attempts[0].Events == 1 && second.Next == ""
	if first.Attempts[0].Events != 3 || !endsWithOldest {
		t.Errorf("got the pages %+v and %+v", first, second)
	}

	r.Exec("insert into settlement.endpoints (name, url) select n, '' from generate_series(2, 100) n")
	oneMore := ops.NewEndpoint{Name: "more", URL: shop.URL}
	r.expectKind(ops.Refused, errorOf(r.service.AddEndpoint(r.ctx, r.shell, oneMore)))
	r.Must(errorOf(r.service.RemoveEndpoint(r.ctx, r.shell, "shop", "why")))
	r.Must(errorOf(r.service.AddEndpoint(r.ctx, r.shell, oneMore)))
	r.Expect("webhook:more", "select name from settlement.event_readers")
}

// This only calls the guard's function. Nothing is resolved or dialled.
func TestGuardRefusesLinkLocalAndMetadataAddresses(t *testing.T) {
	for _, c := range []struct {
		addresses             string
		encrypted, inTheClear error
	}{
		{"127.0.0.1 127.8.9.1 ::1 ::ffff:127.0.0.1", nil, nil},
		{"10.1.2.3 192.168.0.1 100.64.0.1 203.0.113.7 fd12::1 2001:db8::1 64:ff9b::cb00:7107 64:ff9b::7f00:1",
			nil, endpoints.ErrNeedsHTTPS},
		{"169.254.169.254 169.254.170.2 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe fe80::1 fe80::1%eth0 " +
			"fd00:ec2::254 fd00:ec2::254%eth0 fd20:ce::254 100.100.100.200 168.63.129.16 ::ffff:168.63.129.16 " +
			"192.0.0.192 0.0.0.0 :: 224.0.0.1 ff02::1 255.255.255.255",
			endpoints.ErrForbiddenAddress, endpoints.ErrForbiddenAddress},
	} {
		for text := range strings.FieldsSeq(c.addresses) {
			address := netip.MustParseAddr(text)
			encrypted, inTheClear := endpoints.CheckAddress(address, false), endpoints.CheckAddress(address, true)
			if !errors.Is(encrypted, c.encrypted) || !errors.Is(inTheClear, c.inTheClear) {
				t.Errorf("%s gives %v with https, and %v with http", text, encrypted, inTheClear)
			}
		}
	}
}

// CheckURL resolves and dials nothing either.
func TestEndpointNeedsHTTPSBeyondLoopback(t *testing.T) {
	for _, c := range []struct {
		url       string
		allowHTTP bool
		want      string
	}{
		{"https://shop.example/events?token=1", false, ""},
		{"HTTP://LocalHost:9000", false, ""},
		{"http://[::1]:9000/", false, ""},
		{"http://shop.example/", true, ""},
		{"http://shop.example/", false, "must be https"},
		{"http://localhost@shop.example/", false, "must be https"},
		{"http://203.0.113.7/", false, "must be https"},
		{"https://shop.example:65536/", false, "port"},
		{"shop.example/events", false, "is not an address"},
		{"https:///events", false, "is not an address"},
		{"https://shop.example/#\x00", false, "is not an address"},
		{"https://shop.example/" + strings.Repeat("a", 2000), false, "longer"},
	} {
		err := endpoints.CheckURL(c.url, c.allowHTTP)
		if (err == nil) != (c.want == "") || (err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%.40q gives %v; want %q", c.url, err, c.want)
		}
	}
}

func TestWaitDoublesWithJitterUpToItsLimit(t *testing.T) {
	settings := endpoints.DefaultSettings()
	for failures, longest := range map[int]time.Duration{1: time.Second, 4: 8 * time.Second, 999: 5 * time.Minute} {
		seen := map[time.Duration]bool{}
		for range 20 {
			wait := settings.Wait(failures, 0)
			seen[wait] = true
			if wait > longest || wait < longest*3/4 {
				t.Errorf("after %d failures it waits %s", failures, wait)
			}
		}
		if len(seen) == 1 {
			t.Errorf("after %d failures every wait is the same", failures)
		}
	}
	if wait := settings.Wait(1, time.Minute); wait != time.Minute {
		t.Errorf("asked for a minute, it waits %s", wait)
	}
}
