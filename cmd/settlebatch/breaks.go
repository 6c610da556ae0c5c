package main

import (
	"context"
	"strconv"
	"strings"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
)

type breaksCmd struct {
	List    breaksListCmd    `cmd:"" help:"Show where the bank and the book disagree."`
	Show    breaksShowCmd    `cmd:"" help:"Show what we sent, what the bank said, and what to do about it."`
	Resolve breaksResolveCmd `cmd:"" help:"Say what you found out about breaks, and close them."`
}

type breaksListCmd struct {
	All      bool   `xor:"which" help:"Show the resolved ones too."`
	Blocking bool   `xor:"which" help:"Show those, open or not, that keep orders from being paid again."`
	Cursor   string `placeholder:"CURSOR" help:"Go on where an earlier page ended."`
	After    int64  `placeholder:"ID" help:"Start after this break."`
	Limit    int    `default:"100" help:"How many, up to 1,000."`
}

func (c *breaksListCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	filter := ops.BreakFilter{All: c.All, Blocking: c.Blocking, Cursor: c.Cursor, After: c.After, Limit: c.Limit}
	page, err := service.Breaks(ctx, a.user, filter)
	if err != nil {
		return asFlagError(err)
	}
	return a.print(page, func(p *render.Page) {
		count := render.Count(page.Count, "break", "breaks")
		switch {
		case c.All:
			p.Linef("%s.", count)
		case c.Blocking:
			p.Linef("%s in the way of paying orders again.", count)
		default:
			p.Linef("%s open.", count)
		}
		describeBreaks(p, page.Breaks)
		sayIfCut(p, page.Next)
		if page.Count > 0 {
			p.Linef("`settlebatch breaks show ID` gives a break's likely cause and its next step.")
		}
	})
}

func describeBreaks(p *render.Page, breaks []lookup.Break) {
	var rows [][]string
	for _, b := range breaks {
		what := strings.TrimSpace(b.Summary + " " + howResolved(b))
		rows = append(rows, []string{strconv.FormatInt(b.ID, 10), b.Kind, b.File, what})
	}
	p.Table([]string{">ID", "KIND", "FILE", "WHAT"}, rows)
}

// howResolved is empty for an open break.
func howResolved(b lookup.Break) string {
	switch {
	case b.ResolvedAt == nil:
		return ""
	case b.Explained:
		return "It closed itself. " + b.Resolution
	case b.Decision != "":
		return "Resolved as " + b.Decision.Words() + " by " + b.ResolvedBy + ": " + b.Resolution
	default:
		return "Resolved by " + b.ResolvedBy + ": " + b.Resolution
	}
}

type breaksShowCmd struct {
	ID int64 `arg:"" help:"The break's id."`
}

func (c *breaksShowCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	b, err := service.Break(ctx, a.user, c.ID)
	if err != nil {
		return err
	}
	return a.print(b, func(p *render.Page) { describeBreak(p, b) })
}

func describeBreak(p *render.Page, b lookup.Break) {
	p.Linef("Break %d, %s: %s", b.ID, b.Kind, b.Summary)
	nextStep := b.NextStep
	if b.ResolvedAt != nil && !b.Blocks {
		nextStep = ""
	}
	p.Facts(
		"We sent", b.Sent,
		"The bank said", b.BankSaid,
		"Its reference", b.BankRef,
		"Difference", b.Difference,
		"Likely cause", b.LikelyCause,
		"Next step", nextStep,
		"Opened", moment(&b.OpenedAt)+", by "+b.File,
		"Closed", strings.TrimSpace(moment(b.ResolvedAt)+" "+howResolved(b)),
		"Version", b.Version)
	if b.Blocks {
		p.Linef("No order that it could be about can be paid again, until the bank's files explain it or you " +
			"resolve it with --as, --order or --batch.")
	}
}

type breaksResolveCmd struct {
	IDs []int64 `arg:"" name:"id" help:"The breaks' ids."`

	As string `enum:",settled,rejected,not-ours,accepted" default:"" placeholder:"WHAT" help:"What is true; see above."`

	Batch   string `placeholder:"ID" help:"The batch that it is about."`
	Order   string `placeholder:"ID" help:"The order that it is about."`
	Correct bool   `help:"Put this in the place of an earlier resolution."`
	DryRun  bool   `help:"Show what would change, and store nothing."`
	Reason  reason `placeholder:"TEXT" help:"What you found. Required, except for a dry run."`

	IfVersion []seenVersion `sep:"none" placeholder:"VERSION" help:"Refuse if it has changed; repeat for each id."`
}

// Help is shown under the command's summary.
func (*breaksResolveCmd) Help() string {
	return `Say what is true with one of these:

	--as settled       the break's orders were paid
	--as rejected      they were not paid, and won't be
	--as not-ours      the entry or status is about none of the book's orders
	--as accepted      the book is right as it stands
	--order, --batch   the entry is the debit or the return of this

If a break names only a batch, the outcome goes to those of its orders that the bank has not answered for. ` +
		"With only a reason the break closes, but its orders still can't be paid again."
}

func (c *breaksResolveCmd) Run(ctx context.Context, a *app) error {
	if c.Reason == "" && !c.DryRun {
		return usagef("missing flags: --reason=TEXT")
	}
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	var versions []string
	for _, version := range c.IfVersion {
		versions = append(versions, string(version))
	}
	changes, err := service.ResolveBreaks(ctx, a.user, ops.Resolution{
		IDs:      c.IDs,
		As:       c.As,
		BatchID:  c.Batch,
		OrderID:  c.Order,
		Correct:  c.Correct,
		DryRun:   c.DryRun,
		Reason:   string(c.Reason),
		Versions: versions,
	})
	if err != nil {
		return err
	}
	return a.print(changes, func(p *render.Page) {
		breaks := render.Count(len(c.IDs), "break", "breaks")
		if c.DryRun {
			p.Linef("Nothing was stored. This would resolve %s.", breaks)
			previewChanges(p, changes)
			return
		}
		p.Linef("Resolved %s.", breaks)
		describeChanges(p, changes)
		if changes.OpenedBreaks > 0 {
			p.Linef("That opened %s; see `settlebatch breaks list`.",
				render.Count(changes.OpenedBreaks, "new break", "new breaks"))
		}
		if c.As == "" && c.Batch == "" && c.Order == "" {
			p.Linef("A reason alone lets no order be paid again. For that, resolve the break once more, with --as.")
		}
	})
}
