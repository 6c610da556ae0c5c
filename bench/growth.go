package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/settlebatch/settlement"
)

// oldBook has n consumed orders in small batches, since a book's age shows in its batches as much as in its orders.
func oldBook(n int) stock {
	return stock{"old", func(ctx context.Context, s *site) error {
		v, err := s.serve(ctx, "*/10 * * * * *", "batch: {max_orders: 500}")
		if err := errors.Join(err, s.consume(ctx, func(settlement.Batch) {})); err != nil {
			return err
		}
		if err := v.submit(0, n, 100); err != nil {
			return err
		}
		return s.awaitConsumed(ctx, n)
	}}
}

// medianOf times fn, in milliseconds.
func medianOf(times int, fn func(i int) error) (float64, error) {
	took := make([]float64, times)
	for i := range took {
		start := time.Now()
		if err := fn(i); err != nil {
			return 0, err
		}
		took[i] = milliseconds(time.Since(start))
	}
	return percentile(took, 50), nil
}

// smallJobs adds 10,000 orders to the old ones, and times what is done every day.
func smallJobs(old int) func(context.Context, *site) (figures, error) {
	return func(ctx context.Context, s *site) (figures, error) {
		v, cutoff, err := s.serveUntilCutoff(ctx, 5*time.Second)
		if err != nil {
			return nil, err
		}
		if err := v.submit(old, callOrders, 100); err != nil {
			return nil, err
		}
		acked, err := s.lastAck(ctx, cutoff)
		if err := errors.Join(err, s.consume(ctx, func(settlement.Batch) {})); err != nil {
			return nil, err
		}
		if err := s.awaitConsumed(ctx, old+callOrders); err != nil {
			return nil, err
		}

		measured := figures{"close ms": milliseconds(acked.Sub(cutoff))}
		for _, command := range []string{"reconcile", "status"} {
			if measured[command+" ms"], err = medianOf(21, func(int) error { return s.command(ctx, new(any), command) }); err != nil {
				return nil, err
			}
		}
		// Orders of every age.
		const lookups = 1001
		spread := func(i int) order { return orderOf(i*((old+callOrders)/lookups|1), 100) }
		if measured["view ms"], err = medianOf(lookups, func(i int) error { return lookUpInView(ctx, s, spread(i)) }); err != nil {
			return nil, err
		}
		return measured, v.with(func(c *client) (err error) {
			measured["http ms"], err = medianOf(lookups, func(i int) error { return c.do("GET", "/v1/orders/"+spread(i).Payer+"/"+spread(i).ID, nil) })
			return err
		})
	}
}

func lookUpInView(ctx context.Context, s *site, o order) error {
	var status, batch string
	err := s.db.QueryRow(ctx, "select status, batch_id from settlement.orders where payer = $1 and id = $2", o.Payer, o.ID).Scan(&status, &batch)
	if err == nil && status != "CONSUMED" {
		return fmt.Errorf("order %s is %s", o.ID, status)
	}
	return err
}

func idle(ctx context.Context, s *site) (figures, error) {
	v, err := s.serve(ctx, noCutoff(), "")
	if err != nil {
		return nil, err
	}
	const span = 30 * time.Second
	before, beforeErr := v.proc.Stat()
	time.Sleep(span)
	after, afterErr := v.proc.Stat()
	return figures{"%": 100 * (after.CPUTime() - before.CPUTime()) / span.Seconds()}, errors.Join(beforeErr, afterErr)
}
