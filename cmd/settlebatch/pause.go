package main

import (
	"context"
	"time"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
)

// pauseFlags say what to pause or resume, and why. A flag that is given twice would keep only its last value, so the
// first two are lists, which must have one.
type pauseFlags struct {
	Payer    []string `xor:"scope" required:"" sep:"none" placeholder:"CODE" help:"One payer, in every schedule."`
	Schedule []string `xor:"scope" required:"" sep:"none" placeholder:"NAME" help:"One schedule, for every payer."`
	All      bool     `xor:"scope" required:"" help:"Everything."`
	Reason   reason   `required:"" placeholder:"TEXT" help:"Why, for the audit record."`
}

func (f pauseFlags) change() (ops.PauseChange, error) {
	change := ops.PauseChange{All: f.All, Reason: string(f.Reason)}
	switch {
	case len(f.Payer) > 1 || len(f.Schedule) > 1:
		return change, usagef("nothing was changed; name one payer or schedule, and run the command again for each")
	case len(f.Payer) == 1:
		change.Payer = f.Payer[0]
	case len(f.Schedule) == 1:
		change.Schedule = f.Schedule[0]
	}
	return change, nil
}

type pauseCmd struct {
	pauseFlags
	NewPayer bool `help:"Pause the payer although it has no orders and is not among the participants."`
}

func (c *pauseCmd) Run(ctx context.Context, a *app) error {
	change, err := c.change()
	if err != nil {
		return err
	}
	change.NewPayer = c.NewPayer
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	paused, err := service.Pause(ctx, a.user, change)
	if err != nil {
		return asFlagError(err)
	}
	return a.print(paused, func(p *render.Page) { describePaused(p, paused) })
}

func describePaused(p *render.Page, paused ops.Paused) {
	pause := paused.Pause
	if paused.Already {
		p.Linef("%s had paused %s already, at %s: %s",
			pause.PausedBy, pause.PauseScope, pause.PausedAt.Format(time.RFC3339), pause.Reason)
	} else {
		p.Linef("Paused %s. Orders are still taken, but none is batched until `settlebatch resume %s`.",
			pause.PauseScope, lookup.PauseFlag(pause.PauseScope))
	}
	if len(paused.Waiting) == 0 {
		p.Linef("No order is waiting.")
	} else {
		p.Linef("Waiting: %s.", lookup.DescribeTotals(paused.Waiting))
	}
	describeAlreadyLeft(p, paused.Left)
}

// howFar words each status that a batch can have before the bank has answered it.
var howFar = map[settlement.Status]string{
	settlement.Batched:   "BATCHED, about to be sent",
	settlement.Published: "PUBLISHED, on Kafka",
	settlement.Consumed:  "CONSUMED, delivered",
}

func describeAlreadyLeft(p *render.Page, left lookup.AlreadyLeft) {
	count := int64(len(left.Batches)) + left.More
	if count == 0 {
		p.Linef("Nothing is on its way: no batch awaits the bank's answer.")
		return
	}
	p.Linef("Too late for %s that the bank has yet to answer. Only the bank can stop those orders.",
		countBatches(count))

	var totals [][]string
	for _, t := range left.Totals {
		amount := settlement.FormatAmount(t.Total, t.Currency)
		totals = append(totals, []string{howFar[t.Status], render.Number(t.Batches), render.Number(t.Orders), amount})
	}
	p.Table([]string{"ALREADY LEFT", ">BATCHES", ">ORDERS", ">AMOUNT"}, totals)

	var batches [][]string
	for _, b := range firstListed(left.Batches) {
		batches = append(batches,
			[]string{b.ID, moment(&b.BatchedAt), render.Number(b.OrderCount), b.Amount.String(), string(b.Status)})
	}
	p.Table([]string{"BATCH", "BATCHED AT", ">ORDERS", ">AMOUNT", "STATUS"}, batches)
	if more := count - int64(len(batches)); more > 0 {
		p.Linef("and %s more; `settlebatch batches list` has them all", render.Number(more))
	}
}

type resumeCmd struct{ pauseFlags }

func (c *resumeCmd) Run(ctx context.Context, a *app) error {
	change, err := c.change()
	if err != nil {
		return err
	}
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	resumed, err := service.Resume(ctx, a.user, change)
	if err != nil {
		return asFlagError(err)
	}
	namedTheWrongScope := resumed.Lifted == nil && len(resumed.StillPaused.Pauses) > 0
	return a.conclude(resumed, namedTheWrongScope, func(p *render.Page) { describeResumed(p, resumed) })
}

func describeResumed(p *render.Page, r ops.Resumed) {
	if r.Lifted == nil {
		p.Linef("Nothing was changed: there is no pause of %s as such.", r.PauseScope)
	} else {
		p.Linef("Lifted the pause of %s.", r.PauseScope)
	}
	if r.Lifted != nil && len(r.Free) > 0 {
		p.Linef("Free to go: %s. `settlebatch next` says when.", lookup.DescribeTotals(r.Free))
	}
	if len(r.Waiting) > 0 {
		p.Linef("Still paused: %s.", lookup.DescribeTotals(r.Waiting))
	}
	var pauses [][]string
	for _, pause := range firstListed(r.StillPaused.Pauses) {
		pauses = append(pauses, []string{pause.String(), moment(&pause.PausedAt), pause.PausedBy, pause.Reason})
	}
	p.Table([]string{"STILL PAUSED", "SINCE", "BY", "BECAUSE"}, pauses)
	if more := len(r.StillPaused.Pauses) + r.StillPaused.More - len(pauses); more > 0 {
		p.Linef("and %s more; --json lists the first 1,000", render.Number(more))
	}
}
