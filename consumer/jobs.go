package consumer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// jobName is what the inbox row of a job has as its staged name. A consumer of another kind
// therefore can't take a job that has yet to run for a duplicate.
const jobName = "job"

// NewJobs makes a consumer for a slow handler. It stores each batch as a job in the database and
// moves its offset at once; a pool of workers runs the jobs under leases, whatever Kafka does
// meanwhile. A payer's jobs run one at a time, in order. The receipt is sent when the job has ended.
//
// Config.HandlerTimeout defaults to an hour. Config.DB needs twice as many connections as workers.
func NewJobs(cfg Config, workers int, handler Handler) (*Consumer, error) {
	cfg.HandlerTimeout = cmp.Or(cfg.HandlerTimeout, time.Hour)
	c, err := New(cfg, handler)
	if err != nil {
		return nil, err
	}
	// The other half renews the leases and stores new jobs.
	if most := int(cfg.DB.Config().MaxConns / 2); workers < 1 || workers > most {
		return nil, fmt.Errorf("consumer: %d workers; there must be 1 to %d, which is half of the pool's connections", workers, most)
	}
	c.jobs = &jobPool{workers: workers, stored: make(chan struct{}, 1), ended: make(chan struct{}, 1)}
	return c, nil
}

type jobPool struct {
	workers int
	// These only cut a wait short. What there is to do is always read from the table.
	stored, ended chan struct{}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// job is one lease on a job.
type job struct {
	id                 int64
	attempts, failures int
	takenOver          bool
	*delivery
}

func (c *Consumer) storeJob(ctx context.Context, tx pgx.Tx, d *delivery) (name string, err error) {
	return jobName, inboxError("store the job", exec(ctx, tx, `
		INSERT INTO settlement_consumer.jobs (consumer_group, source, batch_id, payer, message, topic, kafka_partition, kafka_offset)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, c.cfg.Group, d.Source, d.BatchID, d.Payer, d.value, d.Topic, d.Partition, d.Offset))
}

// wakeJob gives a dead job a fresh start, as its batch has been sent again.
func (c *Consumer) wakeJob(ctx context.Context, d *delivery) error {
	defer signal(c.jobs.stored)
	return inboxError("wake the job", exec(ctx, c.cfg.DB, `
		UPDATE settlement_consumer.jobs
		SET status = 'pending', failures = 0, answered = false, finished_at = NULL, run_after = clock_timestamp(), kafka_partition = $4, kafka_offset = $5
		WHERE status = 'dead' AND `+whereBatch, c.cfg.Group, d.Source, d.BatchID, d.Partition, d.Offset))
}

// leaseJob takes the oldest job that is first in its payer's line and that nobody has a live lease on.
func (c *Consumer) leaseJob(ctx context.Context, worker string) (*job, error) {
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	var j job
	var message []byte
	var at Event
	err := c.cfg.DB.QueryRow(ctx, `
		WITH next AS (
			SELECT id, status FROM settlement_consumer.jobs
			WHERE id = ANY (ARRAY(
				SELECT DISTINCT ON (source, payer) id FROM settlement_consumer.jobs
				WHERE consumer_group = $1 AND status IN ('pending', 'running') ORDER BY source, payer, status = 'running' DESC, id))
			  AND (status = 'pending' AND run_after <= clock_timestamp() OR status = 'running' AND lease_until < clock_timestamp())
			ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
		UPDATE settlement_consumer.jobs j
		SET status = 'running', attempts = attempts + 1, worker_id = $2, lease_until = clock_timestamp() + $3::interval
		FROM next WHERE j.id = next.id
		RETURNING j.id, attempts, failures, next.status = 'running', message, topic, kafka_partition, kafka_offset`,
		c.cfg.Group, worker, c.cfg.Lease).Scan(&j.id, &j.attempts, &j.failures, &j.takenOver, &message, &at.Topic, &at.Partition, &at.Offset)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, inboxError("lease a job", err)
	}
	j.delivery = newDelivery(message)
	j.Topic, j.Partition, j.Offset, j.Attempt = at.Topic, at.Partition, at.Offset, j.failures+1
	if j.takenOver {
		c.metrics.expiredLeases.Inc()
	}
	return &j, nil
}

const whereLeased = `id = $1 AND attempts = $2 AND status = 'running'`

var errLeaseLost = errors.New("another worker has taken the job over")

func (c *Consumer) renewLease(ctx context.Context, j *job) error {
	ctx, cancel := context.WithTimeout(ctx, c.cfg.Lease)
	defer cancel()
	tag, err := c.cfg.DB.Exec(ctx, `UPDATE settlement_consumer.jobs SET lease_until = clock_timestamp() + $3::interval
		WHERE id = $1 AND attempts = $2 AND status IN ('running', 'done')`, j.id, j.attempts, c.cfg.Lease)
	if err == nil && tag.RowsAffected() == 0 {
		return errLeaseLost
	}
	return err
}

// jobLockClass and the job's id make the lock that marks a handler's transaction.
const jobLockClass = 0x53420004

// lockJob ends the transaction of an earlier owner, whose row locks the handler might wait for.
// The fence would refuse that one's commit in any case.
func lockJob(ctx context.Context, tx pgx.Tx, j *job) error {
	object := int32(j.id % (1 << 31))
	err := exec(ctx, tx, `
		SELECT pg_terminate_backend(pid) FROM pg_locks
		WHERE locktype = 'advisory' AND (classid, objid, objsubid) = ($3::int::oid, $4::int::oid, 2) AND granted
		  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
		  AND EXISTS (SELECT FROM settlement_consumer.jobs WHERE attempts > 1 AND `+whereLeased+`)`, j.id, j.attempts, jobLockClass, object)
	if err == nil {
		err = exec(ctx, tx, `SELECT pg_advisory_xact_lock($1, $2)`, jobLockClass, object)
	}
	return inboxError("lock the job", err)
}

// giveUpLease records an attempt that did not commit.
func (c *Consumer) giveUpLease(ctx context.Context, j *job) error {
	status, failures, delay := "pending", j.failures+1, c.backoff(j.Attempt)
	switch j.Outcome {
	case DeadLettered:
		status = "dead"
	case Waiting:
		failures, delay = j.failures, outagePause(j.attempts)
	}
	return inboxError("record the job's failure", exec(ctx, c.cfg.DB, `
		UPDATE settlement_consumer.jobs
		SET status = $3, failures = $4, run_after = clock_timestamp() + $5::interval, error_type = $6, last_error = $7,
		    lease_until = NULL, finished_at = CASE $3 WHEN 'dead' THEN clock_timestamp() END
		WHERE `+whereLeased, j.id, j.attempts, status, failures, delay, j.errorType(), j.Err.Error()))
}

// unansweredJob gives a job that has ended and whose receipt is still owed.
func (c *Consumer) unansweredJob(ctx context.Context) (*job, error) {
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	var j job
	var at Event
	var message []byte
	var status, errorType, lastError string
	err := c.cfg.DB.QueryRow(ctx, `
		SELECT id, attempts, failures, message, topic, kafka_partition, kafka_offset, status, error_type, last_error
		FROM settlement_consumer.jobs WHERE consumer_group = $1 AND status IN ('done', 'dead') AND NOT answered ORDER BY id LIMIT 1`,
		c.cfg.Group).Scan(&j.id, &j.attempts, &j.failures, &message, &at.Topic, &at.Partition, &at.Offset, &status, &errorType, &lastError)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, inboxError("look for a job to answer", err)
	}
	j.delivery = newDelivery(message)
	j.Topic, j.Partition, j.Offset, j.Attempt, j.Outcome = at.Topic, at.Partition, at.Offset, j.failures, Done
	if _, j.Err = j.check(""); status == "dead" {
		j.Outcome, j.Err = DeadLettered, &rejection{errorType, errors.New(lastError)}
	}
	return &j, nil
}

func (c *Consumer) recordAnswered(ctx context.Context, j *job) error {
	return inboxError("record the job's receipt", exec(ctx, c.cfg.DB, `
		UPDATE settlement_consumer.jobs SET answered = true, message = CASE status WHEN 'dead' THEN message END
		WHERE id = $1 AND attempts = $2 AND status IN ('done', 'dead')`, j.id, j.attempts))
}
