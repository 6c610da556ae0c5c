package ops

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/report/export"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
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
	// Orders may be of several payers. Each is a payer's code, a slash and an id.
	Orders []string
	// Text is what a person typed in the search box.
	Text *string
}

// AnyStatus is the same as no status.
const AnyStatus = "ALL"

// Orders lists a page of the caller's payers' orders. docs/lists.md says in which order.
func (s *Service) Orders(
	ctx context.Context, caller Caller, given OrderFilter, paging Paging,
) (lookup.OrderPage, error) {
	if given.Text != nil {
		return s.listOrders(ctx, caller, given, paging, lookup.QuickEffort)
	}
	return s.listOrders(ctx, caller, given, paging, lookup.UsualEffort)
}

// ExportOrderList writes all the pages of Orders as one file. After an error, w may have a part of it.
func (s *Service) ExportOrderList(
	ctx context.Context, caller Caller, given OrderFilter, format export.Format, w io.Writer,
) error {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return err
	}
	if format != export.CSV && format != export.XLSX {
		return invalid("format", "must be csv or xlsx")
	}
	filter, err := s.checkListFilter(ctx, caller, given)
	if err != nil {
		return err
	}
	zone, err := s.Zone(ctx, caller)
	if err != nil {
		return err
	}
	err = export.OrderList(ctx, s.pool, export.ListQuery{OrderFilter: filter, Format: format, Zone: zone}, w)
	if errors.Is(err, export.ErrListTooLong) {
		const advice = "the list has more than %s orders, the most for one file; " +
			"narrow it, or download the orders of some days from the proof"
		return withKind(Invalid, fmt.Errorf(advice, render.Number(export.MaxListedOrders)))
	}
	return err
}

func (s *Service) listOrders(
	ctx context.Context, caller Caller, given OrderFilter, paging Paging, effort lookup.Effort,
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
	query := lookup.OrderListQuery{OrderFilter: filter, After: after, Limit: paging.Limit, Effort: effort}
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
	for _, amount := range []**string{&given.Amount, &given.MinAmount, &given.MaxAmount} {
		*amount = plainAmount(*amount)
	}
	if given.Amount != nil {
		if given.MinAmount != nil || given.MaxAmount != nil {
			r.refuse("amount", "can't be given together with a least or a greatest amount")
		}
		r.amount("amount", given.Amount, r.currency(given.Currency)) // So that an error names this field.
		given.MinAmount, given.MaxAmount = given.Amount, given.Amount
	}
	named := r.named(given.Orders)
	text := r.text("q", given.Text)
	filter, err := s.readFilter(ctx, caller, &r, given.SetFilter)
	if err != nil {
		return filter, err
	}
	for _, order := range named {
		if !caller.covers(order.Payer) {
			return filter, payerForbidden(order.Payer)
		}
	}
	filter.Listed = append(filter.Listed, named...)
	filter.Status, filter.BusinessDate, filter.Text = status, businessDate, text
	return filter, nil
}

// plainAmount writes 1.234,56 as 1234.56. Any text that has no reading, two, or a sign or a currency stays as it is, to
// be refused.
func plainAmount(given *string) *string {
	if given == nil || strings.Trim(*given, "0123456789 .,'") != "" {
		return given
	}
	if readings, _ := lookup.AmountsIn(*given); len(readings) == 1 {
		return &readings[0]
	}
	return given
}

// named reads orders that are each given as PAYER/ID. A payer's code has no slash. Each is given back once.
func (r *filterReader) named(names []string) (orders []store.OrderKey) {
	if len(names) > MaxPageRows {
		r.refuse("order", "is given more than %s times", render.Number(MaxPageRows))
		return nil
	}
	for _, name := range names {
		payer, id, _ := strings.Cut(name, "/")
		if payer == "" || id == "" {
			r.refuse("order", "must be a payer, a slash and an id, as in ACME/INV-17")
		}
		order := store.OrderKey{Payer: r.payer(&payer), ID: r.text("order", &id)}
		if !slices.Contains(orders, order) {
			orders = append(orders, order)
		}
	}
	return orders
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
