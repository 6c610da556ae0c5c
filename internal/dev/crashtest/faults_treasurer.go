package crashtest

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/crashpoint"
)

// treasurerFaults aim at the moments that the treasurer's own turns would rarely meet.
func (w *world) treasurerFaults() []fault {
	return []fault{
		{name: "pause during a close", part: partServe, do: w.pauseDuringClose},
		{name: "SIGKILL in the cancel of a run", part: partServe, do: w.killInCancelOfRun},
	}
}

// pauseDuringClose pauses everything while a batch is written but not committed. That batch must never commit.
func (w *world) pauseDuringClose(ctx context.Context, _ *rand.Rand) error {
	w.treasurer.pausing.Lock()
	defer w.treasurer.pausing.Unlock()
	if err := w.arm(ctx, crashpoint.BatchWritten, pauseSuffix); err != nil {
		return err
	}
	pause, err := w.treasurer.pauseByCommand(ctx, pauseScope{All: true})
	if err := errors.Join(err, w.resume(ctx, partServe)); err != nil {
		return err
	}
	// The other serve may close later windows meanwhile, so only the table's lock shows that this close has ended.
	err = retry(ctx, func() error {
		writers, err := query(ctx, w, pgx.RowTo[int32], `
			select pid from pg_locks
			where relation = 'settlement.batch_records'::regclass and mode = 'RowExclusiveLock'
			union all
			select 0 where not exists (select from settlement.windows where id > $1 and closed_at is not null)`,
			pause.lastWindow)
		if err == nil && len(writers) > 0 {
			return errMissed
		}
		return err
	})
	return errors.Join(err, pause.checkAndLift(ctx))
}

// killInCancelOfRun kills every serve while one of them is halfway through an all-or-nothing cancel.
func (w *world) killInCancelOfRun(ctx context.Context, r *rand.Rand) error {
	// Another fault may keep the request from getting that far, so this may take several runs.
	var failure error
	err := retry(ctx, func() error {
		landed := false
		failure = w.treasurer.withRun(ctx, r, true, func(run *paymentRun) (err error) {
			if landed, err = run.killHalfway(ctx, r); err != nil {
				return err
			}
			if landed {
				if err := run.checkLostAnswer(ctx, "cancel"); err != nil {
					return err
				}
			}
			return run.change(ctx, r, "cancel", false)
		})
		if failure == nil && !landed {
			return errMissed
		}
		return nil
	})
	return errors.Join(err, failure)
}

// killHalfway locks the row of one order, so that a cancel stops there. It then kills the serves, either before the
// cancel can go on or in a race with its commit. It reports whether the cancel was stopped, and its answer lost.
func (run *paymentRun) killHalfway(ctx context.Context, r *rand.Rand) (landed bool, err error) {
	blocker, err := pgx.Connect(ctx, run.database.URL())
	if err != nil {
		return false, nil // Another fault has PostgreSQL. The caller tries again.
	}
	unblock := sync.OnceFunc(func() { _ = blocker.Close(ctx) }) // Its transaction ends, whatever Close says.
	defer unblock()
	middle := run.orders[runSize/2]
	if _, err := blocker.Exec(ctx, "begin"); err == nil {
		const lock = "select from settlement.order_records where (payer, id) = ($1, $2) for update"
		_, _ = blocker.Exec(ctx, lock, middle.Payer, middle.ID) // If it fails, nothing will wait for it.
	}
	own := rand.New(rand.NewPCG(r.Uint64(), 0))
	replies := make(chan response, 1)
	go func() { replies <- run.ask(ctx, own, "cancel", false) }()

	stopped := await(ctx, requestTimeout, func() bool {
		var waits bool
		err := blocker.QueryRow(ctx, `
			select exists (select from pg_locks where not granted and pg_backend_pid() = any (pg_blocking_pids(pid)))`,
		).Scan(&waits)
		return err == nil && waits
	})
	if !stopped {
		unblock()
		<-replies
		return false, nil
	}
	if r.IntN(2) == 0 {
		unblock()
		sleep(ctx, time.Duration(r.IntN(10_000))*time.Microsecond)
	}
	for _, serve := range run.serves {
		if _, err := serve.signal(ctx, syscall.SIGKILL); err != nil {
			return false, err
		}
	}
	unblock()
	return (<-replies).status == noStatus, nil
}
