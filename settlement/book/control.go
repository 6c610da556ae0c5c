package book

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/store/locks"
	"example.com/settlebatch/settlement"
)

// Action is something that an operator can do to an order.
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
	// Version, if given, is that of the order as its person saw it. The command is refused if that has changed,
	// unless the order is already as asked.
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

// ErrStale is wrapped, beside a *RefusedError, by the error for a command whose Version is not the current one.
var ErrStale = errors.New("look again before you decide")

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
		case Cancel, Hold, Release, Requeue:
			return o.steer(ctx)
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
	if err := checkActorAndReason(c.Actor, c.Reason); err != nil {
		return false, err
	}
	o, err := tx.lockOrder(ctx, c)
	if err != nil {
		return false, err
	}
	if err := o.checkVersion(ctx); err != nil {
		return false, err
	}
	// This is also how the trigger release_needs_a_current_release tells us from the first release.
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
	detail := map[string]any{"attempt": o.Number, "amount": o.Order.Amount.String()}
	if c.Action == replace {
		detail["replaced_by"] = o.Ending.ReplacedBy
	}
	return true, store.RecordAudit(ctx, tx, store.AuditEntry{
		Actor:   c.Actor,
		Person:  c.Person,
		Action:  c.auditAction(),
		Subject: o.subject(),
		Reason:  c.Reason,
		Detail:  detail,
	})
}

func checkActorAndReason(actor, reason string) error {
	if strings.TrimSpace(reason) == "" || actor == "" {
		return errors.New("a command needs an actor and a reason")
	}
	return nil
}

func (c Command) auditAction() string { return "order." + string(c.Action) }

// lockedOrder is an order's latest attempt, which no batch can take while the transaction lasts.
type lockedOrder struct {
	store.OrderState
	tx      *Tx
	command Command
}

func (o lockedOrder) subject() string { return store.OrderSubject(o.Order.Payer, o.Order.ID) }

func (o lockedOrder) refuse(why string) error {
	return &RefusedError{
		BatchID: o.BatchID,
		Reason:  fmt.Sprintf("can't %s order %q of payer %s: %s", o.command.Action, o.Order.ID, o.Order.Payer, why),
	}
}

// lockOrder finds the command's order, and refuses one that no command may change.
func (tx *Tx) lockOrder(ctx context.Context, c Command) (lockedOrder, error) {
	o := lockedOrder{tx: tx, command: c}
	notFound := fmt.Errorf("order %.80q of payer %.40q: %w", c.ID, c.Payer, ErrNotFound)
	id := strings.TrimSpace(c.ID)
	payer, err := settlement.NormalizePayer(c.Payer)
	if err != nil || !postgres.Storable(id) {
		return o, notFound
	}
	if err := tx.LockPayers(ctx, c.Action, []string{payer}); err != nil {
		return o, err
	}
	states, err := store.ReadOrderStates(ctx, tx, []store.OrderKey{{Payer: payer, ID: id}})
	if err != nil {
		return o, err
	}
	o.OrderState = states[0]
	if !o.Exists() {
		return o, notFound
	}
	switch why := whyUntouchable(&o.OrderState); {
	case why == "":
		return o, nil
	case o.PayerIsFrozen:
		return o, frozenRefusal{o.refuse(why)}
	default:
		return o, o.refuse(why)
	}
}

// frozenRefusal is a refusal that is also ErrFrozen, whose words it has already.
type frozenRefusal struct{ error }

func (r frozenRefusal) Unwrap() []error { return []error{r.error, ErrFrozen} }

// LockPayers keeps the payers' orders out of new batches until the transaction ends, as an action needs. Call it
// with all of the transaction's payers at once: it locks them in a fixed order, so that two can't wait for each other.
func (tx *Tx) LockPayers(ctx context.Context, action Action, payers []string) error {
	if action != Cancel && action != Hold {
		// No answer of the bank's may come in between our checks and our commit.
		if err := locks.Bank.Share(ctx, tx); err != nil {
			return err
		}
	}
	payers = slices.Compact(slices.Sorted(slices.Values(payers)))
	if len(payers) > maxPayerLocks {
		return locks.AllBatching.Take(ctx, tx)
	}
	for _, payer := range payers {
		if err := locks.Batching(payer).Take(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

// checkVersion lets the repeat of a command through, although that very command has changed the version.
func (o lockedOrder) checkVersion(ctx context.Context) error {
	if o.command.Version == "" || isAsAsked(o.command.Action, &o.OrderState) {
		return nil
	}
	version, err := store.ReadOrderVersion(ctx, o.tx, o.Key())
	if err != nil || strings.EqualFold(strings.TrimSpace(o.command.Version), version) {
		return err
	}
	now := string(cmp.Or(o.Outcome, o.Withdrawn, settlement.Pending))
	if o.BatchID != "" {
		now = strings.TrimSpace(string(o.Outcome) + " in batch " + o.BatchID)
	}
	const why = "it has changed since you saw it: attempt %d is %s, and its version is %s"
	return fmt.Errorf("%w; %w", o.refuse(fmt.Sprintf(why, o.Number, now, version)), ErrStale)
}

// steer cancels, holds, releases or requeues the order, as a plan with one step.
func (o lockedOrder) steer(ctx context.Context) (changed bool, err error) {
	p := plan{tx: o.tx, action: o.command.Action}
	steps, err := p.add(ctx, []store.OrderState{o.OrderState})
	switch {
	case err != nil:
		return false, err
	case steps[0].Verdict == Already:
		return false, nil
	case steps[0].Verdict != Changeable:
		return false, o.refuse(steps[0].Why)
	}
	needsApproval, err := p.needsSecondPerson(ctx)
	if err != nil {
		return false, err
	}
	if needsApproval {
		if err := o.requireApproval(ctx); err != nil {
			return false, err
		}
	}
	return true, p.carryOut(ctx)
}

// terms are what two people agree on when they let the order be paid as it is.
func (o lockedOrder) terms() string { return fmt.Sprintf("%s, attempt %d", o.Order.Amount, o.Number) }

// requireApproval applies the four-eyes rule, if the book has it.
func (o lockedOrder) requireApproval(ctx context.Context) error {
	return approval.Require(ctx, o.tx, approval.Request{
		Action:  o.command.auditAction(),
		Subject: o.subject(),
		Terms:   o.terms(),
		Orders:  []store.AttemptKey{o.Key()},
		Actor:   o.command.Actor,
		Person:  o.command.person(),
		Reason:  o.command.Reason,
	})
}
