package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/infra/wholefile"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/proof"
	"example.com/settlebatch/settlement"
)

type reportCmd struct {
	Date string `placeholder:"YYYY-MM-DD" help:"Business date; today's by default."`
	periodFlags

	Format string `enum:",table,json,csv,xlsx" default:"" placeholder:"table|json|csv|xlsx" help:"What to write."`

	Section string `enum:"proof,closing,breaks,positions,gaps,days,totals,figures" default:"proof" help:"CSV: ${enum}"`

	Payer []payerFlag `placeholder:"CODE" help:"Only this payer; repeat for more."`
	Out   string      `placeholder:"FILE" help:"Write to this file. Without --format, its ending says what to write."`
}

func (c *reportCmd) Run(ctx context.Context, a *app) error {
	report, err := c.prove(ctx, a)
	if err != nil {
		return err
	}
	if err := c.output(a, report); err != nil {
		return err
	}
	if !report.Balanced {
		// Every line of a CSV file may balance, so nothing else would say why the command fails.
		if c.format(a) == "csv" && c.Out == "" {
			_, _ = fmt.Fprintln(a.stderr, reportHeadline(report)) // The exit status tells of it in any case.
		}
		return errNeedsPerson
	}
	return nil
}

func (c *reportCmd) prove(ctx context.Context, a *app) (proof.Report, error) {
	isRange := c.period() != lookup.Period{}
	if isRange && c.Date != "" {
		return proof.Report{}, usagef("--date is for one day, so it can't go with --from, --to or --month")
	}
	service, err := a.book(ctx)
	if err != nil {
		return proof.Report{}, err
	}
	if isRange {
		return service.ProofOfRange(ctx, a.user, c.period(), payerCodes(c.Payer)...)
	}
	return service.Proof(ctx, a.user, c.Date, payerCodes(c.Payer)...)
}

// output writes the report to --out, or else prints it.
func (c *reportCmd) output(a *app, report proof.Report) error {
	write := func(w io.Writer) error { return c.write(w, c.format(a), report) }
	if c.Out == "" {
		return write(a.stdout)
	}
	if err := wholefile.Write(c.Out, write); err != nil {
		return err
	}
	return a.print(report, func(p *render.Page) { p.Linef("%s Wrote %s.", reportHeadline(report), c.Out) })
}

func (c *reportCmd) format(a *app) string {
	ending := strings.ToLower(strings.TrimPrefix(filepath.Ext(c.Out), "."))
	format := cmp.Or(c.Format, ending)
	switch {
	case format == "csv", format == "xlsx", format == "json":
		return format
	case a.JSON:
		return "json"
	default:
		return "table"
	}
}

func (c *reportCmd) write(w io.Writer, format string, report proof.Report) error {
	sections, err := report.Sections()
	if err != nil {
		return err
	}
	switch format {
	case "csv":
		section, err := report.Section(c.Section)
		if err != nil {
			return err
		}
		return section.WriteCSV(w)
	case "xlsx":
		return proof.WriteXLSX(w, sections)
	case "json":
		return writeJSON(w, report)
	default:
		return writePage(w, func(p *render.Page) {
			p.Linef("%s", reportHeadline(report))
			for _, s := range sections {
				switch s.Name {
				case "proof":
					describeSection(p, s)
					describeTotals(p, report.Totals)
				case "days", "totals", "figures": // These would bury the answer.
				default:
					describeSection(p, s)
				}
			}
			describeDays(p, report)
		})
	}
}

func reportHeadline(r proof.Report) string {
	state := finalOrSoFar(r.Final)
	var verdict string
	switch {
	case len(r.OpenGaps()) > 0 && r.IsRange():
		verdict = "it DOES NOT BALANCE from one day to the next. " + proof.GapAdvice
	case len(r.OpenGaps()) > 0:
		verdict = "it DOES NOT BALANCE with the days around it. " + proof.GapAdvice
	case !r.Balanced:
		verdict = "it DOES NOT BALANCE; run `settlebatch verify`."
	case r.From.Equal(r.Until):
		verdict = "nothing counts on this date, as the stored report of another covers its time."
	case len(r.Lines) == 0:
		verdict = "no order was received or open."
	case len(r.Gaps) > 0 && r.IsRange():
		verdict = "every line balances, apart from the accepted gaps below."
	default:
		verdict = "opening + received = settled + rejected + cancelled + closing, on every line."
	}
	breaks := render.Count(r.OpenBreaks, "break is", "breaks are")
	return fmt.Sprintf("%s in %s, %s: %s %s open.", datesInWords(r.BusinessDate), r.Timezone, state, verdict, breaks)
}

// describeTotals gives each currency's figures with their counts, and says what requeues and returns have done to them.
func describeTotals(p *render.Page, totals []proof.ReportFigures) {
	for _, total := range totals {
		var rows [][]string
		for _, row := range total.Statement() {
			label := row.Label
			if row.IsPart {
				label = "  " + label
			}
			rows = append(rows, []string{label, render.Number(row.Orders), withThousandsMarks(row.Amount)})
		}
		p.Table([]string{"total in " + total.Currency, ">orders", ">amount"}, rows)
		for _, note := range total.Notes() {
			p.Linef("%s", note)
		}
	}
}

// describeDays says which business dates a range has, and which of them keep it from being final.
func describeDays(p *render.Page, r proof.Report) {
	if !r.IsRange() {
		return
	}
	var notFinal, unbalanced []string
	for _, day := range r.Days {
		if !day.Balanced {
			unbalanced = append(unbalanced, day.BusinessDate)
		} else if !day.Final {
			notFinal = append(notFinal, day.BusinessDate)
		}
	}
	p.Linef("")
	p.Linef("It has %s, through %s. For each one's lines, add --format csv --section days.",
		render.Count(len(r.Days), "business date", "business dates"), r.Days[len(r.Days)-1].BusinessDate)
	if len(notFinal) > 0 {
		p.Linef("Not final yet: %s.", strings.Join(notFinal, ", "))
	}
	if len(unbalanced) > 0 {
		p.Linef("Not balanced: %s.", strings.Join(unbalanced, ", "))
	}
}

// sectionTitles leaves out the first section, which comes right under the headline.
var sectionTitles = map[string]string{
	"closing":   "Closing, by status and age",
	"breaks":    "Open breaks",
	"positions": "Net positions",
	"gaps":      "Gaps between days",
}

// describeSection leaves out the first column, the date.
func describeSection(p *render.Page, s proof.Section) {
	if len(s.Rows) == 0 {
		return
	}
	if title, ok := sectionTitles[s.Name]; ok {
		p.Linef("")
		p.Linef("%s", title)
	}
	var rows [][]string
	for _, row := range s.Rows {
		for i, heading := range s.Headings {
			isNumber := strings.HasPrefix(heading, ">")
			if isNumber {
				row[i] = withThousandsMarks(row[i])
			}
		}
		rows = append(rows, row[1:])
	}
	p.Table(s.Headings[1:], rows)
}

func withThousandsMarks(decimal string) string {
	const noCurrency = ""
	return strings.TrimSpace(settlement.FormatAmount(decimal, noCurrency))
}
