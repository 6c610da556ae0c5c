package api

import (
	"net/http"
	"strings"
	"testing"

	"example.com/settlebatch/settlement"
)

func TestLongIDAndMetadataComeBackAsTheyWereSent(t *testing.T) {
	r := newRig(t)
	id := strings.Repeat("x", 64)
	with := func(id, metadata string) string {
		return strings.TrimSuffix(order("A", id, "1"), "}") + `,"metadata":` + metadata + "}"
	}
	const stored = `"metadata":{"a":"1","b":"ü"}`
	first := r.expect(http.StatusCreated, stored, "POST /v1/orders", with(id, `{"b":"ü","a":"1"}`))
	r.expect(http.StatusOK, first, "POST /v1/orders", with(id, `{"a":"1", "b":"\u00fc"}`))
	r.expect(http.StatusConflict, `"body.metadata"`, "POST /v1/orders", with(id, `{"a":"2"}`))
	r.expect(http.StatusOK, stored, "GET /v1/orders/A/"+id, "")
	r.expect(http.StatusOK, `"id":"`+id, "GET /v1/orders/A/"+settlement.ShortID(id), "")

	r.expect(http.StatusCreated, `"new":2`, "POST /v1/orders/bulk", orders(with("1", `{"c":""}`), with("2", "null")))
	r.expect(http.StatusOK, `"metadata":{"c":""}`, "GET /v1/orders/A/1", "")
	if got := r.expect(http.StatusOK, "", "GET /v1/orders/A/2", ""); strings.Contains(got, "metadata") {
		t.Errorf("an order with none is %s", got)
	}

	const invalid = http.StatusUnprocessableEntity
	r.expect(invalid, `"body.orders[0].metadata"`, "POST /v1/orders/bulk", orders(with("3", `{"a":1}`)))
	r.expect(invalid, "has an empty key", "POST /v1/orders", with("3", `{"":"a"}`))
	r.expect(invalid, "the limit is 64", "POST /v1/orders", order("A", id+"x", "1"))
	r.expect(invalid, "would go to the bank as", "POST /v1/orders", order("A", settlement.ShortID(id), "1"))
	r.expect(http.StatusOK, `none.","type":["object","null"]`, "GET /openapi.json", "")
}
