//go:build long

package main

import (
	"net/http"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
)

func TestBrowserOperatorFindsAndReconcilesAStuckBatch(t *testing.T) {
	d := newDesk(t, "").serve()
	d.startConsumer()
	d.sh.awaitPage(http.DefaultClient, "http://"+d.address+"/metrics", `settlebatch_dependency_up{dependency="kafka"} 1`)
	ana := d.signIn("ana", keys.Operator).see("Nothing needs you").inspect("today-empty")

	order := booktest.Order("A", "1", 150025)
	order.Payee = "<script>document.body.remove()</script>"
	d.Submit(order)
	d.CloseOffline()
	ana.reload().see("1 batch is not published").press("Preview reconcile").see("broker unreachable")
	d.Expect("BATCHED", "select status from settlement.batches")

	ana.pressTwice("Send").see("Sent again: 1").press("A-1").see(order.Payee)
	ana.back().see("Sent again: 1").back().see("broker unreachable")
	d.Await("CONSUMED", "select status from settlement.batches")
	ana.press("Today").see("Nothing needs you")
}
