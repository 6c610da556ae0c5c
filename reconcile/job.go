package reconcile

import (
	"context"
	"sync"
	"time"

	"example.com/settlebatch/settlement/book"
)

const (
	jobActor = "reconcile job"
	// followFor is how long the receipts are read before new partitions and settings are looked for.
	followFor = 5 * time.Minute
)

// Run is the job inside serve. Until ctx ends it takes in receipts as they come,
// and re-publishes what is stuck. It logs failures and tries again.
func (r *Reconciler) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { r.repeat(ctx, time.Second, r.followReceipts) })
	waitingForPerson := 0
	r.repeat(ctx, r.config.Every, func(ctx context.Context) error {
		report, err := r.run(ctx, pass{Options: Options{Actor: jobActor}, job: true})
		if err == nil {
			waitingForPerson = r.logReport(report, waitingForPerson)
		}
		return err
	})
	running.Wait()
}

// repeat logs an error once, and then once a minute for as long as it stays the same.
func (r *Reconciler) repeat(ctx context.Context, pause time.Duration, work func(context.Context) error) {
	var logged string
	var loggedAt time.Time
	for ctx.Err() == nil {
		if err := work(ctx); err != nil && ctx.Err() == nil && (err.Error() != logged || time.Since(loggedAt) > time.Minute) {
			logged, loggedAt = err.Error(), time.Now()
			r.log.Error("reconcile failed and will try again", "error", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

func (r *Reconciler) followReceipts(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, followFor)
	defer cancel()
	settings, err := book.New(r.pool).Settings(ctx)
	if err != nil {
		return err
	}
	if err := r.readReceipts(ctx, r.pool, settings, true); ctx.Err() == nil {
		return err
	}
	return nil
}

// logReport names each batch that was sent, and those left for a person when their number changes.
func (r *Reconciler) logReport(report Report, before int) (now int) {
	var first Stuck
	for _, batch := range report.Batches {
		if batch.Action == Republished {
			r.log.Info("batch re-published", "batch_id", batch.ID, "cause", batch.Cause)
		}
		if batch.NextStep != "" {
			if now++; now == 1 {
				first = batch
			}
		}
	}
	if now > 0 && now != before {
		r.log.Warn("batches are stuck", "count", now, "first", first.ID, "cause", first.Cause, "error", first.Error, "next_step", first.NextStep)
	}
	return now
}
