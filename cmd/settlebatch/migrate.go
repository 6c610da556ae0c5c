package main

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/audit"
	"example.com/settlebatch/internal/kafka"
	"example.com/settlebatch/internal/render"
	"example.com/settlebatch/migrations"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement/book"
)

const topicsTimeout = 30 * time.Second

type migrateCmd struct {
	InboxOnly bool `help:"Create only the consumer's tables, in a database that has no order book."`
}

type migrateResult struct {
	// TopicsChecked is false if no broker is configured.
	TopicsChecked bool     `json:"topics_checked"`
	TopicsCreated []string `json:"topics_created"`
}

func (c *migrateCmd) Run(ctx context.Context, a *app) error {
	result, err := c.migrate(ctx, a)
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
		case !c.InboxOnly:
			p.Linef("No topic was created, as SETTLEBATCH_KAFKA_BROKERS is not set. Set it and run migrate again.")
		}
	})
}

func (c *migrateCmd) migrate(ctx context.Context, a *app) (migrateResult, error) {
	result := migrateResult{TopicsChecked: !c.InboxOnly && a.KafkaBrokers != "", TopicsCreated: []string{}}
	cluster, err := a.cluster()
	if err != nil && result.TopicsChecked {
		return result, err
	}
	pool, err := a.database(ctx)
	if err != nil {
		return result, err
	}
	if c.InboxOnly {
		return result, migrations.ApplyInbox(ctx, pool)
	}
	if err := migrations.Apply(ctx, pool); err != nil {
		return result, err
	}
	settings, err := a.configureBook(ctx, pool)
	if err != nil || !result.TopicsChecked {
		return result, err
	}

	var topics []kafka.Topic
	for _, name := range []string{settings.Topic, settings.ReceiptsTopic, settings.DeadLetterTopic} {
		topics = append(topics, kafka.Topic{Name: name, Partitions: a.config.Kafka.Partitions,
			Replicas: a.config.Kafka.ReplicationFactor, MaxMessageBytes: settings.MaxBatchBytes})
	}
	topics[2].MaxMessageBytes *= 2 // A dead letter may hold its message, in base64.
	ctx, cancel := context.WithTimeout(ctx, topicsTimeout)
	defer cancel()
	created, err := cluster.EnsureTopics(ctx, topics...)
	if err != nil {
		return result, fmt.Errorf("the tables are up to date, but not the topics: %w", err)
	}
	result.TopicsCreated = append(result.TopicsCreated, created...)
	return result, nil
}

// configureBook records the file's settings and schedules. With no file, a book
// keeps those that it has.
func (a *app) configureBook(ctx context.Context, pool *pgxpool.Pool) (book.Settings, error) {
	b := book.New(pool)
	settings, err := b.Settings(ctx)
	if errors.Is(err, book.ErrNotConfigured) || err == nil && a.Config != "" {
		settings, err = a.replaceSettings(ctx, pool, settings)
	}
	if err != nil {
		return settings, err
	}
	return settings, scheduler.Record(ctx, pool, a.config.Schedules)
}

// replaceSettings turns a safeguard off only if the file says so, since a file may simply not mention it.
func (a *app) replaceSettings(ctx context.Context, pool *pgxpool.Pool, old book.Settings) (book.Settings, error) {
	settings := a.fileSettings()
	if !a.config.FourEyes.Stated {
		settings.FourEyes, settings.ReleaseAbove = old.FourEyes, old.ReleaseAbove
	}
	if !a.config.Signing.Stated {
		settings.Signed = old.Signed
	}
	if err := book.New(pool).Configure(ctx, settings); err != nil || old.Source == "" || reflect.DeepEqual(old, settings) {
		return settings, err
	}
	return settings, audit.Record(ctx, pool, audit.Entry{Actor: actor(), Action: "settings.change", Subject: "book", Detail: map[string]any{"before": old, "after": settings}})
}

func (a *app) fileSettings() book.Settings {
	c := a.config
	return book.Settings{Source: c.Source, Delivery: book.Delivery(c.Delivery),
		MaxBatchOrders: c.Batch.MaxOrders, MaxBatchBytes: c.Batch.MaxBytes, MaxBatchTotal: c.Batch.MaxTotal,
		Topic: c.Kafka.Topic, ReceiptsTopic: c.Kafka.ReceiptsTopic, DeadLetterTopic: c.Kafka.DeadLetterTopic,
		RequiredGroups: c.Reconcile.RequiredGroups, Signed: c.Signing.KeyFile != "", FourEyes: c.FourEyes.Enabled, ReleaseAbove: c.FourEyes.ReleaseAbove}
}
