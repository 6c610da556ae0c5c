package main

import (
	"path/filepath"
	"testing"

	"example.com/settlebatch/internal/dev/testkit"
)

func TestFileChangesOnlyTheBookSettingsThatItMentions(t *testing.T) {
	sh, f := newBookShell(t)
	sh = sh.with("SETTLEBATCH_KAFKA_BROKERS=")
	migrate := func(yaml string) { sh.expect(0, "", "migrate", "--config", sh.file("c.yaml", yaml)) }
	migrate("delivery: poll\nbatch: {max_orders: 7, max_bytes: 20000, max_total: '5000'}\n" +
		"reconcile: {required_groups: [a, b]}\n" +
		"four_eyes: {enabled: true, release_above: '9'}\nsigning: {key_file: k}")
	const others = "select settings - 'max_batch_total' from settlement.settings"
	const limit = "select settings -> 'max_batch_total' from settlement.settings"
	before := f.Text(others)

	migrate("shutdown_timeout: 25s")
	f.Expect(before, others)
	f.Expect("5000", limit)
	migrate(`batch: {max_total: ""}`)
	f.Expect(before, others)
	f.Expect("", limit)
	clash := sh.file("c.yaml", "kafka: {receipts_topic: "+f.Settings.Topic+"}")
	sh.expect(1, "must differ", "migrate", "--config", clash)
}

func TestServeThatIsRefusedChangesNoSetting(t *testing.T) {
	sh, f := newBookShell(t)
	f.Settings.FourEyes = true
	f.Must(f.Book.Configure(t.Context(), f.Settings))
	refuse := func(sh *shell, cause, yaml string) {
		t.Helper()
		sh.expect(2, cause, "serve", "--config", sh.file("c.yaml", "four_eyes: {enabled: false}\n"+yaml))
		f.Expect("true", "select settings -> 'four_eyes' from settlement.settings")
	}
	missing := filepath.Join(t.TempDir(), "missing")
	refuse(sh, "api.tls", "api: {tls: {cert_file: "+missing+", key_file: "+missing+"}}")
	refuse(sh, "signing.key_file", "signing: {key_file: "+missing+"}")
	refuse(sh, "retention.archive_dir", "retention: {keep: 90d, archive_dir: "+missing+"}")
	refuse(sh.with("SETTLEBATCH_WEBHOOK_SECRET=x"), "go together", "")
	refuse(sh.with("SETTLEBATCH_OIDC_CLIENT_SECRET_FILE="+missing), "OIDC_CLIENT_SECRET_FILE", "")
	refuse(sh.with("SETTLEBATCH_KAFKA_BROKERS="), "SETTLEBATCH_KAFKA_BROKERS", "")
}

func TestGroupsOwnDatabaseShowsItsBlockedPayersAndIsNotTakenForABook(t *testing.T) {
	sh := newShell(t).with("SETTLEBATCH_DATABASE_URL=" + testkit.EmptyDatabase(t))
	sh.expect(0, "", "migrate", "--inbox-only")
	sh.expect(0, "blocked in this inbox", "dead-letters", "list")
	sh.expect(1, "only a consumer's inbox", "status")
}
