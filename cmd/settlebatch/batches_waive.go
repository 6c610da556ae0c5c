package main

import (
	"context"

	"example.com/settlebatch/internal/format/render"
)

type batchesWaiveCmd struct {
	Group  string `arg:"" help:"The consumer group."`
	Reason reason `required:"" placeholder:"TEXT" help:"Why, for the audit record."`
}

func (c *batchesWaiveCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	waived, err := service.WaiveMissedBatches(ctx, a.user, c.Group, string(c.Reason))
	if err != nil {
		return err
	}
	return a.print(waived, func(p *render.Page) {
		batches := countBatches(len(waived.Batches))
		p.Linef("Group %s need not get the %s that it missed, skipped or gave up.", waived.Group, batches)
	})
}
