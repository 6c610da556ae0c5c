// Package reconcile finds the batches that have not reached their consumers, says
// why, and re-publishes their stored bytes. It also records consumers' receipts.
//
// Consumers drop duplicates, so it is safe to run at any time, from any number of
// places. The thresholds, back-off and cap only keep it from making needless traffic.
package reconcile

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/publisher"
	"example.com/settlebatch/settlement/book"
)

// Config says how to reach Kafka, and when a batch counts as stuck. Every
// duration and count must be above zero.
type Config struct {
	Brokers []string
	// Kafka may add TLS, SASL or tuning.
	Kafka func(*sarama.Config)
	// Every is how often the job runs. It runs sooner when a publisher has died.
	Every time.Duration
	// StuckAfter is how long a batch may be BATCHED. One whose send has failed, or whose publisher has died, is
	// stuck at once.
	StuckAfter time.Duration
	// ReceiptTimeout is how long a batch may be PUBLISHED with no receipt.
	ReceiptTimeout time.Duration
	// MaxBackoff limits the job's pause between re-sends of a batch, which doubles each time.
	MaxBackoff time.Duration
	// MaxResends limits the re-sends of a batch that a broker answered. An outage uses up none.
	MaxResends int
	// Logger defaults to slog.Default.
	Logger *slog.Logger
}

// Reconciler is safe for concurrent use.
type Reconciler struct {
	pool      *pgxpool.Pool
	publisher *publisher.Publisher
	cluster   kafka.Cluster
	config    Config
	log       *slog.Logger
	last      atomic.Pointer[Report]
	// heeded is what heedNewFolders last found.
	heeded atomic.Pointer[[]string]
}

// New returns a reconciler for the book in pool.
func New(pool *pgxpool.Pool, p *publisher.Publisher, config Config) (*Reconciler, error) {
	if min(config.Every, config.StuckAfter, config.ReceiptTimeout, config.MaxBackoff) <= 0 || config.MaxResends < 1 {
		return nil, errors.New("reconcile: every duration and count in Config must be above zero")
	}
	if config.Logger == nil {
		config.Logger = slog.Default()
	}
	return &Reconciler{
		pool:      pool,
		publisher: p,
		cluster:   kafka.Cluster{Brokers: config.Brokers, Configure: config.Kafka},
		config:    config,
		log:       config.Logger,
	}, nil
}

// Options are an operator's choices for one run.
type Options struct {
	// Actor is who runs it, for the audit record.
	Actor string
	// Person is who stands behind Actor. It may be empty.
	Person string
	// OlderThan, when set, replaces both thresholds.
	OlderThan *time.Duration
	// BatchIDs re-sends just these batches, whatever their status or their count of re-sends.
	BatchIDs []string
	// Reason is optional, for the audit record.
	Reason string
	// DryRun sends nothing and only records what the topics show.
	DryRun bool
	// KafkaPatience, if above zero, is for a person who waits at a screen. It limits each reading of Kafka, and the
	// run tries no send if Kafka is silent or down. The report's KafkaUnreachable then says so.
	KafkaPatience time.Duration
	// IfVersion, if set, is the Version of a preview. The run returns ErrChanged if it would send other batches.
	IfVersion string
}

// ErrChanged means that a run sent nothing, since it would not have sent what its preview showed.
var ErrChanged = errors.New("the batches to send are no longer those of the preview")

// Once is an operator's run. Unlike the job, it doesn't wait for a back-off.
func (r *Reconciler) Once(ctx context.Context, options Options) (Report, error) {
	// Recorded first, so that a run that is cut short leaves its mark too.
	detail := map[string]any{"dry_run": options.DryRun}
	if options.OlderThan != nil {
		detail["older_than"] = options.OlderThan.String()
	}
	if len(options.BatchIDs) > 0 {
		detail["batches"] = options.BatchIDs
	}
	err := store.RecordAudit(ctx, r.pool, store.AuditEntry{
		Actor:   options.Actor,
		Person:  options.Person,
		Action:  "reconcile.run",
		Subject: "book",
		Reason:  options.Reason,
		Detail:  detail,
	})
	if err != nil {
		return Report{}, err
	}
	return r.run(ctx, pass{Options: options})
}

// Preview gives the report of a dry run, and makes no audit entry. olderThan is as in Options.
func (r *Reconciler) Preview(ctx context.Context, olderThan *time.Duration) (Report, error) {
	return r.run(ctx, pass{Options: Options{OlderThan: olderThan, DryRun: true}})
}

// PreviewWithin is Preview with the KafkaPatience of Options.
func (r *Reconciler) PreviewWithin(ctx context.Context, kafkaPatience time.Duration) (Report, error) {
	return r.run(ctx, pass{Options: Options{DryRun: true, KafkaPatience: kafkaPatience}})
}

// ReadReceipts records the receipts that are waiting, as Once and Run do.
func (r *Reconciler) ReadReceipts(ctx context.Context) error {
	settings, err := book.New(r.pool).Settings(ctx)
	if err != nil {
		return err
	}
	return r.readReceipts(ctx, r.pool, settings, kafkaTimeout)
}

// pass is one run, by an operator or by the job.
type pass struct {
	*Reconciler
	Options
	job      bool
	settings book.Settings
	topic    topicState
	frozen   map[string]bool
}

func (r *Reconciler) run(ctx context.Context, p pass) (report Report, err error) {
	p.Reconciler = r
	if p.settings, err = book.New(r.pool).Settings(ctx); err != nil {
		return Report{}, err
	}
	if !p.DryRun {
		if err := p.heedNewFolders(ctx); err != nil {
			return Report{}, err
		}
	}
	found, err := p.find(ctx)
	if err != nil {
		return Report{}, err
	}
	unknown, err := p.findUnknown(ctx)
	if err != nil {
		return Report{}, err
	}
	for _, id := range p.BatchIDs {
		if !slices.ContainsFunc(found, func(c *candidate) bool { return c.ID == id }) {
			return Report{}, fmt.Errorf("%w: %.60q", publisher.ErrUnknownBatch, id)
		}
	}
	p.diagnose(found)
	switch {
	case p.DryRun:
	case p.gaveUpOnKafka():
		p.leaveUnsent(found)
	case p.IfVersion != "" && p.IfVersion != p.report(found).Version():
		return Report{}, ErrChanged
	default:
		err = p.repair(ctx, found)
	}
	report = p.report(append(found, unknown...))
	wasFullRun := err == nil && !p.DryRun && len(p.BatchIDs) == 0
	if p.job || wasFullRun {
		r.last.Store(&report)
	}
	return report, err
}

// Stuck gives what this reconciler's latest run left stuck, without asking PostgreSQL or Kafka.
func (r *Reconciler) Stuck() []Stuck {
	last := r.last.Load()
	if last == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(last.Batches), func(s Stuck) bool { return s.Action == Republished })
}
