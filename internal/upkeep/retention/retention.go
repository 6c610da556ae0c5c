// Package retention archives finished batches, and then removes their content from the book.
//
// A batch keeps its row, with its hash and totals. An order keeps a stub with its key, amount and
// checksum, so the constraint that recognises a repeat goes on doing so.
package retention

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/proof"
	"example.com/settlebatch/internal/report/verify"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/store/locks"
)

const timeout = 12 * time.Hour

// Policy says what goes, and where to.
type Policy struct {
	Keep       time.Duration
	ArchiveDir string
	Actor      string
	DryRun     bool
}

// Result counts what was removed, or would be.
type Result struct {
	Batches int   `json:"batches"`
	Orders  int64 `json:"orders"`
	Jobs    int64 `json:"jobs"`
	Events  int64 `json:"events"`
	// EventsKeptFor names the webhook or the topic that has yet to get some events which are old enough to go.
	EventsKeptFor string `json:"events_kept_for,omitempty"`
}

// fromOldJobs is SQL for a consumer's jobs that were done and answered before @horizon.
const fromOldJobs = " from settlement_consumer.jobs where status = 'done' and answered and finished_at < @horizon"

// Prune takes a batch at a time, so it can be stopped anywhere, and run from several places at once.
func (p Policy) Prune(ctx context.Context, pool *pgxpool.Pool) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// Only days that are over can have their proofs stored, so the horizon is no later than today's start.
	horizon, err := proof.StartOfToday(ctx, pool, p.Keep)
	if err != nil {
		return Result{}, err
	}
	batches, due, err := findDue(ctx, pool, horizon)
	if err != nil {
		return due, err
	}
	if p.DryRun {
		err := p.pruneEvents(ctx, pool, horizon, &due)
		return due, err
	}
	if err := storeProofs(ctx, pool, batches, horizon); err != nil {
		return Result{}, fmt.Errorf("nothing was pruned: %w", err)
	}

	var done Result
	for _, batch := range batches {
		var pruned bool
		err := postgres.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
			pruned, err = p.pruneBatch(ctx, tx, batch.ID, horizon)
			return err
		})
		if err != nil {
			return done, fmt.Errorf("prune batch %s: %w", batch.ID, err)
		}
		if pruned {
			done.add(batch)
		}
	}
	if err := store.ForgetOldOrders(ctx, pool); err != nil {
		return done, err
	}
	if err := p.pruneEvents(ctx, pool, horizon, &done); err != nil {
		return done, err
	}
	deleted, err := pool.Exec(ctx, "delete"+fromOldJobs, store.Args{"horizon": horizon})
	done.Jobs = deleted.RowsAffected()
	return done, err
}

func (r *Result) add(batch store.FinishedBatch) {
	r.Batches++
	r.Orders += batch.OrderCount
}

// findDue lists the batches to prune, and counts all that would go.
func findDue(
	ctx context.Context, pool *pgxpool.Pool, horizon time.Time,
) (batches []store.FinishedBatch, due Result, err error) {
	err = postgres.SnapshotTx.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
		batches, err = store.ListFinishedBatches(ctx, tx, horizon)
		if err != nil {
			return err
		}
		return tx.QueryRow(ctx, "select count(*)"+fromOldJobs, store.Args{"horizon": horizon}).Scan(&due.Jobs)
	})
	for _, batch := range batches {
		due.add(batch)
	}
	return batches, due, err
}

// storeProofs stores the proof of each day that the batches' orders count in, while their content is still there.
func storeProofs(ctx context.Context, pool *pgxpool.Pool, batches []store.FinishedBatch, horizon time.Time) error {
	var received []time.Time
	for _, batch := range batches {
		if batch.FirstReceived != nil {
			received = append(received, *batch.FirstReceived)
		}
	}
	if len(received) == 0 {
		return nil
	}
	return proof.StoreDays(ctx, pool, slices.MinFunc(received, time.Time.Compare), horizon)
}

// pruneBatch reports false if another process has pruned the batch, or the bank has spoken of it since it was listed.
func (p Policy) pruneBatch(ctx context.Context, tx pgx.Tx, id string, horizon time.Time) (bool, error) {
	if err := locks.Bank.Take(ctx, tx); err != nil {
		return false, err
	}
	archive, err := store.ReadArchive(ctx, tx, id, horizon)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	// If the batch and its orders disagree, pruning would destroy the evidence.
	if err := verify.Batch(ctx, tx, id); err != nil {
		return false, err
	}
	path, err := writeArchive(p.ArchiveDir, id, archive)
	if err != nil {
		return false, err
	}
	if err := store.PruneBatch(ctx, tx, id); err != nil {
		return false, err
	}
	err = store.RecordAudit(ctx, tx, store.AuditEntry{
		Actor:   p.Actor,
		Action:  "batch.prune",
		Subject: "batch:" + id,
		Detail:  map[string]any{"archive": path},
	})
	return err == nil, err
}
