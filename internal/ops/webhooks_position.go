package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/notify/endpoints"
	"example.com/settlebatch/internal/notify/events"
	"example.com/settlebatch/internal/store"
)

// startingPoint reads "now", "first" or an event's id, and gives the position after which events are then sent.
func (s *Service) startingPoint(ctx context.Context, from string) (events.Cursor, error) {
	switch strings.ToLower(strings.TrimSpace(from)) {
	case "", "now":
		return events.Newest(ctx, s.pool)
	case "first":
		return events.Cursor{}, nil
	}
	after, err := events.ParseCursor(from)
	if err != nil {
		return after, invalid("from", "is neither now nor first, and %v", err)
	}
	return after, withCursorCode(s.checkNoGapAfter(ctx, after))
}

// checkNoGapAfter returns nil if the book has every event after a cursor.
func (s *Service) checkNoGapAfter(ctx context.Context, after events.Cursor) error {
	_, err := events.Read(ctx, s.pool, after, events.Filter{Audience: events.Audience{Finance: true}}, 1)
	return err
}

// Enabling says how an endpoint is to go on. To give events up takes a reason.
type Enabling struct {
	// Skip is the id of the event that the endpoint keeps refusing, if that is to be given up.
	Skip string
	// AcceptGap lets the endpoint go on although its next events are not in the book.
	AcceptGap bool
	Reason    string
}

// EnableEndpoint has an endpoint go on from its position. One that waits for a retry is tried at once.
func (s *Service) EnableEndpoint(
	ctx context.Context, caller Caller, name string, how Enabling,
) (WebhookEndpoint, error) {
	found, err := s.findEndpoint(ctx, caller, name)
	if err != nil {
		return WebhookEndpoint{}, err
	}
	skip, err := events.ParseCursor(how.Skip)
	if err != nil {
		return WebhookEndpoint{}, invalid("skip", "%v", err)
	}
	if _, err := CheckReason(how.Reason); err != nil && (!skip.IsZero() || how.AcceptGap) {
		return WebhookEndpoint{}, err
	}
	err = s.checkNoGapAfter(ctx, found.Position)
	resume, isGap := endpoints.GapIn(err)
	switch {
	case isGap && !how.AcceptGap:
		return WebhookEndpoint{}, refused("the book lacks the events that follow the position of %s, %s; "+
			"to go on after %s all the same, accept the gap", found.Name, found.Position, resume)
	case err != nil && !isGap:
		return WebhookEndpoint{}, err
	}
	return s.changeEndpoint(ctx, caller, name, how.Reason, func(_ pgx.Tx, e *endpoints.Endpoint, record *record) error {
		wasStopped := e.Disabled() || e.Trouble.Failures > 0
		if !skip.IsZero() {
			if err := skipEvent(e, skip, record); err != nil {
				return err
			}
		}
		if isGap && e.Position == found.Position {
			record.audit("webhook.accept_gap", endpointSubject(*e), detail{"position": e.Position, "resume": resume})
			e.MoveTo(resume)
		}
		if wasStopped {
			e.Enable()
			record.audit("webhook.enable", endpointSubject(*e), detail{"position": e.Position})
		}
		return nil
	})
}

// skipEvent takes the event's id, so that a request that is repeated can't skip the next one too.
func skipEvent(e *endpoints.Endpoint, id events.Cursor, record *record) error {
	if id != e.Trouble.Event {
		return refused("%s is not failing on %s; only the event that an endpoint fails on can be skipped", e.Name, id)
	}
	record.audit("webhook.skip", endpointSubject(*e), detail{"event": id, "failure": e.Trouble.Last})
	e.SkipFailingEvent()
	return nil
}

// WebhookReplay says which events an endpoint is to get again. It has exactly one of From, Since and Event.
type WebhookReplay struct {
	// From is first, or the id of the event after which to start.
	From  string
	Since time.Time
	// Event is the id of one event, which is sent out of its order.
	Event  string
	Reason string
}

func (r WebhookReplay) check() error {
	choices := []bool{strings.TrimSpace(r.From) != "", !r.Since.IsZero(), strings.TrimSpace(r.Event) != ""}
	if given := slices.DeleteFunc(choices, func(isGiven bool) bool { return !isGiven }); len(given) != 1 {
		return withKind(Invalid, errors.New("give exactly one of from, since and event"))
	}
	return nil
}

// ReplayToEndpoint has events sent again. It never moves an endpoint forward, which would leave events out.
func (s *Service) ReplayToEndpoint(
	ctx context.Context, caller Caller, name string, replay WebhookReplay,
) (WebhookEndpoint, error) {
	found, err := s.findEndpoint(ctx, caller, name)
	if err != nil {
		return WebhookEndpoint{}, err
	}
	if err := replay.check(); err != nil {
		return WebhookEndpoint{}, err
	}
	if strings.TrimSpace(replay.Event) != "" {
		return s.resendEvent(ctx, caller, found, replay)
	}
	after, err := s.startOfReplay(ctx, replay)
	if err != nil {
		return WebhookEndpoint{}, err
	}
	goBack := func(_ pgx.Tx, e *endpoints.Endpoint, record *record) error {
		was := e.Position
		// Even a move that changes nothing makes whoever is sending start again from there.
		e.MoveTo(slices.MinFunc([]events.Cursor{was, after}, events.Cursor.Compare))
		record.audit("webhook.replay", endpointSubject(*e), detail{"was": was, "position": e.Position})
		return nil
	}
	return s.changeEndpoint(ctx, caller, name, replay.Reason, goBack)
}

func (s *Service) startOfReplay(ctx context.Context, replay WebhookReplay) (events.Cursor, error) {
	if replay.Since.IsZero() {
		return s.startingPoint(ctx, replay.From)
	}
	return events.Before(ctx, s.pool, replay.Since)
}

func (s *Service) resendEvent(
	ctx context.Context, caller Caller, found endpoints.Endpoint, replay WebhookReplay,
) (WebhookEndpoint, error) {
	id, err := events.ParseCursor(replay.Event)
	if err != nil {
		return WebhookEndpoint{}, invalid("event", "%v", err)
	}
	filter, err := found.Filter()
	if err != nil {
		return WebhookEndpoint{}, err
	}
	_, err = events.Get(ctx, s.pool, id, filter)
	if errors.Is(err, store.ErrNotFound) {
		return WebhookEndpoint{}, fmt.Errorf("%w among those that %s gets", err, found.Name)
	}
	if err != nil {
		return WebhookEndpoint{}, withCursorCode(err)
	}
	queue := func(_ pgx.Tx, e *endpoints.Endpoint, record *record) error {
		if slices.Contains(e.Resend, id) {
			return nil
		}
		if len(e.Resend) >= endpoints.MaxResend {
			return refused("%d single events wait for %s already; replay from an event or a time instead",
				len(e.Resend), e.Name)
		}
		e.Resend = append(e.Resend, id)
		record.audit("webhook.replay", endpointSubject(*e), detail{"event": id})
		return nil
	}
	return s.changeEndpoint(ctx, caller, found.Name, replay.Reason, queue)
}
