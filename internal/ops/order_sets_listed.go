package ops

import (
	"context"
	"fmt"
	"reflect"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/settlement/book"
)

// maxSearchedPages bounds a change of what a search finds, which can only be read page by page.
const maxSearchedPages = 10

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
	if command.Orders, err = s.searchedOrders(ctx, caller, f); err != nil {
		return SetAnswer{}, err
	}
	return s.changeSet(ctx, command)
}

// searchedOrders gives them in the order of their list.
func (s *Service) searchedOrders(ctx context.Context, caller Caller, f OrderFilter) ([]book.OrderKey, error) {
	var found []book.OrderKey
	paging := Paging{Limit: MaxPageRows}
	for range maxSearchedPages {
		page, err := s.Orders(ctx, caller, f, paging)
		if err != nil {
			return nil, err
		}
		for i := range page.Orders {
			found = append(found, book.OrderKey{Payer: page.Orders[i].Payer, ID: page.Orders[i].ID})
		}
		if paging.Cursor = page.Next; page.Next == "" {
			return found, nil
		}
	}
	const advice = "this search is too wide for one step, which takes up to %s of a search's orders; " +
		"narrow it, or use the filters with no search"
	return nil, withKind(Invalid, fmt.Errorf(advice, render.Number(maxSearchedPages*MaxPageRows)))
}
