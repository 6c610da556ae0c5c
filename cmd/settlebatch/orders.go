package main

import (
	"context"

	"example.com/settlebatch/internal/lookup"
	"example.com/settlebatch/internal/render"
	"example.com/settlebatch/settlement"
)

type ordersCmd struct {
	Show ordersShowCmd `cmd:"" help:"Show one order and where it stands."`
	List ordersListCmd `cmd:"" help:"List the pending orders, or those of a batch."`
}

type orderArgs struct {
	Payer string `arg:"" help:"The payer's code."`
	ID    string `arg:"" help:"The order's id."`
}

type ordersShowCmd struct{ orderArgs }

func (c *ordersShowCmd) Run(ctx context.Context, a *app) error {
	pool, err := a.book(ctx)
	if err != nil {
		return err
	}
	o, err := lookup.FindOrder(ctx, pool, c.Payer, c.ID)
	if err != nil {
		return err
	}
	return a.print(o, func(p *render.Page) {
		p.Linef("Order %s of %s is %s: %s to %s.", o.ID, o.Payer, o.Status, settlement.FormatAmount(o.Amount, o.Currency), o.Payee)
		p.Facts("Received", moment(&o.ReceivedAt), "Schedule", o.Schedule, "Not before", o.SettleOn, "Batch", o.BatchID,
			"Reference", o.Reference, "Type", o.Type, "Account", o.PayeeAccount, "Agent", o.PayeeAgent)
	})
}

type ordersListCmd struct {
	Payer payerFlag `xor:"which" placeholder:"CODE" help:"Only this payer's pending orders."`
	Batch string    `xor:"which" placeholder:"ID" help:"This batch's orders."`
	Limit int       `default:"50" help:"How many, up to 1,000."`
}

func (c *ordersListCmd) Run(ctx context.Context, a *app) error {
	pool, err := a.book(ctx)
	if err != nil {
		return err
	}
	page, err := lookup.Orders(ctx, pool, lookup.OrderQuery{BatchID: c.Batch, Payer: string(c.Payer), Limit: c.Limit})
	if err != nil {
		return err
	}
	return a.print(page, func(p *render.Page) {
		var rows [][]string
		for _, o := range page.Orders {
			rows = append(rows, []string{o.Payer, o.ID, o.Payee, settlement.FormatAmount(o.Amount, o.Currency), string(o.Status)})
		}
		p.Table([]string{"PAYER", "ID", "PAYEE", ">AMOUNT", "STATUS"}, rows)
		if len(rows) == 0 {
			p.Linef("No order is pending. For those of a batch, pass --batch.")
		} else if page.More {
			p.Linef("There are more; raise --limit, or query the view settlement.orders.")
		}
	})
}

// payerFlag is a payer's code in its normal form.
type payerFlag string

func (f *payerFlag) UnmarshalText(text []byte) error {
	code, err := settlement.NormalizePayer(string(text))
	*f = payerFlag(code)
	return err
}
