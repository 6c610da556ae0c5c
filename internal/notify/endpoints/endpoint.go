// Package endpoints sends events to other services, as Standard Webhooks defines. Package webhook is another thing:
// it tells one URL of the book's problems.
//
// An endpoint has a position among the events, and no queue. So recording an event costs the same however many
// endpoints there are, and an endpoint that is down falls behind without losing anything. Its events are sent one at a
// time, in order, and the position is saved afterwards. A crash can therefore repeat events, but can't skip one.
//
// sender.go finds the endpoints that have work, turn.go does the work of one, and client.go makes each call.
package endpoints

import (
	"fmt"
	"slices"
	"time"

	"example.com/settlebatch/internal/notify/events"
)

// The limits of a book's endpoints.
const (
	MaxEndpoints = 100
	// MaxResend is how many single events may wait to be sent again to one endpoint.
	MaxResend = 100
)

// Cause says why an endpoint is disabled. It is stored, so the values must never change.
type Cause string

// The causes.
const (
	ByPerson    Cause = "person"
	ForFailures Cause = "failures"
	// ForGone follows the answer 410, by which a receiver says that it wants no more.
	ForGone Cause = "gone"
	// ForGap is for an endpoint whose next events are not in the book.
	ForGap Cause = "gap"
)

// Endpoint is a row of the table endpoints. To change one, lock it, call its methods and save it.
type Endpoint struct {
	id   int64
	Name string
	// URL may hold a token. Keep it out of logs, errors and the audit record.
	URL string
	// Payers and Types are empty for all. A type may be a pattern such as order.*.
	Payers, Types []string
	CreatedAt     time.Time

	// Position is the last event that the endpoint has had or doesn't want.
	Position events.Cursor
	// Resend has the single events that go again, ahead of those after Position.
	Resend  []events.Cursor
	Trouble Trouble

	DisabledAt  *time.Time
	DisabledFor Cause

	// OverlapUntil is when the last retired secret stops signing, or nil if none does.
	OverlapUntil *time.Time

	// lease names the turn that may send. It is empty between turns.
	lease    string
	leasedAt *time.Time
	// changes counts what people have done to the endpoint, and moves the part of it that set Position.
	changes, moves int64

	// now is the database's time when the row was read.
	now time.Time
}

// Trouble describes the attempts that have failed since the last that worked. It is zero if none has.
type Trouble struct {
	Failures int
	// Event is the one that the endpoint has yet to take.
	Event events.Cursor
	// Last says how the last attempt failed, in our own words.
	Last                     string
	Since, FailedAt, RetryAt *time.Time
}

// Filter chooses the endpoint's events. An admin has set it up, so it may have those that are for finance.
func (e *Endpoint) Filter() (events.Filter, error) {
	types, err := events.ParseTypes(e.Types)
	if err != nil {
		return events.Filter{}, fmt.Errorf("the types of endpoint %s: %w", e.Name, err)
	}
	return events.Filter{Payers: e.Payers, Types: types, Audience: events.Audience{Finance: true}}, nil
}

// Version changes with all that a person does to the endpoint, and when it is disabled. Sending events leaves it alone.
func (e *Endpoint) Version() string { return fmt.Sprintf("%d.%d.%s", e.id, e.changes, e.DisabledFor) }

// Disabled reports whether nothing is sent to the endpoint.
func (e *Endpoint) Disabled() bool { return e.DisabledFor != "" }

// Disable stops the sending, and keeps the position.
func (e *Endpoint) Disable(cause Cause) {
	e.DisabledAt = new(e.now)
	e.DisabledFor = cause
}

// Enable has the next event sent at once, with all its retries before it.
func (e *Endpoint) Enable() {
	e.DisabledAt = nil
	e.DisabledFor = ""
	e.Trouble = Trouble{}
}

// MoveTo makes the event after a cursor the next to be sent.
func (e *Endpoint) MoveTo(position events.Cursor) {
	e.Position = position
	e.Trouble = Trouble{}
	e.moves++
}

// SkipFailingEvent gives up the event that the endpoint has failed to take.
func (e *Endpoint) SkipFailingEvent() {
	failing := e.Trouble.Event
	if slices.Contains(e.Resend, failing) {
		e.dropResent([]events.Cursor{failing})
		e.Trouble = Trouble{}
		return
	}
	e.MoveTo(failing)
}

func (e *Endpoint) dropResent(ids []events.Cursor) {
	e.Resend = slices.DeleteFunc(e.Resend, func(id events.Cursor) bool { return slices.Contains(ids, id) })
}
