package api

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
)

// FuzzBodyIsReadAsAnotherDecoderReadsIt compares the readers of one order and of a bulk with encoding/json.
func FuzzBodyIsReadAsAnotherDecoderReadsIt(f *testing.F) {
	const order = `{"id":"E1","payer":"acme","payee":"Jos\u00e9","amount":"1500.25","currency":"brl","type":null,` +
		`"reference":"r","payee_account":"DE89 3704","settle_on":"2026-12-28","schedule":"str"}`
	for _, seed := range []string{
		order, `{"orders":[` + order + "," + order + `]}`, `{"amount":1.5}`, `{"id":"1","id":"2"}`, `{"orders":[[`,
	} {
		f.Add([]byte(seed))
	}
	const maxBytes, maxOrders = 4096, 3
	accepts := func(t *testing.T, body []byte, into any) bool {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", bytes.NewReader(body))
		request.ContentLength = -1
		answer := httptest.NewRecorder()
		p := readBody(answer, request, maxBytes, into)
		if p == nil {
			return true
		}
		writeProblem(&responseWriter{ResponseWriter: answer}, p)
		if answer.Code/100 != 4 || !json.Valid(answer.Body.Bytes()) {
			t.Fatalf("the refusal is %d %q", answer.Code, answer.Body)
		}
		return false
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var one, wantOne lookup.OrderFields
		if accepts(t, body, &one) {
			if err := json.Unmarshal(body, &wantOne); err != nil || one != wantOne || len(body) > maxBytes {
				t.Fatalf("got %+v, want %+v, %v", one, wantOne, err)
			}
		}

		var many struct {
			Orders orderList `json:"orders"`
		}
		many.Orders = orderList{caller: ops.ShellUser("tester", nil), maxOrders: maxOrders}
		if !accepts(t, body, &many) {
			return
		}
		var want bulk
		got := many.Orders.orders
		if err := json.Unmarshal(body, &want); err != nil || len(got) != len(want.Orders) || len(got) > maxOrders {
			t.Fatalf("got %d orders, want %d, %v", len(got), len(want.Orders), err)
		}
		for i, order := range got {
			sent, sentErr := want.Orders[i].Parse()
			echoed, echoErr := lookup.FieldsOf(order).Parse()
			if sentErr != nil || echoErr != nil || order != sent || order != echoed {
				t.Fatalf("%+v was read as %+v, and its echo as %+v: %v, %v",
					want.Orders[i], order, echoed, sentErr, echoErr)
			}
		}
	})
}
