package api

import (
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
)

const because = `{"reason":"r"}`

// reject delivers the orders as batch A-1, which the bank then rejects.
func (r rig) reject(ids ...string) {
	for _, id := range ids {
		r.expect(201, "", "POST /v1/orders", order("A", id, "1.00"))
	}
	r.CloseOffline()
	r.MarkDelivered("A-1")
	r.expect(200, "", "POST /v1/bank/status", "batch_id,status,reason\nA-1,RJCT,AC04\n")
}

func TestReplacementIsShownFromBothSides(t *testing.T) {
	r := newRig(t)
	r.reject("1")
	const reason = `"reason":"AC04","reason_text":"AC04 (the account is closed)"`
	r.expect(200, reason+`,"undecided":true`, "GET /v1/orders/A/1", "")
	const correction = `{"new_id":"2","payee":null,"amount":"3","currency":"jpy","type":"rent","reason":"AC04 mended"}`
	first := r.expect(200, `{"id":"2","payer":"A","payee":"B","amount":"3","currency":"JPY","type":"rent"`,
		"POST /v1/orders/A/1/replace", correction)
	r.expect(200, first, "POST /v1/orders/A/1/replace", correction)

	r.expect(200, reason+`,"ending":"REPLACED","replaced_by":"2","version"`, "GET /v1/orders/A/1", "")
	r.expect(200, `"replaces":"1"`, "GET /v1/orders/A/2", "")
	// Only the bank's reasons are explained.
	const byWhom = `","actor":"key:root","reason":"AC04 mended"}`
	r.expect(200, reason+"}", "GET /v1/orders/A/1", "")
	r.expect(200, "replaced by order 2"+byWhom, "GET /v1/orders/A/1", "")
	r.expect(200, "replaces order 1"+byWhom, "GET /v1/orders/A/2", "")
}

func TestOperatorAloneMayCloseButNotReplace(t *testing.T) {
	r := newRig(t)
	r.reject("1")
	operator := r.as("ana", keys.Operator)
	operator.expect(403, "ask an admin", "POST /v1/orders/A/1/replace", `{"new_id":"2","reason":"r"}`)
	operator.expect(200, `"ending":"CLOSED"`, "POST /v1/orders/A/1/close", because)
}

func TestRepeatOfAnOrderThatWillNotBePaidSaysSo(t *testing.T) {
	r := newRig(t)
	r.reject("rejected", "closed", "replaced", "requeued")
	r.expect(200, "", "POST /v1/orders/A/closed/close", because)
	r.expect(200, "", "POST /v1/orders/A/replaced/replace", `{"new_id":"mended","reason":"r"}`)
	r.expect(200, "", "POST /v1/orders/A/requeued/requeue", because)
	first := r.expect(201, "", "POST /v1/orders", order("A", "held", "1.00"))
	r.expect(200, "", "POST /v1/orders/A/held/hold", because)
	r.expect(201, "", "POST /v1/orders", order("A", "cancelled", "1.00"))
	r.expect(200, "", "POST /v1/orders/A/cancelled/cancel", because)

	r.expect(200, first, "POST /v1/orders", order("A", "held", "1.00"))
	for id, want := range map[string]string{
		"rejected": "REJECTED", "closed": "CLOSED", "replaced": "REPLACED", "held": "HELD", "cancelled": "CANCELLED",
		"requeued": "", "mended": "",
	} {
		answer := r.do("POST /v1/orders", order("A", id, "1.00"))
		if got := answer.Header().Get(unpaidHeader); answer.Code != 200 || got != want {
			t.Errorf("%s: got status %d and %q, want %q", id, answer.Code, got, want)
		}
	}
	const unpaid = `"unpaid":1,"unpaid_orders":[{"index":2,"payer":"A","id":"replaced","state":"REPLACED",` +
		`"replaced_by":"mended",` +
		`"why":"was rejected with AC04 (the account is closed), and is replaced by order mended"}]`
	r.expect(201, unpaid, "POST /v1/orders/bulk",
		orders(order("A", "new", "1.00"), order("A", "requeued", "1.00"), order("A", "replaced", "1.00")))
	r.expect(200, unpaidHeader, "GET /openapi.json", "")
}

func TestRepeatIsNotCalledUnpaidIfAnEarlierAttemptWasPaid(t *testing.T) {
	r := newRig(t)
	r.reject("1")
	r.expect(200, "", "POST /v1/orders/A/1/requeue", because)
	r.expect(200, "", "POST /v1/orders/A/1/cancel", because)
	repeat := orders(order("A", "1", "1.00"))
	r.expect(200, `"state":"CANCELLED"`, "POST /v1/orders/bulk", repeat)
	r.Exec(`
		insert into settlement.order_events (
			payer, id, attempt, amount_minor, currency, digits, previous, status, authority)
		values ('A', '1', 1, 100, 'BRL', 2, 'REJECTED', 'SETTLED', 5)`)
	if answer := r.expect(200, "", "POST /v1/orders/bulk", repeat); strings.Contains(answer, "unpaid") {
		t.Fatal(answer)
	}
}
