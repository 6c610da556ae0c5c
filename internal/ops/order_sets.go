package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// SetPatience is how long an action on many orders may take.
const SetPatience = book.SetPatience

// SetActions are all that ChangeRun and ChangeOrders take.
var SetActions = []book.Action{book.Cancel, book.Hold, book.Release, book.Requeue}

// SetChange asks to cancel, hold, release or requeue many orders in one step.
type SetChange struct {
	Action book.Action
	// Reason may be left out of a dry run.
	Reason string
	// Version, if given, is that of a dry run's answer.
	Version string
	// Partial changes what it can, even if some of the orders can't be changed.
	Partial bool
	DryRun  bool
}

// ChangeRun acts on the orders of a run. A key that may only send runs can ask for the release of its own.
//
// If some orders stand in the way, the error is a *SetRefusedError.
func (s *Service) ChangeRun(ctx context.Context, caller Caller, run string, change SetChange) (SetAnswer, error) {
	permission := keys.Operate
	if change.Action == book.Release {
		permission = keys.Import
	}
	caller, command, err := s.beginSetChange(ctx, caller, permission, change)
	if err != nil {
		return SetAnswer{}, err
	}
	found, err := s.findRun(ctx, caller, run)
	if err != nil {
		return SetAnswer{}, err
	}
	if !caller.May(keys.Operate) {
		command.Standing = book.Requester
	}
	return s.changeFound(ctx, lookup.OrderFilter{Run: found.Number}, command)
}

// ChangeOrders is ChangeRun for the orders that a filter finds.
func (s *Service) ChangeOrders(ctx context.Context, caller Caller, f SetFilter, change SetChange) (SetAnswer, error) {
	caller, command, err := s.beginSetChange(ctx, caller, keys.Operate, change)
	if err != nil {
		return SetAnswer{}, err
	}
	filter, err := s.checkFilter(ctx, caller, f)
	if err != nil {
		return SetAnswer{}, err
	}
	return s.changeFound(ctx, narrowFor(change.Action, filter), command)
}

// narrowFor gives a status to a filter that would find a payer's whole history. That could be past the limit, and a
// release and a requeue are each for one status.
func narrowFor(action book.Action, filter lookup.OrderFilter) lookup.OrderFilter {
	if filter.Status == "" && filter.Run == 0 && filter.BatchID == "" && filter.Listed == nil {
		switch action {
		case book.Release:
			filter.Status = settlement.Held
		case book.Requeue:
			filter.Status = settlement.Rejected
		}
	}
	return filter
}

// beginSetChange authorizes and validates. The command that it gives has no orders yet.
func (s *Service) beginSetChange(
	ctx context.Context, caller Caller, permission keys.Permission, change SetChange,
) (_ Caller, command book.SetCommand, err error) {
	if !change.DryRun {
		if caller, err = s.callerFor(ctx, caller, change.Action); err != nil {
			return caller, command, err
		}
	}
	if err := caller.Check(permission); err != nil {
		return caller, command, err
	}
	if !slices.Contains(SetActions, change.Action) {
		return caller, command, invalid("action", "must be cancel, hold, release or requeue")
	}
	command = book.SetCommand{
		Action:  change.Action,
		Actor:   caller.name,
		Person:  caller.person,
		Partial: change.Partial,
		DryRun:  change.DryRun,
	}
	if command.Version, err = checkVersion(change.Version); err != nil {
		return caller, command, err
	}
	if change.DryRun {
		command.Reason, err = CheckOptionalReason(change.Reason)
	} else {
		command.Reason, err = CheckReason(change.Reason)
	}
	return caller, command, err
}

// changeFound finds the orders first, and holds no lock meanwhile. The book then reads each again under its locks, so
// one that a close has taken in between is reported as batched, even if the filter asked for pending ones.
func (s *Service) changeFound(ctx context.Context, filter lookup.OrderFilter, c book.SetCommand) (SetAnswer, error) {
	ctx, cancel := context.WithTimeout(ctx, SetPatience)
	defer cancel()
	found, err := lookup.FilterOrders(ctx, s.pool, filter, book.MaxSetOrders)
	if errors.Is(err, lookup.ErrTooManyOrders) {
		const advice = "that is more than %s orders, the most for one step; " +
			"use `settlebatch orders bulk` with a narrower filter, such as a status, a payer or a range of amounts"
		return SetAnswer{}, withKind(Invalid, fmt.Errorf(advice, render.Number(book.MaxSetOrders)))
	}
	if err != nil {
		return SetAnswer{}, err
	}
	c.Orders = make([]book.OrderKey, len(found))
	for i, key := range found {
		c.Orders[i] = book.OrderKey(key)
	}
	c.Named = filter.Listed != nil
	if c.Run == 0 {
		c.Run = filter.Run
	}
	return s.changeSet(ctx, c)
}

// changeSet takes a command that has its orders.
func (s *Service) changeSet(ctx context.Context, c book.SetCommand) (SetAnswer, error) {
	// DoAll asks for approval, changes and audits.
	result, err := s.book.DoAll(ctx, c)
	if err != nil && !errors.Is(err, book.ErrObstacles) {
		return SetAnswer{}, err
	}
	answer := answerTo(c, result)
	if err != nil {
		return SetAnswer{}, &SetRefusedError{Answer: answer, cause: err}
	}
	answer.Done = !c.DryRun
	if c.DryRun {
		answer.verdicts = result.Orders
		answer.FirstOrders, err = s.firstOrders(ctx, result.Orders)
	}
	return answer, err
}

func init() {
	for _, action := range []book.Action{book.Release, book.Requeue} {
		// The request's input is the number of its run, or 0.
		onApproval("orders."+string(action), approvable[int64]{
			carryOut: func(ctx context.Context, s *Service, a approved[int64]) (string, error) {
				return s.changeApprovedSet(ctx, action, a)
			},
		})
	}
}

// changeApprovedSet acts on exactly the orders of the request, whatever its filter would find by now.
func (s *Service) changeApprovedSet(ctx context.Context, action book.Action, a approved[int64]) (string, error) {
	caller, command, err := s.beginSetChange(ctx, a.caller, keys.Operate, SetChange{Action: action, Reason: a.reason})
	if err != nil {
		return "", err
	}
	attempts, err := a.orders(ctx, s)
	if err != nil {
		return "", err
	}
	if len(attempts) == 0 {
		return "", refused("request %s has no orders", a.request.ID)
	}
	listed := make([]store.OrderKey, len(attempts))
	for i, attempt := range attempts {
		if !caller.covers(attempt.Payer) {
			return "", payerForbidden(attempt.Payer)
		}
		listed[i] = store.OrderKey{Payer: attempt.Payer, ID: attempt.ID}
	}
	command.Standing = book.Approver
	command.Run = a.input
	answer, err := s.changeFound(ctx, lookup.OrderFilter{Listed: listed}, command)
	if refusal, ok := errors.AsType[*SetRefusedError](err); ok {
		return "", refused("nothing was changed, because %s; decline the request, and ask again for the other orders",
			refusal.Answer.obstacles())
	}
	if err != nil {
		return "", err
	}
	return answer.Headline(), nil
}
