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
	for {
		var found bool
		err := m.keepTrying(doing, func() (err error) {
			found, err = step()
			return err
		})
		if err != nil {
			return
		}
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
	if m.stop.Err() != nil {
		return false, nil
	}
	// A stop must not cut this short: the lease might commit unseen, and the job would wait for it to expire.
	j, err := m.leaseJob(m.work, worker)
	if j == nil {
		return false, err
	}
	signal(m.jobs.stored) // There may be more for the other workers.
	defer signal(m.jobs.ended)

	began := time.Now()
	renew := func(ctx context.Context) error { return m.renewLease(ctx, j) }
	run := func(ctx context.Context) error { return m.runJob(ctx, j) }
	j.Err = m.whileRenewing(m.work, renew, run)
	j.Outcome = Done // If there is an error, concludeAttempt corrects this.
	j.Took = time.Since(began)
	if j.takenOver {
		m.log.WarnContext(m.work, "took over a job whose lease had expired", "batch_id", j.BatchID, "worker", worker)
	}
	if err := m.concludeAttempt(m.work, j.delivery); err != nil {
		return true, err
	}
	if j.Err == nil {
		m.dedup.markDone(m.work, j.SHA256)
		return true, nil
	}
	// At shutdown too, or the next worker would wait out the lease.
	return true, m.giveUpLease(m.connected, j)
}

func (c *Consumer) runJob(ctx context.Context, j *job) error {
	batch, err := j.decode(anySource)
	if err != nil {
		return err
	}
	// finish_job marks the job as done, and fails the commit if another worker has taken it over.
	finishJob := fmt.Sprintf("SELECT settlement_consumer.finish_job(%d, %d);", j.id, j.attempts)
	tx, err := c.begin(ctx, finishJob)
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

// whileRenewing runs work, and meanwhile calls renew three times in each lease. If that gives
// errLeaseLost, work's context ends.
func (c *Consumer) whileRenewing(ctx context.Context, renew, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	var renewer sync.WaitGroup
	defer renewer.Wait()
	defer cancel(nil)
	renewer.Go(func() {
		for {
			if err := pause(ctx, c.cfg.Lease/3); err != nil {
				return
			}
			err := renew(ctx)
			switch {
			case errors.Is(err, errLeaseLost):
				cancel(err)
			case err != nil && ctx.Err() == nil:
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
