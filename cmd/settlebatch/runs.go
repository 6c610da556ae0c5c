package main

import (
	"cmp"
	"context"
	"strings"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/intake/holds"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
)

type runsCmd struct {
	List    runsListCmd   `cmd:"" help:"List runs, the newest first."`
	Show    runsShowCmd   `cmd:"" help:"Show a run, and how far its orders have come."`
	Orders  runsOrdersCmd `cmd:"" help:"List a run's orders."`
	Hold    runsChangeCmd `cmd:"" help:"Keep a run's orders out of batches."`
	Release runsChangeCmd `cmd:"" help:"Let a run's held orders go with the next cutoff."`
	Cancel  runsChangeCmd `cmd:"" help:"Cancel a run's orders."`
	Requeue runsChangeCmd `cmd:"" help:"Make the next attempt of a run's rejected orders."`
}

type runsListCmd struct {
	Payer payerFlag `placeholder:"CODE" help:"Only those with an order of this payer."`
	Actor string    `placeholder:"NAME" help:"Only those that this name sent, such as key:ana."`
	Kind  string    `help:"Only those of this kind: import or bulk."`
	File  string    `placeholder:"TEXT" help:"Only those whose file's name has this text."`
	From  string    `placeholder:"DATE" help:"Only those from this day on, in the book's time zone."`
	To    string    `placeholder:"DATE" help:"Only those up to and including this day."`
	Month string    `placeholder:"YYYY-MM" help:"Only those of this month."`
	Held  bool      `help:"Only those that have a held order."`
	pageFlags
}

func (c *runsListCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	page, err := service.Runs(ctx, a.user, ops.RunFilter{
		Payer:  string(c.Payer),
		Actor:  c.Actor,
		Kind:   c.Kind,
		File:   c.File,
		From:   c.From,
		To:     c.To,
		Month:  c.Month,
		Held:   c.Held,
		Cursor: c.Cursor,
		Limit:  c.Limit,
	})
	if err != nil {
		return asFlagError(err)
	}
	return a.print(page, func(p *render.Page) { describeRunPage(p, page) })
}

func describeRunPage(p *render.Page, page lookup.RunPage) {
	if len(page.Runs) == 0 {
		p.Linef("There is no such run yet.")
		return
	}
	var rows [][]string
	for _, r := range page.Runs {
		source := cmp.Or(r.File, "(a bulk)")
		rows = append(rows,
			[]string{r.ID, moment(&r.ReceivedAt), render.Number(r.Orders), tally.Join(r.Totals), r.Actor, source})
	}
	p.Table([]string{"RUN", "RECEIVED", ">ORDERS", ">AMOUNT", "SENT BY", "FILE"}, rows)
	sayIfCut(p, page.Next)
}

type runsShowCmd struct {
	ID string `arg:"" name:"run" help:"The run's id."`
}

func (c *runsShowCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	run, err := service.ShowRun(ctx, a.user, c.ID)
	if err != nil {
		return err
	}
	return a.print(run, func(p *render.Page) { describeRun(p, run) })
}

func describeRun(p *render.Page, r lookup.RunDetail) {
	p.Linef("Run %s has %s, %s in all.", r.ID, countOrders(r.Orders), tally.Join(r.Totals))
	sentBy := r.Actor
	if r.Sender == "" {
		sentBy += ", with no key, so the sender is unknown"
	}
	payers := strings.Join(firstListed(r.Payers), ", ")
	if more := len(r.Payers) - maxListed; more > 0 {
		payers += " and " + render.Number(more) + " more"
	}
	p.Facts(
		"Received", moment(&r.ReceivedAt),
		"Sent by", sentBy,
		"File", cmp.Or(r.File, "none; it is a bulk"),
		"SHA-256", r.SHA256,
		"Payers", payers)

	var stages, actions [][]string
	for _, stage := range r.Progress {
		stages = append(stages, []string{string(stage.Status), render.Number(stage.Orders), stage.Totals.String()})
	}
	p.Table([]string{"STATUS", ">ORDERS", ">AMOUNT"}, stages)
	describeHoldReasons(p, r.HeldFor)
	for _, entry := range r.Actions {
		actions = append(actions, []string{moment(&entry.At), entry.Action, entry.Actor, entry.Reason})
	}
	p.Table([]string{"AT", "DONE TO THE RUN", "BY", "REASON"}, actions)
	describeNextStep(p, r)
}

func describeNextStep(p *render.Page, r lookup.RunDetail) {
	var requests [][]string
	for _, request := range r.Approvals {
		requests = append(requests, []string{request.ID, request.Action, request.AskedBy, request.Reason})
	}
	p.Table([]string{"WAITS FOR APPROVAL", "ACTION", "ASKED BY", "REASON"}, requests)
	switch {
	case len(r.Approvals) > 0:
		p.Linef("")
		p.Linef("To see what it would pay: settlebatch approvals show %s", r.Approvals[0].ID)
	case len(r.HeldFor) > 0:
		p.Linef("")
		adviseOnHeld(p, r.ID)
	}
}

func describeHoldReasons(p *render.Page, groups []holds.SameHold) {
	var rows [][]string
	for _, group := range groups {
		rows = append(rows, []string{render.Number(group.Orders), group.Totals.String(), group.Why})
	}
	p.Table([]string{">HELD", ">AMOUNT", "BECAUSE"}, rows)
}

func adviseOnHeld(p *render.Page, run string) {
	p.Linef("To see the held orders: settlebatch runs orders %s --status held", run)
	p.Linef("To have them paid:      settlebatch runs release %s --reason TEXT", run)
}

type runsOrdersCmd struct {
	ID     string `arg:"" name:"run" help:"The run's id."`
	Status string `help:"Only those that runs show counts under this status."`
	pageFlags
}

func (c *runsOrdersCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	filter := ops.RunOrderFilter{Status: c.Status, Cursor: c.Cursor, Limit: c.Limit}
	page, err := service.RunOrders(ctx, a.user, c.ID, filter)
	if err != nil {
		return err
	}
	return a.print(page, func(p *render.Page) { describeRunOrders(p, page) })
}

func describeRunOrders(p *render.Page, page lookup.RunOrderPage) {
	if len(page.Orders) == 0 {
		p.Linef("The run has no such order.")
		return
	}
	var rows [][]string
	for _, o := range page.Orders {
		status := string(o.Status)
		if o.Status == settlement.Rejected {
			status = cmp.Or(o.Ending, status)
		}
		amount := settlement.FormatAmount(o.Amount, o.Currency)
		rows = append(rows,
			[]string{o.Payer, o.ID, o.Payee, o.PayeeAccount, amount, o.Reference, status, noteOnRunOrder(o)})
	}
	p.Table([]string{"PAYER", "ID", "PAYEE", "ACCOUNT", ">AMOUNT", "REFERENCE", "STATUS", "NOTE"}, rows)
	sayIfCut(p, page.Next)
}

// noteOnRunOrder gives what a reader most wants to know of an order with its status.
func noteOnRunOrder(o lookup.Order) string {
	switch {
	case o.WhyStillHeld() != "":
		return o.WhyStillHeld()
	case o.ReplacedBy != "":
		return "replaced by order " + o.ReplacedBy
	case o.ReasonText != "":
		return o.ReasonText
	case o.BatchID != "":
		return "in batch " + o.BatchID
	}
	return ""
}
