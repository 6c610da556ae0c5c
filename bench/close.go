package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

var emptyBook = stock{"empty", func(context.Context, *site) error { return nil }}

func ordersIn(n, payers int) stock {
	return stock{fmt.Sprint(n, " orders of ", payers), func(ctx context.Context, s *site) error {
		v, err := s.serve(ctx, noCutoff(), "")
		if err != nil {
			return err
		}
		return v.submit(0, n, payers)
	}}
}

// serveUntilCutoff starts a serve whose next cutoff is some seconds away.
func (s *site) serveUntilCutoff(ctx context.Context, seconds time.Duration) (*server, time.Time, error) {
	cutoff := time.Now().Add(seconds).Truncate(time.Second)
	v, err := s.serve(ctx, cutoffAt(cutoff), "")
	if err == nil && time.Now().After(cutoff) {
		err = errors.New("serve was not ready by the cutoff")
	}
	return v, cutoff, err
}

// lastAck is when the book recorded the window's last acknowledgment.
func (s *site) lastAck(ctx context.Context, cutoff time.Time) (at time.Time, err error) {
	if err := s.await(ctx, 200*time.Millisecond, `select exists (select from settlement.windows where cutoff = $1 and closed_at is not null)
		and not exists (select from settlement.batch_states where published_at is null)`, cutoff); err != nil {
		return at, err
	}
	err = s.db.QueryRow(ctx, "select max(published_at) from settlement.batches where cutoff = $1", cutoff).Scan(&at)
	return at, err
}

func closeOf(n int) func(context.Context, *site) (figures, error) {
	return func(ctx context.Context, s *site) (figures, error) {
		v, cutoff, err := s.serveUntilCutoff(ctx, 4*time.Second)
		if err != nil {
			return nil, err
		}
		acked, ackErr := s.lastAck(ctx, cutoff)
		status, statusErr := v.proc.NewStatus()
		if err := errors.Join(ackErr, statusErr); err != nil {
			return nil, err
		}
		took := acked.Sub(cutoff).Seconds()
		return figures{"s": took, "orders/s": float64(n) / took, "MB": float64(status.VmHWM) / 1e6}, s.checkTopic(ctx, n)
	}
}
