package events

import (
	"fmt"
	"slices"
	"strings"
)

// Type says what happened, as noun.verb. It is stored, so the values must never change.
type Type string

// The types. docs/events.md says when each is recorded.
const (
	OrderReceived         Type = "order.received"
	OrderHeld             Type = "order.held"
	OrderReleased         Type = "order.released"
	OrderRescheduled      Type = "order.rescheduled"
	OrderCancelled        Type = "order.cancelled"
	OrderSettled          Type = "order.settled"
	OrderRejected         Type = "order.rejected"
	OrderReturned         Type = "order.returned"
	OrderOutcomeWithdrawn Type = "order.outcome_withdrawn"
	OrderRequeued         Type = "order.requeued"
	OrderReplaced         Type = "order.replaced"
	OrderClosed           Type = "order.closed"
	OrderRestored         Type = "order.restored"

	BatchBatched          Type = "batch.batched"
	BatchPublished        Type = "batch.published"
	BatchConsumed         Type = "batch.consumed"
	BatchSettled          Type = "batch.settled"
	BatchPartlyRejected   Type = "batch.partly_rejected"
	BatchRejected         Type = "batch.rejected"
	BatchOutcomeWithdrawn Type = "batch.outcome_withdrawn"
	BatchVoided           Type = "batch.voided"

	RunReceived  Type = "run.received"
	RunHeld      Type = "run.held"
	RunReleased  Type = "run.released"
	RunCancelled Type = "run.cancelled"
	RunRequeued  Type = "run.requeued"

	ApprovalRequested Type = "approval.requested"
	ApprovalApproved  Type = "approval.approved"
	ApprovalDeclined  Type = "approval.declined"
	ApprovalWithdrawn Type = "approval.withdrawn"
	ApprovalLapsed    Type = "approval.lapsed"

	BreakOpened    Type = "break.opened"
	BreakResolved  Type = "break.resolved"
	BreakExplained Type = "break.explained"

	RecordingStarted Type = "recording.started"
	RecordingStopped Type = "recording.stopped"
	BookRestored     Type = "book.restored"
)

// Types lists them all.
var Types = []Type{
	OrderReceived, OrderHeld, OrderReleased, OrderRescheduled, OrderCancelled, OrderSettled, OrderRejected,
	OrderReturned, OrderOutcomeWithdrawn, OrderRequeued, OrderReplaced, OrderClosed, OrderRestored,
	BatchBatched, BatchPublished, BatchConsumed, BatchSettled, BatchPartlyRejected, BatchRejected,
	BatchOutcomeWithdrawn, BatchVoided,
	RunReceived, RunHeld, RunReleased, RunCancelled, RunRequeued,
	ApprovalRequested, ApprovalApproved, ApprovalDeclined, ApprovalWithdrawn, ApprovalLapsed,
	BreakOpened, BreakResolved, BreakExplained,
	RecordingStarted, RecordingStopped, BookRestored,
}

// Noun is what the event is about, such as order.
func (t Type) Noun() string {
	noun, _, _ := strings.Cut(string(t), ".")
	return noun
}

// ParseTypes reads names such as order.settled, in any letter case. "order.*" or "order" stands for all of an order's.
func ParseTypes(names []string) ([]Type, error) {
	var types []Type
	for _, given := range names {
		name := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(given)), ".*")
		before := len(types)
		for _, t := range Types {
			if name == string(t) || name == t.Noun() {
				types = append(types, t)
			}
		}
		if len(types) == before {
			return nil, fmt.Errorf("%.60q is not a type of event, such as order.settled or batch.*", given)
		}
	}
	slices.Sort(types)
	return slices.Compact(types), nil
}
