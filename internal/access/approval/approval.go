// Package approval is the four-eyes rule: one person asks for an action, and it is carried out when another approves.
//
// An operation calls [Require] under its own locks, after its checks and before its change. The first time, that
// stores a request. A second person approves it by running the same operation: either they repeat it, or it is run
// for them with a context from [Approving]. Either way the decision commits together with the change.
package approval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// ErrPending is wrapped by the error for a request that waits for a second identity.
// The transaction must still commit, since it has recorded the request.
var ErrPending = errors.New("nothing is done until a second person asks for the same, within 24 hours")

// PendingError says which request waits. It wraps ErrPending.
type PendingError struct {
	ID, AskedBy string
}

func (e *PendingError) Error() string {
	return fmt.Sprintf("the request of %s is on record; %v, or runs `settlebatch approvals approve %s`",
		e.AskedBy, ErrPending, e.ID)
}

func (e *PendingError) Unwrap() error { return ErrPending }

// Request is an action that somebody wants. Two are the same if their Action, Subject, Terms, Facts and Orders are.
type Request struct {
	Action string
	// Subject is what it is about, as in the audit record. Approving a request ends the others for the same Action on
	// the same Subject.
	Subject string
	// Terms are whatever else the two must agree on: every input that changes what the action does.
	Terms string
	// Orders are the attempts that the action would let be paid. The approver is shown them, and the request ends if
	// any of them changes.
	Orders []store.AttemptKey
	// Instead is what would be paid in place of the one order, if that is to be replaced.
	Instead settlement.Money
	// Facts is a version of whatever else the request rests on. It ends if they change.
	Facts string

	// Summary is a sentence for the approver. It need not count or total the orders.
	Summary string
	Changes []Change
	// Input is stored as JSON, and is what the operation needs to be carried out by the request's id.
	Input any
	// Payers are those that it is about, beside the payers of Orders. With neither, it is about every payer.
	Payers []string
	// Run is the number of the run that it is about, or zero.
	Run int64

	// Actor is the name for the audit record, and Person is who stands behind it.
	Actor  string
	Person string
	Reason string
	// AskOnly is true of a caller who may ask for this, but may not approve it. Their request waits even in a
	// book that has no four-eyes rule.
	AskOnly bool
}

// Change is a value as it is, beside what the request would make it.
type Change struct {
	Field string `json:"field"`
	Old   string `json:"old"`
	New   string `json:"new"`
}

// Require returns nil if the book has no four-eyes rule, or if the caller approves another person's request for the
// same. Otherwise it stores their own request, unless that waits already, and returns a *PendingError.
func Require(ctx context.Context, tx postgres.DB, r Request) error {
	r.Person = cmp.Or(r.Person, r.Actor)
	if d := decisionIn(ctx); d != nil {
		return d.approve(ctx, tx, r)
	}
	required, err := store.FourEyes(ctx, tx)
	if err != nil || !required && !r.AskOnly {
		return err
	}
	same, err := r.findSame(ctx, tx)
	if err != nil {
		return err
	}
	for _, waiting := range same {
		if waiting.bar == NoBar && !r.AskOnly {
			return r.give(ctx, tx, waiting, r.Reason)
		}
	}
	for _, waiting := range same {
		if waiting.bar == BarAsker {
			return r.wait(ctx, tx, waiting.id, waiting.actor)
		}
	}
	// If another's request waits, this caller can't approve it. With one of their own, the other can approve that.
	id, err := r.store(ctx, tx)
	if err != nil {
		return fmt.Errorf("store the request for approval: %w", err)
	}
	return r.wait(ctx, tx, id, r.Actor)
}

// wait records that the caller has asked, and gives the error that says so.
func (r Request) wait(ctx context.Context, tx postgres.DB, id, askedBy string) error {
	if err := r.audit(ctx, tx, "approval.ask", r.Reason, r.auditDetail(id, askedBy)); err != nil {
		return err
	}
	return &PendingError{ID: id, AskedBy: askedBy}
}

// give records that the caller approves a request.
func (r Request) give(ctx context.Context, tx postgres.DB, waiting candidate, reason string) error {
	ending := Ending{Status: StatusApproved, Actor: r.Actor, Person: r.Person, Reason: reason}
	if _, err := End(ctx, tx, waiting.id, ending); err != nil {
		return err
	}
	err := lapseWhere(ctx, tx, "request "+waiting.id+" about the same was approved",
		"subject = @subject and action = @action", store.Args{"subject": shorten(r.Subject), "action": r.Action})
	if err != nil {
		return err
	}
	detail := r.auditDetail(waiting.id, waiting.actor)
	detail["asked_because"] = waiting.reason
	return r.audit(ctx, tx, "approval.give", reason, detail)
}

func (r Request) auditDetail(id, askedBy string) map[string]any {
	detail := map[string]any{"approval": id, "action": r.Action, "terms": r.Terms, "asked_by": askedBy}
	detail["payers"] = slices.Compact(slices.Sorted(slices.Values(append(store.PayersOf(r.Orders), r.Payers...))))
	// The terms say all about orders, and their summary may name a payee, whom pruning couldn't take out of the record.
	if !strings.HasPrefix(r.Action, "order") {
		detail["summary"] = r.Summary
	}
	return detail
}

func (r Request) audit(ctx context.Context, tx postgres.DB, action, reason string, detail map[string]any) error {
	return store.RecordAudit(ctx, tx, store.AuditEntry{
		Actor:   r.Actor,
		Person:  r.Person,
		Action:  action,
		Subject: shorten(r.Subject),
		Reason:  reason,
		Detail:  detail,
	})
}

// maxIndexedBytes lets a subject and its terms share one entry of an index, which PostgreSQL limits to 2,704 bytes.
const maxIndexedBytes = 1200

// shorten cuts a text that is too long for an index. It adds the digest of the whole, so that two texts stay distinct.
func shorten(text string) string {
	if len(text) <= maxIndexedBytes {
		return text
	}
	start := strings.ToValidUTF8(text[:maxIndexedBytes], "")
	return fmt.Sprintf("%s… (sha256 %x)", start, sha256.Sum256([]byte(text)))
}

// Committing runs work in a transaction, and lets that commit even if the work ends with ErrPending.
//
// With a context from Approving, it rolls back work that has not used that approval, and returns ErrNotNeeded.
func Committing[Tx any](
	ctx context.Context, inTx func(context.Context, func(Tx) error) error, work func(Tx) error,
) error {
	var pending error
	d := decisionIn(ctx)
	err := inTx(ctx, func(tx Tx) error {
		if d != nil {
			return d.use(func() error { return work(tx) })
		}
		err := work(tx)
		if errors.Is(err, ErrPending) {
			pending = err
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	if d != nil {
		d.committed = true
	}
	return pending
}
