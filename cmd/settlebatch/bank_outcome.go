package main

import (
	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/format/render"
)

func describeOutcome(p *render.Page, o bank.Outcome) {
	if o.AlreadyRead {
		p.Linef("The book has read this before, so nothing changed.")
	} else {
		describeChanges(p, o.OrderChanges)
	}
	if o.OpenBreaks > 0 {
		p.Linef("%s open from this file. Next: `settlebatch breaks resolve ID --reason …`.",
			render.Count(o.OpenBreaks, "break is", "breaks are"))
		describeBreaks(p, o.Breaks)
	}
}

func describeChanges(p *render.Page, c bank.OrderChanges) {
	held, settled, rejected := c.Held.Orders(), c.Settled.Orders(), c.Rejected.Orders()
	if held > 0 {
		p.Linef("Held %s, since an earlier attempt may be paid. Release or cancel each once you know.",
			render.Count(held, "requeued order", "requeued orders"))
	}
	if settled > 0 {
		p.Linef("Settled %s, %s in all.", countOrders(settled), c.Settled)
	}
	if rejected > 0 {
		p.Linef("Rejected %s, %s in all. `settlebatch orders list --status rejected` shows why.",
			countOrders(rejected), c.Rejected)
	}
	if settled+rejected == 0 {
		p.Linef("No order was newly settled or rejected.")
	}
}
