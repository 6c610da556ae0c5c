package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	clients     = 64
	loadSeconds = 10
)

// posting sends single orders from 64 connections, numbering them from next.
type posting struct {
	*server
	next atomic.Int64
}

func (p *posting) post(c *client) error {
	return c.do("POST", "/v1/orders", orderOf(int(p.next.Add(1)-1), 100).appendJSON(make([]byte, 0, 200)))
}

func (p *posting) flatOut(span time.Duration) (figures, error) {
	start, first := time.Now(), p.next.Load()
	err := inParallel(clients, clients, func(int) error {
		return p.with(func(c *client) (err error) {
			for err == nil && time.Since(start) < span {
				err = p.post(c)
			}
			return err
		})
	})
	return rate(int(p.next.Load()-first), start), err
}

func singlePosts(ctx context.Context, s *site) (figures, error) {
	v, err := s.serve(ctx, noCutoff(), "")
	if err != nil {
		return nil, err
	}
	p := posting{server: v}
	measured, err := p.flatOut(loadSeconds * time.Second)
	return measured, errors.Join(err, s.expectRows(ctx, "settlement.orders", int(p.next.Load())))
}

func pgbench(ctx context.Context, s *site) (figures, error) {
	script := `\set payer random(10000000, 10000099)
\set n random(1, 9000000000000000000)
insert into plain_orders (` + strings.Join(plainColumns, ", ") + `) values (:n::bigint, now(), now(), 150025, 0, 2, false, 'bench',
	:payer::text, 'BRL', 'E2026010512' || :n::bigint, '10000001', 'INV-100000', '', '', '', '');`
	if err := errors.Join(s.exec(ctx, createPlainOrders), os.WriteFile(s.path(".sql"), []byte(script), 0o600)); err != nil {
		return nil, err
	}
	out, err := exec.CommandContext(ctx, "pgbench", "--no-vacuum", "--protocol=prepared", "--file", s.path(".sql"),
		fmt.Sprint("--client=", clients), fmt.Sprint("--jobs=", runtime.NumCPU()), fmt.Sprint("--time=", loadSeconds), s.url).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("pgbench: %w\n%s", err, out)
	}
	var processed int
	var tps float64
	for label, into := range map[string]any{"actually processed: ": &processed, "tps = ": &tps} {
		_, rest, _ := strings.Cut(string(out), label)
		if _, err := fmt.Sscan(rest, into); err != nil {
			return nil, fmt.Errorf("pgbench did not say %q:\n%s", label, out)
		}
	}
	return figures{"orders/s": tps}, s.expectRows(ctx, "plain_orders", processed)
}

// latency finds the peak rate, then offers half of it across a cutoff. Each POST is timed from
// when it was due, so a stall counts against every order that it holds up.
func latency(n int) func(context.Context, *site) (figures, error) {
	return func(ctx context.Context, s *site) (figures, error) {
		v, cutoff, err := s.serveUntilCutoff(ctx, 14*time.Second)
		if err != nil {
			return nil, err
		}
		p := posting{server: v}
		p.next.Store(int64(n))
		peak, err := p.flatOut(4 * time.Second)
		if err != nil {
			return nil, err
		}

		start, gap := time.Now(), time.Duration(2*float64(time.Second)/peak["orders/s"])
		var turn atomic.Int64
		var closed atomic.Bool
		var acked time.Time
		var mu sync.Mutex
		waits := map[time.Time]float64{}
		err = inParallel(clients+1, clients+1, func(i int) (err error) {
			if i == clients {
				defer closed.Store(true)
				acked, err = s.lastAck(ctx, cutoff)
				return err
			}
			return p.with(func(c *client) (err error) {
				// It goes on until each order that was due during the close has been sent.
				for err == nil {
					due := start.Add(time.Duration(turn.Add(1)) * gap)
					if closed.Load() && due.After(acked) {
						break
					}
					time.Sleep(time.Until(due))
					err = p.post(c)
					mu.Lock()
					waits[due] = milliseconds(time.Since(due))
					mu.Unlock()
				}
				return err
			})
		})
		if err != nil {
			return nil, err
		}
		var quiet, closing []float64
		for due, wait := range waits {
			if due.After(cutoff) && due.Before(acked) {
				closing = append(closing, wait)
			} else if due.After(start.Add(time.Second)) && due.Before(cutoff.Add(-time.Second)) {
				quiet = append(quiet, wait)
			}
		}
		if len(quiet) == 0 || len(closing) == 0 {
			return nil, errors.New("no order was due before the cutoff, or during the close")
		}
		return figures{"quiet ms": percentile(quiet, 99), "closing ms": percentile(closing, 99), "close s": acked.Sub(cutoff).Seconds(),
			"offered orders/s": peak["orders/s"] / 2}, s.expectRows(ctx, "settlement.orders", int(p.next.Load()))
	}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
