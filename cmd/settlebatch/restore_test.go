//go:build long

package main

import (
	"encoding/json"
	"fmt"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/settlement/book"
)

func TestRestoredBookAndInboxWriteNoFileAgain(t *testing.T) {
	r := newRestoreRig(t)
	backup := r.Backup()
	r.pay("A-2")
	r.restore(backup)

	r.sh.expect(3, "BATCHED", "close", "--reason", "the order looks pending")
	r.sh.expect(3, "1 payer is frozen", "status")
	r.sh.expect(3, "on the topic, but not in the book", "reconcile")
	r.sh.expect(3, "A-2", "restore", "check")
	r.takeBack(0, "Unfroze 1 payer, and gave the inbox back 1 row.")
	r.Expect("1 CONSUMED A-1, 2 CONSUMED A-2", ordersAndBatches)
	r.sh.expect(0, "Nothing needs a person.", "status")

	r.consume()
	r.sh.expect(0, "re-published", "reconcile", "--batch", "A-2")
	awaitReceipts(t, r.Fixture, 3)
	expectNoFile(t, r.out)
	r.takeBack(0, "Consumers of group "+r.group+" are running")
}

func TestTakeBackHoldsAnOrderThatWasCancelledAfterTheBackup(t *testing.T) {
	r := newRestoreRig(t)
	r.Submit(booktest.Order("A", "3", 3))
	backup := r.Backup()
	r.Must(r.Do(book.Cancel, "A", "3"))
	r.pay("A-2")
	r.restore(backup)
	r.Submit(booktest.Order("A", "4", 4))

	r.takeBack(3, "Held, as a later batch of A left them out: 3")
	r.Close()
	r.Expect("1 CONSUMED A-1, 2 CONSUMED A-2, 3 HELD null, 4 PUBLISHED A-3", ordersAndBatches)
}

func TestBatchThatOnlyAReceiptTellsOfKeepsItsPayerFrozen(t *testing.T) {
	r := newRestoreRig(t)
	backup := r.Backup()
	r.pay("A-2")
	r.remakeTopic(r.Settings.Topic)
	r.restore(backup)

	r.takeBack(3, "batch A-2 was delivered, with 1 order for 0.02, but its message is on no topic")
	r.Close()
	r.Expect("1 CONSUMED A-1, 2 PENDING null", ordersAndBatches)
	r.sh.expect(3, "only a receipt", "restore", "check")
	newReader(r.sh, r.Fixture).expectSame("unknown_batches", "/v1/restore", 3, "restore", "check")
	r.sh.expect(3, "1 batch is known to Kafka but not to the book", "restore", "check")
	r.takeBack(3, "1. Deal with each payer that is still frozen")
}

func TestTakeBackReadsATopicThatWasNamedAfterTheBackup(t *testing.T) {
	r := newRestoreRig(t)
	backups := []*booktest.Fixture{r.Backup(), r.Backup()}
	r.sh.expect(0, "", "reconcile")
	r.Settings.Topic += ".renamed"
	r.createTopic(r.Settings.Topic)
	r.Must(r.Book.Configure(t.Context(), r.Settings))
	renamed := r.Settings.Topic
	r.pay("A-2")

	r.restore(backups[0])
	r.takeBack(3, "pass --topic")
	r.takeBack(1, "topic mistyped is missing", "--topic", "mistyped")
	r.takeBack(0, "Unfroze 1 payer", "--topic", renamed)
	r.Expect("1 CONSUMED A-1, 2 CONSUMED A-2", ordersAndBatches)

	r.restore(backups[1])
	today := r.sh.file("new.yaml", "kafka: {topic: "+renamed+"}")
	r.takeBack(0, "Unfroze 1 payer", "--config", today)
	r.Expect("1 CONSUMED A-1, 2 CONSUMED A-2", ordersAndBatches)
	// Otherwise consume would wait on the old topic, while serve moved on to the new one.
	r.takeBack(0, "Run `settlebatch migrate` with today's settings file", "--config", today)
}

func TestFileWithNoReceiptIsListedAndNotWrittenAgainOnceItIsKnownToBeDelivered(t *testing.T) {
	r := newRestoreRig(t)
	r.sh.expect(0, "", "reconcile")
	backup := r.Backup()
	r.pay("A-2")
	r.remakeTopic(r.Settings.ReceiptsTopic)
	r.restore(backup)

	var result struct {
		Unconfirmed []map[string]string `json:"unconfirmed_files"`
	}
	r.Must(json.Unmarshal([]byte(r.takeBack(0, "Kafka has deleted receipts", "--json")), &result))
	if got := fmt.Sprint(result.Unconfirmed); got != "[map[batch_id:A-2 group:"+r.group+"]]" {
		t.Fatalf("the files in doubt are %s", got)
	}
	r.takeBack(0, "settlebatch restore delivered")

	delivered := []string{"restore", "delivered", "--reason", "the gateway has it", "--group"}
	r.sh.expect(1, `batch "A-3" is not one of the files in doubt`, append(delivered, r.group, "A-2", "A-3")...)
	r.sh.expect(1, "not one of the files in doubt", append(delivered, "mistyped", "A-2")...)
	r.sh.expect(0, "1 batch", append(delivered, r.group, "a-2")...)
	r.Expect("batch:A-2", "select subject from settlement.audit where action = 'batch.mark_delivered'")

	r.consume()
	r.sh.expect(0, "re-published", "reconcile", "--batch", "A-2")
	awaitReceipts(t, r.Fixture, 1)
	expectNoFile(t, r.out)
}

// reuseBatchID pays A-2, loses a topic and restores. The book then makes an A-2 with an order that was never paid.
func (r *restoreRig) reuseBatchID(lostTopic string) {
	backup := r.Backup()
	r.pay("A-2")
	r.remakeTopic(lostTopic)
	r.restore(backup)
	r.Submit(booktest.Order("A", "3", 3))
	r.Close()
}

func (r *restoreRig) expectThatFileNameIsNoProof() {
	r.takeBack(0, "Another batch has gone out as A-2")
	delivered := []string{"restore", "delivered", "A-2", "--group", r.group, "--reason", "the gateway has it"}
	r.sh.expect(1, "another batch has gone out as A-2", delivered...)
	r.Expect("0", "select count(*) from settlement_consumer.inbox where batch_id = 'A-2'")
	r.sh.expect(0, "Marked 1 batch", append(delivered, "--orders-compared")...)
}

func TestFileNameIsNoProofIfAReceiptTellsOfAnotherBatchWithThatID(t *testing.T) {
	r := newRestoreRig(t)
	r.reuseBatchID(r.Settings.Topic)
	r.expectThatFileNameIsNoProof()
}

func TestFileNameIsNoProofIfADismissedBatchHadThatID(t *testing.T) {
	r := newRestoreRig(t)
	r.reuseBatchID(r.Settings.ReceiptsTopic)
	var check struct {
		Unknown []struct{ SHA256 string } `json:"unknown_batches"`
	}
	r.Must(json.Unmarshal([]byte(r.sh.expect(3, "A-2", "restore", "check", "--json")), &check))
	r.sh.expect(0, "", "restore", "dismiss", check.Unknown[0].SHA256, "--reason", "another writer's")
	r.expectThatFileNameIsNoProof()
}

func TestTakeBackNamesAHandlerWhoseTablesWentBackToo(t *testing.T) {
	r := newRestoreRig(t)
	backup := r.Backup()
	r.pay("A-2")
	r.restore(backup)
	// A group with no folder is one whose handler writes to the database.
	r.Exec("delete from settlement_consumer.folders")

	r.takeBack(0, "Group "+r.group+" has lost the effect of 1 batch")
	r.takeBack(0, "Repeat what was done to webhook endpoints")
}

func TestGroupThatBeganAfterTheBackupWritesNoFileAgain(t *testing.T) {
	sh, f := newBookShell(t)
	r := &restoreRig{Fixture: f, t: t, sh: sh, out: t.TempDir(), group: f.Settings.RequiredGroups[0]}
	r.Submit(booktest.Order("A", "1", 1))
	backup := r.Backup()
	r.pay("A-1")
	r.restore(backup)
	r.takeBack(0, "Unfroze 1 payer")

	r.out = t.TempDir() // The restored database doesn't know the old folder.
	r.consume()
	r.sh.expect(0, "re-published", "reconcile", "--batch", "A-1")
	awaitReceipts(t, r.Fixture, 2)
	expectNoFile(t, r.out)
}

func TestTakeBackDoesNotSayThatASkippedBatchWillBeWritten(t *testing.T) {
	sh, f := newBookShell(t)
	f.Submit(booktest.Order("A", "1", 1))
	f.Close()
	stop := sh.start("consume", "--out", t.TempDir(), "--group", f.Settings.RequiredGroups[0], "--from", "now")
	f.Await("1", "select count(*) from settlement_consumer.folders")
	sh.expect(0, "re-published", "reconcile", "--batch", "A-1")
	awaitReceipts(t, f, 1)
	stop()

	sh.expectJSON([]string{"unconfirmed_files", "[]"}, "restore", "take-back", "--reason", "restored")
}
