package api

import (
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
)

func TestFinanceDayOverHTTP(t *testing.T) {
	r := newRig(t)
	r.AtNoon()
	r.Submit(booktest.Order("A", "1", 100), booktest.Order("A", "a/b", 200), booktest.Order("B", "1", 300))
	const why = `{"reason":"asked for"}`
	operator := r.as("ops", keys.Operator)
	limited := r.as("limited", keys.Operator, "B")
	limited.expect(403, "payer A", "POST /v1/orders/a/1/cancel", why)
	operator.expect(422, `"location":"body.reason","value":" "`, "POST /v1/orders/a/1/cancel", `{"reason":" "}`)
	operator.expect(404, "", "POST /v1/orders/a/2/cancel", why)
	operator.expect(200, `"HELD"`, "POST /v1/orders/a/a%2Fb/hold", why)
	r.CloseAndDeliver()
	operator.expect(409, "already in batch A-1", "POST /v1/orders/a/1/cancel", why)

	const status = "batch_id,order_id,status,reason\nA-1,1,RJCT,AC01\n"
	limited.expect(403, "", "POST /v1/bank/status", status)
	operator.expect(422, "row 2", "POST /v1/bank/status", "batch_id,status\nA-1,maybe\n")
	operator.expect(200, `"total":"1.00"`, "POST /v1/bank/status?name=s.csv", status)
	operator.expect(200, `"attempt":2`, "POST /v1/orders/a/1/requeue", why)
	operator.expect(200, `"what":"rejected","origin":"s.csv","reason":"AC01"`, "GET /v1/orders/a/1", "")
	operator.expect(200, `"amount_differs"`, "POST /v1/bank/statement?currency=BRL", "reference,amount\nB-1,-3.01\n")
	limited.expect(200, `"count":1`, "GET /v1/breaks", "")
	operator.expect(200, `"total":"3.00"`, "POST /v1/breaks/1/resolve", `{"reason":"a fee","as":"SETTLED"}`)
	operator.expect(409, "resolved already", "POST /v1/breaks/1/resolve", why)
	const onlyB = `"lines":[{"payer":"B","currency":"BRL","opening":"0.00","received":"3.00","settled":"3.00"`
	limited.expect(200, onlyB, "GET /v1/report", "")
	operator.expect(422, "has not begun", "GET /v1/report?date=2199-01-01", "")
	r.Expect("key:ops", `
		select distinct actor from settlement.audit
		where action like any ('{order.%, bank.%, break.%}')`)
}

func TestKeyForOnePayerSeesAndResolvesNoBreakOfAnother(t *testing.T) {
	r := newRig(t)
	r.Submit(booktest.Order("A", "1", 100), booktest.Order("B", "1", 100))
	r.CloseOffline()
	r.expect(200, `"amount_differs"`, "POST /v1/bank/statement?currency=BRL", "reference,amount\nA-1,-1.01\n")
	r.as("a", keys.Operator, "A").expect(200, `"count":1`, "GET /v1/breaks", "")
	b := r.as("b", keys.Operator, "B")
	b.expect(200, `"count":0`, "GET /v1/breaks", "")
	b.expect(403, "limited", "POST /v1/breaks/1/resolve", `{"reason":"r","as":"SETTLED"}`)
	r.Expect("0", "select count(resolved_at) from settlement.breaks")
}

func TestStatementSettlesOnlyTheOrdersOfThePayerItNames(t *testing.T) {
	r := newRig(t)
	r.Submit(booktest.Order("A", "invoice-1", 100), booktest.Order("B", "invoice-1", 100))
	r.CloseOffline()
	r.expect(200, "", "POST /v1/bank/statement?currency=BRL&payer=b", "reference,amount\ninvoice-1,-1.00\n")
	r.Expect("A BATCHED, B SETTLED", "select payer, status from settlement.orders order by payer")
}
