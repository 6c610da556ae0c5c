package bank

import (
	"context"
	"slices"
	"strings"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// Our files give the bank the short form of a long id. The bank may also have the full one: from the text for the
// payee, or from a consumer that writes its own files. Either names the order, and a target always has the full one.

// spellingsOf gives what a bank may call the order with this id, in upper case.
func spellingsOf(id string) []string {
	if shortID := settlement.ShortID(id); shortID != id {
		return []string{strings.ToUpper(id), shortID}
	}
	return []string{strings.ToUpper(id)}
}

// isQuotedAs reports whether a text is the order's id or its short form, in any letter case.
func (t target) isQuotedAs(text string) bool {
	return strings.EqualFold(text, t.Order) || strings.EqualFold(text, settlement.ShortID(t.Order))
}

// fullIDs gives, for each payer and text that is the short form of one of that payer's ids, the full id.
func (all *batches) fullIDs(ctx context.Context, quoted []store.OrderKey) (map[store.OrderKey]string, error) {
	quoted = slices.DeleteFunc(slices.Clone(quoted), func(k store.OrderKey) bool {
		return k.ID == "" || !postgres.Storable(k.ID)
	})
	if len(quoted) == 0 {
		return nil, nil
	}
	shortIDs := make([]store.OrderKey, len(quoted))
	for i, key := range quoted {
		shortIDs[i] = store.OrderKey{Payer: key.Payer, ID: strings.ToUpper(key.ID)}
	}
	ids, err := store.FullIDs(ctx, all.tx, shortIDs)
	found := map[store.OrderKey]string{}
	for i, id := range ids {
		if id != "" {
			found[quoted[i]] = id
		}
	}
	return found, err
}

// loadPrunedIDs is for references that name a pruned batch, whose orders are not loaded.
func (m *matcher) loadPrunedIDs(ctx context.Context, questions []question) (err error) {
	var quoted []store.OrderKey
	for _, q := range questions {
		for _, b := range m.named(append(q.refs.batchFields(), q.refs.Order)...) {
			if b.Pruned {
				quoted = append(quoted, store.OrderKey{Payer: b.Payer, ID: q.refs.Order})
			}
		}
	}
	m.prunedIDs, err = m.fullIDs(ctx, quoted)
	return err
}
