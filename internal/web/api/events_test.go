package api

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/notify/events"
)

func TestEventsAreReadByCursorAndAreTheSameAsElsewhere(t *testing.T) {
	r := newRig(t)
	shop := r.as("shop", keys.Submitter, "A")
	r.expect(http.StatusCreated, "", "POST /v1/orders", order("A", "1", "1.00"))
	r.expect(http.StatusCreated, "", "POST /v1/orders", order("B", "2", "2.00"))
	page := shop.expect(http.StatusOK, `"id":"1","payer":"A"`, "GET /v1/events?type=order.received,batch", "")

	all := r.Events(events.Cursor{})
	own, others := all[0].ID.String(), all[1].ID.String()
	asSent, err := json.Marshal(all[0])
	r.Must(err)
	want := `{"events":[` + string(asSent) + `],"next":"` + others + `","more":false}`
	if strings.TrimSpace(page) != want {
		t.Errorf("the page is\n%s\nwant\n%s", page, want)
	}
	shop.expect(http.StatusOK, string(asSent), "GET /v1/events/"+own, "")
	shop.expect(http.StatusNotFound, "not_found", "GET /v1/events/"+others, "")
	r.expect(http.StatusOK, `"next":"`+own+`","more":true`, "GET /v1/events?limit=1", "")
	r.expect(http.StatusOK, `{"events":[{"id":"`+others, "GET /v1/events?cursor="+own, "")
	r.expect(http.StatusUnprocessableEntity, "query.cursor", "GET /v1/events?after=0&cursor="+own, "")

	neverGiven := events.Cursor{Epoch: all[1].ID.Epoch, Number: 3}
	shop.expect(http.StatusGone, `"resume":"`+others+`"`, "GET /v1/events?after="+neverGiven.String(), "")
	r.expect(http.StatusOK, `"OrderData":{`, "GET /openapi.json", "")
}
