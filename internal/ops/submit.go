package ops

import (
	"context"
	"errors"
	"fmt"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/intake/repeats"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// ParseOrder checks one order, and that the caller may act for its payer. It asks nothing of the book, so a front
// end can call it for each order of a bulk as that is read. Its error is a *FieldError.
func ParseOrder(caller Caller, fields lookup.OrderFields) (settlement.Order, error) {
	order, err := fields.Parse()
	if err != nil {
		return order, orderFault(0, err)
	}
	return order, checkOrderPayer(caller, 0, order)
}

// SubmitOrders stores all of the orders or none. A refusal is a *FieldError that says which order it is about.
// After any other error the orders may be stored or not, and it is safe to submit them again.
//
// It makes no audit entry: the stored order is the record.
func (s *Service) SubmitOrders(ctx context.Context, caller Caller, orders ...settlement.Order) ([]book.Result, error) {
	if err := checkMaySubmit(caller, orders); err != nil {
		return nil, err
	}
	results, err := s.submitInTurn(ctx, caller, orders)
	return results, submitFault(err)
}

func checkMaySubmit(caller Caller, orders []settlement.Order) error {
	if err := caller.Check(keys.Submit); err != nil {
		return err
	}
	for i := range orders {
		if err := checkOrderPayer(caller, i, orders[i]); err != nil {
			return err
		}
	}
	return nil
}

// submitFault turns the book's refusal of one of several orders into a *FieldError.
func submitFault(err error) error {
	if refusal, ok := errors.AsType[*book.OrderError](err); ok {
		return orderFault(refusal.Index, refusal.Err)
	}
	return err
}

// UnpaidRepeats takes the results of SubmitOrders, and says which repeat an order that will not be paid as things
// stand. It asks the book nothing if every order was new.
func (s *Service) UnpaidRepeats(ctx context.Context, caller Caller, results []book.Result) ([]repeats.Unpaid, error) {
	if err := caller.Check(keys.Submit); err != nil {
		return nil, err
	}
	for i := range results {
		if err := checkOrderPayer(caller, i, results[i].Order); err != nil {
			return nil, err
		}
	}
	return repeats.FindUnpaid(ctx, s.pool, results)
}

func checkOrderPayer(caller Caller, index int, order settlement.Order) error {
	if caller.covers(order.Payer) {
		return nil
	}
	return &FieldError{Kind: Forbidden, Field: "payer", Reason: fmt.Sprintf(notYourPayer, order.Payer), Index: index}
}

// orderFault turns the refusal of an order into a *FieldError.
func orderFault(index int, err error) error {
	if bad, ok := errors.AsType[*settlement.FieldError](err); ok {
		return &FieldError{Kind: Invalid, Field: bad.Field, Reason: bad.Reason, Index: index}
	}
	if conflict, ok := errors.AsType[*book.ConflictError](err); ok {
		return &FieldError{Kind: Refused, Field: conflict.Field, Reason: conflict.Error(), Index: index}
	}
	return err
}
