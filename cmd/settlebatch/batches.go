package main

import (
	"cmp"
	"context"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/standing"
	"example.com/settlebatch/settlement"
)

type batchesCmd struct {
	Show    batchesShowCmd    `cmd:"" help:"Show one batch and its receipts."`
	List    batchesListCmd    `cmd:"" help:"List batches, the newest window's first."`
	Deliver batchesDeliverCmd `cmd:"" help:"Write a batch's file without Kafka, through the consumer's inbox."`
	Waive   batchesWaiveCmd   `cmd:"" help:"Decide that a required group need not get batches that it missed or skips."`
}

type batchesShowCmd struct {
	ID string `arg:"" help:"The batch's id."`
}

func (c *batchesShowCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	batch, err := service.Batch(ctx, a.user, c.ID)
	if err != nil {
		return err
	}
	stands, err := service.BatchStanding(ctx, a.user, batch.Batch)
	if err != nil {
		return err
	}
	return a.print(batch, func(p *render.Page) { describeBatch(p, batch, stands) })
}

func describeBatch(p *render.Page, b lookup.BatchDetail, stands standing.Standing) {
	p.Linef("Batch %s is %s: %s, %s.", b.ID, b.Status, countOrders(b.OrderCount), b.Amount)
	describeStanding(p, stands)
	p.Facts(
		"Schedule", b.Schedule,
		"Cutoff", moment(&b.Cutoff),
		"Business date", b.BusinessDate,
		"SHA-256", b.SHA256,
		"Batched", moment(&b.BatchedAt),
		"Published", moment(b.PublishedAt),
		"Consumed", moment(b.ConsumedAt),
		"Charges", b.Charges)
	var rows [][]string
	for _, r := range b.Receipts {
		amount := settlement.FormatAmount(r.Total, b.Currency)
		orders := render.Number(r.Count)
		shortHash := r.SHA256[:12]
		rows = append(rows, []string{r.Group, r.InWords(), orders, amount, shortHash, moment(&r.ReceivedAt)})
	}
	p.Table([]string{"RECEIPT OF", "OUTCOME", ">ORDERS", ">AMOUNT", "SHA-256", "AT"}, rows)
}

type batchesListCmd struct {
	Payer      payerFlag `placeholder:"CODE" help:"Only this payer's."`
	Status     string    `help:"Only those with this status."`
	Unanswered bool      `help:"Only those that the bank is late in answering."`
	pageFlags
}

func (c *batchesListCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	page, err := service.Batches(ctx, a.user, ops.BatchFilter{
		Payer:      string(c.Payer),
		Status:     c.Status,
		Unanswered: c.Unanswered,
		Cursor:     c.Cursor,
		Limit:      c.Limit,
	})
	if err != nil {
		return err
	}
	if c.Unanswered {
		return a.print(page, func(p *render.Page) { describeUnanswered(p, page) })
	}
	return a.print(page, func(p *render.Page) { describeBatchPage(p, page) })
}

func describeBatchPage(p *render.Page, page lookup.BatchPage) {
	if len(page.Batches) == 0 {
		p.Linef("There is no such batch yet.")
		return
	}
	var rows [][]string
	for _, b := range page.Batches {
		orders := render.Number(b.OrderCount)
		rows = append(rows, []string{b.ID, orders, b.Amount.String(), string(b.Status), b.Schedule, moment(&b.Cutoff)})
	}
	p.Table([]string{"BATCH", ">ORDERS", ">AMOUNT", "STATUS", "SCHEDULE", "CUTOFF"}, rows)
	sayIfCut(p, page.Next)
}

func describeUnanswered(p *render.Page, page lookup.BatchPage) {
	if len(page.Batches) == 0 {
		p.Linef("No such batch is overdue for the bank's answer.")
		return
	}
	var rows [][]string
	for _, b := range page.Batches {
		orders := render.Number(b.OrderCount)
		open := render.Number(b.OrderCount - b.SettledOrders - b.RejectedOrders)
		delivered := moment(cmp.Or(b.ConsumedAt, b.PublishedAt))
		rows = append(rows, []string{b.ID, orders, b.Amount.String(), open, b.Schedule, delivered})
	}
	p.Table([]string{"BATCH", ">ORDERS", ">AMOUNT", ">NO OUTCOME", "SCHEDULE", "DELIVERED"}, rows)
	sayIfCut(p, page.Next)
}

type batchesDeliverCmd struct {
	ID      string `arg:"" help:"The batch's id."`
	Out     string `required:"" env:"SETTLEBATCH_OUT" placeholder:"DIR" help:"The group's folder."`
	Reason  reason `required:"" placeholder:"TEXT" help:"Why, for the audit record."`
	Skipped bool   `help:"Even if it is from before the group began, or began to take its schedule."`
	fileFlags
}

func (c *batchesDeliverCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	delivered, err := service.DeliverBatch(ctx, a.user, ops.Delivery{
		BatchID: c.ID,
		Out:     c.Out,
		Group:   c.Group,
		Format:  c.Format,
		Reason:  string(c.Reason),
		Skipped: c.Skipped,
	})
	if err != nil {
		return err
	}
	batch := delivered.Batch
	result := map[string]any{"id": batch.ID, "written": delivered.Written}
	if delivered.Warning != "" {
		result["warning"] = delivered.Warning
	}
	return a.print(result, func(p *render.Page) {
		if !delivered.Written {
			p.Linef("Group %s has had %s already, so no second file was written.", c.Group, batch.ID)
			return
		}
		p.Linef("Wrote %s to %s: %s, %s. Its copy on the topic will be a duplicate.",
			batch.ID, c.Out, countOrders(batch.OrderCount), batch.Amount)
		if delivered.Warning != "" {
			p.Linef("Warning: %s.", delivered.Warning)
		}
	})
}
