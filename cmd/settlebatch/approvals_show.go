package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
)

type approvalsListCmd struct {
	Status string `xor:"which" placeholder:"STATUS" help:"Show those that are approved, declined, withdrawn or lapsed."`
	All    bool   `xor:"which" help:"Show the ended ones too, the newest first."`
	Cursor string `placeholder:"CURSOR" help:"Go on where an earlier page ended."`
	Limit  int    `default:"100" help:"How many, up to 1,000."`
}

func (c *approvalsListCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	page, err := service.Approvals(ctx, a.user, ops.ApprovalFilter(*c))
	if err != nil {
		return asFlagError(err)
	}
	return a.print(page, func(p *render.Page) {
		count := render.Count(len(page.Approvals), "request", "requests")
		if page.Next != "" {
			count = "More than " + count
		}
		if c.All {
			p.Linef("%s.", count)
		} else {
			p.Linef("%s %s.", count, strings.ToLower(cmp.Or(c.Status, "waiting for a second person")))
		}
		var rows [][]string
		for _, r := range page.Approvals {
			rows = append(rows, []string{r.ID, string(r.Status), moment(&r.AskedAt), r.AskedBy, r.Pays(), r.Summary})
		}
		p.Table([]string{"ID", "STATUS", "ASKED", "BY", "PAYS", "WHAT"}, rows)
		sayIfCut(p, page.Next)
		if len(rows) > 0 {
			p.Linef("`settlebatch approvals show ID` gives a request's reasons, payees and accounts.")
		}
	})
}

type approvalsShowCmd struct {
	requestArg
	Cursor string `placeholder:"CURSOR" help:"Go on where an earlier page of its orders ended."`
	Limit  int    `default:"50" help:"How many of its orders, up to 1,000."`
}

func (c *approvalsShowCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	var shown struct {
		approval.Approval
		lookup.CoveredOrderPage
	}
	if shown.Approval, err = service.Approval(ctx, a.user, c.ID); err != nil {
		return err
	}
	paging := ops.Paging{Cursor: c.Cursor, Limit: c.Limit}
	if shown.CoveredOrderPage, err = service.ApprovalOrders(ctx, a.user, c.ID, paging); err != nil {
		return asFlagError(err)
	}
	return a.print(shown, func(p *render.Page) {
		describeRequest(p, shown.Approval)
		describeOldAndNew(p, shown.Changes)
		describeCoveredOrders(p, shown.Orders)
		if shown.Next != "" {
			p.Linef("That is %s of its %s.", render.Number(len(shown.Orders)), countOrders(shown.OrderCount))
		}
		sayIfCut(p, shown.Next)
		if shown.Status == approval.StatusWaiting {
			p.Linef("Next: another person runs `settlebatch approvals approve %s`, or declines it with a reason.",
				shown.ID)
		}
	})
}

func describeRequest(p *render.Page, r approval.Approval) {
	p.Linef("Request %s is %s: %s.", r.ID, r.Status, r.Summary)
	p.Facts(
		"Asked by", r.AskedBy+", at "+moment(&r.AskedAt),
		"Their reason", r.Reason,
		"Pays", r.Pays())
	for _, sender := range r.Senders {
		p.Facts("Sent by", fmt.Sprintf("%s (%s)", sender.Name, countOrders(sender.Orders)))
	}
	for _, held := range r.Holds {
		p.Facts("Held because", fmt.Sprintf("%s (%s)", held.Why, countOrders(held.Orders)))
	}
	if r.Status == approval.StatusWaiting {
		p.Facts("Lapses", "at "+moment(r.LapsesAt)+", at the latest")
	} else {
		p.Facts("Ended", fmt.Sprintf("At %s it %s", moment(r.EndedAt), r.HowItEnded()))
	}
}

func describeOldAndNew(p *render.Page, changes []approval.Change) {
	var rows [][]string
	for _, change := range changes {
		changed := cmp.Or(change.New, "(none)")
		if change.New == change.Old {
			changed = "(the same)"
		}
		rows = append(rows, []string{change.Field, cmp.Or(change.Old, "(none)"), changed})
	}
	p.Table([]string{"WHAT", "OLD", "NEW"}, rows)
}

func describeCoveredOrders(p *render.Page, orders []lookup.CoveredOrder) {
	var rows [][]string
	for _, o := range orders {
		why := o.HeldWhy
		if o.ScreenedBy != "" {
			why += "; it has since passed screening by " + o.ScreenedBy
		}
		if o.Status == settlement.Rejected {
			why = strings.TrimSuffix("the bank rejected it: "+cmp.Or(o.ReasonText, o.Reason), ": ")
		}
		rows = append(rows, []string{
			o.Payer, o.ID, o.Payee, strings.TrimSpace(o.PayeeAccount + " " + o.PayeeAgent),
			settlement.FormatAmount(o.Amount, o.Currency), o.Reference, string(o.Status), o.SentBy, why,
		})
	}
	p.Table([]string{"PAYER", "ORDER", "PAYEE", "ACCOUNT", ">AMOUNT", "REFERENCE", "STATUS", "SENT BY", "WHY"}, rows)
}
