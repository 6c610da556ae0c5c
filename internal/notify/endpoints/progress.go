package endpoints

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/notify/events"
	"example.com/settlebatch/internal/store"
)

// progress is what a turn has done since it last saved.
type progress struct {
	// delivered counts the attempts that worked. first is the event of the first, and last is the last.
	delivered int
	first     events.Cursor
	last      outcome
	took      time.Duration

	// resent and dropped are from the endpoint's Resend. One is dropped if it can no longer be had.
	resent, dropped []events.Cursor

	failed *outcome
	// metGap is true if the events after the turn's position are not in the book.
	metGap   bool
	endsTurn bool
}

func (p *progress) note(result outcome) {
	if result.failure != "" {
		p.failed = &result
		return
	}
	if p.delivered == 0 {
		p.first = result.event
	}
	p.delivered++
	p.last = result
	p.took += result.took
}

// stopped reports whether nothing more may be sent in this turn.
func (p *progress) stopped() bool { return p.failed != nil || p.metGap }

// attempts are the rows for the log.
func (p *progress) attempts() (rows []WebhookAttempt) {
	for _, id := range p.dropped {
		const why = "it was not sent again, as it has been pruned or the endpoint no longer gets such events"
		rows = append(rows, failedAttempt(outcome{event: id, failure: why}))
	}
	if p.delivered > 0 {
		rows = append(rows, WebhookAttempt{
			Delivered:  true,
			FirstEvent: p.first.String(),
			LastEvent:  p.last.event.String(),
			Events:     p.delivered,
			Status:     p.last.status,
			TookMS:     p.took.Milliseconds(),
		})
	}
	if p.failed != nil {
		rows = append(rows, failedAttempt(*p.failed))
	}
	return rows
}

func failedAttempt(o outcome) WebhookAttempt {
	id := o.event.String()
	return WebhookAttempt{
		FirstEvent: id, LastEvent: id, Events: 1, Status: o.status, Failure: o.failure, TookMS: o.took.Milliseconds(),
	}
}

// save stores the turn's progress, renews its lease and reads the secrets that sign now. It returns errTurnEnded if the
// turn has given the lease up or lost it. It goes on when ctx ends, so that stopping repeats no more than one event.
func (t *turn) save(ctx context.Context) error {
	started := time.Now()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	var saved Endpoint
	err := t.withConnection(ctx, func() error {
		return postgres.InTx(ctx, t.pool, func(tx pgx.Tx) (err error) {
			saved, err = t.saveIn(ctx, tx)
			return err
		})
	})
	if err != nil {
		return err
	}
	t.logTrouble(saved)
	t.unsaved = progress{}
	t.savedAt = started
	if saved.lease == "" {
		return errTurnEnded
	}
	return nil
}

func (t *turn) saveIn(ctx context.Context, tx pgx.Tx) (Endpoint, error) {
	e, err := Lock(ctx, tx, t.endpoint.Name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return Endpoint{}, err
	}
	if e.lease != t.endpoint.lease {
		// The endpoint has been removed, or this turn stalled and another has taken over.
		return Endpoint{}, errTurnEnded
	}
	t.applyTo(&e)
	if err := e.save(ctx, tx); err != nil {
		return Endpoint{}, err
	}
	for _, attempt := range t.unsaved.attempts() {
		if err := e.logAttempt(ctx, tx, attempt); err != nil {
			return Endpoint{}, err
		}
	}
	t.signers, err = e.signers(ctx, tx)
	return e, err
}

// applyTo brings the stored endpoint up to date. What a person has done meanwhile comes first.
func (t *turn) applyTo(e *Endpoint) {
	p := t.unsaved
	done := slices.Concat(p.resent, p.dropped)
	e.dropResent(done)
	if len(done) > 0 {
		e.Trouble = Trouble{}
	}
	wasMoved := e.moves != t.endpoint.moves
	if !wasMoved && e.Position != t.position {
		e.Position = t.position
		e.Trouble = Trouble{}
	}

	// A failure doesn't count against an endpoint that has been changed, as the change may have mended it.
	wasChanged := e.changes != t.endpoint.changes
	if !wasChanged && p.failed != nil {
		e.fail(*p.failed, t.settings)
	}
	if !wasChanged && p.metGap {
		e.Disable(ForGap)
	}

	e.leasedAt = new(e.now)
	if wasChanged || p.endsTurn {
		e.lease = ""
	}
}

// fail sets the time of the next attempt, or disables the endpoint if there is to be none.
func (e *Endpoint) fail(attempt outcome, settings Settings) {
	t := &e.Trouble
	if t.Failures == 0 {
		t.Since = new(e.now)
	}
	t.Failures++
	t.Event = attempt.event
	t.Last = attempt.failure
	t.FailedAt = new(e.now)
	t.RetryAt = nil
	switch {
	case attempt.status == http.StatusGone:
		e.Disable(ForGone)
	case t.Failures >= settings.MaxAttempts:
		e.Disable(ForFailures)
	default:
		t.RetryAt = new(e.now.Add(settings.Wait(t.Failures, attempt.retryAfter)))
	}
}

// logTrouble tells of the first failure in a row, and of the last. The table of attempts has those between.
func (t *turn) logTrouble(saved Endpoint) {
	switch {
	case !t.unsaved.stopped():
	case saved.Disabled() && saved.DisabledFor != ByPerson:
		t.log.Error("a webhook endpoint has been disabled, and keeps its position",
			"endpoint", saved.Name, "cause", saved.DisabledFor, "failure", saved.Trouble.Last)
	case saved.Trouble.Failures == 1:
		t.log.Warn("a webhook endpoint did not take an event, which will be sent again",
			"endpoint", saved.Name, "event", saved.Trouble.Event, "failure", saved.Trouble.Last)
	}
}
