package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/settlement"
)

// timeFlow runs from the first order's intake until the ledger has the last. The workers run until the ledger ends.
func timeFlow(l *ledger, intake func() error, workers ...func(context.Context) error) (figures, error) {
	defer l.end()
	running, ctx := errgroup.WithContext(l.ended)
	for _, work := range workers {
		running.Go(func() error {
			if err := work(ctx); ctx.Err() == nil {
				return err
			}
			return nil
		})
	}
	start := time.Now()
	running.Go(intake)
	<-ctx.Done()
	measured := rate(len(l.seen), start)
	return measured, errors.Join(running.Wait(), l.check())
}

// consume runs the consumer library in its default mode, with Redis, the inbox and receipts, until the site closes.
func (s *site) consume(ctx context.Context, handle func(settlement.Batch)) error {
	cache, err := consumer.NewRedis(s.rig.redis.Addr, nil)
	if err != nil {
		return err
	}
	s.onClose(cache.Close)
	c, err := consumer.New(consumer.Config{Brokers: s.rig.kafka.Brokers, Topic: s.name, ReceiptsTopic: s.receiptsTopic(),
		DeadLetterTopic: s.deadLetterTopic(), Group: group, From: consumer.Earliest, DB: s.db, Redis: cache, Logger: slog.New(slog.DiscardHandler)},
		func(_ context.Context, _ pgx.Tx, batch settlement.Batch) error { handle(batch); return nil })
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	var running errgroup.Group
	running.Go(func() error { return c.Run(ctx) })
	s.onClose(func() error { stop(); return running.Wait() })
	return nil
}

func (s *site) awaitConsumed(ctx context.Context, orders int) error {
	return s.await(ctx, 500*time.Millisecond, "select coalesce(sum(order_count), 0) = $1 from settlement.batches where status = 'CONSUMED'", orders)
}

func ourFlow(n int) func(context.Context, *site) (figures, error) {
	return func(ctx context.Context, s *site) (figures, error) {
		l := newLedger(ctx, n)
		defer l.end()
		v, err := s.serve(ctx, "* * * * * *", "")
		if err := errors.Join(err, s.consume(ctx, l.tickBatch)); err != nil {
			return nil, err
		}
		measured, err := timeFlow(l, func() error { return v.submit(0, n, 100) })
		if err != nil {
			return nil, err
		}
		return measured, s.awaitConsumed(ctx, n)
	}
}
