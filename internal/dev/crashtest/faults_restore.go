package crashtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// backup says how much the people had done when a backup began. They repeat the rest after a restore.
type backup struct {
	accepted, cancelled, bankDaysRead int
	// bait is an order that this backup has as held, and that was paid afterwards. Only the first backup has one.
	bait *order
}

// restoreFaults lose the database, and go back to its last backup.
func (w *world) restoreFaults() []fault {
	restore := func(ctx context.Context, r *rand.Rand) error { return w.restore(ctx, r, nil) }
	carelessly := func(ctx context.Context, r *rand.Rand) error { return w.restore(ctx, r, w.serveTooEarly) }
	return []fault{
		{name: "back up under load", part: partPostgres, do: w.backUp},
		{name: "restore", part: partEverything, do: restore},
		{name: "restore, and serve before take-back", part: partEverything, do: carelessly},
	}
}

func (w *world) backupDir() string { return filepath.Join(w.Dir, "backup") }

// prepareForRestores takes the first backup, once the consumers are at work. A run that upgrades takes it afterwards.
func (w *world) prepareForRestores(ctx context.Context, plan []fault) error {
	restores := slices.ContainsFunc(plan, func(f fault) bool { return strings.HasPrefix(f.name, "restore") })
	if !restores || !w.isUpgraded() {
		return nil
	}
	if !await(ctx, w.Patience, func() bool { return w.gateway.files.Load() > 0 }) {
		return fmt.Errorf("no file came out within %s", w.Patience)
	}
	return w.backUpWithBait(ctx)
}

func (w *world) backUp(ctx context.Context, _ *rand.Rand) error {
	w.lastBackup = backup{
		accepted:     len(w.clients.acceptedAfter(0)),
		cancelled:    len(w.operator.cancelledAfter(0)),
		bankDaysRead: int(w.clerk.daysRead.Load()),
	}
	if err := os.RemoveAll(w.backupDir()); err != nil {
		return err
	}
	return w.postgres.BackUp(ctx, w.backupDir())
}

// restore kills everything in the middle of its work, and follows docs/restore.md. If there is a mistake, it comes
// between the restore and take-back.
func (w *world) restore(ctx context.Context, r *rand.Rand, mistake func(context.Context) error) error {
	// Some batches are to go out after the backup.
	files := w.gateway.files.Load() + payerCount
	if !await(ctx, landWithin, func() bool { return w.gateway.files.Load() >= files }) {
		return errMissed
	}
	w.clients.steady.Lock()
	defer w.clients.steady.Unlock()
	everything := slices.Concat(w.serves, w.consumes)
	if err := stopAll(ctx, everything); err != nil {
		return err
	}
	if err := w.postgres.Restore(ctx, w.backupDir()); err != nil {
		return err
	}
	if r.IntN(2) == 0 {
		if err := w.flushRedis(ctx, r); err != nil {
			return err
		}
	}

	if err := w.treasurer.liftStrayPauses(ctx); err != nil {
		return err
	}
	if mistake != nil {
		if err := mistake(ctx); err != nil {
			return err
		}
	}
	if err := w.takeBack(ctx); err != nil {
		return err
	}
	if err := w.cancelAgain(ctx); err != nil {
		return err
	}
	startAll(everything)
	w.clients.sendAgain(ctx, r, w.clients.acceptedAfter(w.lastBackup.accepted))
	// The clerk requeues nothing until the book has read every day's files.
	w.clerk.daysRead.Store(int64(w.lastBackup.bankDaysRead))
	return w.operator.releaseAll(ctx)
}

// serveTooEarly starts serve on the restored book, with new orders coming in. Only the guard stands in its way.
func (w *world) serveTooEarly(ctx context.Context) error {
	// No guard knows of these.
	if err := w.cancelAgain(ctx); err != nil {
		return err
	}
	if err := w.releaseBait(ctx); err != nil {
		return err
	}
	began := time.Now()
	startAll(w.serves)
	err := retry(ctx, func() error {
		windows, err := query(ctx, w, pgx.RowTo[int64],
			"select id from settlement.windows where cutoff > $1::timestamptz + '3 s' limit 1", began)
		if err == nil && len(windows) == 0 {
			return errors.New("serve records no window on the restored book")
		}
		return err
	})
	if err == nil {
		err = w.awaitBaitStoppedOrSent(ctx)
	}
	return errors.Join(err, stopAll(ctx, w.serves))
}

// takeBack also asks the gateway about each file that has no receipt.
func (w *world) takeBack(ctx context.Context) error {
	var result struct {
		Errors []string
		Payers []struct {
			Batches, Voided, Held []string
			LeftOut               []string `json:"left_out"`
		}
		Unconfirmed []struct {
			BatchID  string `json:"batch_id"`
			IDReused bool   `json:"id_reused"`
		} `json:"unconfirmed_files"`
	}
	if err := w.insist(ctx, &result, "restore", "take-back", "--reason", "a restore"); err != nil {
		return err
	}
	for _, failure := range result.Errors {
		w.report.Findings.add(Misbehaved, "take-back failed: %s", failure)
	}
	for _, payer := range result.Payers {
		w.count("batches taken back", len(payer.Batches))
		w.count("batches voided", len(payer.Voided))
		w.count("orders held by take-back", len(payer.LeftOut))
		if len(payer.Held) > 0 {
			w.report.Findings.add(Misbehaved, "take-back says that %s was paid with other content", payer.Held[0])
		}
	}
	for _, file := range result.Unconfirmed {
		if file.IDReused {
			w.report.Findings.add(Misbehaved, "take-back says that two batches have gone out as %s", file.BatchID)
			continue
		}
		if !w.gateway.hasTaken(file.BatchID) {
			continue
		}
		w.count("files marked as delivered", 1)
		err := w.command(ctx, new(any), "restore", "delivered", file.BatchID, "--reason", "the gateway has it")
		if err != nil {
			return err
		}
	}
	return nil
}

// cancelAgain cancels the orders that were cancelled after the backup, as far as the restored book has them.
func (w *world) cancelAgain(ctx context.Context) error {
	var payers, ids []string
	for _, n := range w.operator.cancelledAfter(w.lastBackup.cancelled) {
		o := orderNumbered(w.Seed, n)
		payers = append(payers, o.Payer)
		ids = append(ids, o.ID)
	}
	type key struct{ Payer, ID string }
	revived, err := query(ctx, w, pgx.RowToStructByPos[key], `
		select o.payer, o.id from unnest($1::text[], $2::text[]) k (payer, id),
		lateral (select * from settlement.orders where (payer, id) = (k.payer, k.id) offset 0) o
		where o.status <> 'CANCELLED'`, payers, ids)
	if err != nil {
		return err
	}
	for _, o := range revived {
		if err := w.command(ctx, new(any), "orders", "cancel", o.Payer, o.ID, "--reason", "as before"); err != nil {
			return err
		}
		w.count("cancels repeated", 1)
	}
	return nil
}
