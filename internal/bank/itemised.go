package bank

import (
	"cmp"
	"slices"

	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/settlement"
)

// A lump sum and the notification that itemises it are one movement. The details count, since they say more.

// linkItemised finds the details of each lump sum that points to a notification.
func (r *review) linkItemised(groups []*group) {
	details := map[int64][]*group{}
	var lumps []*entry
	groupOf := map[*entry]*group{}
	for _, g := range groups {
		isInStatement := slices.ContainsFunc(g.members, func(e *entry) bool { return e.Kind == iso20022.EndOfDay })
		isNotified := slices.ContainsFunc(g.members, func(e *entry) bool { return e.Kind == iso20022.Notification })
		for _, e := range g.members {
			switch {
			case e.Notification == "":
			case e.Kind != iso20022.Notification && !isNotified:
				lumps = append(lumps, e)
				groupOf[e] = g
			case e.Kind == iso20022.Notification && !isInStatement && !slices.Contains(lastOf(details[e.linkKey()]), g):
				details[e.linkKey()] = append(details[e.linkKey()], g)
			}
		}
	}
	slices.SortFunc(lumps, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.Statement, b.Statement), cmp.Compare(a.Position, b.Position))
	})
	for _, lump := range lumps {
		if g := groupOf[lump]; g.itemisedBy == nil {
			r.itemise(g, r.detailsOf(lump, details[lump.linkKey()]))
		}
	}
}

func lastOf(groups []*group) []*group { return groups[max(len(groups)-1, 0):] }

// detailsOf gives those of a notification's entries that come to the lump sum: all that could be part of it, or else
// one of its very amount. It gives none if they don't add up.
func (r *review) detailsOf(lump *entry, notified []*group) []*group {
	var parts []*group
	var sum int64
	for _, g := range notified {
		e := r.leader(g)
		isFree := g.lump == nil && g.itemisedBy == nil
		sameWay := e.Amount.Currency == lump.Amount.Currency && (e.Amount.Minor < 0) == (lump.Amount.Minor < 0)
		if isFree && sameWay && sameAccount(e.Account, lump.Account) && referencesAgree(lump, e) {
			parts = append(parts, g)
			sum += e.Amount.Minor
		}
	}
	if sum == lump.Amount.Minor {
		return parts
	}
	for _, g := range parts {
		if g.members[0].Amount == lump.Amount {
			return []*group{g}
		}
	}
	return nil
}

func (r *review) itemise(lump *group, details []*group) {
	if len(details) == 0 {
		return
	}
	// The lump sum goes on counting if its effect can't be undone, or if the details tell less.
	lumpWeight, detailWeight := r.weight(r.leader(lump)), r.weight(r.leader(details[0]))
	if slices.Compare(lumpWeight[:min(len(lumpWeight), 2)], detailWeight[:min(len(detailWeight), 2)]) > 0 {
		for _, g := range details {
			g.itemisedBy = lump
		}
		return
	}
	lump.itemisedBy = details[0]
	for _, g := range details {
		g.lump = lump
	}
}

// dropItemisedLumps is for the lump sums of a batch that linkItemised has left: one that points to no notification,
// or that differs from its details in its day or by a charge. It is still itemised by movements that come to its
// amount, and that only notifications have shown: if they were other movements, the statement would have them too.
func (b *batch) dropItemisedLumps() {
	b.dropLumpsItemisedBy(func(e *entry) string { return e.Notification }, 1)
	b.dropLumpsItemisedBy(func(e *entry) string { return "on " + e.dayKey() }, 2)
}

// dropLumpsItemisedBy takes what a lump sum must share with its details, and how many details it needs.
func (b *batch) dropLumpsItemisedBy(shared func(*entry) string, leastDetails int) {
	type key struct {
		shared, currency string
		isDebit          bool
	}
	keyOf := func(p *posting) key { return key{shared(p.entry), p.Amount.Currency, p.isDebit()} }
	notified := map[key][]*posting{}
	sums := map[key]int64{}
	for _, p := range b.postings {
		if p.target.Order != "" && !p.entry.inStatement() && shared(p.entry) != "" {
			notified[keyOf(p)] = append(notified[keyOf(p)], p)
			sums[keyOf(p)] += p.Amount.Minor
		}
	}
	b.postings = slices.DeleteFunc(b.postings, func(p *posting) bool {
		details := notified[keyOf(p)]
		isLump := p.target.Order == "" && p.entry.inStatement() && p.assignment == nil
		difference := sums[keyOf(p)] - p.Amount.Minor
		addsUp := difference == 0 || difference == p.chargesIn(p.Amount.Currency)
		if !isLump || len(details) < leastDetails || !addsUp {
			return false
		}
		delete(notified, keyOf(p))
		b.charges = append(b.charges, settlement.Money{Minor: difference, Currency: p.Amount.Currency})
		for _, d := range details {
			if d.since > p.since {
				d.entry.account(Repeat, "part of "+p.entry.name())
			} else {
				p.entry.account(Repeat, "itemised by "+d.entry.fileName)
			}
			d.since = min(d.since, p.since)
		}
		return true
	})
}
