package book

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/store/locks"
	"example.com/settlebatch/settlement"
)

// Action is something that an operator can do to one order.
type Action string

// The actions.
const (
	// Cancel ends a pending or held order for good.
	Cancel Action = "cancel"
	// Hold keeps a pending order out of batches.
	Hold Action = "hold"
	// Release makes a held order pending, for the next cutoff.
	Release Action = "release"
	// Requeue makes the next attempt of an order that the bank rejected.
	Requeue Action = "requeue"
	// Close decides for good that an order which the bank rejected is not to be paid.
	Close Action = "close"

	// replace has more terms than a Command can carry, so it is the method Book.Replace.
	replace Action = "replace"
)

// Command is an action on an order, with who wants it and why, for the audit record.
type Command struct {
	Action        Action
	Payer, ID     string
	Actor, Reason string
	// Person is who stands behind Actor. Two actors with one person can't approve each other's requests. If it is
	// empty, the actor is a person of their own.
	Person string
	// Version, if given, is that of the order as its person saw it. The command is refused if that has changed.
	Version string
}

func (c Command) person() string { return cmp.Or(c.Person, c.Actor) }

// ErrNotFound is wrapped by the error for an order that the book doesn't have.
var ErrNotFound = store.ErrNotFound

// ErrFrozen means that the topic has batches of the payer that the book doesn't know,
// so orders that look pending may have been paid.
var ErrFrozen = store.ErrFrozen

// ErrNeedsApproval is wrapped by the error for a command that waits for a second identity to give it too.
var ErrNeedsApproval = approval.ErrPending

// RefusedError is the book's definite no to a Command.
type RefusedError struct {
	// BatchID is the batch that has the order, if one does.
	BatchID string
	Reason  string
}

func (e *RefusedError) Error() string { return e.Reason }

// Do carries out a command, and reports false if the order was already as asked. If it returns
// no error for a cancel or a hold, no batch has the order, however close the cutoff was.
func (b *Book) Do(ctx context.Context, c Command) (changed bool, err error) {
	return b.changeOrder(ctx, c, func(o *lockedOrder) (bool, error) {
		switch c.Action {
		case Cancel:
			return o.withdraw(ctx, settlement.Cancelled)
		case Hold:
			return o.withdraw(ctx, settlement.Held)
		case Release:
			return o.release(ctx)
		case Requeue:
			return o.requeue(ctx)
		case Close:
			return o.closeUnpaid(ctx)
		default:
			return false, fmt.Errorf("%.20q is not an action", c.Action)
		}
	})
}

// orderChange changes an order, or reports false if it was already as asked.
type orderChange func(*lockedOrder) (changed bool, err error)

// changeOrder locks the command's order, and commits the change together with its audit entry.
func (b *Book) changeOrder(ctx context.Context, c Command, change orderChange) (changed bool, err error) {
	err = approval.Committing(ctx, b.InTx, func(tx *Tx) (err error) {
		changed, err = tx.changeOrder(ctx, c, change)
		return err
	})
	return changed && err == nil, err
}

func (tx *Tx) changeOrder(ctx context.Context, c Command, change orderChange) (changed bool, err error) {
	if strings.TrimSpace(c.Reason) == "" || c.Actor == "" {
		return false, errors.New("a command needs an actor and a reason")
	}
	o, err := tx.lockOrder(ctx, c)
	if err != nil {
		return false, err
	}
	if err := store.TellHostTime(ctx, tx); err != nil {
		return false, err
	}
	changed, err = change(&o)
	if err != nil {
		return false, err
	}
	if !changed {
		// The order was changed before, perhaps by a commit that the standby still lacks.
		return false, store.AwaitStandby(ctx, tx)
	}
	// Whatever somebody has asked for was about the order as it was.
	if err := approval.Withdraw(ctx, tx, o.subject()); err != nil {
		return false, err
	}
	detail := map[string]any{"attempt": o.Number}
	if c.Action == replace {
		detail["replaced_by"] = o.ending.ReplacedBy
	}
	return true, store.RecordAudit(ctx, tx, store.AuditEntry{
		Actor:   c.Actor,
		Action:  c.auditAction(),
		Subject: o.subject(),
		Reason:  c.Reason,
		Detail:  detail,
	})
}

func (c Command) auditAction() string { return "order." + string(c.Action) }

// lockedOrder is an order's latest attempt, which no batch can take while the transaction lasts.
type lockedOrder struct {
	store.Attempt
	// batchID is empty unless the attempt is in a batch.
	batchID string
	ending  store.Ending
	tx      *Tx
	command Command
}

func (o lockedOrder) subject() string { return store.OrderSubject(o.Order.Payer, o.Order.ID) }

func (o lockedOrder) refuse(why string) error {
	return &RefusedError{
		BatchID: o.batchID,
		Reason:  fmt.Sprintf("can't %s order %q of payer %s: %s", o.command.Action, o.Order.ID, o.Order.Payer, why),
	}
}

// lockOrder finds the command's order, and refuses one that no command may change.
func (tx *Tx) lockOrder(ctx context.Context, c Command) (lockedOrder, error) {
	o := lockedOrder{tx: tx, command: c}
	notFound := fmt.Errorf("order %.60q of payer %.40q: %w", c.ID, c.Payer, ErrNotFound)
	id := strings.TrimSpace(c.ID)
	payer, err := settlement.NormalizePayer(c.Payer)
	if err != nil || !postgres.Storable(id) {
		return o, notFound
	}
	if c.Action != Cancel && c.Action != Hold {
		// No answer of the bank's may come in between our checks and our commit.
		if err := locks.Bank.Share(ctx, tx); err != nil {
			return o, err
		}
	}
	if err := locks.Batching(payer).Take(ctx, tx); err != nil {
		return o, err
	}
	o.Attempt, o.batchID, err = store.ReadLatestAttempt(ctx, tx, payer, id)
	if errors.Is(err, store.ErrNotFound) {
		return o, notFound
	}
	if err != nil {
		return o, err
	}
	frozen, err := store.IsFrozen(ctx, tx, payer)
	switch {
	case err != nil:
		return o, err
	case frozen:
		return o, o.refuse(ErrFrozen.Error())
	case o.Withdrawn == store.Pruned:
		return o, o.refuse("its batch, " + o.batchID + ", is finished and archived")
	}
	o.ending, err = store.ReadEnding(ctx, tx, payer, id)
	return o, err
}

// withdraw makes the order Held or Cancelled.
func (o lockedOrder) withdraw(ctx context.Context, status settlement.Status) (changed bool, err error) {
	switch {
	case o.Withdrawn == status:
		return false, nil
	case o.batchID != "":
		return false, o.refuse("it is already in batch " + o.batchID)
	case o.Withdrawn == settlement.Cancelled:
		return false, o.refuse("it is cancelled")
	}
	return true, store.Withdraw(ctx, o.tx, o.Key(), status)
}

func (o lockedOrder) release(ctx context.Context) (changed bool, err error) {
	if o.Withdrawn == settlement.Cancelled {
		return false, o.refuse("it is cancelled")
	}
	if o.Withdrawn != settlement.Held {
		return false, nil
	}
	if err := o.checkMayPay(ctx, o.Key()); err != nil {
		return false, err
	}
	position, settings, err := o.admitAgain(ctx)
	if err != nil {
		return false, err
	}
	threshold, err := tally.LimitIn(cmp.Or(settings.ReleaseAbove, "0"), o.Order.Amount.Digits())
	if err != nil {
		return false, err
	}
	if o.Order.Amount.Minor > threshold {
		if err := o.requireApproval(ctx, o.terms()); err != nil {
			return false, err
		}
	}
	return true, store.Release(ctx, o.tx, o.Key(), position)
}

func (o lockedOrder) requeue(ctx context.Context) (changed bool, err error) {
	if err := o.checkNotEnded(); err != nil {
		return false, err
	}
	outcome, err := store.ReadOutcome(ctx, o.tx, o.Key())
	if err != nil {
		return false, err
	}
	if outcome.Status == "" && o.Number > 1 {
		return false, nil // It has been requeued, and that attempt is on its way.
	}
	if err := o.checkUnpaid(ctx, outcome); err != nil {
		return false, err
	}
	position, _, err := o.admitAgain(ctx)
	if err != nil {
		return false, err
	}
	if err := o.requireApproval(ctx, o.terms()); err != nil {
		return false, err
	}
	return true, store.AddNextAttempt(ctx, o.tx, o.Key(), position)
}

// checkUnpaid refuses an attempt unless the bank has rejected it and nothing suggests that it was paid. Both ways
// of paying again ask it: a requeue and a replacement.
func (o lockedOrder) checkUnpaid(ctx context.Context, outcome store.Outcome) error {
	if outcome.Status != settlement.Rejected {
		return o.refuse("the bank has not rejected it")
	}
	next := o.Key()
	next.Attempt++
	return o.checkMayPay(ctx, next)
}

// checkMayPay asks the one rule for paying again whether an attempt may be made or released. It comes before any
// request for approval, so the second person's command asks it too.
func (o lockedOrder) checkMayPay(ctx context.Context, attempt store.AttemptKey) error {
	why, err := store.WhyNotPayAgain(ctx, o.tx, attempt)
	if err != nil || why == "" {
		return err
	}
	return o.refuse(why)
}

// admitAgain takes the order through intake's locks and checks, and gives it a new position in its lane.
func (o lockedOrder) admitAgain(ctx context.Context) (store.Position, Settings, error) {
	s := submission{results: []Result{{Order: o.Order}}}
	if err := s.begin(ctx, o.tx); err != nil {
		return store.Position{}, Settings{}, err
	}
	admitted, err := s.admit(0)
	if isFieldError(err) {
		err = o.refuse(err.Error())
	}
	return store.PositionAt(admitted.ReadyAt, admitted.Seq), s.settings, err
}

// terms are what two people agree on when they let the order be paid as it is.
func (o lockedOrder) terms() string { return fmt.Sprintf("%s, attempt %d", o.Order.Amount, o.Number) }

// requireApproval applies the four-eyes rule, if the book has it.
func (o lockedOrder) requireApproval(ctx context.Context, terms string) error {
	return approval.Require(ctx, o.tx, approval.Request{
		Action:  o.command.auditAction(),
		Subject: o.subject(),
		Terms:   terms,
		Orders:  []store.AttemptKey{o.Key()},
		Actor:   o.command.Actor,
		Person:  o.command.person(),
		Reason:  o.command.Reason,
	})
}
