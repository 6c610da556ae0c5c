// Package crashtest runs the real binaries on real services through seeded faults, and compares
// what clients were told with the files that came out.
package crashtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// Config describes a run.
type Config struct {
	// Seed fixes the orders and the sequence of faults. Where each fault lands is up to timing.
	Seed uint64
	// Faults and Orders are the least that the run gets through.
	Faults, Orders int
	Brokers        int
	// Only is a regular expression for the names of the faults to use.
	Only string
	// Sabotage names a flaw to build in, to show that the checker sees it.
	Sabotage string
	// UpgradeFrom is a commit. If it is set, the run starts on that commit's binary, and upgrades under load.
	UpgradeFrom string
	// Patience is how long the system may make no progress once the faults have stopped.
	Patience time.Duration
	// Root is the module's folder. Dir is an empty one for the run's data and logs.
	Root, Dir string
	Progress  io.Writer
}

// Report is how a run went. It passed if there are no findings.
type Report struct {
	// Faults counts the faults that landed, by name.
	Faults map[string]int
	// Orders and Files count what came out. Copies counts the batches that were on the topic again.
	Orders, Files, Copies int
	// Work counts what the operator and the bank did, by name.
	Work map[string]int
	// Totals has a line for each currency.
	Totals []string
	// Took is the whole run. Drained is the part of it after the last fault.
	Took, Drained time.Duration
	Findings      Findings
}

// Run returns an error only if it could not carry the test out.
func Run(ctx context.Context, cfg Config) (report *Report, err error) {
	report = new(Report)
	w := &world{Config: cfg, report: report}
	if err := os.MkdirAll(w.pointsDir(), 0o700); err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, w.close()) }()
	if err := w.mountDisks(ctx); err != nil {
		return report, err
	}
	plan, err := w.planFaults()
	if err != nil {
		return report, err
	}
	if err := w.start(ctx); err != nil {
		return report, err
	}
	if err := w.hirePeople(ctx); err != nil {
		return report, err
	}

	if err := w.runTraffic(ctx, plan); err != nil {
		return report, err
	}
	w.gateway.takeFiles()
	err = errors.Join(ctx.Err(), w.check(ctx, w.clients, w.gateway), w.checkBooks(ctx))
	if hadEveryFault := cfg.Only == "" && w.Faults >= len(w.faults()); hadEveryFault {
		w.treasurer.requireAllWork()
	}
	if report.Findings.String() != "" {
		// PostgreSQL's disk goes with the run, so this keeps the book for whoever looks into the findings.
		err = errors.Join(err, w.backUp(ctx, nil))
	}
	return report, err
}

// runTraffic keeps the people at work through the faults, and until the system has drained.
func (w *world) runTraffic(ctx context.Context, plan []fault) error {
	began := time.Now()
	trafficCtx, stop := context.WithCancel(ctx)
	var traffic, desk sync.WaitGroup
	defer traffic.Wait()
	defer desk.Wait()
	defer stop()
	traffic.Go(func() { w.clients.run(trafficCtx) })
	traffic.Go(func() { w.gateway.run(trafficCtx) })
	desk.Go(func() { w.untilFaultsEnd(trafficCtx, w.operator.takeTurn) })
	desk.Go(func() { w.untilFaultsEnd(trafficCtx, w.treasurer.takeTurn) })
	desk.Go(func() { w.untilFaultsEnd(trafficCtx, w.clerk.takeTurn) })

	if err := w.prepareForRestores(ctx, plan); err != nil {
		return err
	}
	if err := w.inflict(ctx, plan, w.clients); err != nil {
		return err
	}
	faultsEnded := time.Now()
	w.clients.finish()
	if !await(ctx, w.Patience, func() bool { return w.deskWorkers.Load() == 0 }) {
		w.report.Findings.add(Stalled, "the operator got no answer for %s after the last fault", w.Patience)
		return nil
	}
	if err := errors.Join(w.treasurer.liftStrayPauses(ctx), w.operator.releaseAll(ctx)); err != nil {
		return err
	}
	w.drain(ctx, w.clients, w.gateway)
	w.report.Drained = time.Since(faultsEnded)
	err := w.clerk.finish(ctx)
	w.report.Took = time.Since(began)
	return err
}

// drain waits until every client has its answer and `status` shows nothing on its way.
func (w *world) drain(ctx context.Context, clients *clients, gateway *gateway) {
	var lastState string
	lastChange := time.Now()
	for ctx.Err() == nil {
		// The clients are asked first, so that no order can arrive after status has looked.
		answered := clients.done.Load()
		var status struct{ Stages []any }
		err := w.command(ctx, &status, "status")
		nothingOnItsWay := err == nil && len(status.Stages) == 0
		if answered && nothingOnItsWay {
			return
		}

		state := fmt.Sprint(status.Stages, gateway.files.Load(), err)
		if state != lastState {
			lastState = state
			lastChange = time.Now()
		}
		if time.Since(lastChange) > w.Patience {
			w.report.Findings.add(Stalled, "no progress for %s after the last fault: %v %v",
				w.Patience, status.Stages, err)
			return
		}
		sleep(ctx, 500*time.Millisecond)
	}
}

// sleep returns early if the context ends.
func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// await reports whether cond became true within the limit.
func await(ctx context.Context, limit time.Duration, cond func() bool) bool {
	deadline := time.Now().Add(limit)
	for !cond() {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
		sleep(ctx, 10*time.Millisecond)
	}
	return true
}
