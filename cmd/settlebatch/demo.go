package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"

	"github.com/redis/go-redis/v9"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/dev/demo"
	"example.com/settlebatch/internal/format/orderfile"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/intake/importer"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/reconcile"
	"example.com/settlebatch/settlement/book"
)

type demoCmd struct {
	File string `arg:"" optional:"" help:"File of orders; sample orders by default."`
	importFlags
	Out string `placeholder:"DIR" help:"Keep the files in this folder."`
	consumeFlags
}

func (c *demoCmd) Run(ctx context.Context, a *app) (err error) {
	var file *importer.Import
	if c.File != "" {
		// A file that can't be read is refused before any service is started.
		opened, err := c.open(a, c.File)
		if err != nil {
			return err
		}
		file = &opened
	}
	sandbox, err := demo.NewSandbox(ctx, a.addresses())
	if err != nil {
		return err
	}
	defer func() {
		a.close()
		err = errors.Join(err, sandbox.Close())
	}()
	c.moveInto(a, sandbox)
	cache, err := prepareSandbox(ctx, a, sandbox)
	if err != nil {
		return err
	}

	narrator := &demoNarrator{app: a}
	for _, line := range sandbox.Descriptions {
		narrator.Sayf("%s", line)
	}
	script := demo.Script{
		DatabaseURL: a.DatabaseURL,
		Config:      a.opsConfig(),
		User:        ops.ShellUser(actor(), nil), // A key of the user's would be for another book.
		File:        file,
		Consuming:   ops.Consuming{Out: c.Out, Group: c.Group, Format: c.Format, From: consumer.Earliest, Redis: cache},
		Narrator:    narrator,
	}
	result, err := script.Run(ctx)
	if err != nil {
		return err
	}
	switch {
	case !result.Equal:
		err = fmt.Errorf("the files in %s differ from the orders that came in", c.Out)
	case !result.Bank.Equal:
		err = errors.New("the book differs from the sandbox bank's ledger")
	}
	printErr := a.print(result, func(p *render.Page) { describeLedger(p, result.Bank) })
	return errors.Join(err, narrator.err, printErr)
}

// moveInto points the command and the app at the sandbox.
func (c *demoCmd) moveInto(a *app, sandbox *demo.Sandbox) {
	c.Out = cmp.Or(c.Out, filepath.Join(sandbox.Dir, "out"))
	c.Group += sandbox.Suffix

	a.useAddresses(sandbox.Addresses)
	a.config.Kafka.Topic += sandbox.Suffix
	a.config.Kafka.ReceiptsTopic += sandbox.Suffix
	a.config.Kafka.DeadLetterTopic += sandbox.Suffix
	a.config.Schedules = demo.Schedules(a.config.Schedules, c.Format)
	a.config.Delivery = string(book.ByHook)
	a.config.Reconcile.RequiredGroups = []string{c.Group}
	if a.LogLevel == slog.LevelInfo {
		// The demo tells of the failure that it causes in its own words.
		a.log = newLogger(a.stderr, slog.LevelError, a.JSON)
	}
}

// prepareSandbox makes a book and its topics, and returns a Redis that answers.
func prepareSandbox(ctx context.Context, a *app, sandbox *demo.Sandbox) (redis.UniversalClient, error) {
	cache, err := a.redis()
	if err != nil {
		return nil, err
	}
	if err := cache.Ping(ctx).Err(); err != nil {
		return nil, fmt.Errorf("SETTLEBATCH_REDIS_URL: %w; unset it to use a local server", err)
	}
	cluster, err := a.cluster()
	if err != nil {
		return nil, err
	}
	migrated, err := new(migrateCmd).migrate(ctx, a)
	if err != nil {
		return nil, fmt.Errorf("set up the demo's book: %w", err)
	}
	sandbox.DeleteOnClose(cluster, migrated.TopicsCreated)
	return cache, nil
}

func describeFiles(p *render.Page, r demo.Result) {
	p.Linef("In:  %s, %s", countOrders(r.In.Orders()), r.In)
	p.Linef("Out: %s, %s, in %s", countOrders(r.Out.Orders()), r.Out, render.Count(r.Files, "file", "files"))
	if later := r.DatedLater.Orders(); later > 0 {
		p.Linef("Dated later, and still pending: %s, %s", countOrders(later), r.DatedLater)
	}
	if r.Equal {
		p.Linef("Every order that was due is in the files exactly once.")
	}
}

func describeLedger(p *render.Page, r *demo.BankResult) {
	if r == nil {
		return
	}
	describe := func(label string, totals tally.Totals) {
		if totals.Orders() == 0 {
			p.Linef("%s none", label)
			return
		}
		p.Linef("%s %s, %s", label, countOrders(totals.Orders()), totals)
	}
	describe("Paid by the bank:    ", r.Paid)
	describe("SETTLED in the book: ", r.Settled)
	describe("Not paid by the bank:", r.NotPaid)
	describe("REJECTED in the book:", r.Rejected)
	if r.Equal {
		p.Linef("The bank's ledger equals the book.")
	}
}

// demoNarrator tells each step in the words of the command that does it. Under --json it is silent.
type demoNarrator struct {
	app *app
	// err is any failure to print, which the demo reports at its end.
	err error
}

func (n *demoNarrator) say(describe func(*render.Page)) {
	if !n.app.JSON {
		n.err = errors.Join(n.err, writePage(n.app.stdout, describe))
	}
}

func (n *demoNarrator) Sayf(format string, args ...any) {
	n.say(func(p *render.Page) { p.Linef(format, args...) })
}

func (n *demoNarrator) Imported(file *orderfile.File, summary importer.Summary) {
	n.say(importResult{Stored: true, Summary: summary, Layout: importer.Layout{Ignored: file.Ignored()}}.describe)
}

func (n *demoNarrator) Closed(window ops.ClosedWindow) {
	n.say(func(p *render.Page) { describeClose(p, window) })
}

func (n *demoNarrator) Reconciled(report reconcile.Report) {
	n.say(func(p *render.Page) { describeReconcile(p, report) })
}

func (n *demoNarrator) Compared(result demo.Result) {
	n.say(func(p *render.Page) { describeFiles(p, result) })
}
