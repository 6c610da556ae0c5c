package ops

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

// Screening lists a page of the caller's payers' orders that wait for screening.
func (s *Service) Screening(ctx context.Context, caller Caller, paging Paging) (lookup.ScreeningPage, error) {
	if err := caller.Check(keys.Screen); err != nil {
		return lookup.ScreeningPage{}, err
	}
	query := lookup.ScreeningQuery{Payers: caller.payers, Cursor: paging.Cursor, Limit: paging.Limit}
	return lookup.Unscreened(ctx, s.pool, query)
}

// ScreenedOrder is an order that a screening service has checked.
type ScreenedOrder struct {
	Payer   string `json:"payer"`
	ID      string `json:"id"`
	Version string `json:"version,omitempty" minLength:"1" doc:"Refuse the order if it no longer has this version."`
}

// ScreeningAnswer says what became of each order, in the order in which they were given.
type ScreeningAnswer struct {
	Released  int               `json:"released"`
	Held      int               `json:"held" doc:"They have passed screening, and wait for an operator."`
	Cancelled int               `json:"cancelled"`
	Refused   int               `json:"refused" doc:"Nothing was done to them."`
	Orders    []ScreeningResult `json:"orders" nullable:"false"`
}

// ScreeningResult is what became of one order, in this call or in an earlier one.
type ScreeningResult struct {
	Payer  string `json:"payer"`
	ID     string `json:"id"`
	Result string `json:"result" enum:"released,held,cancelled,refused"`
	Why    string `json:"why,omitempty" doc:"Why it is held or refused."`
}

// ReleaseScreened records that the orders have passed screening, and releases those that wait for nothing else.
// An order that is refused doesn't keep the others back.
func (s *Service) ReleaseScreened(
	ctx context.Context, caller Caller, orders []ScreenedOrder, reason string,
) (ScreeningAnswer, error) {
	return s.decideScreened(ctx, caller, book.Release, orders, reason)
}

// CancelScreened cancels orders that have failed screening, whatever else they are held for. An order that is refused
// doesn't keep the others back.
func (s *Service) CancelScreened(
	ctx context.Context, caller Caller, orders []ScreenedOrder, reason string,
) (ScreeningAnswer, error) {
	return s.decideScreened(ctx, caller, book.Cancel, orders, reason)
}

func (s *Service) decideScreened(
	ctx context.Context, caller Caller, action book.Action, given []ScreenedOrder, reason string,
) (answer ScreeningAnswer, err error) {
	if err := caller.Check(keys.Screen); err != nil {
		return answer, err
	}
	orders, err := checkScreenedOrders(caller, given)
	if err != nil {
		return answer, err
	}
	reason, err = CheckReason(reason)
	if err != nil {
		return answer, err
	}
	decision := screeningDecision{caller: caller, action: action, orders: orders, reason: reason}
	err = s.book.InTx(ctx, func(tx *book.Tx) (err error) {
		answer, err = decision.carryOut(ctx, tx)
		return err
	})
	if err != nil {
		return ScreeningAnswer{}, err
	}
	return answer, nil
}

// checkScreenedOrders gives the orders as the book would spell them.
func checkScreenedOrders(caller Caller, given []ScreenedOrder) ([]ScreenedOrder, error) {
	if len(given) < 1 || len(given) > lookup.MaxScreeningOrders {
		return nil, invalid("orders", "has %d orders; give 1 to %d", len(given), lookup.MaxScreeningOrders)
	}
	orders := make([]ScreenedOrder, len(given))
	placeOf := map[store.OrderKey]int{}
	for i, order := range given {
		order, err := order.normalize()
		if bad, ok := errors.AsType[*FieldError](err); ok {
			return nil, invalid(fmt.Sprintf("orders[%d].%s", i, bad.Field), "%s", bad.Reason)
		}
		if err != nil {
			return nil, err
		}
		if !caller.covers(order.Payer) {
			return nil, payerForbidden(order.Payer)
		}
		if first, isRepeated := placeOf[order.key()]; isRepeated {
			return nil, invalid(fmt.Sprintf("orders[%d]", i), "is the same order as orders[%d]", first)
		}
		placeOf[order.key()] = i
		orders[i] = order
	}
	return orders, nil
}

func (o ScreenedOrder) normalize() (_ ScreenedOrder, err error) {
	if o.Payer, err = checkPayer(o.Payer); err != nil {
		return o, err
	}
	o.ID = strings.TrimSpace(o.ID)
	if o.ID == "" || !postgres.Storable(o.ID) {
		return o, invalid("id", "is blank, or is not valid text")
	}
	o.Version, err = checkVersion(o.Version)
	return o, err
}

func (o ScreenedOrder) key() store.OrderKey { return store.OrderKey{Payer: o.Payer, ID: o.ID} }
