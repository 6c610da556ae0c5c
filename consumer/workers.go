package consumer

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"
)

// jobPoll is how soon a worker finds a job that another process stored or dropped.
const jobPoll = 500 * time.Millisecond

// startWorkers needs nothing of Kafka, so jobs run through its outages and rebalances.
func (m *member) startWorkers(running *sync.WaitGroup) {
	host, err := os.Hostname()
	if err != nil {
		host = "unknown-host"
	}
	for range m.jobs.workers {
		worker := fmt.Sprintf("%s/%d/%s", host, os.Getpid(), rand.Text()[:6])
		running.Go(func() {
			m.drain("run a job", m.jobs.stored, func() (bool, error) { return m.runNextJob(worker) })
		})
	}
	running.Go(func() { m.drain("answer a job", m.jobs.ended, m.answerNextJob) })
}

// drain repeats a step until Run stops, and waits whenever the step finds nothing to do.
func (m *member) drain(doing string, wake <-chan struct{}, step func() (found bool, err error)) {
	var found bool
	for m.persist(doing, func(int) (err error) { found, err = step(); return err }) {
		if found {
			continue
		}
		select {
		case <-wake:
		case <-time.After(jobPoll):
		case <-m.stop.Done():
		}
	}
}

func (m *member) runNextJob(worker string) (found bool, err error) {
	j, err := m.leaseJob(m.stop, worker)
	if j == nil {
		return false, err
	}
	signal(m.jobs.stored) // There may be more for the other workers.
	defer signal(m.jobs.ended)

	began := time.Now()
	j.Outcome, j.Err = Done, m.renewing(m.work, func(ctx context.Context) error { return m.renewLease(ctx, j) },
		func(ctx context.Context) error { return m.runJob(ctx, j) })
	j.Took = time.Since(began)
	if j.takenOver {
		m.log.WarnContext(m.work, "took over a job whose lease had expired", "batch_id", j.BatchID, "worker", worker)
	}
	if err := m.conclude(m.work, j.delivery); err != nil {
		return true, err
	}
	if j.Err == nil {
		m.dedup.markDone(m.work, j.SHA256)
		return true, nil
	}
	// At shutdown too, or the next worker would wait out the lease.
	return true, m.giveUpLease(m.wire, j)
}

func (c *Consumer) runJob(ctx context.Context, j *job) error {
	batch, err := j.check("")
	if err != nil {
		return err
	}
	tx, err := c.begin(ctx, fmt.Sprintf("SELECT settlement_consumer.finish_job(%d, %d);", j.id, j.attempts))
	if err != nil {
		return inboxError("begin a transaction", err)
	}
	defer tx.end(ctx)
	if err := lockJob(ctx, tx, j); err != nil {
		return err
	}
	if _, err := c.stage(ctx, tx, batch); err != nil {
		return err
	}
	return redact(tx.commit(ctx), batch.Orders)
}

// renewing runs work, and meanwhile calls renew three times in each lease. If that gives
// errLeaseLost, work's context ends.
func (c *Consumer) renewing(ctx context.Context, renew, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	var renewer sync.WaitGroup
	defer renewer.Wait()
	defer cancel(nil)
	renewer.Go(func() {
		for pause(ctx, c.cfg.Lease/3) == nil {
			if err := renew(ctx); errors.Is(err, errLeaseLost) {
				cancel(err)
			} else if err != nil && ctx.Err() == nil {
				c.log.WarnContext(ctx, "could not renew a lease", "error", err)
			}
		}
	})
	err := work(ctx)
	if err != nil && errors.Is(context.Cause(ctx), errLeaseLost) {
		return Outage(errLeaseLost)
	}
	return err
}

// answerNextJob may send a receipt that another process sends too, which is harmless.
func (m *member) answerNextJob() (found bool, err error) {
	j, err := m.unansweredJob(m.stop)
	if j == nil {
		return false, err
	}
	if err := m.answer(m.stop, j.delivery); err != nil {
		return true, err
	}
	return true, m.recordAnswered(m.work, j)
}
