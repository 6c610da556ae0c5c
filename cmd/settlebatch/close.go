package main

import (
	"context"
	"fmt"
	"time"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
)

type closeCmd struct {
	Reason   reason `required:"" placeholder:"TEXT" help:"Why, for the audit record."`
	Schedule string `placeholder:"NAME" help:"Schedule to close; the first by default."`
}

func (c *closeCmd) Run(ctx context.Context, a *app) error {
	service, err := a.bookWithKafka(ctx)
	if err != nil {
		return err
	}
	closed, err := service.CloseWindow(ctx, a.user, c.Schedule, string(c.Reason))
	if err != nil {
		return err
	}
	needsPerson := closed.Unpublished > 0 || closed.Unfit > 0 || !closed.Closed
	return a.conclude(closed, needsPerson, func(p *render.Page) { describeClose(p, closed) })
}

func describeClose(p *render.Page, w ops.ClosedWindow) {
	p.Linef("%s", closeHeadline(w))
	if w.Unpublished > 0 {
		const comfort = "Nothing is lost: serve sends them when it can, and `settlebatch reconcile` says why not."
		p.Linef("%s could not be published. %s", countBatches(w.Unpublished), comfort)
	}
	if w.Unfit > 0 {
		p.Linef("Held back: %s that the schedule's format can't carry. `settlebatch status` says what to do.",
			countOrders(w.Unfit))
	}
	if len(w.Paused) > 0 {
		p.Linef("Skipped, as they are paused: %s. They join the first window after `settlebatch resume`.",
			lookup.DescribeTotals(w.Paused))
	}
	if !w.Closed {
		p.Linef("Some orders are left, or may be in a transaction that is still open. " +
			"serve tries again by itself, and the next close takes them too.")
	}

	var batches [][]string
	for _, b := range firstListed(w.Batches) {
		batches = append(batches, []string{b.ID, render.Number(b.OrderCount), b.Amount.String(), string(b.Status)})
	}
	p.Table([]string{"BATCH", ">ORDERS", ">AMOUNT", "STATUS"}, batches)
	if more := len(w.Batches) - len(batches); more > 0 {
		p.Linef("and %s more; --json lists them all", render.Number(more))
	}

	var failures [][]string
	for _, f := range w.Failures {
		failures = append(failures, []string{f.Payer, f.Error})
	}
	p.Table([]string{"PAYER", "NOT BATCHED BECAUSE"}, failures)
}

func closeHeadline(w ops.ClosedWindow) string {
	verb := "Closed"
	if !w.Closed {
		verb = "Closed part of"
	}
	did := fmt.Sprintf("%s the window of %s at %s", verb, w.Window.Schedule, w.Window.Cutoff.Format(time.RFC3339))
	if len(w.Batches) == 0 {
		return did + ". It made no batch."
	}
	return fmt.Sprintf("%s: %s in %s, %s in all.",
		did, countOrders(w.Totals.Orders()), countBatches(len(w.Batches)), w.Totals)
}
