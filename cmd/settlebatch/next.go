package main

import (
	"context"
	"fmt"
	"time"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
)

type nextCmd struct {
	Schedule string `placeholder:"NAME" help:"Only this schedule."`
	Payer    string `placeholder:"CODE" help:"Only this payer."`
}

func (c *nextCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	forecast, err := service.Next(ctx, a.user, c.Schedule, c.Payer)
	if err != nil {
		return asFlagError(err)
	}
	return a.print(forecast, func(p *render.Page) {
		for i, window := range forecast.Windows {
			if i > 0 {
				p.Linef("")
			}
			p.Linef("%s", nextHeadline(window, forecast.Time))
			describeNextPayments(p, window.Payers)
			describeLeftOut(p, window.Payers)
		}
	})
}

func nextHeadline(w lookup.NextWindow, now time.Time) string {
	if w.Cutoff.IsZero() {
		return fmt.Sprintf("Schedule %s has no cutoff to come.", w.Schedule)
	}
	headline := fmt.Sprintf("Schedule %s closes in %s, at %s,",
		w.Schedule, render.Age(w.Cutoff.Sub(now)), w.Cutoff.Format(time.RFC3339))
	if len(w.Totals) == 0 {
		return headline + " and has nothing to pay so far."
	}
	headline += " and will pay " + lookup.DescribeTotals(w.Totals)
	if w.PaymentDate != "" {
		headline += ", on " + w.PaymentDate
	}
	return headline + "."
}

func describeNextPayments(p *render.Page, lanes []lookup.NextLane) {
	var rows [][]string
	for _, lane := range lanes {
		if lane.Pays.Orders > 0 {
			amount := settlement.FormatAmount(lane.Pays.Total, lane.Currency)
			rows = append(rows, []string{lane.Payer, lane.Account, render.Number(lane.Pays.Orders), amount})
		}
	}
	describeFirstRows(p, []string{"PAYER", "FROM ACCOUNT", ">ORDERS", ">AMOUNT"}, rows)
}

func describeLeftOut(p *render.Page, lanes []lookup.NextLane) {
	var rows [][]string
	for _, lane := range lanes {
		add := func(why string, sum lookup.OrderSum) {
			if sum.Orders > 0 {
				amount := settlement.FormatAmount(sum.Total, lane.Currency)
				rows = append(rows, []string{lane.Payer, why, render.Number(sum.Orders), amount})
			}
		}
		add("held", lane.Held)
		add("of those, waiting for approval", lane.AwaitingApproval)
		add("paused", lane.Paused)
		add("frozen", lane.Frozen)
		add("unfit for the schedule's format", lane.Unfit)
		add("dated later", lane.Later)
	}
	describeFirstRows(p, []string{"PAYER", "NOT IN THIS WINDOW", ">ORDERS", ">AMOUNT"}, rows)
}

func describeFirstRows(p *render.Page, headings []string, rows [][]string) {
	p.Table(headings, firstListed(rows))
	if more := len(rows) - maxListed; more > 0 {
		p.Linef("and %s more; pass --payer, or --json for all", render.Number(more))
	}
}
