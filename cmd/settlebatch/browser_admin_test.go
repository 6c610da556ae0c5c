//go:build long

package main

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
)

const auditedSettings = `four_eyes: {enabled: true, release_above: "10"}`

func TestBrowserAuditSaysWhatWasDecided(t *testing.T) {
	d := newDesk(t, auditedSettings).serve()
	withKey := func(name string) *shell {
		secret := d.sh.expect(0, "", "keys", "create", "--name", name, "--role", "operator", "--owner", name)
		return d.sh.with("SETTLEBATCH_API_KEY=" + strings.TrimSpace(secret))
	}
	ana, ben := withKey("ana"), withKey("ben")
	askAndApprove := func(args ...string) (request string) {
		request = regexp.MustCompile(`ap-\w+`).FindString(ana.expect(3, "WAITING", append(args, "--json")...))
		ben.expect(0, "", "approvals", "approve", request, "--reason", "agreed")
		return request
	}
	readStatement := func(name, amount string) {
		content := "date,amount,currency,reference\n2026-12-28,-" + amount + ",EUR,Bank fee\n"
		ana.expect(3, "", "bank", "statement", d.file(name, content))
	}

	longID := strings.Repeat("X", 64)
	d.Submit(booktest.Order("A", longID, 200000), booktest.Order("B", "B1", 500))
	ana.expect(0, "", "orders", "hold", "A", longID, "--reason", strings.Repeat("W", 140)+" <b>looks odd</b>")
	ana.expect(0, "", "orders", "bulk", "hold", "--payer", "B", "--reason", "month end")
	release := askAndApprove("orders", "release", "A", longID, "--reason", "checked")
	readStatement("monday.csv", "12.50")
	askAndApprove("breaks", "resolve", "1", "--as", "not-ours", "--reason", "a fee")
	withoutFourEyes := d.sh.settings(d.Fixture, "four_eyes: {enabled: false}", "every: 24h")
	askAndApprove("migrate", "--config", withoutFourEyes, "--reason", "audit is over")
	// With four eyes off, the key still gets the credit, also for what only the user at a shell may do.
	readStatement("tuesday.csv", "13.50")
	ana.expect(0, "", "keys", "create", "--name", "shop", "--role", "submitter", "--payer", "A")
	ana.expect(0, "", "close", "--reason", "early")
	d.Expect("key:ana key:ana, key:ben key:ben", `
		select distinct actor, person from settlement.audit
		where id > (select id from settlement.audit where subject = 'key:ben') order by 1`)
	d.signIn("cy", keys.Operator).press("Sign out")

	decisions := []string{
		"made the key ana, with the role operator for every payer",
		"Key ben approved request " + release + ", in which key ana asked for approval to release order " + longID,
		"Key ben resolved break 1 (unmatched, EUR -12.50) as not ours",
		"in which key ana asked for approval: Change the settings, weakening four_eyes.enabled",
		"Key ben turned four eyes off",
		"Key ana read the bank's statement tuesday.csv, which opened 1 break",
		"Key cy signed out of the console",
	}
	eva := d.signIn("eva", keys.Auditor).press("Audit").see(decisions...).see("<b>looks odd</b>").inspect("audit-busy")
	for _, decision := range decisions {
		d.sh.expect(0, decision, "audit")
	}
	eva.press("request " + release).see(longID).back().press("order " + longID).see("BRL 2,000.00").back()
	eva.press("break 1").see("12.50").back()

	eva.fill("Payer", "b").press("Filter").see("Key ana held 1 order for BRL 5.00, of payer B").seeNo(longID)
	eva.fill("Payer", "a").fill("Kind", "Approvals").fill("Who", "ben")
	expectAuditFile(t, eva.download("Download as CSV"), decisions[1])
	if workbook := eva.download("Download as a workbook"); workbook.name != "audit.xlsx" || len(workbook.content) == 0 {
		t.Errorf("the workbook is %s, of %d bytes", workbook.name, len(workbook.content))
	}
	eva.fill("To", "2020-01-31").press("Filter").see("No entry fits").inspect("audit-empty")
	eva.fill("Payer", "ACME Ltd").press("Filter").see("must be a code").seeNo("What was done").inspect("audit-trouble")

	d.Exec(`
		insert into settlement.audit (actor, action, subject, reason, detail)
		select 'key:ana', 'order.hold', 'order:C/' || n, 'number ' || n || '.', '{}' from generate_series(1, 101) n`)
	eva.open("/audit?payer=C").see("number 2.").seeNo("number 1.").press("Next page").see("number 1.").seeNo(longID)
}

// expectAuditFile expects one entry, whose sentence starts as given.
func expectAuditFile(t *testing.T, file download, sentence string) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(string(file.content), "\ufeff"))).ReadAll()
	if err != nil || len(rows) != 2 || !strings.HasPrefix(rows[1][slices.Index(rows[0], "sentence")], sentence) {
		t.Errorf("%s has %q: %v", file.name, rows, err)
	}
}

func TestBrowserAdminRevokesKeysAndEndsSessions(t *testing.T) {
	d := newDesk(t, auditedSettings).serve()
	root := d.signIn("root", keys.Admin)
	bensKey := d.key("ben", keys.Operator)
	signInAsBen := func() *tab { return d.newBrowser().open("/sign-in").fill("API key", bensKey).press("Sign in") }
	ben := signInAsBen().open("/keys").see("may not")
	benAtShell := d.sh.with("SETTLEBATCH_API_KEY=" + bensKey)
	d.Submit(booktest.Order("A", "1", 200000))
	benAtShell.expect(0, "", "orders", "hold", "A", "1", "--reason", "odd")
	benAtShell.expect(3, "", "orders", "release", "A", "1", "--reason", "fine")
	d.sh.expect(0, "", "keys", "create", "--name", strings.Repeat("k", 64), "--role", "submitter", "--may-cancel",
		"--payer", "A,B,C,D,E,F,G", "--owner", strings.Repeat("o", 140), "--expires-in", "90d")
	d.sh.expect(0, "", "keys", "create", "--name", "old shop", "--role", "submitter", "--expires-in", "1ms")
	d.sh.expect(0, "", "keys", "create", "--name", "script", "--role", "auditor")

	endSessions(d, root, ben)
	ben = signInAsBen()

	root.press("Keys").see("expired", "may cancel its own orders", "Ask the platform engineer")
	root.press("Revoke script")
	d.sh.expect(0, "", "keys", "set-owner", "script", "cy")
	root.fill("Reason", "unused").press("Revoke the key").see("this key has changed", "cy")
	d.Expect("0", "select count(revoked_at) from settlement.api_keys")

	root.press("Keep it").press("Revoke ben").see("It has 1 at the moment", "It has 1 waiting").inspect("keys-revoke")
	stale := root.secondTab()
	root.fill("Reason", "he has left").pressTwice("Revoke the key").see("Revoked the key ben").inspect("keys-busy")
	root.back().see("It was revoked on").seeNo("Revoke the key")
	stale.fill("Reason", "again").press("Revoke the key").see("Nothing was done", "It was revoked on")
	stale.inspect("keys-trouble")
	d.Expect("ben", "select name from settlement.api_keys where revoked_at is not null")
	d.Expect("key:root he has left operator",
		"select actor, reason, detail ->> 'role' from settlement.audit where action = 'key.revoke'")
	ben.open("/audit").see("API key")
	d.sh.expect(0, "the key that asked has been revoked", "approvals", "list", "--all", "--json")

	root.open("/keys").press("Revoke root").see("you will be signed out").fill("Reason", "done")
	root.press("Revoke the key").see("API key").open("/keys").see("API key")
}

// endSessions ends Ben's session by itself, and then those of a name.
func endSessions(d *desk, root, ben *tab) {
	const ended = "select subject, reason from settlement.audit where action = 'session.end' order by id"
	addSession := func(name string) {
		d.Exec(`
			insert into settlement.sessions (sha256, name, person, role, link, expires_at)
			values (gen_random_uuid()::text::bytea, $1, $1, 'auditor', false, now() + interval '1 h')`, "key:"+name)
	}
	_, _, err := keys.Create(d.t.Context(), d.Pool, keys.Key{Name: "cy laptop", Role: keys.Auditor, Owner: "Cy Sá"})
	d.Must(err)
	addSession("cy laptop")

	root.open("/sessions").see("This is you").unfold("End session 2").inspect("sessions-busy")
	stale := root.secondTab()
	root.fill("Reason", "laptop lost").pressTwice("End it").see("Ended the session of Key ben")
	root.back().seeNo("End session 2")
	stale.unfold("End session 2").fill("Reason", "again").press("End it").see("it has ended already")
	stale.inspect("sessions-trouble")
	d.Expect("session:2 laptop lost", ended)
	ben.open("/audit").see("API key")

	root.fill("Person", "nobody").press("Show their sessions").see("Nobody of that name").inspect("sessions-empty")
	root.fill("Person", "cy").press("Show their sessions").see("cy laptop")
	_, _, err = keys.Create(d.t.Context(), d.Pool, keys.Key{Name: "other", Role: keys.Auditor, Owner: "Cy Costa"})
	d.Must(err)
	addSession("other")
	root.fill("Reason", "left").press("End them all").see("Nothing was done", "Key other")
	d.Expect("session:2 laptop lost", ended)
	root.fill("Reason", "left").pressTwice("End them all").see("Ended 2 sessions")
	d.Expect("session:2 laptop lost, session:4 left, session:3 left", ended)
}
