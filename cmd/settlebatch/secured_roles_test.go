//go:build secured

package main

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/IBM/sarama"
	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/sftptest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

const narrowSettings = `
kafka:
  topic: narrow.batches
  receipts_topic: narrow.receipts
  dead_letter_topic: narrow.dead
  events_topic: narrow.events
  partitions: 1
  tls: {ca_file: %s, cert_file: %[1]s, key_file: %[1]s}
  sasl: {mechanism: SCRAM-SHA-512}
redis: {tls: {ca_file: %[1]s, cert_file: %[1]s, key_file: %[1]s}}
reconcile: {required_groups: [files]}
schedules:
  - {name: default, timezone: UTC, cutoffs: ["0 0 29 2 *"]}
  - {name: direct, timezone: UTC, cutoffs: ["0 0 29 2 *"], paying_group: acme, required_groups: [acme]}
controls: {hold_above: {BRL: "1000"}, duplicates_within: 1d}
`

// narrowFlow is a book's whole life, with each process on the rights of its own duty.
type narrowFlow struct {
	*platform
	settings, out string
	bank          *sftptest.Bank
	adminKey      string
	// stops end the processes that are running.
	stopServe, stopConsume, stopGateway func()
}

func flowOnLeastPrivileges(s *secured) {
	t := s.t
	f := &narrowFlow{platform: newPlatform(s), out: t.TempDir(), bank: sftptest.NewBank(t)}
	f.settings = fmt.Sprintf(narrowSettings, s.pem) +
		f.bank.Settings("acme", f.bank.Address, t.TempDir(),
			"format: csv", "download_dir: out", "poll_every: 200ms", "stable_for: 0s")
	f.shell = f.with("SETTLEBATCH_CONFIG=" + f.file("settings.yaml", f.settings))

	f.setUp()
	heardOfSettlement := f.addWebhook()
	f.submitByEveryRoute()
	f.deadLetterAndReplay()
	f.payThroughTheGateway()
	f.readTheBanksFiles()
	f.readByHTTP()
	testkit.Eventually(t, "the webhook to hear of a settled order", heardOfSettlement.Load)
	f.Await("true", "select number > 0 from settlement.event_readers where name like '%narrow.events'")
	f.nothingWasRefused()
	f.everyDoctorIsContent()
	f.takeRightsAway()
	f.pruneAndAudit()
}

func (f *narrowFlow) setUp() {
	owner := f.as("migrate")
	owner.expect(1, "the Kafka user needs Create on topic narrow.batches", "migrate")
	f.grantInKafka()
	f.grantInRedis()
	f.grantInPostgreSQL()
	owner.expect(0, "Created the topics", "migrate")
	f.adminKey = owner.key("root", "admin")
	f.as("serve").expect(1, "may only serve", "keys", "create", "--name", "mine", "--role", "admin")

	f.stopServe = f.run(f.as("serve"), "serve", "--listen", f.site)
	f.stopGateway = f.run(f.as("gateway"), "gateway", "--bank", "acme")
	f.awaitPage(f.browser, "http://"+f.site+"/metrics", `settlebatch_dependency_up{dependency="kafka"} 1`)
}

func (f *narrowFlow) consume(sh *shell) {
	f.stopConsume = f.run(sh, "consume", "--out", f.out, "--group", "files", "--from", "earliest")
}

func (f *narrowFlow) addWebhook() (heardOfSettlement *atomic.Bool) {
	heardOfSettlement = new(atomic.Bool)
	shop := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte("order.settled")) {
			heardOfSettlement.Store(true)
		}
	}))
	f.t.Cleanup(shop.Close)
	f.request(http.StatusCreated, f.adminKey, "POST", "/v1/webhooks",
		`{"name": "shop", "url": "`+shop.URL+`", "types": ["order.settled"]}`)
	return heardOfSettlement
}

func (f *narrowFlow) submitTx(order settlement.Order) error {
	ctx := f.t.Context()
	return pgx.BeginFunc(ctx, f.PoolOf(f.logins["submit"]), func(tx pgx.Tx) error {
		_, err := book.SubmitTx(ctx, tx, order)
		return err
	})
}

func (f *narrowFlow) submitByEveryRoute() {
	var bulk []string
	for i := range 250 { // So many are stored by COPY.
		const order = `{"id": "%d", "payer": "A", "payee": "P%[1]d", "amount": "1", "currency": "BRL"}`
		bulk = append(bulk, fmt.Sprintf(order, i))
	}
	f.request(http.StatusCreated, f.adminKey, "POST", "/v1/orders/bulk", `{"orders": [`+strings.Join(bulk, ",")+`]}`)
	f.request(http.StatusCreated, f.adminKey, "POST", "/v1/orders",
		`{"id": "1", "payer": "B", "payee": "P", "amount": "2", "currency": "BRL", "schedule": "direct"}`)
	f.as("operate").expect(0, "Stored 1 order", "import",
		f.file("o.csv", "id,payer,payee,amount,currency\nf,A,Q,3,BRL\n"))

	f.Must(f.submitTx(booktest.Order("SHOP", "large", 2000_00)))
	if err := f.submitTx(booktest.Order("A", "theirs", 1)); !strings.Contains(fmt.Sprint(err), "may submit for") {
		f.t.Fatalf("another payer's order: got %v", err)
	}
	f.Expect("SHOP large", "select payer, id from settlement.orders where status = 'HELD'")
	f.as("operate").expect(0, "is now PENDING", "orders", "release", "SHOP", "large", "--reason", "checked")
}

// A consumer that wants signatures gives every batch up.
func (f *narrowFlow) deadLetterAndReplay() {
	der, err := x509.MarshalPKIXPublicKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public())
	strict := f.settings + "signing: {trusted_key_files: [" + f.pemFile("PUBLIC KEY", der, err) + "]}\n"
	f.consume(f.as("consume").with("SETTLEBATCH_CONFIG=" + f.file("strict.yaml", strict)))
	f.as("operate").expect(0, "", "close", "--reason", "r")
	f.Await("2", "select count(*) from settlement.receipts where not confirms")
	f.stopConsume()

	f.consume(f.as("consume"))
	f.as("operate").expect(0, "", "dead-letters", "replay", "A-1", "SHOP-1")
	f.Await("A-1 CONSUMED, SHOP-1 CONSUMED", "select id, status from settlement.batches order by id")
	f.as("operate").expect(0, "re-published", "reconcile", "--batch", "A-1")
	if file := f.awaitFile(filepath.Join(f.out, "SHOP-1.csv")); !strings.Contains(file, "2000.00") {
		f.t.Fatalf("the file has %s", file)
	}
	// Redis is told just after the commit, and before the receipt.
	f.Must(f.redisAdmin.Do(f.shell.t.Context(), "select", 1).Err())
	digest := f.Text("select sha256 from settlement.batches where id = 'A-1'")
	f.awaitReply(f.redisAdmin, "done", "get", "dedup:files:"+digest)
}

func (f *narrowFlow) payThroughTheGateway() {
	f.as("operate").expect(0, "", "close", "--schedule", "direct", "--reason", "r")
	f.Await("CONSUMED", "select status from settlement.batches where id = 'B-1'")
	f.bank.Offer("status.csv", "batch_id,status\nB-1,paid\n")
	f.Await("SETTLED", "select status from settlement.batches where id = 'B-1'")
}

func (f *narrowFlow) readTheBanksFiles() {
	finance := f.as("operate")
	finance.expect(0, "Settled 251", "bank", "status",
		f.file("s.csv", "batch_id,order_id,status\nA-1,,paid\nSHOP-1,large,RJCT\n"))
	finance.expect(0, "is now PENDING", "orders", "requeue", "SHOP", "large", "--reason", "again")
	finance.expect(3, "", "bank", "status", f.file("unknown.csv", "batch_id,status\nA-9,paid\n"))
	finance.expect(0, "", "breaks", "resolve", "1", "--reason", "not ours")
	finance.expect(0, "on every line", "report")
}

func (f *narrowFlow) readByHTTP() {
	for _, path := range strings.Fields(`status verify doctor settings clock keys participants reconcile restore
		dead-letters gateway/uploads gateway/files orders orders?status=PENDING batches breaks runs approvals audit
		events webhooks sessions`) {
		f.request(http.StatusOK, f.adminKey, "GET", "/v1/"+path, "")
	}
	f.request(http.StatusOK, "", "POST", "/sign-in", "key="+f.adminKey)
	for _, path := range strings.Fields(`batches batches/A-1 orders order?payer=SHOP&id=large breaks dead-letters proof
		audit sessions`) {
		if page := f.request(http.StatusOK, "", "GET", "/"+path, ""); !strings.Contains(page, "/sign-out") {
			f.t.Fatalf("not signed in at /%s: %s", path, page)
		}
	}
}

// A process goes on after some refusals, with only a warning.
func (f *narrowFlow) nothingWasRefused() {
	refusal := regexp.MustCompile(`(?i).*(42501|may not|lacks|NOPERM|authoriz).*`)
	if line := refusal.FindString(f.logged()); line != "" {
		f.t.Error(line)
	}
}

// The tests' PostgreSQL has fsync off, so doctor fails for that.
func (f *narrowFlow) everyDoctorIsContent() {
	// The owner's checks every role in PostgreSQL.
	for duty, wantChecks := range map[string]int{"migrate": 14, "serve": 4, "consume": 6, "gateway": 6, "audit": 2} {
		found, _ := f.as(duty).command(f.shell.t.Context(), []string{"doctor", "--group", "files"}).Output()
		text := string(found)
		if strings.Count(text, "ok    rights that") != wantChecks || strings.Contains(text, "permission denied") {
			f.t.Errorf("doctor as %s:\n%s", duty, text)
		}
	}
	f.as("migrate").expect(3, "doesn't need: all, as it is a superuser or can act as the tables' owner",
		"doctor", "--as", "serve")
}

func (f *narrowFlow) takeRightsAway() {
	t := f.t
	serve, consume := f.logins["serve"].Name, f.logins["consume"].Name
	f.Exec(fmt.Sprintf("revoke insert on settlement.order_records from %q", serve))
	const order = `{"id": "2", "payer": "B", "payee": "P", "amount": "5", "currency": "BRL"}`
	answer := f.request(http.StatusInternalServerError, f.adminKey, "POST", "/v1/orders", order)
	if !strings.Contains(answer, "missing_right") {
		t.Errorf("with no right to insert: %s", answer)
	}
	f.as("serve").expect(3, "lacks: INSERT on table settlement.order_records", "doctor")
	f.as("migrate").expect(0, "Granted", "roles", "apply", "--serve", serve)
	f.request(http.StatusCreated, f.adminKey, "POST", "/v1/orders", order)
	f.stopServe()
	f.stopGateway()
	f.stopConsume()

	f.revokeInKafka("operate", sarama.AclOperationWrite, sarama.AclResourceTopic, "Write on topic narrow.batches")
	f.as("operate").expect(3, "needs Write on topic narrow.batches", "close", "--reason", "r")

	f.Must(f.redisAdmin.Do(t.Context(), "acl", "setuser", consume, "-set").Err())
	f.as("consume").expect(3, "the Redis user lacks: set on dedup:files:*", "doctor", "--group", "files")
	f.consume(f.as("consume"))
	f.as("prune").expect(0, "re-published", "reconcile", "--batch", "B-2", "--batch", "SHOP-2")
	f.awaitLog("GET, SET, DEL, EVAL and EVALSHA on dedup:files:*")
	f.revokeInKafka("consume", sarama.AclOperationRead, sarama.AclResourceGroup, "Read on group files")
	f.awaitLog("needs Read on group files")
	f.stopConsume()
}

func (f *narrowFlow) pruneAndAudit() {
	f.PassDay()
	prune := []string{"prune", "--older-than", "0s", "--archive-dir", f.t.TempDir()}
	f.as("operate").expect(1, "may only operate", prune...)
	f.as("prune").expect(0, "", prune...)
	f.Expect("A-1, B-1, SHOP-1", "select id from settlement.batches where pruned_at is not null order by id")
	f.as("audit").expect(0, "0 differences", "verify")
	f.as("audit").expect(0, "role.grant", "audit")
}
