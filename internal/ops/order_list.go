package ops

import (
	"context"
	"slices"
	"strings"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
)

// OrderFilter chooses the orders of a list. It has the conditions of a bulk change, but it may be empty, and may name
// any of lookup.OrderStatuses.
type OrderFilter struct {
	SetFilter
	// Amount stands for a MinAmount and a MaxAmount that are the same.
	Amount *string
	// BusinessDate is that of the order's batch.
	BusinessDate *string
}

// ForChange gives the filter that ChangeOrders needs to act on the orders of this list. It refuses a condition that
// only a list can have, since to drop one would widen the set.
func (f OrderFilter) ForChange() (SetFilter, error) {
	set := f.SetFilter
	if f.BusinessDate != nil {
		return set, invalid("business_date", "can't choose the orders of a bulk action; tick them, or name their batch")
	}
	if f.Amount != nil {
		if f.MinAmount != nil || f.MaxAmount != nil {
			return set, invalid("amount", "can't be given together with a least or a greatest amount")
		}
		set.MinAmount, set.MaxAmount = f.Amount, f.Amount
	}
	if set.Status != nil && normalStatus(strings.TrimSpace(*set.Status)) == AnyStatus {
		set.Status = nil
	}
	return set, nil
}

// AnyStatus is the same as no status.
const AnyStatus = "ALL"

// Orders lists a page of the caller's payers' orders. docs/lists.md says in which order.
func (s *Service) Orders(
	ctx context.Context, caller Caller, given OrderFilter, paging Paging,
) (lookup.OrderPage, error) {
	if err := caller.Check(keys.Read); err != nil {
		return lookup.OrderPage{}, err
	}
	filter, err := s.checkListFilter(ctx, caller, given)
	if err != nil {
		return lookup.OrderPage{}, err
	}
	list := cursor.For[lookup.OrderPosition]("orders", filter)
	after, err := startOfPage(list, paging)
	if err != nil {
		return lookup.OrderPage{}, err
	}
	query := lookup.OrderListQuery{OrderFilter: filter, After: after, Limit: paging.Limit, Effort: lookup.UsualEffort}
	found, err := lookup.ListOrders(ctx, s.pool, query)
	if err != nil || found.Next == nil {
		return lookup.OrderPage{Orders: found.Orders}, err
	}
	return lookup.OrderPage{Orders: found.Orders, More: true, Next: list.After(*found.Next)}, nil
}

// checkListFilter is checkFilter for a list. A payer that has sent nothing yet is no slip here, and has an empty list.
func (s *Service) checkListFilter(ctx context.Context, caller Caller, given OrderFilter) (lookup.OrderFilter, error) {
	var r filterReader
	status := r.anyStatus(given.Status)
	businessDate := r.date("business_date", given.BusinessDate)
	if given.Amount != nil {
		if given.MinAmount != nil || given.MaxAmount != nil {
			r.refuse("amount", "can't be given together with a least or a greatest amount")
		}
		r.amount("amount", given.Amount, r.currency(given.Currency)) // So that an error names this field.
		given.MinAmount, given.MaxAmount = given.Amount, given.Amount
	}
	filter, err := s.readFilter(ctx, caller, &r, given.SetFilter)
	filter.Status, filter.BusinessDate = status, businessDate
	return filter, err
}

func (r *filterReader) anyStatus(given *string) settlement.Status {
	status := normalStatus(r.text("status", given))
	if status == "" || status == AnyStatus {
		return ""
	}
	if !slices.Contains(lookup.OrderStatuses, status) {
		var names []string
		for _, known := range lookup.OrderStatuses {
			names = append(names, strings.ToLower(string(known)))
		}
		r.refuse("status", "must be %s or all", strings.Join(names, ", "))
	}
	return status
}
