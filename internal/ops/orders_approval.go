package ops

import (
	"context"
	"fmt"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/settlement/book"
)

// Package book asks for approval of an action on one order, since other Go programs call it too. The request's subject
// names the order.
func init() {
	onApproval("order.release", orderApprovable(book.Release))
	onApproval("order.requeue", orderApprovable(book.Requeue))
	onApproval("order.replace", approvable[book.Correction]{
		carryOut: func(ctx context.Context, s *Service, a approved[book.Correction]) (string, error) {
			payer, id, _ := approval.ParseOrderSubject(a.request.Subject)
			replacement := OrderReplacement{Payer: payer, ID: id, Reason: a.reason, Correction: a.input}
			return describeChangedOrder(s.ReplaceOrder(ctx, a.caller, replacement))
		},
	})
}

func orderApprovable(action book.Action) approvable[struct{}] {
	return approvable[struct{}]{
		carryOut: func(ctx context.Context, s *Service, a approved[struct{}]) (string, error) {
			payer, id, _ := approval.ParseOrderSubject(a.request.Subject)
			change := OrderChange{Action: action, Payer: payer, ID: id, Reason: a.reason}
			return describeChangedOrder(s.ChangeOrder(ctx, a.caller, change))
		},
	}
}

func describeChangedOrder(changed ChangedOrder, err error) (string, error) {
	if err != nil {
		return "", err
	}
	o := changed.Order
	said := fmt.Sprintf("Order %s of %s, attempt %d, is now %s", o.ID, o.Payer, o.Attempt, o.Status)
	if why := o.WhyStillHeld(); why != "" {
		said += ", because " + why + ". It will not be paid until released"
	}
	return said + ".", nil
}
