package console_test

import (
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/dev/booktest"
)

func TestOrdersDetailsAreShownAsTextAndCanBeCorrected(t *testing.T) {
	r := newRig(t, config.OIDC{})
	r.Submit(booktest.Detailed("A", "1", 1))
	r.CloseAndDeliver()
	r.ReadFromBank("batch_id,order_id,status\nA-1,,RJCT")
	ana := r.signIn("ana", keys.Admin)
	r.expect(200, "&lt;&amp;&gt;, 08001 Zürich, CH", "GET /order?payer=A&id=1", "", "Cookie", ana)
	form := "payer=A&id=1&new_id=2&payee_town=Bern&purpose=&reason=r" + r.versionOn("/order?payer=A&id=1", ana)
	r.expect(303, "", "POST /order/replace", form, "Cookie", ana)
	r.Expect("Bern CH ", "select payee_town, payee_country, purpose from settlement.orders where id = '2'")
}
