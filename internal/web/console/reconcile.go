package console

import (
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/reconcile"
)

var reconcileRoutes = []route{
	{"POST /reconcile", keys.Operate, visit.reconcile},
}

type reconcilePage struct {
	Preview bool
	// Stuck are the first of the Found batches.
	Stuck []reconcile.Stuck
	Found int
	// ToSend counts the batches of a preview, and Sent those of a real run.
	ToSend int
	Sent   int
	// ReceiptsUnread is true if Kafka could not be asked for the newest receipts.
	ReceiptsUnread bool
}

// reconcile sends nothing unless the form says "run".
func (v visit) reconcile() error {
	run := ops.ReconcileRun{DryRun: !v.PostForm.Has("run")}
	report, err := v.ops.Reconcile(v.Context(), v.caller, run)
	if err != nil {
		return err
	}
	return v.show("reconcile.html", "Reconcile", reconcilePage{
		Preview:        report.DryRun,
		Stuck:          firstOf(report.Batches, pageRows),
		Found:          len(report.Batches),
		ToSend:         report.Count(reconcile.WouldRepublish),
		Sent:           report.Count(reconcile.Republished),
		ReceiptsUnread: report.ReceiptsError != "",
	})
}
