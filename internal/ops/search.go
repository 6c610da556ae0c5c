package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
)

// Found is a page of what a search or a filter found.
type Found struct {
	lookup.OrderPage
	lookup.FoundOthers
	Amounts    []string `json:"amounts,omitempty" doc:"Each amount that the text was read as. 1,234 has two."`
	Currency   string   `json:"currency,omitempty" doc:"That of the amounts, if the text names one."`
	NotIndexed int64    `json:"not_indexed,omitempty" doc:"How many orders are searched slowly, if they are many."`
}

// Search looks for a text among orders, and on its first page also among payers, batches and runs.
func (s *Service) Search(ctx context.Context, caller Caller, text string, paging Paging) (Found, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return Found{}, err
	}
	text = strings.TrimSpace(text)
	if text == "" || !postgres.Storable(text) {
		return Found{OrderPage: lookup.OrderPage{Orders: []lookup.Order{}}}, nil
	}
	found, err := s.BrowseOrders(ctx, caller, OrderFilter{Text: &text}, paging)
	if err == nil && paging.Cursor == "" {
		found.FoundOthers, err = lookup.SearchOthers(ctx, s.pool, text)
	}
	return found, err
}

// BrowseOrders is Orders for a person who waits for a page. It gives up sooner on filling the page, and says how it has
// read the filter's text.
func (s *Service) BrowseOrders(ctx context.Context, caller Caller, f OrderFilter, paging Paging) (Found, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return Found{}, err
	}
	page, err := s.listOrders(ctx, caller, f, paging, lookup.QuickEffort)
	found := Found{OrderPage: page}
	if err != nil || f.Text == nil {
		return found, err
	}
	found.Amounts, found.Currency = lookup.AmountsIn(*f.Text)
	found.NotIndexed, err = lookup.SearchBacklog(ctx, s.pool)
	return found, err
}

// OrderByAnyName is Order for a person, who may type its id in another letter case, or have only the reference or the
// trace number that the bank quotes.
func (s *Service) OrderByAnyName(ctx context.Context, caller Caller, payer, name string) (lookup.Story, error) {
	story, notFound := s.Order(ctx, caller, payer, name)
	name = strings.TrimSpace(name)
	code, notACode := settlement.NormalizePayer(payer)
	if !errors.Is(notFound, lookup.ErrNotFound) || notACode != nil || name == "" || !postgres.Storable(name) {
		return story, notFound
	}
	orders, err := lookup.OrdersAtBank(ctx, s.pool, name)
	if err != nil {
		return story, err
	}
	orders = slices.DeleteFunc(orders, func(o lookup.Order) bool { return o.Payer != code })
	inCommon := "have both gone to the bank under that number"
	if len(orders) == 0 {
		inCommon = "differ from it only in letter case"
		if orders, err = s.ordersInAnyCase(ctx, code, name); err != nil {
			return story, err
		}
	}
	switch len(orders) {
	case 0:
		return story, notFound
	case 1:
		return s.Order(ctx, caller, payer, orders[0].ID)
	}
	return story, fmt.Errorf("%w; orders %q and %q %s", notFound, orders[0].ID, orders[1].ID, inCommon)
}

// ordersInAnyCase takes the orders with an id from the first page of a search for it.
func (s *Service) ordersInAnyCase(ctx context.Context, payer, id string) ([]lookup.Order, error) {
	filter := lookup.OrderFilter{Payer: payer, Text: id}
	found, err := lookup.ListOrders(ctx, s.pool,
		lookup.OrderListQuery{OrderFilter: filter, Limit: lookup.MaxLimit, Effort: lookup.QuickEffort})
	return slices.DeleteFunc(found.Orders, func(o lookup.Order) bool { return !strings.EqualFold(o.ID, id) }), err
}
