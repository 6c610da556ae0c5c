package bank

import (
	"context"
	"strings"

	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/store"
)

// This file searches for the references that no index can find: a UETR with no batch or id beside it, or an id of
// mixed letter case that the bank has changed.

const maxRecentOrders = 200_000

// recentOrders are those of the latest batches.
type recentOrders struct {
	byUpperID map[string][]target
	byUETR    map[string]target
}

// lostReferences gives the ids and UETRs that may be ours, and that nothing has found so far.
func (m *matcher) lostReferences(questions []question) (ids, uetrs []string) {
	for _, q := range questions {
		r := q.refs
		if len(m.named(r.batchFields()...)) > 0 || len(m.attempts(r.Order)) > 0 {
			continue
		}
		if r.Order != "" && q.searchHard && !m.hasLine(r) {
			ids = append(ids, r.Order)
		}
		if r.UETR != "" {
			uetrs = append(uetrs, r.UETR)
		}
	}
	return ids, uetrs
}

func (m *matcher) searchRecentOrders(ctx context.Context, questions []question) error {
	lostIDs, lostUETRs := m.lostReferences(questions)
	if len(lostIDs)+len(lostUETRs) == 0 {
		return nil
	}
	if err := m.loadRecentOrders(ctx); err != nil {
		return err
	}
	var found []target
	for _, id := range lostIDs {
		found = append(found, m.recent.byUpperID[strings.ToUpper(id)]...)
	}
	for _, uetr := range lostUETRs {
		if t, isOurs := m.recent.byUETR[uetr]; isOurs {
			m.byUETR[uetr] = t
			found = append(found, t)
		}
	}
	return m.remember(ctx, found)
}

// loadRecentOrders does so once for all of the statements that are read together.
func (all *batches) loadRecentOrders(ctx context.Context) error {
	if all.recent != nil {
		return nil
	}
	all.recent = &recentOrders{byUpperID: map[string][]target{}, byUETR: map[string]target{}}
	return store.EachRecentOrder(ctx, all.tx, maxRecentOrders, func(source, batchID, orderID string) {
		t := target{Batch: batchID, Order: orderID}
		for _, upper := range spellingsOf(orderID) {
			all.recent.byUpperID[upper] = append(all.recent.byUpperID[upper], t)
		}
		all.recent.byUETR[iso20022.UETR(source, batchID, orderID)] = t
	})
}
