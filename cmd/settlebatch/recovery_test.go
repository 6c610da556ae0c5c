package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/settlement"
)

func awaitReceipts(t *testing.T, f *booktest.Fixture, n int) {
	t.Helper()
	testkit.Eventually(t, "the receipts", func() bool { return len(f.Records(f.Settings.ReceiptsTopic)) >= n })
}

func expectNoFile(t *testing.T, out string) {
	t.Helper()
	if files, err := filepath.Glob(filepath.Join(out, "*.csv")); len(files) > 0 || err != nil {
		t.Fatalf("a second file appeared: %v, %v", files, err)
	}
}

func TestBatchDeliveredByHandIsADuplicateOnTheTopic(t *testing.T) {
	sh, f := newBookShell(t)
	out, group := t.TempDir(), f.Settings.RequiredGroups[0]
	f.Submit(booktest.Orders("A", "x", 3)...)
	f.CloseOffline()
	offline := sh.with("SETTLEBATCH_KAFKA_BROKERS=", "SETTLEBATCH_REDIS_URL=")
	deliver := []string{"batches", "deliver", "a-1", "--out", out, "--reason", "Kafka is down", "--group"}
	offline.expect(1, "is its name right?", append(deliver, "typo")...)
	offline.expect(0, "Wrote A-1", append(deliver, group)...)
	f.Must(os.Remove(filepath.Join(out, "A-1.csv")))
	offline.expect(0, "no second file", append(deliver, group)...)
	f.Expect("CONSUMED", "select status from settlement.batches")
	f.Expect("Kafka is down", "select distinct reason from settlement.audit where action = 'batch.deliver'")

	sh.expect(0, "re-published", "reconcile")
	sh.start("consume", "--out", out, "--group", group, "--from", "earliest")
	awaitReceipts(t, f, 1)
	expectNoFile(t, out)
}

func TestDeadLetterIsListedAndReplayed(t *testing.T) {
	sh, f := newBookShell(t)
	inTheWay := sh.file("A-1.csv", "something else")
	f.Submit(booktest.Orders("A", "x", 3)...)
	f.Close()
	sh.with("SETTLEBATCH_CONFIG="+sh.file("c.yaml", "consumer: {max_attempts: 1}")).
		start("consume", "--out", filepath.Dir(inTheWay), "--group", f.Settings.RequiredGroups[0], "--from", "earliest")
	awaitReceipts(t, f, 1)
	sh.expect(3, "a different file is in the way", "dead-letters", "list")
	sh.expect(3, "dead-lettered by", "reconcile")
	reader := newReader(sh, f)
	reader.expectSame("dead_letters", "/v1/dead-letters", 3, "dead-letters", "list")
	reader.expectSame("batches", "/v1/reconcile", 3, "reconcile", "--dry-run")
	f.Expect("2", "select count(*) from settlement.audit where action = 'reconcile.run'") // Those of the command.
	sh.expect(1, "no open dead letter", "dead-letters", "replay", "A-2")

	f.Must(os.Remove(inTheWay))
	sh.expect(0, "re-published", "dead-letters", "replay", "--all")
	awaitReceipts(t, f, 2)
	sh.expect(0, "0 dead letters are open", "dead-letters", "list")
	sh.expect(0, "resolved", "dead-letters", "list", "--all")
	reader.expectSame("dead_letters", "/v1/dead-letters?all=true", 0, "dead-letters", "list", "--all")
	if open := reader.get("/v1/dead-letters")["dead_letters"].([]any); len(open) > 0 {
		t.Errorf("the API still lists %v", open)
	}
	f.Expect("CONSUMED", "select status from settlement.batches")
}

func TestListAndReplayAgreeAboutAConflict(t *testing.T) {
	sh, f := newBookShell(t)
	group := f.Settings.RequiredGroups[0]
	f.Submit(booktest.Order("A", "1", 1))
	f.Close()
	sh.start("consume", "--out", t.TempDir(), "--group", group, "--from", "earliest")
	awaitReceipts(t, f, 1)

	altered := f.Batches()[0]
	altered.Orders[0].Payee = "Somebody else"
	value := altered.Encode()
	producer := kafka.NewProducer(f.Cluster())
	defer producer.Close()
	f.Must(producer.Send(t.Context(), kafka.BatchMessage(
		f.Settings.Topic, settlement.BatchSchema, altered.Source, "A", "A-1", settlement.Digest(value), value)))
	awaitReceipts(t, f, 2)

	for _, command := range [][]string{{"dead-letters", "list"}, {"dead-letters", "replay", "--all"}} {
		out := sh.expect(3, "1 dead letter is open", command...)
		if !strings.Contains(out, "dead-letters release A --group "+group) || strings.Contains(out, "replay --all") {
			t.Errorf("%v gives the wrong advice:\n%s", command, out)
		}
	}
	sh.expect(3, `"needs_person": true`, "dead-letters", "replay", "--all", "--json")
	newReader(sh, f).expectSame("holds", "/v1/dead-letters", 3, "dead-letters", "list")
	sh.expect(1, "a replay can't help A-1", "dead-letters", "replay", "A-1")

	sh.expect(0, "Released A", "dead-letters", "release", "A", "--group", group, "--reason", "a forged copy")
	sh.expect(0, "0 dead letters are open", "dead-letters", "list")
	sh.expect(0, "No dead letter is open", "dead-letters", "replay", "--all")
}

func TestNormalBuildHasNoCrashPoints(t *testing.T) {
	t.Parallel()
	const crashpoint = "../../internal/infra/crashpoint"
	files, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.GoFiles}}", crashpoint).Output()
	if err != nil || !bytes.Equal(files, []byte("[crashpoint.go]\n")) {
		t.Fatalf("a normal build has %s, %v", files, err)
	}
}
