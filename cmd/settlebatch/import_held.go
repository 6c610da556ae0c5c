package main

import (
	"slices"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/intake/holds"
	"example.com/settlebatch/settlement"
)

// This file has what `import` tells people of the run, its sender and its held orders.

func (r importResult) describeSender(p *render.Page) {
	if r.KeyNotUsed == "" {
		return
	}
	p.Linef("Take care: SETTLEBATCH_API_KEY is not used, so the sender is unknown: %s", r.KeyNotUsed)
}

func (r importResult) describeEarlierRuns(p *render.Page) {
	if r.Stored && r.New == 0 && r.Run != "" {
		p.Linef("The file repeats run %s.", r.Run)
	}
	if !r.repeatsOneRun() {
		for _, earlier := range r.EarlierRuns {
			p.Linef("  %s in run %s", render.Count(earlier.Duplicates, "is", "are"), earlier.Run)
		}
	}
	if r.holdAsked && r.Stored && r.Duplicates > r.Unpaid {
		p.Linef("Take care: --hold holds only new orders. To stop one that was stored before, hold it or its run.")
	}
}

func (r importResult) describeHeld(p *render.Page) {
	if r.Held == 0 {
		return
	}
	if r.Stored {
		p.Linef("%s held, %s in all, and will not be paid until released.",
			render.Count(r.Held, "order is", "orders are"), r.HeldTotals)
	} else {
		p.Linef("%s would be held, %s in all.", countOrders(r.Held), r.HeldTotals)
	}
	// The rows are of no interest if only the sender's wish held them, or if describeUnpaid has listed them.
	if r.New > 0 && slices.ContainsFunc(r.HeldFor, isHeldByControl) {
		r.describeHeldRows(p)
	}
	switch {
	case r.Stored && r.runHasHeldOrders():
		adviseOnHeld(p, r.Run)
	case r.Stored:
		p.Linef("To see the held orders: settlebatch orders list --status held")
	}
	// A list that is cut may miss a whole reason.
	if len(r.HeldRows) < int(r.Held) {
		describeHoldReasons(p, r.HeldFor)
	}
}

// runHasHeldOrders is false if the held orders may all be repeats of orders that came in another way.
func (r importResult) runHasHeldOrders() bool {
	return int(r.Held) > r.Unpaid || r.repeatsOneRun()
}

// repeatsOneRun reports whether every valid row is in one earlier run.
func (r importResult) repeatsOneRun() bool {
	return len(r.EarlierRuns) == 1 && r.EarlierRuns[0].Duplicates == r.Orders
}

func isHeldByControl(group holds.SameHold) bool {
	return !slices.Equal(group.Reasons, settlement.HeldForReview.Codes())
}

func (r importResult) describeHeldRows(p *render.Page) {
	for _, row := range r.HeldRows {
		amount := settlement.FormatAmount(row.Amount, row.Currency)
		p.Linef("  row %d: order %s of %s, %s: %s", row.Row, row.ID, row.Payer, amount, row.Why)
	}
	if more := int(r.Held) - len(r.HeldRows); more > 0 {
		p.Linef("  and %s more", render.Number(more))
	}
}
