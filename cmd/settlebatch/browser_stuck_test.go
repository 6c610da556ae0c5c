//go:build long

package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/settlement"
)

const countResends = "select count(*) from settlement.audit where action = 'batch.republish'"

func TestBrowserOperatorFindsAndReconcilesAStuckBatch(t *testing.T) {
	d := newDesk(t, "")
	kafka := d.serveThroughKafkaLine()
	d.startConsumer()
	const kafkaIsUp = `settlebatch_dependency_up{dependency="kafka"} 1`
	d.sh.awaitPage(http.DefaultClient, "http://"+d.address+"/metrics", kafkaIsUp)
	ana := d.signIn("ana", keys.Operator).see("Nothing needs you").inspect("today-empty")
	ana.open("/reconcile").see("No batch is stuck").inspect("stuck-empty")

	order := booktest.Order("A", "1", 150025)
	order.Payee = "<script>document.body.remove()</script>"
	d.Submit(order)
	d.CloseOffline()
	ana.press("Today").see("1 batch is not published", "BRL 1,500.25").press("See the stuck batches")
	ana.see("broker unreachable", "send 1 again: BRL 1,500.25 in 1 order")

	// The form and the page both give up on a silent broker, and say so.
	kafka.set(kafkaIsSilent)
	ana.press("Send it again").see("Nothing was sent", "Kafka gives no answer").inspect("stuck-not-sent")
	ana.press("Back to the stuck").see("Kafka gives no answer", "A-1", "BRL 1,500.25").inspect("stuck-silent")
	kafka.set(kafkaIsDown)
	ana.reload().see("Kafka gives no answer", "A-1")
	kafka.set(kafkaAnswers)

	// The tab goes stale, since more batches get stuck than it shows. They take two pages.
	var more []settlement.Order
	for i := range 100 {
		more = append(more, booktest.Order(fmt.Sprintf("P%03d", i), "1", 100))
	}
	d.Submit(more...)
	d.CloseOffline()
	ana.press("Send it again").see("Nothing was done", "101 batches are stuck, with BRL 1,600.25").seeNo("P099-1")
	d.Expect("BATCHED", "select distinct status from settlement.batches")
	ana.press("Next page").see("P099-1", "This is the end of the list").seeNo("Kafka gives no answer")

	ana.pressTwice("Send them again").see("Sent again: 101").press("A-1").see(order.Payee)
	ana.back().see("Sent again: 101").back().see("Stuck batches")
	d.Await("CONSUMED", "select distinct status from settlement.batches")
	d.Expect("101", countResends)
	_, err := os.Stat(filepath.Join(d.out, "A-1.csv"))
	d.Must(err)
	ana.press("Today").see("Nothing needs you", "BRL 1,600.25 in 101 orders")
	ana.press("✓ consumed").see("BRL 1,500.25").press("Next page").see("P099", "This is the end of the list")
}
