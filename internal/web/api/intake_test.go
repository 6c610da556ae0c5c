package api

import (
	"strings"
	"testing"
)

func TestRepeatGetsTheFirstAnswerEvenAfterItsWindow(t *testing.T) {
	r := newRig(t)
	first := r.expect(201, `"amount":"12.50"`, "POST /v1/orders", order("a", "x/1", "12.5"))
	r.expect(200, `"status":"PENDING"`, "GET /v1/orders/a/x%2F1", "")
	r.CloseOffline()
	r.expect(200, first, "POST /v1/orders", order("A", "x/1", "12.50"))
	r.expect(409, `"location":"body.amount"`, "POST /v1/orders", order("A", "x/1", "12.51"))
	r.expect(200, `"status":"BATCHED","batch_id":"A-1"`, "GET /v1/orders/A/x%2F1", "")
	r.Expect("1", "select count(*) from settlement.orders")
}

func TestBulkIsAllOrNone(t *testing.T) {
	r := newRig(t)
	one, two := order("A", "1", "1.00"), order("B", "2", "2.00")
	r.expect(201, `"new":1`, "POST /v1/orders/bulk", orders(one))
	r.expect(409, "body.orders[1].amount", "POST /v1/orders/bulk", orders(two, order("A", "1", "1.01")))
	r.expect(409, "body.orders[1].amount", "POST /v1/orders/bulk", orders(two, order("B", "2", "2.01")))
	r.expect(422, "body.orders[1].amount", "POST /v1/orders/bulk", orders(two, order("A", "3", "1.001")))
	r.expect(422, "body.orders[1].colour", "POST /v1/orders/bulk", orders(two, `{"colour":"red"}`))
	r.expect(413, "limit of 3 orders", "POST /v1/orders/bulk", orders(two, two, two, two))
	r.expect(400, "not valid JSON", "POST /v1/orders/bulk", `{"orders":[`+two)
	for _, empty := range []string{`{}`, `{"orders":[]}`, `{"orders":null}`} {
		r.expect(422, "body.orders", "POST /v1/orders/bulk", empty)
	}
	r.Expect("1", "select count(*) from settlement.orders")
	const oneOfEach = `{"new":1,"duplicates":1,"totals":[{"currency":"BRL","orders":2,"total":"3.00"}],`
	r.expect(201, oneOfEach, "POST /v1/orders/bulk", orders(one, two))
	r.expect(200, `"duplicates":2`, "POST /v1/orders/bulk", orders(one, two))
}

func TestBadOrderNamesThePlaceAndStoresNothing(t *testing.T) {
	r := newRig(t)
	good := order("A", "1", "1.00")
	with := func(old, text string) string { return strings.Replace(good, old, text, 1) }
	for _, c := range []struct {
		status     int
		text, body string
	}{
		{422, "must be a string", with(`"1.00"`, "1.00")},
		{422, "body.amount", with("1.00", "0")},
		{422, "body.currency", with("BRL", "XYZ")},
		{422, "body.payee", with(`"B"`, `"`+strings.Repeat("é", 141)+`"`)},
		{422, "body.payee", with(`"B"`, `"\u0000"`)},
		{422, "body.settleon: is not a known field", with("{", `{"settleon":"2030-01-01",`)},
		{422, "body.schedule", with("{", `{"schedule":"nightly",`)},
		{422, "wrong JSON type", "[]"},
		{400, "body.amount: is given twice", with("{", `{"amount":"9.00",`)},
		{400, "UTF-8", with(`"B"`, "\"\xff\"")},
		{400, "body", ""},
		{400, "body", good + good},
		{413, "4096 bytes", good + strings.Repeat(" ", 5000)},
	} {
		r.expect(c.status, c.text, "POST /v1/orders", c.body)
	}
	r.Expect("0", "select count(*) from settlement.orders")
}

func TestOutageOfTheBookSaysToRepeat(t *testing.T) {
	r := newRig(t)
	r.expect(200, "ready", "GET /readyz", "")
	r.Pool.Close()
	r.expect(503, "safe to send the same request again", "POST /v1/orders", order("A", "1", "1.00"))
	r.expect(503, "", "GET /readyz", "")
	r.expect(200, "ok", "GET /healthz", "")
}
