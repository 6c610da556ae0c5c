package ops

import (
	"context"
	"fmt"
	"reflect"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement/book"
)

// maxSearchedOrders bounds a change of what a search finds, since each of those orders is read in full.
const maxSearchedOrders = 10_000

// ChangeListed is ChangeOrders for the orders that Orders lists, which may also be found by a search, or be ticked.
func (s *Service) ChangeListed(ctx context.Context, caller Caller, f OrderFilter, change SetChange) (SetAnswer, error) {
	caller, command, err := s.beginSetChange(ctx, caller, keys.Operate, change)
	if err != nil {
		return SetAnswer{}, err
	}
	if reflect.ValueOf(f).IsZero() {
		return SetAnswer{}, errEmptyFilter
	}
	filter, err := s.checkListFilter(ctx, caller, f)
	if err != nil {
		return SetAnswer{}, err
	}
	if filter.Status != "" {
		var r filterReader
		if r.changeableStatus(f.Status); r.err != nil {
			return SetAnswer{}, r.err
		}
	}
	if f.Text == nil {
		return s.changeFound(ctx, narrowFor(change.Action, filter), command)
	}
	if command.Orders, err = s.searchedOrders(ctx, filter); err != nil {
		return SetAnswer{}, err
	}
	return s.changeSet(ctx, command)
}

// searchedOrders gives them in the order of their list.
func (s *Service) searchedOrders(ctx context.Context, filter lookup.OrderFilter) (found []book.OrderKey, err error) {
	listed, err := lookup.FirstListedKeys(ctx, s.pool, filter, maxSearchedOrders+1)
	if err != nil {
		return nil, err
	}
	if len(listed) > maxSearchedOrders {
		const advice = "this search finds more than %s orders, the most for one step; " +
			"narrow it, or use the filters with no search"
		return nil, withKind(Invalid, fmt.Errorf(advice, render.Number(maxSearchedOrders)))
	}
	for _, order := range listed {
		found = append(found, book.OrderKey{Payer: order.Payer, ID: order.ID})
	}
	return found, nil
}
