package main

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

// Every contender takes its orders 10,000 to a call, from four callers.
const (
	callOrders = 10_000
	callers    = 4
)

// inParallel calls fn with 0 to n-1.
func inParallel(n, limit int, fn func(i int) error) error {
	calls, ctx := errgroup.WithContext(context.Background())
	calls.SetLimit(limit)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		calls.Go(func() error { return fn(i) })
	}
	return calls.Wait()
}

// inCalls hands fn the orders from first to first+n-1.
func inCalls(first, n, payers int, fn func([]order) error) error {
	const maxPayersInCall = 1000
	size := callOrders
	if payers > maxPayersInCall {
		size = maxPayersInCall
	}
	return inParallel(n/size, callers, func(call int) error {
		orders := make([]order, size)
		for i := range orders {
			orders[i] = orderOf(first+call*size+i, payers)
		}
		return fn(orders)
	})
}

func (v *server) submit(first, n, payers int) error {
	return inCalls(first, n, payers, func(orders []order) error {
		body := append(make([]byte, 0, 160*len(orders)), `{"orders":[`...)
		for _, o := range orders {
			body = append(o.appendJSON(body), ',')
		}
		return v.with(func(c *client) error { return c.do("POST", "/v1/orders/bulk", append(body[:len(body)-1], "]}"...)) })
	})
}

func rate(n int, since time.Time) figures {
	took := time.Since(since).Seconds()
	return figures{"s": took, "orders/s": float64(n) / took}
}

func bulkIntake(n int) func(context.Context, *site) (figures, error) {
	return func(ctx context.Context, s *site) (figures, error) {
		v, err := s.serve(ctx, noCutoff(), "")
		if err != nil {
			return nil, err
		}
		start := time.Now()
		err = v.submit(0, n, 100)
		return rate(n, start), errors.Join(err, s.expectRows(ctx, "settlement.orders", n))
	}
}

const createPlainOrders = "create table plain_orders (like settlement.order_records including all)"

var plainColumns = []string{"seq", "ready_at", "received_at", "amount_minor", "checksum", "digits", "schedule_sent", "schedule",
	"payer", "currency", "id", "payee", "reference", "type", "payee_account", "payee_agent", "settle_on"}

func copyOrders(ctx context.Context, tx pgx.Tx, table string, orders []order) error {
	now := time.Now()
	row := []any{0, now, now, 0, int64(0), int16(2), false, "bench", "", "BRL", "", "", "", "", "", "", ""}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{table}, plainColumns, pgx.CopyFromSlice(len(orders), func(i int) ([]any, error) {
		o := &orders[i]
		row[0], row[3], row[8], row[10], row[11], row[12] = int64(i), o.Cents, o.Payer, o.ID, o.Payee, o.Reference
		return row, nil
	}))
	return err
}

func (s *site) copyAll(ctx context.Context, table string, n, payers int) error {
	return inCalls(0, n, payers, func(orders []order) error {
		return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error { return copyOrders(ctx, tx, table, orders) })
	})
}

func plainCopy(n int) func(context.Context, *site) (figures, error) {
	return func(ctx context.Context, s *site) (figures, error) {
		if err := s.exec(ctx, createPlainOrders); err != nil {
			return nil, err
		}
		start := time.Now()
		err := s.copyAll(ctx, "plain_orders", n, 100)
		return rate(n, start), errors.Join(err, s.expectRows(ctx, "plain_orders", n))
	}
}
