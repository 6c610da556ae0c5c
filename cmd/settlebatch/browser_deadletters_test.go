//go:build long

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/settlement"
)

// sendForgedCopy puts the book's first batch on the topic with another payee.
func (d *desk) sendForgedCopy(payee string) {
	forged := d.Batches()[0]
	forged.Orders[0].Payee = payee
	value := forged.Encode()
	producer := kafka.NewProducer(d.Cluster())
	defer producer.Close()
	d.Must(producer.Send(d.t.Context(), kafka.BatchMessage(
		d.Settings.Topic, settlement.BatchSchema, forged.Source, "A", "A-1", settlement.Digest(value), value)))
}

func TestBrowserOperatorReplaysDeadLettersAndReleasesAPayer(t *testing.T) {
	d := newDesk(t, "consumer: {max_attempts: 1}")
	line := d.serveThroughKafkaLine()
	stopConsumer := d.startConsumer()
	ana := d.signIn("ana", keys.Operator)
	ana.open("/dead-letters").see("No dead letter is open").inspect("dead-letters-empty")

	// A group that no batch waits for gives one up.
	inTheWay := d.file("A-1.csv", "something else")
	archive := d.Settings.Topic + ".archive"
	stopArchive := d.sh.start("consume", "--out", filepath.Dir(inTheWay), "--group", archive, "--from", "earliest")
	// One publisher sends every batch. A new one would find the forged copy on the topic, and freeze its payer.
	closer := d.Scheduler()
	closeWindow := func() {
		_, err := closer.CloseNow(t.Context(), "", "tester", "test")
		d.Must(err)
	}
	d.Submit(booktest.Order("A", "1", 150025))
	closeWindow()
	d.Await("CONSUMED 1 2", `
		select status, (select count(*) from settlement.dead_letters) as letters,
		       (select count(*) from settlement.receipts) as receipts
		from settlement.batches`)
	d.sh.expect(3, "1 dead letter is open: group "+archive+" gave up batch A-1. It concerns BRL 1,500.25.", "status")

	line.set(kafkaIsSilent)
	ana.press("Today").see("Something needs you", "1 dead letter is open", "BRL 1,500.25")
	ana.press("See the dead letters").see("Kafka gives no answer", "a different file is in the way")
	ana.inspect("dead-letters-silent").press("Replay A-1").see("1 batch again: BRL 1,500.25 in 1 order")
	ana.inspect("dead-letters-replay").press("Replay").see("Nothing was sent", "Kafka gives no answer")
	d.Expect("0", countResends)
	line.set(kafkaAnswers)

	d.Must(os.Remove(inTheWay))
	ana.back()
	stale := ana.secondTab()
	ana.fill("Reason", "the file is gone").pressTwice("Replay").see("Sent again: 1")
	stale.press("Replay").see("Nothing was done", "replayed already")
	d.Await("true", "select bool_and(confirms) from settlement.receipts")
	d.Expect("1", countResends)
	d.Expect("key:ana", "select actor from settlement.audit where reason = 'the file is gone'")
	if file, err := os.ReadFile(inTheWay); !strings.Contains(string(file), "1500.25") {
		t.Fatalf("the replay wrote %q, %v", file, err)
	}
	ana.press("Back to the dead letters").see("No dead letter is open")
	ana.press("Show all").see("send the batch again resolved")
	stopArchive()

	releaseBlockedPayer(d, ana, closeWindow)
	stopConsumer()
	followConflictInAnotherDatabase(d, ana)
}

// releaseBlockedPayer has a forged copy of A-1 block its payer, so that A-2 is given up too.
func releaseBlockedPayer(d *desk, ana *tab, closeWindow func()) {
	const countBlocks = "select count(*) from settlement_consumer.holds where released_at is null"
	d.sendForgedCopy("Somebody else")
	d.Submit(booktest.Order("A", "2", 9900))
	closeWindow()
	d.Await("1", "select count(*) from settlement.dead_letters where error_type = 'payer_held'")
	d.Await("1", "select count(*) from settlement.receipts where outcome = 'dead_lettered'")
	ana.press("Today").see("1 payer is blocked", "2 dead letters are open", "BRL 1,599.25").inspect("today-trouble")
	d.signIn("cy", keys.Auditor).open("/dead-letters").see("Payer A is blocked").seeNo("Release A", "Replay A-2")
	ana.press("See the dead letters").see("two different versions", "Release the payer first").seeNo("Preview a replay")
	ana.inspect("dead-letters-blocked")

	d.sendForgedCopy("A third party")
	d.Await("2", countBlocks)
	ana.fill("Reason", "came from staging").press("Release A").see("Nothing was done", "have changed since you looked")
	d.Expect("2", countBlocks)
	ana.pressTwice("Release A").see("Released payer A", "1 dead letter is open").back().see("Dead letters")
	d.Expect("0", countBlocks)
	d.Expect("key:ana came from staging", "select actor, reason from settlement.audit where action = 'payer.unblock'")

	ana.open("/dead-letters").press("Preview a replay").see("BRL 99.00").press("Replay").see("Sent again: 1")
	d.Await("CONSUMED", "select distinct status from settlement.batches")
	ana.press("Today").see("Nothing needs you")
}

// followConflictInAnotherDatabase takes the conflicts' rows out of the inbox. To the book, that is how it looks if the
// group keeps its inbox in a database of its own.
func followConflictInAnotherDatabase(d *desk, ana *tab) {
	d.Exec("delete from settlement_consumer.holds")
	// The group has confirmed A-2 since, so it can't be blocking the payer.
	d.sh.expect(0, "0 dead letters are open", "dead-letters", "list")

	d.Exec("update settlement.batch_states set sent_at = sent_at - interval '1h'")
	d.sh.expect(3, "blocks its payer in a database of its own", "dead-letters", "list")
	ana.reload().see("1 dead letter is open").press("See the dead letters").see("release it there")

	// A group that is no longer in use can't keep the book in alarm.
	d.Exec("update settlement.dead_letters set consumer_group = 'retired' where error_type = 'conflict'")
	d.sh.expect(0, "need not get the 1 batch", "batches", "waive", "retired", "--reason", "it was turned off")
	ana.press("Today").see("Nothing needs you")
}
