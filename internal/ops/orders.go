package ops

import (
	"context"
	"errors"
	"slices"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// Order gives an order's latest attempt and its history.
func (s *Service) Order(ctx context.Context, caller Caller, payer, id string) (lookup.Story, error) {
	if err := caller.checkFor(keys.Read, payer); err != nil {
		return lookup.Story{}, err
	}
	return lookup.OrderHistory(ctx, s.pool, payer, id)
}

// OrderChange asks to cancel, hold, release, requeue or close an order.
type OrderChange struct {
	Action book.Action
	Payer  string
	ID     string
	Reason string
	// Version, if given, is that of the order as the caller saw it. The change is refused if the order has moved on.
	Version string
}

// ChangedOrder is an order after an OrderChange.
type ChangedOrder struct {
	Order lookup.Order
	// Changed is false if the order was already as asked.
	Changed bool
}

// OrderActions are all that ChangeOrder takes.
var OrderActions = []book.Action{book.Cancel, book.Hold, book.Release, book.Requeue, book.Close}

// ChangeOrder carries out one of OrderActions. A release and a requeue send money, so they may need approval.
func (s *Service) ChangeOrder(ctx context.Context, caller Caller, change OrderChange) (ChangedOrder, error) {
	caller, err := s.callerFor(ctx, caller, change.Action)
	if err != nil {
		return ChangedOrder{}, err
	}
	permission := keys.Operate
	if change.Action == book.Cancel {
		permission = keys.Cancel
	}
	if err := caller.checkFor(permission, change.Payer); err != nil {
		return ChangedOrder{}, err
	}

	reason, err := CheckReason(change.Reason)
	if err != nil {
		return ChangedOrder{}, err
	}
	if !slices.Contains(OrderActions, change.Action) {
		return ChangedOrder{}, invalid("action", "must be cancel, hold, release, requeue or close")
	}
	version, err := checkVersion(change.Version)
	if err != nil {
		return ChangedOrder{}, err
	}

	do := s.book.Do // It asks for approval, changes and audits.
	if !caller.May(keys.Operate) {
		do = s.cancelOwnOrder
	}
	changed, err := do(ctx, book.Command{
		Action:  change.Action,
		Payer:   change.Payer,
		ID:      change.ID,
		Actor:   caller.name,
		Person:  caller.person,
		Reason:  reason,
		Version: version,
	})
	if change.Action == book.Requeue {
		err = s.showWhyRefused(ctx, caller, err)
	}
	if err != nil {
		return ChangedOrder{}, markTooLate(change.Action, err)
	}
	order, err := lookup.FindOrder(ctx, s.pool, change.Payer, change.ID)
	return ChangedOrder{Order: order, Changed: changed}, err
}

// callerFor gives who takes an action on orders. Only one that sends money must know the person.
func (s *Service) callerFor(ctx context.Context, caller Caller, action book.Action) (Caller, error) {
	if action == book.Release || action == book.Requeue {
		return s.identify(ctx, caller)
	}
	return s.namedByKey(ctx, caller)
}

// OrderReplacement asks to pay a corrected order instead of a rejected one.
type OrderReplacement struct {
	Payer  string
	ID     string
	Reason string
	// Version is as in OrderChange.
	Version string
	book.Correction
}

// ReplaceOrder stores the corrected order, links the two, and gives the corrected one. It may need approval.
func (s *Service) ReplaceOrder(ctx context.Context, caller Caller, r OrderReplacement) (ChangedOrder, error) {
	caller, err := s.identify(ctx, caller)
	if err != nil {
		return ChangedOrder{}, err
	}
	if err := caller.checkFor(keys.Operate, r.Payer); err != nil {
		return ChangedOrder{}, err
	}
	if err := s.CheckMayReplace(ctx, caller); err != nil {
		return ChangedOrder{}, err
	}
	reason, err := CheckReason(r.Reason)
	if err != nil {
		return ChangedOrder{}, err
	}
	version, err := checkVersion(r.Version)
	if err != nil {
		return ChangedOrder{}, err
	}

	// Replace checks the correction, asks for approval, changes and audits.
	changed, err := s.book.Replace(ctx, book.Replacement{
		Payer:      r.Payer,
		ID:         r.ID,
		Actor:      caller.name,
		Person:     caller.person,
		Reason:     reason,
		Version:    version,
		Correction: r.Correction,
	})
	if bad, ok := errors.AsType[*settlement.FieldError](err); ok {
		return ChangedOrder{}, invalid(bad.Field, "%s", bad.Reason)
	}
	if err != nil {
		return ChangedOrder{}, s.showWhyRefused(ctx, caller, err)
	}
	order, err := lookup.FindOrder(ctx, s.pool, r.Payer, r.NewID)
	return ChangedOrder{Order: order, Changed: changed}, err
}

// CheckMayReplace returns an error of the kind Forbidden unless the caller's role may replace orders in this book.
//
// A replacement can pay any amount to any account, which the roles keep an operator from doing. So it takes either
// a second person, or a caller who may submit orders anyway.
func (s *Service) CheckMayReplace(ctx context.Context, caller Caller) error {
	if err := caller.Check(keys.Operate); err != nil {
		return err
	}
	if caller.May(keys.Submit) {
		return nil
	}
	settings, err := s.book.Settings(ctx)
	if err != nil || settings.FourEyes {
		return err
	}
	return forbidden("an operator may not replace an order alone, since that makes a new payment; " +
		"ask an admin, or turn on four_eyes so that two operators can")
}
