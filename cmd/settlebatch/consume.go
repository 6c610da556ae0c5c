package main

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/outfile"
	"example.com/settlebatch/migrations"
	"example.com/settlebatch/settlement/book"
)

type consumeFlags struct {
	Group  string `default:"settlement-files" help:"Consumer group. Its consumers share one folder."`
	From   string `enum:",earliest,now" default:"" placeholder:"earliest|now" help:"Where a new group starts."`
	Format string `default:"csv" help:"File format: csv."`
}

type consumeCmd struct {
	Out string `required:"" placeholder:"DIR" help:"Folder for the files."`
	consumeFlags
}

func (c *consumeCmd) Run(ctx context.Context, a *app) error {
	files, err := c.consumer(ctx, a, nil)
	if err != nil {
		return err
	}
	return files.Run(ctx)
}

func (c *consumeCmd) consumer(ctx context.Context, a *app, observe func(consumer.Event)) (*consumer.Consumer, error) {
	cluster, err := a.cluster()
	if err != nil {
		return nil, err
	}
	cache, err := a.redis()
	if err != nil {
		return nil, err
	}
	pool, err := a.database(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := a.consumerSettings(ctx, pool)
	if err != nil {
		return nil, err
	}
	dir, err := outfile.Open(ctx, c.Out, settings.Source, c.Group, c.Format)
	if err != nil {
		return nil, err
	}
	limits := a.config.Consumer
	return dir.Consumer(consumer.Config{Brokers: cluster.Brokers, Kafka: cluster.Configure, From: consumer.Start(c.From),
		Topic: settings.Topic, ReceiptsTopic: settings.ReceiptsTopic, DeadLetterTopic: settings.DeadLetterTopic,
		DB: pool, Redis: cache, MaxAttempts: limits.MaxAttempts, Backoff: limits.Backoff, Lease: limits.Lease, DoneTTL: limits.DoneTTL,
		ShutdownTimeout: a.config.ShutdownTimeout, Logger: a.log, Observe: observe})
}

// consumerSettings are the book's where the consumer shares its database, and else the file's.
func (a *app) consumerSettings(ctx context.Context, pool *pgxpool.Pool) (book.Settings, error) {
	if err := migrations.Check(ctx, pool); errors.Is(err, migrations.ErrBehind) {
		return a.fileSettings(), nil
	} else if err != nil {
		return book.Settings{}, err
	}
	return book.New(pool).Settings(ctx)
}

func (a *app) redis() (*redis.Client, error) {
	if a.RedisURL == "" {
		return nil, usagef("set SETTLEBATCH_REDIS_URL to Redis's address, as in redis://localhost:6379")
	}
	client, err := consumer.NewRedis(a.RedisURL)
	if err != nil {
		return nil, usagef("SETTLEBATCH_REDIS_URL: %w", err)
	}
	a.onClose(func() { _ = client.Close() }) // Nothing is buffered in it.
	return client, nil
}
