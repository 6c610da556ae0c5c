package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
)

type controlsCmd struct {
	Payer payerFlag `placeholder:"CODE" help:"Only the rules that apply to this payer."`
}

func (c *controlsCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	controls, err := service.Controls(ctx, a.user, string(c.Payer))
	if err != nil {
		return err
	}
	return a.print(controls, func(p *render.Page) { describeControls(p, controls) })
}

func describeControls(p *render.Page, c ops.ControlsInForce) {
	for _, payer := range slices.Sorted(maps.Keys(c.Payers)) {
		describeControlRules(p, payer, c.Payers[payer])
	}
	switch {
	case c.Payer != "":
		describeControlRules(p, c.Payer, c.ControlRules)
	case len(c.Payers) > 0:
		describeControlRules(p, "any other payer", c.ControlRules)
	default:
		describeControlRules(p, "any payer", c.ControlRules)
	}
	if c.DayZone != "" {
		p.Linef("A daily total starts again at midnight in %s.", c.DayZone)
	}
	if !c.FourEyes {
		p.Linef("Four eyes are off, so one person can release any order, and change these rules.")
		return
	}
	p.Linef("Four eyes are on. It takes two people to weaken these rules, or to release what they hold.")
	if maps.Equal(c.ReleaseAbove, map[string]string{ops.OtherCurrencies: "0"}) {
		p.Linef("So does any other release.")
	} else {
		p.Linef("So does any other release above %s.", describeLimits(c.ReleaseAbove))
	}
}

func describeControlRules(p *render.Page, whose string, r ops.ControlRules) {
	rules := []struct {
		isOn          bool
		setting, held string
	}{
		{r.HoldAll, "hold_all", "every order"},
		{len(r.HoldAbove) > 0, "hold_above", "an order above " + describeLimits(r.HoldAbove)},
		{len(r.DailyTotal) > 0, "daily_total", "what takes a day's orders above " + describeLimits(r.DailyTotal)},
		{r.DuplicatesWithin != "", "duplicates_within", "a suspected duplicate within " + r.DuplicatesWithin},
		{r.NewAccounts, "new_accounts", "the first payment to an account"},
		{r.ChangedAccounts, "changed_accounts", "a payment to a known payee at another account"},
	}
	var lines []string
	for _, rule := range rules {
		if rule.isOn {
			lines = append(lines, fmt.Sprintf("  %-18s %s", rule.setting, rule.held))
		}
	}
	if len(lines) == 0 {
		p.Linef("For %s, intake holds nothing.", whose)
		return
	}
	p.Linef("For %s, intake holds:", whose)
	for _, line := range lines {
		p.Linef("%s", line)
	}
}

// describeLimits gives "EUR 10,000.00, or 500.00 in any other currency".
func describeLimits(limits map[string]string) string {
	var parts, unlimited []string
	for _, currency := range slices.Sorted(maps.Keys(limits)) {
		switch {
		case currency == ops.OtherCurrencies:
		case limits[currency] == "":
			unlimited = append(unlimited, currency)
		default:
			parts = append(parts, ops.DescribeLimit(limits[currency], currency))
		}
	}
	if other := limits[ops.OtherCurrencies]; other != "" {
		where := " in any other currency"
		if len(parts) == 0 {
			where = " in any currency"
		}
		if len(unlimited) > 0 {
			where += " except " + strings.Join(unlimited, " and ")
		}
		parts = append(parts, ops.DescribeLimit(other, ops.OtherCurrencies)+where)
	}
	return strings.Join(parts, ", or ")
}
