package main

import (
	"context"
	"time"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
)

type pruneCmd struct {
	OlderThan *time.Duration `placeholder:"DURATION" help:"Time since finishing, as in 90d; or retention.keep."`

	ArchiveDir string `placeholder:"DIR" help:"Folder for the archives; retention.archive_dir by default."`
	DryRun     bool   `help:"Count what would go, and change nothing."`
}

func (c *pruneCmd) Run(ctx context.Context, a *app) error {
	choices := ops.PruneRun{OlderThan: c.OlderThan, ArchiveDir: c.ArchiveDir, DryRun: c.DryRun}
	if err := choices.Check(a.config.Retention); err != nil {
		return err
	}
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	pruned, err := service.Prune(ctx, a.user, choices)
	if err != nil {
		return err
	}
	return a.print(pruned, func(p *render.Page) {
		verb := "Pruned"
		if c.DryRun {
			verb = "Would prune"
		}
		p.Linef("%s %s with %s, and %s.",
			verb, countBatches(pruned.Batches), countOrders(pruned.Orders), render.Count(pruned.Jobs, "job", "jobs"))
		if pruned.Events > 0 {
			p.Linef("%s %s.", verb, render.Count(pruned.Events, "event", "events"))
		}
		if pruned.EventsKeptFor != "" {
			p.Linef("Some old events are kept until %s has had them, or is removed.", pruned.EventsKeptFor)
		}
		if pruned.Batches == 0 {
			p.Linef("A batch is finished once it is consumed, the bank has answered for every order, " +
				"and that day is over.")
		}
	})
}
