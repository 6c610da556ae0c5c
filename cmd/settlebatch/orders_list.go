package main

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
)

type ordersListCmd struct {
	filterFlags  `group:"Filter" set:"statuses=An order's status, or undecided, replaced, closed or all."`
	Amount       *string `group:"Filter" placeholder:"DECIMAL" help:"Of exactly this amount; give --currency too."`
	BusinessDate *string `group:"Filter" placeholder:"DATE" help:"In a batch of this business date."`
	Search       *string `group:"Filter" placeholder:"TEXT" help:"By payee, account, amount, reference or id."`
	pageFlags
}

func (c *ordersListCmd) Run(ctx context.Context, a *app, line *kong.Context) error {
	if err := refuseRepeatedFlags(line); err != nil {
		return err
	}
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	filter := c.filter()
	page, err := service.Orders(ctx, a.user, filter, ops.Paging(c.pageFlags))
	if field, ok := errors.AsType[*ops.FieldError](err); ok && field.Field == "q" {
		field.Field = "search"
	}
	if err != nil {
		return asFlagError(ops.NameIDsSingly(err))
	}
	return a.print(page, func(p *render.Page) {
		if len(page.Orders) == 0 {
			c.describeEmpty(p, filter, page.More)
		}
		describeOrderPage(p, page)
	})
}

// filter makes the command a list of work. With no condition but a payer it has the pending orders, and "rejected"
// leaves out those that have been decided, as it does for `orders bulk`.
func (c *ordersListCmd) filter() ops.OrderFilter {
	filter := ops.OrderFilter{
		SetFilter: ops.SetFilter(c.filterFlags), Amount: c.Amount, BusinessDate: c.BusinessDate, Text: c.Search,
	}
	// Release 8c8e468 takes an empty value for none.
	for _, flag := range []**string{&filter.Status, &filter.Batch} {
		if *flag != nil && **flag == "" {
			*flag = nil
		}
	}
	switch {
	case filter.Status == nil && hasOnlyPayerAndStatus(filter):
		filter.Status = new(string(settlement.Pending))
	case filter.Status != nil && strings.EqualFold(strings.TrimSpace(*filter.Status), string(settlement.Rejected)):
		filter.Status = new(string(lookup.Undecided))
	}
	return filter
}

func hasOnlyPayerAndStatus(filter ops.OrderFilter) bool {
	filter.Payer, filter.Status = nil, nil
	return reflect.ValueOf(filter).IsZero()
}

func (c *ordersListCmd) describeEmpty(p *render.Page, filter ops.OrderFilter, more bool) {
	var status string
	if filter.Status != nil {
		status = strings.ToLower(strings.TrimSpace(*filter.Status))
	}
	switch {
	case more:
		p.Linef("None of the orders searched so far matches.")
	case c.Cursor != "":
		p.Linef("No further order matches.")
	case !hasOnlyPayerAndStatus(filter) || strings.EqualFold(status, ops.AnyStatus):
		p.Linef("No order matches.")
	case strings.EqualFold(status, string(lookup.Undecided)):
		p.Linef("No order is rejected and undecided. For others, pass --status or --batch.")
	default:
		p.Linef("No order is %s. For others, pass --status or --batch.", status)
	}
}

func describeOrderPage(p *render.Page, page lookup.OrderPage) {
	var rows [][]string
	for _, o := range page.Orders {
		status := strings.TrimSpace(string(o.Status) + " " + o.ReasonText)
		if why := o.WhyStillHeld(); why != "" {
			status += " because " + why
		}
		if o.Ending != "" {
			status += "; " + decision(o)
		}
		if o.Matched != "" {
			status += "; found by its " + o.Matched
		}
		rows = append(rows, []string{o.Payer, o.ID, o.Payee, settlement.FormatAmount(o.Amount, o.Currency), status})
	}
	p.Table([]string{"PAYER", "ID", "PAYEE", ">AMOUNT", "STATUS"}, rows)
	sayIfCut(p, page.Next)
	if slices.ContainsFunc(page.Orders, func(o lookup.Order) bool { return o.Undecided }) {
		p.Table([]string{"DECIDE EACH REJECTED ORDER", "WITH"}, [][]string{
			{"pay it again as it is", "settlebatch orders requeue PAYER ID --reason …"},
			{"pay a corrected order", "settlebatch orders replace PAYER ID --new-id ID2 --payee-account … --reason …"},
			{"don't pay it", "settlebatch orders close PAYER ID --reason …"},
		})
	}
}
