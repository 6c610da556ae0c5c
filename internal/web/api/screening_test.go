package api

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

// screenEverything turns on hold_all, beside a limit of 500.00. A screener may release up to 100.00 alone.
func (r rig) screenEverything() {
	rules := store.ControlRules{HoldAll: true, HoldAbove: store.Limits{"BRL": "500"}}
	settings := r.Settings
	settings.FourEyes, settings.ReleaseAbove = true, "100"
	r.Must(postgres.InTx(r.t.Context(), r.Pool, func(tx pgx.Tx) error {
		if err := store.SaveControls(r.t.Context(), tx, store.Controls{ControlRules: rules}); err != nil {
			return err
		}
		return book.ConfigureTx(r.t.Context(), tx, settings, "test")
	}))
}

// expectUnscreened reads the list two orders at a time, and gives their versions by id.
func (r rig) expectUnscreened(want string) map[string]string {
	r.t.Helper()
	versions := map[string]string{}
	var ids []string
	for route := "GET /v1/screening?limit=2"; route != ""; {
		var page lookup.ScreeningPage
		r.Must(json.Unmarshal([]byte(r.expect(200, `"orders":[`, route, "")), &page))
		for _, o := range page.Orders {
			ids = append(ids, o.ID)
			versions[o.ID] = o.Version
		}
		route = ""
		if page.Next != "" {
			route = "GET /v1/screening?limit=2&cursor=" + page.Next
		}
	}
	if got := strings.Join(ids, " "); got != want {
		r.t.Fatalf("the list has %q, want %q", got, want)
	}
	return versions
}

// screened is one of payer A's orders in a decision, with what the answer should say of it.
type screened struct{ id, version, result, why string }

func (r rig) decide(action string, each ...screened) (answer ops.ScreeningAnswer) {
	r.t.Helper()
	var orders []ops.ScreenedOrder
	for _, o := range each {
		orders = append(orders, ops.ScreenedOrder{Payer: "a", ID: o.id, Version: o.version})
	}
	body, err := json.Marshal(map[string]any{"reason": "checked", "orders": orders})
	r.Must(err)
	r.Must(json.Unmarshal([]byte(r.expect(200, "", "POST /v1/screening/"+action, string(body))), &answer))
	for i, want := range each {
		got := answer.Orders[i]
		if got.ID != want.id || got.Result != want.result || !strings.Contains(got.Why, want.why) {
			r.t.Errorf("%s gives %+v, want %+v", action, got, want)
		}
	}
	return answer
}

func TestScreenerReleasesAloneOnlyWhatWaitsForNothingElse(t *testing.T) {
	r := newRig(t)
	r.expect(201, "", "POST /v1/orders", order("A", "earlier", "1.00"))
	r.Must(r.Do(book.Hold, "A", "earlier"))
	r.screenEverything()
	for id, amount := range map[string]string{
		"clean": "100.00", "large": "100.01", "huge": "600.00", "stopped": "1.00", "hit": "700.00", "moved": "1.00",
	} {
		r.expect(201, "", "POST /v1/orders", order("A", id, amount))
	}
	r.expect(201, "", "POST /v1/orders", order("B", "other", "1.00"))
	r.as("shop", keys.Submitter).expect(201, "", "POST /v1/orders", order("A", "own", "1.00"))
	screener := r.as("sanctions", keys.Screener, "A")
	for _, name := range []string{"shop", "sanctions"} {
		_, _, err := keys.SetOwner(t.Context(), r.Pool, name, "ana")
		r.Must(err)
	}
	r.Must(r.Do(book.Hold, "A", "stopped"))
	seen := screener.expectUnscreened("clean hit huge large moved own stopped")
	r.Must(r.Do(book.Hold, "A", "moved"))

	// The second time, it is as if the first answer had been lost.
	for range 2 {
		answer := screener.decide("release",
			screened{"clean", seen["clean"], "released", ""},
			screened{"large", seen["large"], "held", "release_above"},
			screened{"huge", seen["huge"], "held", "above the limit for one order"},
			screened{"stopped", seen["stopped"], "held", "an operator has held it"},
			screened{"own", "", "held", "sent it"},
			screened{"moved", seen["moved"], "refused", "has changed"},
			screened{"earlier", "", "refused", "no such order"},
			screened{"unknown", "", "refused", "no such order"})
		if counts := fmt.Sprint(answer.Released, answer.Held, answer.Refused); counts != "1 4 3" {
			t.Errorf("released, held and refused are %s", counts)
		}
		screener.expectUnscreened("hit moved")
	}
	for range 2 {
		screener.decide("cancel",
			screened{"hit", seen["hit"], "cancelled", ""},
			screened{"clean", "", "refused", "has been released"},
			screened{"earlier", "", "refused", "no such order"})
	}
	screener.decide("release", screened{"hit", "", "refused", "is cancelled"})
	r.Expect("clean PENDING, hit CANCELLED",
		"select id, status from settlement.orders where status <> 'HELD' order by id")
	r.Expect("screening.pass 5, orders.release 1, orders.cancel 1",
		"select action, detail -> 'orders' from settlement.audit where person = 'key:sanctions' order by id")
	r.expect(200, `"screened_by":"key:sanctions"`, "GET /v1/orders/A/large", "")
	forAll := r.as("for all", keys.Screener)
	forAll.expectUnscreened("moved other")

	// A Go call records no sender, so only a key with no owner is surely somebody else.
	r.Submit(booktest.Order("A", "nameless", 1))
	screener.decide("release", screened{"nameless", "", "held", "sender isn't known"})
	forAll.decide("release", screened{"nameless", "", "released", ""})

	const moved = `{"payer":"A","id":"moved"}`
	for _, bad := range []struct {
		status       int
		says, orders string
	}{
		{403, "payer B", moved + `,{"payer":"b","id":"other"}`},
		{422, "body.orders[1]: is the same order", moved + `,{"payer":"a","id":" moved"}`},
		{422, "body.orders[1].payer", moved + `,{"payer":"a!","id":"1"}`},
		{422, "body.orders[0].id", `{"payer":"A","id":"\u0000"}`},
		{422, "version", `{"payer":"A","id":"moved","version":""}`},
		{422, "body.orders", ""},
	} {
		screener.expect(bad.status, bad.says, "POST /v1/screening/cancel", `{"reason":"r","orders":[`+bad.orders+`]}`)
	}
	screener.expect(422, "cursor", "GET /v1/screening?cursor=A/moved", "")
	screener.expect(403, "may not read", "GET /v1/orders/A/moved", "")
	screener.expectUnscreened("moved")
}
