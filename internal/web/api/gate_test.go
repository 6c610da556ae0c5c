package api

import (
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
)

func TestOnlyALiveKeyWithTheRoleGetsIn(t *testing.T) {
	r := newRig(t)
	body := order("A", "1", "1.00")
	for _, secret := range []string{"", "nonsense", "sbk_" + strings.Repeat("A", 43)} {
		stranger := r
		stranger.secret = secret
		stranger.expect(401, "", "POST /v1/orders", body)
		stranger.expect(401, "", "GET /v1/batches", "")
		stranger.expect(200, `"/v1/orders/bulk"`, "GET /openapi.json", "")
	}
	r.as("books", keys.Auditor).expect(403, "may not submit orders", "POST /v1/orders", body)
	shop := r.as("shop", keys.Submitter)
	shop.expect(201, "", "POST /v1/orders", body)
	r.Expect("0", "select count(*) from settlement.api_keys k where strpos(k::text, $1) > 0", shop.secret)

	_, _, err := keys.Revoke(t.Context(), r.Pool, "shop")
	r.Must(err)
	testkit.Eventually(t, "the revocation", func() bool { return shop.do("POST /v1/orders", body).Code == 401 })
	r.expect(200, `settlebatch_http_request_seconds_count{code="201",route="POST /v1/orders"} 1`, "GET /metrics", "")
}

func TestKeyForOnePayerTouchesNoOther(t *testing.T) {
	r := newRig(t)
	r.Submit(booktest.Order("A", "1", 1), booktest.Order("B", "1", 1))
	r.CloseOffline()
	a := r.as("a", keys.Submitter, "a")
	a.expect(403, "payer B", "POST /v1/orders", order("b", "2", "1.00"))
	mixed := orders(order("A", "2", "1.00"), order("B", "2", "1.00"))
	a.expect(403, "body.orders[1].payer", "POST /v1/orders/bulk", mixed)
	for _, path := range []string{"orders/b/1", "batches/b-1", "batches?payer=b"} {
		a.expect(403, "payer B", "GET /v1/"+path, "")
	}
	if list := a.expect(200, `"A-1"`, "GET /v1/batches", ""); strings.Contains(list, "B-1") {
		t.Fatal(list)
	}
	r.Expect("2", "select count(*) from settlement.orders")
}

func TestEachKeyHasItsOwnRate(t *testing.T) {
	r := newRig(t, func(c *Config) { c.RequestsPerSecond = 1 })
	testkit.Eventually(t, "a refusal", func() bool { return r.do("GET /v1/batches", "").Code == 429 })
	r.as("other", keys.Auditor).expect(200, `"batches":[]`, "GET /v1/batches", "")
}

func TestWrongRequestsGetProblems(t *testing.T) {
	r := newRig(t)
	r.expect(404, "/openapi.json", "GET /v2", "")
	r.expect(405, "", "DELETE /v1/orders", "")
	for _, path := range []string{"orders/A/none", "orders/A/%00", "orders/%ff/1", "batches/A-9", "batches/%00"} {
		r.expect(404, "not found", "GET /v1/"+path, "")
	}
	r.expect(200, `"events":[]`, "GET /v1/events?after=", "")
	r.expect(422, "query.dry_run: is empty", "POST /v1/runs?dry_run=", "id,payer,payee,amount,currency\n1,A,B,1,BRL\n")
	r.expect(422, "query.format: is empty", "GET /v1/audit?format=", "")
	r.expect(422, "query.after: is empty", "GET /v1/breaks?after=", "")
	for _, query := range []string{"limit=0", "limit=", "status=paid", "cursor=%00", "payer=%00", "payr=A"} {
		r.expect(422, "", "GET /v1/batches?"+query, "")
	}
}
