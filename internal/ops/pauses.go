package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
)

// pauseTx starts the transactions of a pause. They need only locks that are held for a moment, so they give up early.
var pauseTx = postgres.Begin(3 * time.Second)

// PauseScope is what a pause stops.
type PauseScope = store.PauseScope

// PauseChange asks for a pause, or for its end. It names exactly one of Payer, Schedule and All.
type PauseChange struct {
	Payer, Schedule string
	All             bool
	// NewPayer lets a payer be paused although the book doesn't know it yet.
	NewPayer bool
	Reason   string
	// Version, if given, is that of a PauseOutlook. A resume is refused unless the pause is still as that showed it.
	Version string
}

// Paused is the answer to a pause.
type Paused struct {
	Pause   store.Pause        `json:"pause"`
	Already bool               `json:"already,omitzero" doc:"The pause was in force before this request."`
	Waiting []tally.Total      `json:"waiting" nullable:"false" doc:"The pending orders that it keeps back."`
	Left    lookup.AlreadyLeft `json:"already_left" doc:"The batches that it can't stop, and that await the bank."`
}

// Pause stops the making of batches. Once it has returned nil, no further batch of that scope commits, in any process.
// It needs no second person, and it is safe to repeat.
func (s *Service) Pause(ctx context.Context, caller Caller, change PauseChange) (Paused, error) {
	scope, reason, err := change.check(caller)
	if err != nil {
		return Paused{}, err
	}
	if !change.NewPayer {
		const advice = "check its spelling, or else pass --new-payer (over HTTP, new_payer) to pause it all the same"
		if scope, err = s.knownScope(ctx, caller, scope, advice); err != nil {
			return Paused{}, err
		}
	}
	if caller, err = s.namedByKey(ctx, caller); err != nil {
		return Paused{}, err
	}
	paused, err := s.storePause(ctx, caller, scope, reason)
	if err != nil {
		return Paused{}, err
	}
	err = pauseTx.InTx(ctx, s.pool, func(tx pgx.Tx) error { return store.AwaitCommittingBatches(ctx, tx) })
	if postgres.Is(err, postgres.LockNotAvailable) {
		return Paused{}, withKind(Busy, fmt.Errorf("the pause of %s is stored, but a close that was committing "+
			"before it has yet to finish, so its batches may still leave; repeat this to learn which have", scope))
	}
	if err == nil {
		paused.Left, err = lookup.LeftIn(ctx, s.pool, scope)
	}
	if err == nil {
		paused.Waiting, err = lookup.PausedIn(ctx, s.pool, scope)
	}
	if err != nil {
		return Paused{}, fmt.Errorf("the pause of %s is stored; repeat this to learn what has left: %w", scope, err)
	}
	return paused, nil
}

func (s *Service) storePause(
	ctx context.Context, caller Caller, scope store.PauseScope, reason string,
) (Paused, error) {
	var paused Paused
	inTx := func(ctx context.Context, fn func(pgx.Tx) error) error { return pauseTx.InTx(ctx, s.pool, fn) }
	err := commitWith(ctx, inTx, caller, reason, func(tx pgx.Tx, record *record) error {
		pause, added, err := store.AddPause(ctx, tx, scope, caller.name, reason)
		if err != nil {
			return err
		}
		paused = Paused{Pause: pause, Already: !added}
		switch {
		case added:
			record.audit("pause.start", scope.Subject(), detail{"pause": pause.ID})
		case pause.PausedBy != caller.name || pause.Reason != reason:
			// Whoever has asked to resume didn't know of this further reason.
			record.audit("pause.repeat", scope.Subject(), detail{"pause": pause.ID})
			return approval.Withdraw(ctx, tx, scope.Subject())
		}
		return nil
	})
	if postgres.Is(err, postgres.LockNotAvailable) {
		return Paused{}, withKind(Busy, fmt.Errorf("the pause of %s was not stored, because another transaction "+
			"is in its way; repeat this at once", scope))
	}
	return paused, err
}

// Resumed is the answer to the lifting of a pause.
type Resumed struct {
	store.PauseScope
	Lifted *store.Pause `json:"lifted,omitempty" doc:"Absent if there was no pause of exactly this scope."`
	// StillPaused can stop some order of the scope.
	StillPaused lookup.PauseList `json:"still_paused" doc:"The other pauses that apply to some of the scope."`
	Free        []tally.Total    `json:"free" nullable:"false" doc:"Its pending orders that no pause keeps back."`
	Waiting     []tally.Total    `json:"waiting" nullable:"false" doc:"Those that the other pauses keep back."`
}

// Resume lifts the pause that has exactly this scope. Its orders join the first window whose cutoff comes afterwards.
// Under the four-eyes rule it needs two people.
func (s *Service) Resume(ctx context.Context, caller Caller, change PauseChange) (Resumed, error) {
	caller, err := s.identify(ctx, caller)
	if err != nil {
		return Resumed{}, err
	}
	scope, reason, err := change.check(caller)
	if err != nil {
		return Resumed{}, err
	}
	waiting, err := lookup.PausedIn(ctx, s.pool, scope)
	if err != nil {
		return Resumed{}, err
	}
	var resumed Resumed
	err = s.commit(ctx, caller, reason, func(tx pgx.Tx, record *record) error {
		pause, err := store.LockPause(ctx, tx, scope)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := checkPauseVersion(ctx, tx, pause, change.Version); err != nil {
			return err
		}
		if err := record.ask(ctx, requestToResume(pause, waiting)); err != nil {
			return err
		}
		if err := store.LiftPause(ctx, tx, pause.ID, caller.name, reason); err != nil {
			return err
		}
		record.audit(resumeAction, pause.Subject(), detail{"pause": pause.ID})
		resumed = Resumed{PauseScope: pause.PauseScope, Lifted: &pause}
		// A request may be left from a time when the book had the four-eyes rule.
		return approval.Withdraw(ctx, tx, pause.Subject())
	})
	if err != nil {
		return Resumed{}, err
	}
	// The name is checked only now, since the pause of a schedule can outlive the schedule.
	if resumed.Lifted == nil {
		if resumed.PauseScope, err = s.knownScope(ctx, caller, scope, "check its spelling"); err != nil {
			return Resumed{}, err
		}
	}
	return s.sumUpResumed(ctx, caller, resumed)
}

const resumeAction = "pause.resume"

// requestToResume names the pause itself, so that an approval can't lift a later one of the same scope. It tells
// the approver how much waits, but doesn't cover those orders, since more may come in.
func requestToResume(pause store.Pause, waiting []tally.Total) approval.Request {
	keptBack := "no order"
	if len(waiting) > 0 {
		keptBack = lookup.DescribeTotals(waiting)
	}
	request := approval.Request{
		Action:  resumeAction,
		Subject: pause.Subject(),
		Terms:   fmt.Sprintf("pause %d", pause.ID),
		Summary: fmt.Sprintf("Resume %s, which %s paused: “%s”. Waiting when this was asked: %s",
			pause.PauseScope, pause.PausedBy, pause.Reason, keptBack),
		Input: pause.PauseScope,
	}
	if pause.Payer != "" {
		request.Payers = []string{pause.Payer}
	}
	return request
}

func init() {
	carryOut := func(ctx context.Context, s *Service, a approved[store.PauseScope]) (string, error) {
		change := PauseChange{Payer: a.input.Payer, Schedule: a.input.Schedule, Reason: a.reason}
		change.All = a.input == store.PauseScope{}
		resumed, err := s.Resume(ctx, a.caller, change)
		if err != nil {
			return "", err
		}
		said := fmt.Sprintf("Lifted the pause of %s.", a.input)
		if others := len(resumed.StillPaused.Pauses) + resumed.StillPaused.More; others > 0 {
			said += fmt.Sprintf(" %s, first of all that of %s.",
				render.Count(others, "other pause still applies", "other pauses still apply"),
				resumed.StillPaused.Pauses[0].PauseScope)
		}
		return said, nil
	}
	onApproval(resumeAction, approvable[store.PauseScope]{carryOut: carryOut})
}

func (s *Service) sumUpResumed(ctx context.Context, caller Caller, r Resumed) (_ Resumed, err error) {
	others := store.PauseQuery{Overlapping: r.PauseScope, Payers: caller.payers, Limit: MaxPageRows}
	r.StillPaused, err = lookup.Pauses(ctx, s.pool, others)
	if err == nil {
		r.Free, err = lookup.NotPausedIn(ctx, s.pool, r.PauseScope)
	}
	if err == nil {
		r.Waiting, err = lookup.PausedIn(ctx, s.pool, r.PauseScope)
	}
	if err != nil {
		return Resumed{}, fmt.Errorf("%s has no pause of its own any more; repeat this to learn of others: %w",
			r.PauseScope, err)
	}
	return r, nil
}

// Pauses lists those in force. A key that is limited to some payers doesn't get the pauses of other payers.
func (s *Service) Pauses(ctx context.Context, caller Caller, paging Paging) (lookup.PauseList, error) {
	if err := caller.Check(keys.Inspect); err != nil {
		return lookup.PauseList{}, err
	}
	list := cursor.For[store.PausePlace]("pauses")
	after, err := startOfPage(list, paging)
	if err != nil {
		return lookup.PauseList{}, err
	}
	page, err := lookup.Pauses(ctx, s.pool, store.PauseQuery{Payers: caller.payers, After: after, Limit: paging.Limit})
	if page.More > 0 {
		page.Next = list.After(page.Pauses[len(page.Pauses)-1].Place())
	}
	return page, err
}

// check authorizes the change, and gives its scope and reason in their normal forms.
func (c PauseChange) check(caller Caller) (scope store.PauseScope, reason string, err error) {
	if err := caller.Check(keys.Operate); err != nil {
		return scope, "", err
	}
	if scope, err = c.scope(); err != nil {
		return scope, "", err
	}
	if scope.Payer == "" {
		err = caller.CheckForAll(keys.Operate)
	} else {
		err = caller.checkFor(keys.Operate, scope.Payer)
	}
	if err != nil {
		return scope, "", err
	}
	reason, err = CheckReason(c.Reason)
	return scope, reason, err
}

// scope takes everything only from All, so that a name which is blank by mistake can't stand for it.
func (c PauseChange) scope() (scope store.PauseScope, err error) {
	scope.Schedule = strings.TrimSpace(c.Schedule)
	named := 0
	for _, isNamed := range []bool{c.Payer != "", scope.Schedule != "", c.All} {
		if isNamed {
			named++
		}
	}
	switch {
	case named != 1:
		return scope, withKind(Invalid, errors.New("name exactly one of a payer, a schedule and all"))
	case c.NewPayer && c.Payer == "":
		return scope, invalid("new_payer", "applies only to the pause of a payer")
	case !postgres.Storable(scope.Schedule):
		return scope, invalid("schedule", "is not valid text")
	}
	scope.Payer, err = checkOptionalPayer(c.Payer)
	return scope, err
}

// knownScope refuses a payer or a schedule that the book doesn't have, and spells a schedule as the book does.
func (s *Service) knownScope(
	ctx context.Context, caller Caller, scope store.PauseScope, advice string,
) (store.PauseScope, error) {
	switch {
	case scope.Payer != "":
		return scope, s.checkPayerIsKnown(ctx, caller, scope.Payer, advice)
	case scope.Schedule != "":
		schedules, _, err := scheduler.Load(ctx, s.pool)
		if err != nil {
			return scope, err
		}
		schedule, err := scheduler.Find(schedules, scope.Schedule)
		if err != nil {
			return scope, err
		}
		scope.Schedule = schedule.Definition().Name
	}
	return scope, nil
}

// checkPayerIsKnown catches a misspelt code. A payer that the caller's key is limited to counts as known.
func (s *Service) checkPayerIsKnown(ctx context.Context, caller Caller, payer, advice string) error {
	if slices.Contains(caller.payers, payer) {
		return nil
	}
	known, err := store.IsKnownPayer(ctx, s.pool, payer)
	if err != nil || known {
		return err
	}
	return invalid("payer", "%s has no orders and is not among the participants; %s", payer, advice)
}
