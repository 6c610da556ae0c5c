package api

import (
	"net/http"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
)

func TestRefusedSetListsItsOrdersInTheProblem(t *testing.T) {
	r := newRig(t)
	r.Submit(booktest.Order("A", "sent", 100))
	r.CloseOffline()
	r.Submit(booktest.Order("A", "waiting", 200))
	const route = "POST /v1/orders/bulk/cancel"

	r.expect(http.StatusConflict, `"outcome":"batched","payer":"A","batch_id":"A-1"`,
		route, `{"payer":"a","reason":"r"}`)
	r.expect(http.StatusUnprocessableEntity, "ids is null",
		route, `{"payer":"a","ids":null,"partial":true,"reason":"r"}`)
	r.expect(http.StatusConflict, "no longer as in", route, `{"payer":"a","partial":true,"version":"0","reason":"r"}`)
	r.Expect("", "select id from settlement.orders where status = 'CANCELLED'")

	r.expect(http.StatusOK, `"done":true`, route, `{"payer":"a","partial":true,"reason":"r"}`)
	r.Expect("waiting", "select id from settlement.orders where status = 'CANCELLED'")
}
