package main

import (
	"context"
	"time"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
)

type statusCmd struct{}

func (statusCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	status, err := service.Status(ctx, a.user)
	if err != nil {
		return err
	}
	return a.conclude(status, len(status.Problems) > 0, func(p *render.Page) { describeStatus(p, status) })
}

// moneyConcerned gives a sentence to follow a summary, or nothing.
func moneyConcerned(totals []tally.Total) string {
	if len(totals) == 0 {
		return ""
	}
	return " It concerns " + tally.Join(totals) + "."
}

func describeStatus(p *render.Page, status lookup.Overview) {
	switch {
	case len(status.Problems) > 0:
	case len(status.Notices) > 0:
		p.Linef("Nothing has failed, but something waits for a person.")
	default:
		p.Linef("Nothing needs a person.")
	}
	for _, problem := range status.Problems {
		p.Linef("%s%s", problem.Summary, moneyConcerned(problem.Totals))
		p.Linef("  Next: %s", problem.NextStep)
	}
	for _, notice := range status.Notices {
		p.Linef("%s%s", notice.Summary, moneyConcerned(notice.Totals))
		p.Linef("  Next: %s", notice.NextStep)
	}

	var stages [][]string
	for _, s := range status.Stages {
		amount := settlement.FormatAmount(s.Total, s.Currency)
		stages = append(stages, []string{string(s.Status), render.Number(s.Orders), amount})
	}
	p.Table([]string{"ON ITS WAY", ">ORDERS", ">AMOUNT"}, stages)

	var cutoffs [][]string
	for _, c := range status.NextCutoffs {
		wait := render.Age(c.Cutoff.Sub(status.Time))
		cutoffs = append(cutoffs, []string{c.Schedule, c.Cutoff.Format(time.RFC3339), wait})
	}
	p.Table([]string{"SCHEDULE", "NEXT CUTOFF", "IN"}, cutoffs)
}
