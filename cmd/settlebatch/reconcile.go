package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/reconcile"
	"example.com/settlebatch/settlement"
)

type reconcileCmd struct {
	OlderThan *time.Duration `xor:"which" placeholder:"DURATION" help:"Count a batch as stuck after this, as in 15m."`
	Batch     *string        `xor:"which" placeholder:"ID" help:"Re-send this one batch, whatever its status."`
	DryRun    bool           `help:"Show what would be done, and send nothing."`
}

func (c *reconcileCmd) choices() ops.ReconcileRun {
	choices := ops.ReconcileRun{OlderThan: c.OlderThan, DryRun: c.DryRun}
	if c.Batch != nil {
		choices.BatchIDs = []string{*c.Batch}
	}
	return choices
}

func (c *reconcileCmd) Validate() error { return asFlagError(c.choices().Check()) }

func (c *reconcileCmd) Run(ctx context.Context, a *app) error {
	service, err := a.bookWithKafka(ctx)
	if err != nil {
		return err
	}
	report, err := service.Reconcile(ctx, a.user, c.choices())
	if err != nil {
		return err
	}
	return a.conclude(report, report.NeedsPerson, func(p *render.Page) { describeReconcile(p, report) })
}

var actionWords = map[reconcile.Action]string{
	reconcile.Republished:    "re-published",
	reconcile.WouldRepublish: "would re-publish",
	reconcile.Failed:         "could not re-publish",
	reconcile.Waiting:        "waiting",
	reconcile.None:           "needs a person",
}

func describeReconcile(p *render.Page, report reconcile.Report) {
	if report.ReceiptsError != "" {
		p.Linef("Take care: Kafka could not be read, so this goes by the book alone, without the newest receipts.")
		p.Linef("Kafka: %s", report.ReceiptsError)
		p.Linef("")
	}
	if len(report.Batches) == 0 {
		p.Linef("No batch is stuck.")
	} else {
		p.Linef("%s %s", reconcileFound(report), reconcileDid(report))
	}
	var rows [][]string
	for _, b := range report.Batches {
		rows = append(rows, []string{
			b.ID,
			b.Payer,
			render.Number(b.OrderCount),
			settlement.FormatAmount(b.Total, b.Currency),
			render.Age(time.Duration(b.AgeSeconds) * time.Second),
			b.Why,
			actionWords[b.Action],
		})
	}
	p.Table([]string{"BATCH", "PAYER", ">ORDERS", ">AMOUNT", "AGE", "WHY", "ACTION"}, rows)

	notes := reconcileNotes(report)
	if len(notes) > 0 {
		p.Linef("")
	}
	for _, note := range notes {
		p.Linef("%s", note)
	}
}

// reconcileFound takes a report with at least one batch.
func reconcileFound(report reconcile.Report) string {
	var totals []string
	for _, total := range report.Totals {
		totals = append(totals, settlement.FormatAmount(total.Total, total.Currency))
	}
	state := "stuck"
	if report.Batches[0].Cause == reconcile.Requested {
		state = "asked for"
	}
	batches := render.Count(len(report.Batches), "batch was", "batches were")
	return fmt.Sprintf("%s %s, %s in all.", batches, state, strings.Join(totals, " and "))
}

func reconcileDid(report reconcile.Report) string {
	sent := report.Count(reconcile.Republished)
	left := len(report.Batches) - sent
	switch {
	case report.DryRun:
		wouldSend := render.Number(report.Count(reconcile.WouldRepublish))
		return "This dry run sent nothing; a real one would try to re-publish " + wouldSend + "."
	case left > 0:
		return fmt.Sprintf("Re-published: %s. Left as they are: %s.", render.Number(sent), render.Number(left))
	case sent == 1:
		return "It is now published."
	default:
		return "All are now published."
	}
}

// reconcileNotes gives the errors and the next steps, each only once.
func reconcileNotes(report reconcile.Report) []string {
	var notes []string
	add := func(label, text string) {
		if text == "" || len(notes) == maxListed {
			return
		}
		if note := label + text; !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	for _, b := range report.Batches {
		if b.Error != report.ReceiptsError {
			add("Kafka: ", b.Error)
		}
		add("Next: ", b.NextStep)
	}
	if report.More {
		add("Next: ", "There are more stuck batches than one run takes; run reconcile again.")
	}
	return notes
}
