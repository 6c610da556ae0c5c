package console_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/settlement/book"
)

func TestOrderWhoseIDLooksLikeAPathIsFoundAndHeld(t *testing.T) {
	r := newRig(t, config.OIDC{})
	r.Submit(booktest.Order("A", "..", 1))
	ana := r.signIn("ana", keys.Operator)
	r.expect(200, "/order?id=..", "GET /search?q=..", "", "Cookie", ana)
	seen := r.versionOn("/order?payer=A&id=..", ana)
	held := r.expect(303, "", "POST /order", "action=hold&payer=A&id=..&reason=r"+seen, "Cookie", ana)
	r.expect(200, "HELD", "GET "+held.Header().Get("Location"), "", "Cookie", ana)
}

func TestProofDownloadsAsCSV(t *testing.T) {
	r := newRig(t, config.OIDC{})
	r.AtNoon()
	r.Submit(booktest.Order("A", "1", 1))
	r.expect(200, "A,BRL,0.00,0.01", "GET /proof?download=proof.csv", "", "Cookie", r.signIn("ana", keys.Auditor))
}

func TestPreviewOfReconcileSendsNothing(t *testing.T) {
	r := newRig(t, config.OIDC{})
	r.Submit(booktest.Order("A", "1", 1))
	r.CloseOffline()
	ana := r.signIn("ana", keys.Operator)
	r.expect(200, "would try to send 1 again", "POST /reconcile", "", "Cookie", ana)
	r.Expect("BATCHED", "select status from settlement.batches")
	r.expect(200, "Sent again: 1", "POST /reconcile", "run=", "Cookie", ana)
	r.Expect("PUBLISHED", "select status from settlement.batches")
}

func TestFourEyesNeedTwoIdentities(t *testing.T) {
	r := newRig(t, config.OIDC{}, func(s *book.Settings) {
		s.FourEyes = true
		s.ReleaseAbove = "1.00"
	})
	r.Submit(booktest.Order("A", "rejected", 1))
	r.CloseAndDeliver()
	r.Submit(booktest.Order("A", "small", 100), booktest.Order("A", "large", 101))
	r.Must(r.Do(book.Hold, "A", "small"))
	r.Must(r.Do(book.Hold, "A", "large"))
	// The book has no batch B-1, so that row opens a break.
	const statuses = "batch_id,status\nA-1,RJCT\nB-1,RJCT\n"
	bankKey := r.key(keys.Key{Name: "bank", Role: keys.Operator})
	r.expect(200, "", "POST /v1/bank/status", statuses, "Authorization", "Bearer "+bankKey)
	ana := r.signIn("ana", keys.Operator)
	rui := r.signIn("rui", keys.Operator)

	// An order that is not above the limit needs no second person.
	releaseSmall := "action=release&payer=A&id=small&reason=r" + r.versionOn("/order?payer=A&id=small", ana)
	r.expect(303, "", "POST /order", releaseSmall, "Cookie", ana)

	// A request ends with its key, so Ana's is the first again in the steps below.
	releaseLarge := "action=release&payer=A&id=large&reason=r" + r.versionOn("/order?payer=A&id=large", ana)
	r.expect(202, "", "POST /order", releaseLarge, "Cookie", r.signIn("leaver", keys.Operator))
	r.expect(200, "asked a second person for a release", "GET /order?payer=A&id=large", "", "Cookie", ana)
	r.revoke("leaver")

	const countDone = `
		select (select count(*) from settlement.orders where status = 'PENDING')
		     + (select count(resolved_at) from settlement.breaks)`
	done := 1
	for _, step := range []struct{ route, form string }{
		{"POST /order", releaseLarge},
		{"POST /order", "action=requeue&payer=A&id=rejected&reason=r" + r.versionOn("/order?payer=A&id=rejected", ana)},
		{"POST /breaks/1", "reason=r" + r.versionOn("/breaks/1", ana)},
	} {
		r.expect(202, "second person", step.route, step.form, "Cookie", ana)
		r.expect(202, "second person", step.route, step.form, "Cookie", ana)
		r.Expect(fmt.Sprint(done), countDone)
		r.expect(200, "</bdi> asks a second person", "GET /", "", "Cookie", rui)
		r.expect(303, "", step.route, step.form, "Cookie", rui)
		done++
		r.Expect(fmt.Sprint(done), countDone)
	}
}

func TestOrderPageOffersDecisionsUntilOneIsMade(t *testing.T) {
	r := newRig(t, config.OIDC{})
	r.Submit(booktest.Order("A", "1", 100))
	r.CloseOffline()
	r.MarkDelivered("A-1")
	bankKey := r.key(keys.Key{Name: "bank", Role: keys.Operator})
	const statuses = "batch_id,status,reason\nA-1,RJCT,AC04\n"
	r.expect(200, "", "POST /v1/bank/status", statuses, "Authorization", "Bearer "+bankKey)
	const page = "GET /order?payer=A&id=1"
	r.expect(200, "ask an admin", page, "", "Cookie", r.signIn("rui", keys.Operator))
	ana := r.signIn("ana", keys.Admin)
	r.expect(200, "AC04 (the account is closed)", "GET /orders?status=REJECTED", "", "Cookie", ana)
	r.expect(200, `name="action" value="close"`, page, "", "Cookie", ana)
	r.expect(200, `name="amount" value="1.00"`, page, "", "Cookie", ana)

	form := "payer=A&id=1&new_id=2&payee_account=22&reason=r" + r.versionOn("/order?payer=A&id=1", ana)
	done := r.expect(303, "", "POST /order/replace", form, "Cookie", ana)
	r.expect(200, `href="/order?id=1&amp;payer=A"`, "GET "+done.Header().Get("Location"), "", "Cookie", ana)
	old := r.expect(200, `href="/order?id=2&amp;payer=A"`, page, "", "Cookie", ana)
	if strings.Contains(old.Body.String(), `name="reason"`) {
		t.Fatal("a replaced order still has a form")
	}
	r.expect(200, "No rejected order waits", "GET /rejected", "", "Cookie", ana)
}
