package main

import (
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// setPage tells people what became of many orders.
type setPage struct{ ops.SetAnswer }

func (s setPage) describe(p *render.Page) {
	p.Linef("%s", s.Headline())
	changeable := s.Changeable
	if s.DryRun {
		changeable = ops.SetTally{} // The headline has these.
	}
	p.Facts(
		"In a batch", tallyIfAny(s.Batched),
		"Refused", tallyIfAny(s.Refused),
		"Left unchanged", tallyIfAny(changeable),
		"As asked", tallyIfAny(s.Already),
		"Skipped", tallyIfAny(s.Skipped))
	s.listUnchangeable(p)
	if s.DryRun && s.Changeable.Orders > 0 {
		s.listFirstOrders(p)
		s.sayHowToGoOn(p)
	}
}

func tallyIfAny(t ops.SetTally) string {
	if t.Orders == 0 {
		return ""
	}
	return t.String()
}

// maxNamedIDs is how many of a group's ids are printed.
const maxNamedIDs = 3

func (s setPage) listUnchangeable(p *render.Page) {
	groups := slices.DeleteFunc(slices.Clone(s.Groups), func(g ops.SetGroup) bool {
		return !g.IsObstacle() && g.Outcome != book.Skipped
	})
	var rows [][]string
	isCut := len(groups) > maxListed
	for _, g := range firstListed(groups) {
		ids := strings.Join(g.IDs[:min(len(g.IDs), maxNamedIDs)], ", ")
		if len(g.IDs) > maxNamedIDs {
			ids += ", …"
			isCut = true
		}
		rows = append(rows, []string{g.Payer, render.Number(g.Orders), g.Totals.String(), ids, g.Why})
	}
	p.Table([]string{"PAYER", ">ORDERS", ">TOTAL", "IDS", "WHY NOT " + strings.ToUpper(s.PastTense())}, rows)
	if isCut {
		p.Linef("This list is cut; --json names every order.")
	}
}

func (s setPage) listFirstOrders(p *render.Page) {
	var rows [][]string
	for _, o := range s.FirstOrders {
		amount := settlement.FormatAmount(o.Amount, o.Currency)
		rows = append(rows, []string{o.Payer, o.ID, o.Payee, o.PayeeAccount, amount})
	}
	p.Table([]string{"PAYER", "WOULD BE " + strings.ToUpper(s.PastTense()), "PAYEE", "ACCOUNT", ">AMOUNT"}, rows)
	if more := s.Changeable.Orders - len(rows); more > 0 {
		p.Linef("And %s more; --json names every order.", render.Number(more))
	}
}

func (s setPage) sayHowToGoOn(p *render.Page) {
	flags := "--reason TEXT --if-version " + s.Version
	if s.Obstacles() > 0 {
		flags += " --partial"
	}
	p.Linef("")
	p.Linef("To %s exactly these, replace --dry-run with %s", s.Action, flags)
	if s.NeedsApproval {
		p.Linef("A second person must then approve it.")
	}
}
