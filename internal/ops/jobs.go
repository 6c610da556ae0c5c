package ops

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/infra/loop"
	"example.com/settlebatch/internal/notify/webhook"
	"example.com/settlebatch/internal/report/metrics"
	"example.com/settlebatch/internal/upkeep/retention"
)

const retentionEvery = time.Hour

// Webhook is where to send the book's problems. It is off while URL is empty.
type Webhook struct{ URL, Secret string }

// Serving is what the background jobs of serve need beside the settings file.
type Serving struct {
	Webhook Webhook
	// Metrics gets the gauges of the book.
	Metrics prometheus.Registerer
}

// Jobs are the scheduler, the reconcile job, and the jobs that settings turn on.
type Jobs []func(context.Context)

// Run runs the jobs until ctx ends, and waits for them to stop.
func (jobs Jobs) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(func() { job(ctx) })
	}
	running.Wait()
}

// PrepareToServe stores the file's settings and schedules, and returns the jobs to run under them. It ignores
// a file that the book has superseded or that needs two people, and refuses one whose consequences a person must
// confirm.
//
// A start that is refused must change no setting. So this checks everything before it stores anything, and the
// caller must have made its own checks already.
func (s *Service) PrepareToServe(ctx context.Context, caller Caller, serving Serving) (Jobs, error) {
	if err := caller.Check(keys.Manage); err != nil {
		return nil, err
	}
	cluster, err := s.cluster()
	if err != nil {
		return nil, err
	}
	if _, err := s.signingKey(); err != nil {
		return nil, err
	}
	if err := checkRetention(s.file.Retention); err != nil {
		return nil, err
	}
	if _, err := s.file.Webhooks.Authorities(); err != nil {
		return nil, withKind(Invalid, err)
	}
	if err := serving.Metrics.Register(&metrics.Collector{Pool: s.pool, Cluster: cluster, Log: s.log}); err != nil {
		return nil, err
	}

	how := configuring{caller: caller, ignoreSuperseded: true, ignoreWeaker: true}
	result, err := s.configureAfterReceipts(ctx, how)
	if err != nil {
		return nil, err
	}
	if result.ignoredFile() {
		s.warnOfIgnoredFile(result)
	} else if err := s.registerGateways(ctx); err != nil {
		return nil, err
	}
	for _, warning := range result.warnings {
		s.log.Warn(warning.Summary, "next_step", warning.NextStep)
	}
	// The engine comes last, as it keeps the settings that it finds in the book.
	e, err := s.engine(ctx)
	if err != nil {
		return nil, err
	}
	jobs := Jobs{
		e.scheduler.Run, e.reconciler.Run, func(ctx context.Context) { s.runDeadLetterCopy(ctx, cluster) },
		s.runLapses, s.runForgetting, s.runEventUpkeep, s.runEndpoints, s.runRightsCheck, s.runProofs, s.runSearchIndex,
	}
	if serving.Webhook.URL != "" {
		jobs = append(jobs, func(ctx context.Context) { s.runWebhook(ctx, serving.Webhook) })
	}
	if s.file.Kafka.EventsTopic != "" {
		jobs = append(jobs, func(ctx context.Context) { s.runEventsTopic(ctx, cluster) })
	}
	if s.file.Retention.Keep > 0 {
		jobs = append(jobs, s.runRetention)
	}
	return jobs, nil
}

func (s *Service) warnOfIgnoredFile(result configured) {
	if result.superseded {
		s.log.Warn("the book has superseded this settings file, so the book's settings and schedules are used; " +
			"give this replica the current file, or run `settlebatch migrate` with this one to go back to it")
		return
	}
	s.log.Warn("this settings file weakens a control, which takes two people, so the book's settings and schedules "+
		"are used; run `settlebatch migrate` with this file to ask for the change",
		"weakens", nameSome(result.weakens))
}

// RunReconcileJob runs only the job that reads receipts and re-publishes stuck batches, until ctx ends.
func (s *Service) RunReconcileJob(ctx context.Context, caller Caller) error {
	if err := caller.Check(keys.Manage); err != nil {
		return err
	}
	e, err := s.engine(ctx)
	if err != nil {
		return err
	}
	e.reconciler.Run(ctx)
	return nil
}

func (s *Service) runWebhook(ctx context.Context, w Webhook) {
	hook := webhook.Hook{URL: w.URL, Secret: w.Secret, Patience: s.patience()}
	loop.Every(ctx, s.log, "the webhook", 3*s.file.Reconcile.Every, func(ctx context.Context) error {
		return hook.Notify(ctx, s.pool)
	})
}

func checkRetention(settings config.Retention) error {
	if settings.Keep <= 0 {
		return nil
	}
	if _, err := os.Stat(settings.ArchiveDir); err != nil {
		return withKind(Invalid, fmt.Errorf("retention.archive_dir: %w", err))
	}
	return nil
}

func (s *Service) runRetention(ctx context.Context) {
	settings := s.file.Retention
	policy := retention.Policy{Keep: settings.Keep, ArchiveDir: settings.ArchiveDir, Actor: "retention job"}
	loop.Every(ctx, s.log, "retention", retentionEvery, func(ctx context.Context) error {
		pruned, err := policy.Prune(ctx, s.pool)
		if pruned != (retention.Result{}) {
			s.log.Info("pruned", "batches", pruned.Batches, "orders", pruned.Orders, "jobs", pruned.Jobs)
		}
		return err
	})
}
