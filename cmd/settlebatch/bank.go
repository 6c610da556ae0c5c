package main

import (
	"cmp"
	"context"
	"slices"

	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/settlement"
)

type bankCmd struct {
	Status    bankStatusCmd    `cmd:"" help:"Take in a status report: pain.002, pacs.002 or CSV."`
	Statement bankStatementCmd `cmd:"" help:"Check and match a statement: camt.053, camt.054 or CSV."`
}

type bankFileFlags struct {
	File string `arg:"" help:"The bank's file."`
	readingFlags
	DryRun bool `help:"Show what the file says, and store nothing. Needs no services."`
}

type bankStatusCmd struct{ bankFileFlags }

func (c *bankStatusCmd) Run(ctx context.Context, a *app) error {
	in, err := c.input(a, c.File)
	if err != nil {
		return err
	}
	report, err := ops.ParseStatusReport(in, bankfile.Options{Decimal: c.Decimal})
	if err != nil {
		return err
	}
	if c.DryRun {
		result := map[string]any{"answers": report.Answers}
		return a.print(result, func(p *render.Page) { describeAnswers(p, report.Answers) })
	}
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	outcome, err := service.ReadBankFiles(ctx, a.user, ops.BankFiles{Files: []bankfile.File{report}})
	if err != nil {
		return err
	}
	return a.conclude(outcome, outcome.OpenBreaks > 0, func(p *render.Page) { describeOutcome(p, outcome) })
}

func describeAnswers(p *render.Page, answers []iso20022.Answer) {
	p.Linef("Read %s. Nothing was stored.", render.Count(len(answers), "status", "statuses"))
	var rows [][]string
	for _, a := range firstListed(answers) {
		rows = append(rows, []string{string(a.Level), a.MessageID, cmp.Or(a.OrderID, a.UETR), a.Status, a.Reason})
	}
	p.Table([]string{"LEVEL", "BATCH", "ORDER", "STATUS", "REASON"}, rows)
}

type bankStatementCmd struct {
	bankFileFlags
	Currency string `placeholder:"CODE" help:"Currency of a CSV file that names none."`

	Debits string `enum:",positive,negative" default:"" placeholder:"positive|negative" help:"Sign of a CSV's debits."`

	Payer payerFlag `placeholder:"CODE" help:"Whose orders the entries name, where several payers use the same ids."`
}

type statementResult struct {
	Statements []bankfile.StatementSummary `json:"statements"`
	// Outcome is nil after a dry run.
	*bank.Outcome
}

func (c *bankStatementCmd) Run(ctx context.Context, a *app) error {
	in, err := c.input(a, c.File)
	if err != nil {
		return err
	}
	options := bankfile.Options{Currency: c.Currency, Decimal: c.Decimal, DateOrder: c.DateOrder, Debits: c.Debits}
	file, err := ops.ParseStatements(in, options)
	if err != nil {
		return err
	}
	result := statementResult{Statements: file.Summaries}
	if !c.DryRun {
		service, err := a.book(ctx)
		if err != nil {
			return err
		}
		given := ops.BankFiles{Files: []bankfile.File{file}, Payer: string(c.Payer)}
		outcome, err := service.ReadBankFiles(ctx, a.user, given)
		if err != nil {
			return err
		}
		result.Outcome = &outcome
	}
	return a.conclude(result, result.needsPerson(), func(p *render.Page) { result.describe(p, in.Name) })
}

func (r statementResult) needsPerson() bool {
	hasBreaks := r.Outcome != nil && r.OpenBreaks > 0
	return hasBreaks || slices.ContainsFunc(r.Statements, bankfile.StatementSummary.Unbalanced)
}

func (r statementResult) describe(p *render.Page, fileName string) {
	for _, s := range r.Statements {
		describeStatement(p, cmp.Or(s.ID, fileName), s)
	}
	if r.Outcome == nil {
		p.Linef("Nothing was stored. A dry run doesn't look in the book, so it matches nothing.")
		return
	}
	describeOutcome(p, *r.Outcome)
}

func describeStatement(p *render.Page, name string, s bankfile.StatementSummary) {
	money := func(decimal string) string { return settlement.FormatAmount(decimal, s.Currency) }
	hasBalances := s.Balanced != nil
	var verdict string
	switch {
	case s.Unbalanced():
		verdict = "DOES NOT BALANCE: its closing balance is off by " + money(s.Difference)
	case hasBalances:
		verdict = "balances"
	default:
		verdict = "has no balances to check"
	}
	p.Linef("Statement %s, with %s, %s.", name, render.Count(s.EntryCount, "entry", "entries"), verdict)
	if hasBalances {
		p.Linef("  %s + %s - %s, closing at %s",
			money(*s.Opening), money(s.Credits), money(s.Debits), money(*s.Closing))
	}
}
