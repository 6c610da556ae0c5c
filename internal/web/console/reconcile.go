package console

import (
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/reconcile"
)

var reconcileRoutes = []route{
	{"GET /reconcile", keys.Inspect, visit.stuckBatches},
	{"POST /reconcile", keys.Operate, visit.reconcile},
}

func (v visit) stuckBatches() error {
	preview, err := v.ops.PreviewResend(v.Context(), v.caller, v.paging())
	if err != nil {
		return err
	}
	return v.showStuck(preview)
}

func (v visit) dryRunOfReconcile() error {
	preview, err := v.ops.DryRunResend(v.Context(), v.caller, pageRows)
	if err != nil {
		return err
	}
	return v.showStuck(preview)
}

func (v visit) showStuck(preview ops.ResendPreview) error {
	v.Form = v.URL.Query() // The links to other pages must not carry the fields of a form that was refused.
	return v.show("reconcile.html", "Stuck batches", preview)
}

// reconcile sends nothing unless the form says "run". A form with no version sends whatever is stuck.
func (v visit) reconcile() error {
	if !v.PostForm.Has("run") {
		return v.dryRunOfReconcile()
	}
	report, err := v.ops.ResendStuck(v.Context(), v.caller, v.PostFormValue("version"))
	if err != nil {
		return v.showAgain(err, visit.stuckBatches)
	}
	return v.showSent(report, todayLink{"Back to the stuck batches", "/reconcile"})
}

// stuckSentPage is the outcome of a reconcile run or a replay.
type stuckSentPage struct {
	Headline string
	Tone     string
	// Batches are the first of the run's, and More counts the rest.
	Batches []reconcile.Stuck
	More    int
	// KafkaError is set if Kafka was silent or down, so that nothing was sent.
	KafkaError string
	Back       todayLink
}

// showSent asks nothing more of Kafka, so that a form waits for a silent broker only once.
func (v visit) showSent(report reconcile.Report, back todayLink) error {
	sent := report.Count(reconcile.Republished)
	data := stuckSentPage{Headline: "Sent again: " + render.Number(sent), Tone: "good", Back: back}
	if sent < len(report.Batches) {
		data.Headline += " of " + render.Number(len(report.Batches))
		data.Tone = "warn"
	}
	data.Batches = firstOf(report.Batches, pageRows)
	data.More = len(report.Batches) - len(data.Batches)
	if report.KafkaUnreachable {
		data.Headline, data.Tone, data.KafkaError = "Nothing was sent", "bad", report.ReceiptsError
	}
	return v.show("stuck-sent.html", data.Headline, data)
}
