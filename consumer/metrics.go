package consumer

import (
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

type metrics struct {
	attempts                                       *prometheus.CounterVec
	rebalances, failedCommits, expiredLeases, gaps prometheus.Counter
	// inHand has the start of each attempt that holds a partition.
	inHand sync.Map
}

func newMetrics(cfg Config) (*metrics, error) {
	options := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Name: "settlebatch_consumer_" + name, Help: help, ConstLabels: prometheus.Labels{"group": cfg.Group}}
	}
	m := &metrics{
		attempts:      prometheus.NewCounterVec(options("attempts_total", "Attempts at a message, by outcome."), []string{"outcome"}),
		rebalances:    prometheus.NewCounter(options("rebalances_total", "Times that this member was given its partitions.")),
		failedCommits: prometheus.NewCounter(options("failed_offset_commits_total", "Times that offsets were not, or may not have been, committed.")),
		expiredLeases: prometheus.NewCounter(options("expired_leases_total", "Claims and jobs taken over from an owner that went silent.")),
		gaps:          prometheus.NewCounter(options("sequence_gaps_total", "Batches that took effect before the one that they follow.")),
	}
	// An alert on an increase needs the series to exist before its first event.
	for _, outcome := range []EventOutcome{Done, DuplicateInRedis, DuplicateInInbox, Queued, Retry, Waiting, DeadLettered, Held} {
		m.attempts.WithLabelValues(string(outcome))
	}
	oldest := prometheus.NewGaugeFunc(prometheus.GaugeOpts(options("longest_attempt_seconds", "Age of the oldest attempt that holds a partition.")), func() (seconds float64) {
		for _, began := range m.inHand.Range {
			seconds = max(seconds, time.Since(began.(time.Time)).Seconds())
		}
		return seconds
	})
	var err error
	if cfg.Metrics != nil {
		for _, collector := range []prometheus.Collector{m.attempts, m.rebalances, m.failedCommits, m.expiredLeases, m.gaps, oldest} {
			err = errors.Join(err, cfg.Metrics.Register(collector))
		}
	}
	return m, err
}
