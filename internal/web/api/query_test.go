package api

import "testing"

func TestNoParameterIsDroppedInSilence(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct{ request, says string }{
		{"GET /v1/events?payer=A&payer=B", "query.payer: is given twice"},
		{"GET /v1/batches?payer=A&payer=B", "query.payer: is given twice"},
		{"GET /v1/orders?status=held&status=pending", "query.status: is given twice"},
		{"GET /v1/orders?limit=1&limit=2", "query.limit: is given twice"},
		{"GET /v1/orders?reference=50%", "URL-encode"},
		{"GET /v1/events?type=order;batch", "is not a type of event"},
		{"GET /v1/orders?received_from=01/02/2026", "query.received_from: "},
		{"GET /v1/orders?received_from=2026-02-02&received_to=2026-02-01", "query.received_from: is 2026-02-02"},
		{"GET /v1/orders?business_date=soon", "query.business_date: "},
	} {
		r.expect(422, c.says, c.request, "")
	}
	r.expect(200, `"events":[]`, "GET /v1/events?type=order&type=batch", "")
	r.expect(200, `"batches":[]`, "GET /v1/batches?payer=A&payer=A", "")

	one := order("A", "1", "1.00")
	for query, says := range map[string]string{
		"dry_run=true":         "query.dry_run: is only for a file",
		"dryRun=1":             "query.dry_run: is only for a file",
		"dry-run":              "query.dry_run: must be true or false",
		"hold=true;":           "query.hold: must be true or false",
		"hold=true%":           "URL-encode",
		"hold=false&hold=true": "query.hold: is given twice",
	} {
		r.expect(422, says, "POST /v1/orders?"+query, one)
		r.expect(422, says, "POST /v1/orders/bulk?"+query, orders(one))
	}
	r.Expect("0", "select count(*) from settlement.orders")
	r.expect(201, `"id":"1"`, "POST /v1/orders?dry_run=false&trace=7", one)
}
