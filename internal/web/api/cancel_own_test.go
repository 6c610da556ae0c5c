package api

import (
	"net/http/httptest"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/store/locks"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// asCanceller returns the rig with a new submitter's key that may cancel.
func (r rig) asCanceller(name, owner string, payers ...string) rig {
	key := keys.Key{Name: name, Role: keys.Submitter, Owner: owner, Payers: payers, MayCancel: true}
	_, secret, err := keys.Create(r.t.Context(), r.Pool, key)
	r.Must(err)
	r.secret = secret
	return r
}

func TestSubmitterCancelsOnlyItsOwnPendingOrders(t *testing.T) {
	admin := newRig(t)
	shop := admin.asCanceller("shop", "the shop", "A")
	other := admin.asCanceller("other", "")
	plain := admin.as("plain", keys.Submitter)
	const why = `{"reason":"the buyer withdrew"}`
	cancel := func(by rig, status int, text, name string) {
		t.Helper()
		by.expect(status, text, "POST /v1/orders/"+name+"/cancel", why)
	}
	send := func(by rig, payer string, ids ...string) {
		for _, id := range ids {
			by.expect(201, "", "POST /v1/orders", order(payer, id, "1"))
		}
	}
	send(shop, "A", "batched", "requeued", "replaced")
	admin.CloseAndDeliver()
	admin.Exec(`
		insert into settlement.order_events (
			payer, id, attempt, amount_minor, currency, digits, authority, previous, status)
		select payer, id, attempt, amount_minor, currency, digits, 3, 'CONSUMED', 'REJECTED'
		from settlement.order_records where id <> 'batched'`)
	admin.Must(admin.Do(book.Requeue, "A", "requeued"))
	admin.expect(200, "", "POST /v1/orders/A/replaced/replace", `{"reason":"x","new_id":"corrected","payee":"C"}`)
	send(shop, "A", "single", "held", "before-rotation")
	shop.expect(201, "", "POST /v1/orders/bulk", orders(order("A", "in-bulk", "1")))
	send(other, "A", "others")
	other.expect(201, "", "POST /v1/orders/bulk", orders(order("A", "others-bulk", "1"), order("B", "b", "1")))
	send(plain, "A", "plains")
	admin.Must(admin.Do(book.Hold, "A", "held"))

	cancel(plain, 403, "--may-cancel", "A/plains")
	cancel(shop, 403, "payer B", "B/b")
	for _, id := range []string{"others", "others-bulk", "plains", "corrected"} {
		cancel(shop, 403, "only its own", "A/"+id)
	}
	cancel(shop, 404, "", "A/none")
	cancel(shop, 409, "it is held", "A/held")
	cancel(shop, 409, "after a rejection", "A/requeued")
	cancel(shop, 409, "A-1", "A/batched")
	shop.expect(409, "has changed", "POST /v1/orders/A/single/cancel", `{"reason":"x","version":"0000"}`)
	for _, route := range []string{"A/single/hold", "A/held/release", "A/requeued/close", "A/requeued/requeue"} {
		shop.expect(403, "", "POST /v1/orders/"+route, why)
	}
	shop.expect(403, "", "POST /v1/orders/bulk/cancel", `{"reason":"x","payer":"A"}`)

	for _, name := range []string{"A/single", "a/single", "A/in-bulk"} {
		cancel(shop, 200, `"status":"CANCELLED"`, name)
	}
	cancel(admin.asCanceller("shop-2", "the shop", "A"), 200, "CANCELLED", "A/before-rotation")
	admin.Expect("before-rotation, in-bulk, single",
		"select id from settlement.orders where status = 'CANCELLED' order by id")
	admin.Expect("key:shop order:A/single, key:shop order:A/in-bulk, key:shop-2 order:A/before-rotation",
		"select actor, subject from settlement.audit where action = 'order.cancel' order by id")

	// An operator's hold comes in after the order was judged, while the cancel waits for the payer's lock.
	send(shop, "A", "raced")
	hold := admin.BeginOurs()
	admin.Must(locks.Batching("A").Take(t.Context(), hold))
	answered := make(chan *httptest.ResponseRecorder)
	go func() { answered <- shop.do("POST /v1/orders/A/raced/cancel", why) }()
	admin.Await("1", `
		select count(*) from pg_locks
		where not granted and database = (select oid from pg_database where datname = current_database())`)
	raced := []store.AttemptKey{{Payer: "A", ID: "raced", Attempt: 1}}
	admin.Must(store.Withdraw(t.Context(), hold, raced, settlement.Held))
	admin.Must(hold.Commit(t.Context()))
	if got := <-answered; got.Code != 409 || !strings.Contains(got.Body.String(), "it is held") {
		t.Errorf("got %d %s", got.Code, got.Body)
	}
	admin.Expect("HELD", "select status from settlement.orders where id = 'raced'")
}
