package console_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/settlement/book"
)

func TestFormIsCarriedOutOnceAndItsAnswerStaysWithItsSession(t *testing.T) {
	r := newRig(t, config.OIDC{})
	r.Submit(booktest.Order("A", "1", 100))
	r.CloseOffline()
	r.Submit(booktest.Order("A", "2", 100))
	ana := r.signIn("ana", keys.Operator)
	rui := r.signIn("rui", keys.Operator)

	// Reconcile has no version, so only the token keeps it from running, and being audited, at every click.
	var clicks sync.WaitGroup
	addresses := make([]string, 5)
	for i := range addresses {
		clicks.Go(func() {
			addresses[i] = r.do("POST /reconcile", "run=&once=T", "Cookie", ana).Header().Get("Location")
		})
	}
	clicks.Wait()
	for _, address := range addresses {
		if !strings.HasPrefix(address, "/answers/") || address != addresses[0] {
			t.Fatalf("five clicks were answered with %q", addresses)
		}
	}
	r.expect(200, "Sent again: 1", "GET "+addresses[0], "", "Cookie", ana)
	r.expect(404, "No longer here", "GET "+addresses[0], "", "Cookie", rui)
	r.Expect("0", "select count(*) from settlement.session_items where position('Sent again' in content) > 0")

	// A refusal keeps its status, and doesn't use the token up.
	hold := "once=U&action=hold&payer=A&id=2" + r.versionOn("/order?payer=A&id=2", ana)
	refused := r.expect(303, "", "POST /order", hold+"&reason=+", "Cookie", ana)
	r.expect(422, "blank", "GET "+refused.Header().Get("Location"), "", "Cookie", ana)
	r.expect(303, "", "POST /order", hold+"&reason=r", "Cookie", ana)
	r.Must(r.Do(book.Release, "A", "2"))
	r.expect(303, "", "POST /order", hold+"&reason=r", "Cookie", ana)
	r.Expect("PENDING", "select status from settlement.orders where id = '2'")

	r.expect(303, "", "POST /sign-out", "", "Cookie", ana)
	r.Expect("0", "select count(*) from settlement.session_items")
}

func TestSigningInLeadsBackOnlyToThisSite(t *testing.T) {
	r := newRig(t, config.OIDC{})
	key := r.key(keys.Key{Name: "ana", Role: keys.Auditor})
	for next, want := range map[string]string{
		"/proof%3Fdate=2026-12-28": "/proof?date=2026-12-28",
		"//other.example":          "/",
		"/%5Cother.example":        "/",
		"/%09/other.example":       "/",
		"/./%5Cother.example":      "/",
		"https://other.example/":   "/",
		"/sign-out":                "/",
	} {
		answer := r.expect(http.StatusSeeOther, "", "POST /sign-in", "key="+key+"&next="+next)
		if got := answer.Header().Get("Location"); got != want {
			t.Errorf("next=%s leads to %s, not %s", next, got, want)
		}
	}
}
