package main

import (
	"context"
	"errors"
	"strings"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
)

type migrateCmd struct {
	InboxOnly  bool   `help:"Create only the consumer's tables, in a database that has no order book."`
	TablesOnly bool   `help:"Leave the book's settings and the topics alone."`
	Confirm    bool   `help:"Accept the consequences of the settings file, which migrate shows without this flag."`
	Reason     string `placeholder:"TEXT" help:"Why they are accepted, or a control is weakened, for the audit record."`

	// ignoreWeaker is for dev, whose start must neither ask for a change nor approve one.
	ignoreWeaker bool
}

func (c *migrateCmd) Run(ctx context.Context, a *app) error {
	result, err := c.migrate(ctx, a)
	if unconfirmed, ok := errors.AsType[*ops.UnconfirmedError](err); ok && a.JSON {
		refusal := map[string]any{"needs_confirmation": true, "consequences": unconfirmed.Consequences}
		return errors.Join(err, writeJSON(a.stdout, refusal))
	}
	if err != nil {
		return err
	}
	return a.print(result, func(p *render.Page) {
		p.Linef("The tables are up to date.")
		switch {
		case len(result.TopicsCreated) > 0:
			p.Linef("Created the topics %s.", strings.Join(result.TopicsCreated, ", "))
		case result.TopicsChecked:
			p.Linef("The topics exist.")
		case !c.InboxOnly && !c.TablesOnly:
			p.Linef("No topic was created, as SETTLEBATCH_KAFKA_BROKERS is not set. Set it and run migrate again.")
		}
		if result.ControlsChanged {
			p.Linef("Stored the file's rules. `settlebatch controls` shows what is in force.")
		}
		for _, consequence := range result.Consequences {
			p.Linef("Confirmed for %s: %s", consequence.Setting, consequence.Summary)
		}
		for _, warning := range result.Warnings {
			p.Linef("Warning: %s", warning.Summary)
			p.Linef("  %s", warning.NextStep)
		}
		for _, missed := range result.Missed {
			p.Linef("%s", missed.Summary)
			p.Linef("  %s", missed.NextStep)
		}
	})
}

func (c *migrateCmd) migrate(ctx context.Context, a *app) (ops.Migrated, error) {
	migration := ops.Migration{
		InboxOnly:    c.InboxOnly,
		TablesOnly:   c.TablesOnly,
		SkipTopics:   c.InboxOnly || c.TablesOnly || a.KafkaBrokers == "",
		IgnoreWeaker: c.ignoreWeaker,
		Confirm:      c.Confirm,
		Reason:       c.Reason,
	}
	if !migration.SkipTopics {
		// Bad settings are refused before anything connects.
		if _, err := a.cluster(); err != nil {
			return ops.Migrated{}, err
		}
	}
	service, err := a.database(ctx)
	if err != nil {
		return ops.Migrated{}, err
	}
	return service.Migrate(ctx, a.user, migration)
}
