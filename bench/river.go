package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// Kind makes an order the arguments of a job.
func (order) Kind() string { return "order" }

// riverFlow has the settings of River's own benchmark: 2,000 workers and a fetch every 2 ms. Jobs go in by COPY.
func riverFlow(n int) func(context.Context, *site) (figures, error) {
	return func(ctx context.Context, s *site) (figures, error) {
		driver, quiet := riverpgxv5.New(s.db), slog.New(slog.DiscardHandler)
		migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})
		if err != nil {
			return nil, err
		}
		if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
			return nil, err
		}
		l, workers := newLedger(ctx, n), river.NewWorkers()
		defer l.end()
		river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[order]) error {
			l.tick(job.Args.Reference, job.Args.Cents)
			return nil
		}))
		queue, err := river.NewClient(driver, &river.Config{Workers: workers, Logger: quiet,
			FetchCooldown: 2 * time.Millisecond, FetchPollInterval: 5 * time.Millisecond,
			Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 2000}}})
		if err != nil {
			return nil, err
		}
		if err := queue.Start(ctx); err != nil {
			return nil, err
		}
		measured, err := timeFlow(l, func() error {
			return inCalls(0, n, 100, func(orders []order) error {
				jobs := make([]river.InsertManyParams, len(orders))
				for i, o := range orders {
					jobs[i].Args = o
				}
				_, err := queue.InsertManyFast(ctx, jobs)
				return err
			})
		})
		return measured, errors.Join(err, queue.Stop(ctx), s.expectRows(ctx, "river_job where state = 'completed'", n))
	}
}
