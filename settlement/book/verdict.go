package book

import (
	"fmt"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// Verdict is what an action makes of one order.
type Verdict string

// The verdicts.
const (
	// Changed is an order that the action has changed.
	Changed Verdict = "changed"
	// Changeable is one that it would have changed, had it been carried out.
	Changeable Verdict = "changeable"
	// Already is one that was as asked.
	Already Verdict = "already"
	// Batched is one that can't be cancelled or held, because it is in a batch.
	Batched Verdict = "batched"
	// Refused is one that can't be changed for another reason.
	Refused Verdict = "refused"
	// Skipped is one that the action is not meant for, as a release is not for a cancelled order.
	Skipped Verdict = "skipped"
)

// judge gives the verdict that follows from an order's state alone, and why if the order is not as asked and can't be
// made so. A release and a requeue have more checks to pass, which are in plan.go.
func judge(action Action, o *store.OrderState) (v Verdict, why string) {
	sendsMoney := action == Release || action == Requeue
	switch why := whyUntouchable(o); {
	case why == "":
	case o.PayerIsFrozen:
		return Refused, why
	case sendsMoney:
		return Skipped, why
	default:
		return Batched, why
	}
	switch {
	case isAsAsked(action, o):
		return Already, ""
	case o.Withdrawn == settlement.Cancelled:
		return Skipped, "it is cancelled"
	case action == Requeue && whyEnded(o) != "":
		return Skipped, whyEnded(o)
	case action == Requeue && o.Outcome != settlement.Rejected:
		return Skipped, notRejected
	case !sendsMoney && o.BatchID != "":
		return Batched, "it is already in batch " + o.BatchID
	default:
		return Changeable, ""
	}
}

const notRejected = "the bank has not rejected it"

// whyUntouchable says why no command may change an order, or gives "".
func whyUntouchable(o *store.OrderState) string {
	switch {
	case o.PayerIsFrozen:
		return ErrFrozen.Error()
	case o.Withdrawn == store.Pruned:
		return "its batch, " + o.BatchID + ", is finished and archived"
	default:
		return ""
	}
}

// isAsAsked reports whether an action has nothing left to do to an order.
func isAsAsked(action Action, o *store.OrderState) bool {
	switch action {
	case Cancel:
		return o.Withdrawn == settlement.Cancelled
	case Hold:
		// A person's hold must outlast the screening service's release.
		return o.Withdrawn == settlement.Held && !o.AwaitsScreening
	case Release:
		return o.Withdrawn == ""
	case Requeue:
		// It has been requeued, and that attempt is on its way.
		return whyEnded(o) == "" && o.Outcome == "" && o.Number > 1
	case Close:
		return o.Ending.Kind == store.Closed
	case replace:
		return o.Ending.Kind == store.Replaced
	default:
		return false
	}
}

// whyEnded says that somebody has cancelled, closed or replaced an order, or gives "".
func whyEnded(o *store.OrderState) string {
	switch {
	case o.Withdrawn == settlement.Cancelled:
		return "it is cancelled"
	case o.Ending.Kind == store.Closed:
		return "it is closed, as not to be paid"
	case o.Ending.Kind == store.Replaced:
		return fmt.Sprintf("it is replaced by order %q", o.Ending.ReplacedBy)
	default:
		return ""
	}
}
