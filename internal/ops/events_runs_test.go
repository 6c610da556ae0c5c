package ops_test

import (
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/settlement/book"
)

func TestEachStepOfARunAndOfARequestHasItsEvent(t *testing.T) {
	r := newRig(t, fourEyes)
	ana, ben := r.key("ana", keys.Operator), r.key("ben", keys.Operator)
	run := r.importRows(r.key("shop", keys.Submitter), "A,1,1", "A,2,2").Run
	reader := r.eventsFor(r.shell, "run", "approval")
	const fields = "changed status ended_by"
	change := func(action book.Action) error {
		_, err := r.service.ChangeRun(r.ctx, ana, run, ops.SetChange{Action: action, Reason: "why", Partial: true})
		return err
	}
	r.Must(change(book.Hold))
	reader.expect(fields, "run.received", "run.held 2")

	_, err := r.service.Withdraw(r.ctx, ana, ops.Decision{ID: r.waitingID(change(book.Release))})
	r.Must(err)
	reader.expect(fields, "approval.requested WAITING", "approval.withdrawn WITHDRAWN key:ana")

	r.waitingID(change(book.Release))
	r.Must(r.change(ana, book.Cancel))
	r.expectWaiting(ben)
	reader.expect("status", "approval.requested WAITING", "approval.lapsed LAPSED")

	r.Must(r.approveByID(ben, r.waitingID(change(book.Release))))
	reader.expect(fields, "approval.requested WAITING", "approval.approved APPROVED key:ben", "run.released 1")

	r.CloseAndDeliver()
	r.ReadFromBank("batch_id,order_id,status,reason\nA-1,2,RJCT,AM04")
	r.Must(r.approveByID(ben, r.waitingID(change(book.Requeue))))
	reader.expect(fields, "approval.requested WAITING", "approval.approved APPROVED key:ben", "run.requeued 1")

	r.Must(change(book.Cancel))
	reader.expect(fields, "run.cancelled 1")
	r.ExpectLedgerOfEvents()
}
