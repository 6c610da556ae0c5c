package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/infra/wholefile"
	"example.com/settlebatch/internal/report/export"
)

// exportFlags say where an export goes.
type exportFlags struct {
	Format string `enum:",csv,xlsx" default:"" placeholder:"csv|xlsx" help:"What to write."`
	Out    string `placeholder:"FILE" help:"Write to this file. Without --format, its ending says what to write."`
}

func (f exportFlags) format(a *app) (export.Format, error) {
	if f.Out == "" {
		if a.JSON {
			return "", usagef("an export is CSV or XLSX, and --json prints only its summary; add --out FILE")
		}
		return cmp.Or(export.Format(f.Format), export.CSV), nil
	}
	ending := strings.ToLower(strings.TrimPrefix(filepath.Ext(f.Out), "."))
	format := export.Format(cmp.Or(f.Format, ending))
	if format != export.CSV && format != export.XLSX {
		return "", usagef("--out %s ends in neither .csv nor .xlsx; pass --format", f.Out)
	}
	return format, nil
}

// write sends a whole file to --out or to standard output, or else nothing.
func (f exportFlags) write(a *app, fill func(io.Writer) error) error {
	if f.Out == "" {
		return wholefile.Send(a.stdout, fill)
	}
	return wholefile.Write(f.Out, fill)
}

type exportCmd struct {
	periodFlags
	Payer []payerFlag `placeholder:"CODE" help:"Only this payer; repeat for more."`
	exportFlags

	AllowDifferences bool `help:"Write the file even if its totals are not the proof's."`
}

func (c *exportCmd) Run(ctx context.Context, a *app) error {
	format, err := c.format(a)
	if err != nil {
		return err
	}
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	query := export.OrderQuery{
		Period: c.period(), Payers: payerCodes(c.Payer), Format: format, AllowDifferences: c.AllowDifferences,
	}
	var summary export.OrderSummary
	err = c.write(a, func(w io.Writer) (err error) {
		summary, err = service.ExportOrders(ctx, a.user, query, w)
		return err
	})
	if errors.Is(err, export.ErrDiffers) {
		return cmp.Or(writePage(a.stderr, func(p *render.Page) { p.Linef("settlebatch: %v", err) }), errNeedsPerson)
	}
	if err != nil {
		return err
	}

	describe := func(p *render.Page) { c.describe(p, summary) }
	if c.Out == "" {
		err = writePage(a.stderr, describe)
	} else {
		err = a.print(summary, describe)
	}
	if err == nil && (!summary.Balanced || len(summary.Differences) > 0) {
		return errNeedsPerson
	}
	return err
}

func (c *exportCmd) describe(p *render.Page, s export.OrderSummary) {
	p.Linef("Wrote %s to %s, for %s in %s, %s.", render.Count(s.Rows, "row", "rows"), cmp.Or(c.Out, "standard output"),
		datesInWords(s.BusinessDate), s.Timezone, finalOrSoFar(s.Final))
	if len(s.Differences) == 0 {
		p.Linef("Their totals equal the proof's, for every payer and currency.")
	} else {
		p.Linef("Their totals ARE NOT the proof's:")
	}
	for _, difference := range firstListed(s.Differences) {
		p.Linef("  %s", difference)
	}
	if more := len(s.Differences) - maxListed; more > 0 {
		p.Linef("  and %s more, which --json lists.", render.Number(more))
	}
	if !s.Balanced {
		p.Linef("The proof DOES NOT BALANCE; run `settlebatch report` for the same days.")
	}
	if s.PrunedRows > 0 {
		p.Linef("%s of pruned orders, whose payees, accounts and references are in the archive.",
			render.Count(s.PrunedRows, "row is", "rows are"))
	}
}
