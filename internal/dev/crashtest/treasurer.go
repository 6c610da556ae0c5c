package crashtest

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"
)

// The work that the treasurer must have managed by the end of a run that has every kind of fault.
const (
	runCancelled       = "runs cancelled whole"
	runCancelledInPart = "runs cancelled in part"
	runCancelRefused   = "cancels of a run refused"
	runHeld            = "runs held whole"
	runReleased        = "runs released"
	runAnswerLost      = "answers about a run lost"
	pauseKeptBack      = "pauses that kept orders back"
)

// treasurer is the operator who works with whole runs and with pauses, and checks each answer against the book.
type treasurer struct {
	*world
	// turns counts those taken so far.
	turns int
	// pausing is held from a pause until its resume, so that nobody else lifts it.
	pausing sync.Mutex
}

// takeTurn does each of its tasks in rotation, so that a run of some length has them all.
func (t *treasurer) takeTurn(ctx context.Context, r *rand.Rand) error {
	if !t.isUpgraded() {
		return nil
	}
	if err := t.liftStrayPauses(ctx); err != nil {
		return err
	}
	if !t.servesAreUpgraded() {
		return t.pauseOnePayer(ctx, r) // The first release's serve has no runs, but must obey a pause.
	}
	tasks := []func(context.Context, *rand.Rand) error{
		t.cancelRunThatHasPartlyLeft,
		t.holdRunDuringPause,
		t.cancelRunAtItsCutoff,
		t.pauseOnePayer,
		t.holdRunAtItsCutoff,
	}
	task := tasks[t.turns%len(tasks)]
	t.turns++
	return task(ctx, r)
}

// requireAllWork fails a run that has passed only because the treasurer got nothing done.
func (t *treasurer) requireAllWork() {
	for _, work := range []string{
		runCancelled, runCancelledInPart, runCancelRefused, runHeld, runReleased, runAnswerLost, pauseKeptBack,
	} {
		if t.report.Work[work] == 0 {
			t.report.Findings.add(Untested, "the run has no %s", work)
		}
	}
}

// untilAboutACutoff waits for a part of the second between two cutoffs.
func untilAboutACutoff(ctx context.Context, r *rand.Rand) {
	sleep(ctx, time.Duration(r.IntN(700))*time.Millisecond)
}

func (t *treasurer) cancelRunAtItsCutoff(ctx context.Context, r *rand.Rand) error {
	return t.withRun(ctx, r, false, func(run *paymentRun) error {
		untilAboutACutoff(ctx, r)
		return run.change(ctx, r, "cancel", r.IntN(2) == 0)
	})
}

func (t *treasurer) holdRunAtItsCutoff(ctx context.Context, r *rand.Rand) error {
	return t.withRun(ctx, r, false, func(run *paymentRun) error {
		untilAboutACutoff(ctx, r)
		if err := run.change(ctx, r, "hold", r.IntN(2) == 0); err != nil {
			return err
		}
		return run.releaseLater(ctx, r)
	})
}

// holdRunDuringPause uses the pause as a person would: to have time to hold a run. The hold must outlast the pause.
func (t *treasurer) holdRunDuringPause(ctx context.Context, r *rand.Rand) error {
	t.pausing.Lock()
	donePausing := sync.OnceFunc(t.pausing.Unlock)
	defer donePausing()
	pause, err := t.pause(ctx, r, pauseScope{Schedule: scheduleName})
	if err != nil {
		return err
	}
	return t.withRun(ctx, r, false, func(run *paymentRun) error {
		sleep(ctx, oneCutoff)
		if err := run.change(ctx, r, "hold", false); err != nil {
			return err
		}
		if err := pause.checkAndLift(ctx); err != nil {
			return err
		}
		donePausing()
		return run.releaseLater(ctx, r)
	})
}

// cancelRunThatHasPartlyLeft lets one order of a held run go. A cancel of the whole must then be refused.
func (t *treasurer) cancelRunThatHasPartlyLeft(ctx context.Context, r *rand.Rand) error {
	return t.withRun(ctx, r, true, func(run *paymentRun) error {
		if _, err := t.operator.change(ctx, r, "release", run.orders[0]); err != nil {
			return err
		}
		// If a fault holds the close up for longer, the cancels race with it, and their answers must still be true.
		var readErr error
		await(ctx, 20*time.Second, func() bool {
			sleep(ctx, 250*time.Millisecond)
			var places map[string]place
			places, readErr = run.places(ctx)
			return readErr != nil || places[run.orders[0].ID].BatchID != ""
		})
		if readErr != nil {
			return readErr
		}
		if err := run.change(ctx, r, "cancel", false); err != nil {
			return err
		}
		return run.change(ctx, r, "cancel", true)
	})
}

func (t *treasurer) pauseOnePayer(ctx context.Context, r *rand.Rand) error {
	t.pausing.Lock()
	defer t.pausing.Unlock()
	pause, err := t.pause(ctx, r, pauseScope{Payer: orderNumbered(t.Seed, r.IntN(1000)).Payer, NewPayer: true})
	if err != nil {
		return err
	}
	sleep(ctx, 2*oneCutoff)
	return pause.checkAndLift(ctx)
}
