package console_test

import (
	"regexp"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/settlement/book"
)

var versionField = regexp.MustCompile(`name="version" value="(\w+)"`)

// versionOn opens a page, and gives its first form's version, to add to the other fields.
func (r rig) versionOn(path, cookie string) string {
	r.t.Helper()
	found := versionField.FindStringSubmatch(r.expect(200, "", "GET "+path, "", "Cookie", cookie).Body.String())
	if found == nil {
		r.t.Fatalf("%s has no form with a version", path)
	}
	return "&version=" + found[1]
}

func TestStaleTabChangesNothingAndADoubleClickSucceeds(t *testing.T) {
	r := newRig(t, config.OIDC{})
	r.Submit(booktest.Order("A", "short", 100), booktest.Order("A", "rejected", 200), booktest.Order("A", "other", 300))
	r.CloseOffline()
	r.MarkDelivered("A-1")
	r.ReadFromBank("amount,reference\n-0.90,short")
	r.Submit(booktest.Order("A", "waiting", 400))
	ana := r.signIn("ana", keys.Admin)
	rui := r.signIn("rui", keys.Operator)
	bank := "Bearer " + r.key(keys.Key{Name: "bank", Role: keys.Operator})
	bankSays := func(row string) {
		r.expect(200, "", "POST /v1/bank/status", "batch_id,order_id,status\n"+row, "Authorization", bank)
	}
	clickTwice := func(route, form string) {
		t.Helper()
		r.expect(303, "", route, form, "Cookie", ana)
		r.expect(303, "", route, form, "Cookie", ana)
	}

	const cancel = "action=cancel&payer=A&id=waiting&reason=r"
	r.expect(422, "which version you saw", "POST /order", cancel, "Cookie", ana)
	seen := r.versionOn("/order?payer=A&id=waiting", ana)
	r.Must(r.Do(book.Hold, "A", "waiting"))
	stale := r.expect(409, "this order has changed", "POST /order", cancel+seen, "Cookie", ana)
	seen = r.versionOn("/order?payer=A&id=waiting", ana)
	if page := stale.Body.String(); !strings.Contains(page, "Release") || versionField.FindStringSubmatch(page) == nil {
		t.Errorf("the refusal doesn't offer the held order's form:\n%s", page)
	}
	clickTwice("POST /order", cancel+seen)

	const resolve = "as=SETTLED&reason=r"
	r.expect(422, "which version you saw", "POST /breaks/1", resolve, "Cookie", ana)
	seen = r.versionOn("/breaks/1", ana)
	// An answer about another order of the batch leaves the break as it was, and one about its own order does not.
	bankSays("A-1,rejected,RJCT")
	r.expect(200, strings.TrimPrefix(seen, "&version="), "POST /breaks/1", resolve+seen+"&preview=", "Cookie", ana)
	bankSays("A-1,short,ACSC")
	r.expect(409, "this break, or an order of it, has changed", "POST /breaks/1", resolve+seen, "Cookie", ana)
	r.Expect("0", "select count(*) from settlement.resolutions")
	seen = r.versionOn("/breaks/1", ana)
	clickTwice("POST /breaks/1", resolve+seen)
	r.expect(409, "Resolved as settled by key:ana", "POST /breaks/1", resolve+seen, "Cookie", rui)
	r.expect(409, "has changed", "POST /breaks/1", "as=REJECTED&reason=r&correct="+seen, "Cookie", ana)
	r.Expect("SETTLED", "select decision from settlement.resolutions")

	const replace = "payer=A&id=rejected&new_id=corrected&reason=r"
	r.expect(422, "which version you saw", "POST /order/replace", replace, "Cookie", ana)
	r.expect(409, "this order has changed", "POST /order/replace", replace+"&version=older", "Cookie", ana)
	clickTwice("POST /order/replace", replace+r.versionOn("/order?payer=A&id=rejected", ana))
	r.Expect("order.cancel 1, order.replace 1", `
		select action, count(*) from settlement.audit where actor = 'key:ana' and action like 'order.%'
		group by action order by action`)
}
