package console_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement/book"
)

func (r rig) expectSignedOut(cookie string) {
	r.t.Helper()
	if answer := r.do("GET /", "", "Cookie", cookie); !sendsToSignIn(answer) {
		r.t.Fatalf("a session that should have ended gets %d", answer.Code)
	}
}

// listSessions reads every page, and gives each session's id, name and way in.
func (r rig) listSessions(bearer, query string) string {
	var lines []string
	for cursor := ""; ; {
		var page ops.SessionPage
		answer := r.expect(200, "", "GET /v1/sessions?limit=2"+query+cursor, "", "Authorization", bearer)
		r.Must(json.Unmarshal(answer.Body.Bytes(), &page))
		for _, s := range page.Sessions {
			lines = append(lines, fmt.Sprintf("%d %s %s", s.ID, s.Name, s.Through))
		}
		if page.Next == "" {
			return strings.Join(lines, ", ")
		}
		cursor = "&cursor=" + page.Next
	}
}

func TestAdminOfTheProviderEndsSessionsAloneButIsOnePersonUnderFourEyes(t *testing.T) {
	r := newProviderRig(t, func(s *book.Settings) { s.FourEyes = true })
	root := "Bearer " + r.key(keys.Key{Name: "root", Role: keys.Admin, Owner: "eva@example.com"})
	eva := r.signInAs(claims{"sub": "1", "email": "eva@example.com", "groups": "platform"})
	ana := claims{"sub": "2", "email": "ana@example.com", "groups": "treasury"}
	laptop, phone := r.signInAs(ana), r.signInAs(ana)
	anasKey := r.key(keys.Key{Name: "script", Role: keys.Operator, Owner: "ana@example.com"})
	byKey := cookies(r.do("POST /sign-in", "key="+anasKey))
	r.signIn("gone", keys.Auditor)
	r.revoke("gone")

	const ofAna = "4 key:script key, 3 oidc:ana@example.com provider, 2 oidc:ana@example.com provider"
	for query, want := range map[string]string{
		"":                        ofAna + ", 1 oidc:eva@example.com provider",
		"&person=Ana@Example.com": ofAna,
		"&person=key:script":      ofAna,
		"&person=nobody":          "",
	} {
		if got := r.listSessions(root, query); got != want {
			t.Errorf("the list of %q is %s", query, got)
		}
	}
	r.expectSignedOut(sessionCookie + "=2")
	limited := "Bearer " + r.key(keys.Key{Name: "limited", Role: keys.Admin, Payers: []string{"A"}})
	r.expect(403, "all payers", "POST /v1/sessions/2/end", `{"reason": "r"}`, "Authorization", limited)
	r.expect(403, "may not", "POST /sessions/1/end", "reason=r", "Cookie", laptop)

	r.expect(303, "", "POST /sessions/2/end", "reason=lost", "Cookie", eva)
	r.expectSignedOut(laptop)
	r.expect(200, "", "GET /", "", "Cookie", phone)
	r.expect(303, "", "POST /sessions/end", "person=ana@example.com&reason=left", "Cookie", eva)
	r.expectSignedOut(phone)
	r.expectSignedOut(byKey)

	r.Submit(booktest.Order("A", "1", 1))
	r.Must(r.Do(book.Hold, "A", "1"))
	const release = "POST /v1/orders/A/1/release"
	r.expect(409, "second person", release, `{"reason": "r"}`, "Authorization", root)
	r.expect(202, "second person", "POST /order", r.releaseForm(), "Cookie", eva)

	r.expect(303, "", "POST /sign-out", "", "Cookie", eva)
	r.Expect("session.end session:2 lost, session.end session:4 left, session.end session:3 left, "+
		"console.sign_out session:1", `
		select concat_ws(' ', action, subject, nullif(reason, '')) from settlement.audit
		where subject like 'session:%' and actor = 'oidc:eva@example.com' order by id`)
}

func (r rig) releaseForm() string {
	order, err := lookup.FindOrder(r.t.Context(), r.Pool, "A", "1")
	r.Must(err)
	return "action=release&payer=A&id=1&reason=r&version=" + order.Version
}

func TestSessionEndsAfterAnIdleHourAndAfterTwelveInAll(t *testing.T) {
	r := newRig(t, config.OIDC{})
	pass := func(minutes int) {
		r.Exec(`
			update settlement.sessions
			set started_at = started_at - span, last_seen_at = last_seen_at - span, expires_at = expires_at - span
			from make_interval(mins => $1) span`, minutes)
	}
	busy, idle := r.signIn("ana", keys.Operator), r.signIn("ben", keys.Operator)
	pass(55)
	r.expect(200, "", "GET /audit", "", "Cookie", busy)
	pass(6)
	r.expectSignedOut(idle)
	for range 13 {
		pass(50)
		r.expect(200, "", "GET /audit", "", "Cookie", busy)
	}
	// It is 11 hours and 51 minutes old. The first release goes by this column alone.
	r.Expect("12:00:00", "select (expires_at - started_at)::text from settlement.sessions where name = 'key:ana'")
	pass(10)
	r.expectSignedOut(busy)
}
