package console_test

import (
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/dev/booktest"
)

func TestResolutionIsPreviewedAndCanBeCorrected(t *testing.T) {
	r := newRig(t, config.OIDC{})
	r.Submit(booktest.Order("A", "x", 100))
	r.CloseAndDeliver()
	r.ReadFromBank("amount,reference\n-1.00,<b>no reference</b>")
	cookie := r.signIn("ann", keys.Operator)
	expect := func(status int, text, route, form string) {
		t.Helper()
		if form != "" {
			form += r.versionOn("/breaks/1", cookie)
		}
		r.expect(status, text, route, form, "Cookie", cookie)
	}
	const status = "select status from settlement.orders"

	expect(200, "All of it, BRL 1.00, is unaccounted for.", "GET /breaks/1", "")
	expect(200, "&lt;b&gt;no reference", "GET /breaks", "")
	expect(303, "", "POST /breaks/1", "reason=unread")
	expect(200, "Open breaks: 0", "GET /breaks", "")
	expect(200, "from being paid again: 1", "GET /breaks?blocking", "")

	expect(200, "It would settle 1 order, BRL 1.00 in all.", "POST /breaks/1", "order_id=x&reason=r&preview=")
	r.Expect("CONSUMED", status)
	expect(303, "", "POST /breaks/1", "order_id=x&reason=r")
	r.Expect("SETTLED", status)
	expect(200, "Resolved as assigned by key:ann", "GET /breaks/1", "")

	expect(409, "resolved already", "POST /breaks/1", "as=NOT_OURS&reason=r")
	expect(200, `name="correct"`, "POST /breaks/1", "as=NOT_OURS&reason=r&correct=&preview=")
	expect(303, "", "POST /breaks/1", "as=NOT_OURS&reason=r&correct=")
	r.Expect("CONSUMED", status)

	for _, filter := range []string{"show=some", "kind=odd", "payer=A+Ltd", "open_on=soon", "file=x", "cursor=x"} {
		expect(422, "Clear the filter", "GET /breaks?"+filter, "")
	}
}
