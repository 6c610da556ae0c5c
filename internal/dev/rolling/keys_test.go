//go:build crashpoints

package rolling

import (
	"net/http"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
)

func seesAKeyThatMayCancelAsASubmitter(t *testing.T, binary string) {
	s := controlledSite{site: site{Fixture: booktest.New(t), t: t, binary: binary}}
	_, key, err := keys.Create(t.Context(), s.Pool, keys.Key{Name: "shop", Role: keys.Submitter, MayCancel: true})
	s.Must(err)
	orders := s.serve() + "/v1/orders"

	const order = `{"id": "x", "payer": "A", "payee": "Ana", "amount": "1", "currency": "EUR"}`
	if status := s.post(orders, key, order); status != http.StatusCreated {
		t.Fatalf("the order gives %d", status)
	}
	for _, action := range []string{"cancel", "hold", "release", "requeue"} {
		if status := s.post(orders+"/A/x/"+action, key, `{"reason": "why"}`); status != http.StatusForbidden {
			t.Errorf("%s gives %d", action, status)
		}
	}
	s.succeeds("keys", "create", "--name", "old", "--role", "submitter")
	s.Expect("old false, shop true", "select name, may_cancel from settlement.api_keys order by name")
}
