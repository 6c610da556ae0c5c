package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"example.com/settlebatch/internal/format/orderfile"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/internal/intake/importer"
	"example.com/settlebatch/internal/ops"
)

const progressEvery = 2 * time.Second

type importFlags struct {
	Payer    string   `placeholder:"CODE" help:"Payer of the rows that name none."`
	Currency string   `placeholder:"CODE" help:"Currency of the rows that name none."`
	Schedule string   `placeholder:"NAME" help:"Schedule of the rows that name none; the book's first by default."`
	Map      []string `sep:"none" placeholder:"FIELD=COLUMN" help:"Column of a field; repeat for each field."`
	IDPrefix string   `placeholder:"X" help:"For a file with no id column: the n-th row gets the id X-n."`
	readingFlags
	SkipInvalid bool `help:"Store the valid rows of a file that has invalid ones."`
}

// open opens a file of orders, which stays open until the command ends.
func (f importFlags) open(a *app, path string) (importer.Import, error) {
	columnOfField, err := importer.ParseMap(f.Map)
	if err != nil {
		return importer.Import{}, usageError{err}
	}
	prefix := strings.TrimSpace(f.IDPrefix)
	file, err := orderfile.Open(path, orderfile.Options{
		Options:   table.Options(f.savingFlags),
		Payer:     f.Payer,
		Currency:  f.Currency,
		Schedule:  f.Schedule,
		Map:       columnOfField,
		IDPrefix:  prefix,
		Decimal:   f.Decimal,
		DateOrder: f.DateOrder,
	})
	if _, isUsage := errors.AsType[*orderfile.UsageError](err); isUsage {
		return importer.Import{}, usageError{err}
	}
	if err != nil {
		return importer.Import{}, err
	}
	a.onClose(func() { _ = file.Close() }) // It was only read.
	return importer.Import{File: file, Name: path, IDPrefix: prefix, SkipInvalid: f.SkipInvalid}, nil
}

type importCmd struct {
	File string `arg:"" help:"File of orders: CSV, XLSX or pain.001."`
	importFlags
	Hold       bool   `help:"Store the new orders as held, until somebody has reviewed and released the run."`
	InvalidOut string `placeholder:"FILE" help:"Write the invalid rows, with their reasons, to this new CSV file."`
	DryRun     bool   `help:"Check the rows, show the mapping and totals, and store nothing. Needs no services."`
}

type importResult struct {
	// Stored is false after a dry run, and for a file that was refused.
	Stored bool `json:"stored"`
	DryRun bool `json:"dry_run"`
	dryRunBasis
	importer.Summary
	importer.Layout
	// holdAsked is the flag --hold.
	holdAsked bool
}

// dryRunBasis says whose rules a dry run has checked the orders against.
type dryRunBasis struct {
	// CheckedAgainst is byBook, bySettings or byNothing.
	CheckedAgainst string `json:"checked_against,omitempty"`
	// NoBook is why the book that is set could not be read.
	NoBook string `json:"no_book,omitempty"`
}

const (
	byBook     = "book"
	bySettings = "settings"
	byNothing  = "nothing"
)

func (c *importCmd) Run(ctx context.Context, a *app) error {
	im, err := c.open(a, c.File)
	if err != nil {
		return err
	}
	im.Hold = c.Hold
	invalid := importer.InvalidFile{Path: c.InvalidOut, Header: im.File.Header()}
	if c.InvalidOut != "" {
		if _, err := os.Lstat(c.InvalidOut); err == nil {
			return usagef("--invalid-out %s exists; name a new file", c.InvalidOut)
		}
		im.OnInvalid = invalid.Add
	}
	if !a.JSON {
		im.OnProgress = progressPrinter(a.stderr, im.File)
	}

	summary, basis, err := c.takeIn(ctx, a, im)
	if closeErr := invalid.Close(); closeErr != nil {
		return errors.Join(err, closeErr)
	}
	// A file that is refused for its invalid rows still has its summary printed, as that lists them.
	if err != nil && !errors.Is(err, importer.ErrInvalidRows) {
		return err
	}
	result := importResult{
		Stored:      err == nil && !c.DryRun,
		DryRun:      c.DryRun,
		dryRunBasis: basis,
		Summary:     summary,
		Layout:      im.Layout(summary),
		holdAsked:   c.Hold,
	}
	return errors.Join(err, a.print(result, result.describe))
}

func (c *importCmd) takeIn(ctx context.Context, a *app, im importer.Import) (importer.Summary, dryRunBasis, error) {
	if c.DryRun {
		return dryRun(ctx, a, im)
	}
	service, err := a.book(ctx)
	if err != nil {
		return importer.Summary{}, dryRunBasis{}, err
	}
	summary, err := service.ImportOrders(ctx, a.user, im)
	return summary, dryRunBasis{}, err
}

// dryRun prefers the book to the settings file, since an import goes by the book. It checks the file whatever the
// state of the services, so a book that can't be read is part of its result.
func dryRun(ctx context.Context, a *app, im importer.Import) (importer.Summary, dryRunBasis, error) {
	if a.DatabaseURL == "" {
		return dryRunWithoutBook(ctx, a, im, "")
	}
	service, err := a.book(ctx)
	if err != nil {
		return dryRunWithoutBook(ctx, a, im, err.Error())
	}
	summary, err := service.TryImport(ctx, a.user, im)
	if _, unread := errors.AsType[ops.NoBookError](err); unread {
		return dryRunWithoutBook(ctx, a, im, err.Error())
	}
	return summary, dryRunBasis{CheckedAgainst: byBook}, err
}

func dryRunWithoutBook(
	ctx context.Context, a *app, im importer.Import, noBook string,
) (importer.Summary, dryRunBasis, error) {
	basis := dryRunBasis{CheckedAgainst: byNothing, NoBook: noBook}
	known := ops.KnownFromSettings(a.config)
	if known.Rules != nil {
		basis.CheckedAgainst = bySettings
	}
	summary, err := im.DryRun(ctx, known)
	return summary, basis, err
}

func progressPrinter(w io.Writer, file *orderfile.File) func(rowsDone int) {
	printedAt := time.Now()
	return func(rowsDone int) {
		if time.Since(printedAt) >= progressEvery {
			fmt.Fprintf(w, "%s of %s rows…\n", render.Number(rowsDone), render.Number(file.DataRows()))
			printedAt = time.Now()
		}
	}
}
