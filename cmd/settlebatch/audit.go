package main

import (
	"context"
	"io"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/report/lookup"
)

type auditCmd struct {
	Person  string `placeholder:"NAME" help:"Only what this person did, under any of their keys and sign-ins."`
	Action  string `placeholder:"WORD" help:"Only this action, such as order.release, order or release."`
	Kind    string `placeholder:"KIND" help:"Only this kind of action, such as approvals, breaks or settings."`
	Payer   string `placeholder:"CODE" help:"Only what concerns this payer."`
	Subject string `placeholder:"KIND:ID" help:"Only what was done to this, such as order:A/E1, A-1 or a run's id."`
	periodFlags
	Cursor string `xor:"start" placeholder:"CURSOR" help:"Go on where an earlier page ended."`
	Before int64  `xor:"start" placeholder:"ID" help:"Start before this entry."`
	Limit  int    `default:"50" help:"How many, up to 1,000. With --format or --out, you get them all."`
	exportFlags
}

func (c *auditCmd) filter() lookup.AuditFilter {
	return lookup.AuditFilter{
		Person: c.Person, Action: c.Action, Kind: c.Kind, Payer: c.Payer, Subject: c.Subject, Period: c.period(),
	}
}

func (c *auditCmd) Run(ctx context.Context, a *app) error {
	if c.exportFlags != (exportFlags{}) {
		return c.export(ctx, a)
	}
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	query := lookup.AuditQuery{AuditFilter: c.filter(), Cursor: c.Cursor, Before: c.Before, Limit: c.Limit}
	page, err := service.Audit(ctx, a.user, query)
	if err != nil {
		return err
	}
	return a.print(page, func(p *render.Page) { c.describe(p, page) })
}

func (c *auditCmd) describe(p *render.Page, page lookup.AuditPage) {
	if len(page.Entries) == 0 && c.filter() == (lookup.AuditFilter{}) {
		p.Linef("Nothing is on record.")
	} else if len(page.Entries) == 0 {
		p.Linef("Nothing on record matches. Leave out a filter to see how the record spells it.")
	}
	for _, e := range page.Entries {
		p.Linef("%d  %s  %s  %s  %s", e.ID, moment(&e.At), e.Actor, e.Action, e.Subject)
		p.Linef("    %s", e.Sentence)
		if e.Reason != "" {
			p.Linef("    Why: %s", e.Reason)
		}
	}
	if page.Next != "" {
		p.Linef("There are older ones; for all, add --out FILE.csv, or for the next page --cursor %s", page.Next)
	}
}

func (c *auditCmd) export(ctx context.Context, a *app) error {
	if c.Cursor != "" || c.Before != 0 {
		return usagef("--cursor or --before is for pages, and an export has every entry; " +
			"narrow it with --from and --to")
	}
	format, err := c.format(a)
	if err != nil {
		return err
	}
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	var written struct {
		Rows int64 `json:"rows"`
	}
	err = c.write(a, func(w io.Writer) (err error) {
		written.Rows, err = service.ExportAudit(ctx, a.user, c.filter(), format, w)
		return err
	})
	if err != nil || c.Out == "" {
		return err
	}
	return a.print(written, func(p *render.Page) {
		p.Linef("Wrote %s to %s.", render.Count(written.Rows, "entry", "entries"), c.Out)
	})
}
