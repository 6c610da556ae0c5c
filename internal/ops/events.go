package ops

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/infra/loop"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/notify/events"
	"example.com/settlebatch/internal/ops/errcode"
	"example.com/settlebatch/internal/store"
)

// numberEventsEvery is how long an event may wait before webhooks and the topic can see it.
const numberEventsEvery = 200 * time.Millisecond

// EventFilter chooses a page of events.
type EventFilter struct {
	// After is an event's id. Empty or 0 is before the first event, and "now" is after the latest.
	After string
	Payer string
	// Types are as events.ParseTypes reads them.
	Types []string
	Limit int
}

// Events gives the caller's events after a cursor, with all that was committed before the call.
func (s *Service) Events(ctx context.Context, caller Caller, asked EventFilter) (events.Page, error) {
	if err := caller.checkFor(keys.Read, asked.Payer); err != nil {
		return events.Page{}, err
	}
	filter, err := asked.check(caller)
	if err != nil {
		return events.Page{}, err
	}
	fromNow := strings.EqualFold(strings.TrimSpace(asked.After), "now")
	after, err := events.ParseCursor(asked.After)
	if err != nil && !fromNow {
		return events.Page{}, invalid("after", "%v", err)
	}
	if err := s.numberEvents(ctx); err != nil {
		return events.Page{}, err
	}
	if fromNow {
		newest, err := events.Newest(ctx, s.pool)
		return events.Page{Events: []events.Event{}, Next: newest}, err
	}
	page, err := events.Read(ctx, s.pool, after, filter, asked.Limit)
	return page, withCursorCode(err)
}

func (f EventFilter) check(caller Caller) (filter events.Filter, err error) {
	filter = eventsOf(caller)
	if f.Limit < 1 || f.Limit > events.MaxPage {
		return filter, invalid("limit", "must be 1 to %d", events.MaxPage)
	}
	if filter.Types, err = events.ParseTypes(f.Types); err != nil {
		return filter, invalid("type", "%v", err)
	}
	payer, err := checkOptionalPayer(f.Payer)
	if payer != "" {
		filter.Payers = []string{payer}
	}
	return filter, err
}

// eventsOf chooses all the events that the caller may see.
func eventsOf(caller Caller) events.Filter {
	return events.Filter{
		Payers:   slices.Clone(caller.payers),
		Audience: events.Audience{Finance: caller.May(keys.Inspect), Actor: caller.name},
	}
}

// Event gives one event. One that the caller may not see is not found.
func (s *Service) Event(ctx context.Context, caller Caller, id string) (events.Event, error) {
	if err := caller.Check(keys.Read); err != nil {
		return events.Event{}, err
	}
	cursor, err := events.ParseCursor(id)
	if err != nil {
		return events.Event{}, invalid("id", "%v", err)
	}
	event, err := events.Get(ctx, s.pool, cursor, eventsOf(caller))
	return event, withCursorCode(err)
}

func withCursorCode(err error) error {
	switch {
	case is[*events.PrunedError](err):
		return withCode(errcode.CursorPruned, err)
	case is[*events.RestoredError](err):
		return withCode(errcode.CursorEpochEnded, err)
	}
	return err
}

// ResumeAfter gives the cursor to go on from after an error of the kind Gone, or else "".
func ResumeAfter(err error) string {
	if pruned, ok := errors.AsType[*events.PrunedError](err); ok {
		return pruned.Resume.String()
	}
	if restored, ok := errors.AsType[*events.RestoredError](err); ok {
		return restored.Resume.String()
	}
	return ""
}

// numberEvents lets a connection that can't write go on, to read what others have numbered.
func (s *Service) numberEvents(ctx context.Context) error {
	err := events.Number(ctx, s.pool)
	if errors.Is(err, events.ErrReadOnly) {
		s.log.WarnContext(ctx, "this connection only reads, so it lacks the latest events until serve numbers them")
		return nil
	}
	return err
}

func (s *Service) runEventUpkeep(ctx context.Context) {
	loop.Every(ctx, s.log, "numbering events", numberEventsEvery, func(ctx context.Context) error {
		return events.Number(ctx, s.pool)
	})
}

// beginEventEpoch is the first step of taking back, so that the events of what it adopts are in the new epoch.
func (s *Service) beginEventEpoch(ctx context.Context) error {
	return postgres.InTx(ctx, s.pool, func(tx pgx.Tx) error { return store.BeginEventEpoch(ctx, tx) })
}

// storeRecording turns events off or on, and audits that.
func storeRecording(ctx context.Context, tx pgx.Tx, caller Caller, wasOff, isOff bool) error {
	if wasOff == isOff {
		return nil
	}
	if err := store.SetRecording(ctx, tx, !isOff); err != nil {
		return err
	}
	return store.RecordAudit(ctx, tx, store.AuditEntry{
		Actor:   caller.name,
		Person:  caller.person,
		Action:  "event_settings.change",
		Subject: "book",
		Detail:  detail{"enabled": !isOff},
	})
}
