package bank

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/bankref"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// batches has those that one transaction has looked up, by id. The value is nil if the book has no such batch.
type batches struct {
	tx     pgx.Tx
	frozen []string
	byID   map[string]*batch
	// byKey has those that have line references. Two may share a key.
	byKey map[string][]*batch
	// recent is nil until a search needs it.
	recent *recentOrders
}

// batchIDIn gives the id that a text would be, in any letter case, or "" if it can't be one. The text may be
// spelled as in a SEPA file.
func batchIDIn(text string) string {
	if !strings.Contains(text, "-") {
		return ""
	}
	text = bankref.FromSEPABatchID(text)
	payer, sequence, isID := store.SplitBatchID(text)
	if !isID {
		return ""
	}
	// "ACME-0001" is more likely an invoice than the first batch.
	id := settlement.BatchID(payer, sequence)
	if !strings.EqualFold(id, strings.TrimSpace(text)) {
		return ""
	}
	return id
}

// load looks up each of the texts that may be a batch's id.
func (all *batches) load(ctx context.Context, texts []string) error {
	var ids []string
	for _, text := range texts {
		id := batchIDIn(text)
		if _, lookedUp := all.byID[id]; id == "" || lookedUp {
			continue
		}
		// The batch that the bank means may be one of those that the book has lost.
		if payer, _, _ := store.SplitBatchID(id); slices.Contains(all.frozen, payer) {
			return refuse("batch %s: %w", id, store.ErrFrozen)
		}
		all.byID[id] = nil
		ids = append(ids, id)
	}
	if len(ids) == 0 {
		return nil
	}
	headers, err := store.ListBatchHeaders(ctx, all.tx, ids)
	if err != nil {
		return err
	}
	for _, header := range headers {
		if err := all.add(ctx, header); err != nil {
			return err
		}
	}
	return nil
}

func (all *batches) add(ctx context.Context, header store.BatchHeader) error {
	attempts, err := store.ListOutcomes(ctx, all.tx, header.ID)
	if err != nil {
		return err
	}
	b := newBatch(header, attempts)
	all.byID[b.ID] = b
	if b.Key != "" {
		all.byKey[b.Key] = append(all.byKey[b.Key], b)
	}
	if b.Format != rail.NACHA {
		return nil
	}
	sent, found, err := store.ReadRailBatch(ctx, all.tx, b.ID)
	if err != nil || !found {
		return err
	}
	if b.ach, err = b.newACHFile(sent); err != nil {
		return fmt.Errorf("batch %s: %w", b.ID, err)
	}
	return nil
}

// named gives the loaded batches that the texts name, each once.
func (all *batches) named(texts ...string) []*batch {
	var found []*batch
	for _, text := range texts {
		called := all.byKey[keyIn(text)]
		if b := all.byID[batchIDIn(text)]; b != nil && b.isCalled(text) {
			called = []*batch{b}
		}
		for _, b := range called {
			if !slices.Contains(found, b) {
				found = append(found, b)
			}
		}
	}
	return found
}

// amountOf gives what we sent. It reports false if the target has been pruned.
func (all *batches) amountOf(t target) (amount settlement.Money, known bool) {
	b := all.byID[t.Batch]
	switch {
	case b == nil:
		return amount, false
	case t.Order == "":
		return b.Total, true
	case b.byID[t.Order] == nil:
		return amount, false
	}
	return b.amountOf(b.byID[t.Order]), true
}

// matcher gives readings to the references of one statement, or of one status report.
type matcher struct {
	*batches
	// account is empty if the file names none. owners are the participants that pay from it.
	account string
	owners  []string
	// payer is the one that a person named, if they did.
	payer string
	directory
	// byOrderID has the batched attempts by the spellings of their ids, and byUETR those that only a search found.
	byOrderID map[string][]target
	byUETR    map[string]target
	// prunedIDs has the full ids of the short forms that are quoted beside a pruned batch.
	prunedIDs map[store.OrderKey]string
	// payeeAccounts has those of the attempts that a status or a credit may name by their id alone.
	payeeAccounts map[target]string
	// traced are the ACH batches that the file's trace numbers may be of, and ofCompanies those that its debits with
	// a company id may be of.
	traced, ofCompanies []*batch
}

// claim is a status or a movement, whose amount can tell readings apart.
type claim interface {
	isFor(settlement.Money) bool
	isNearly(settlement.Money) bool
}

// question is some references that need a reading.
type question struct {
	refs references
	// searchHard is true if they are likely to be ours, so that their id is worth a search where no index finds it.
	// A UETR always is, since one of ours can't be there by chance.
	searchHard bool
	isDebit    bool
}

// prepareStatuses takes those of one file, so either all of them are from an ACH file or none is.
func (m *matcher) prepareStatuses(ctx context.Context, statuses []*status) error {
	if statuses[0].ACH != nil {
		return m.prepareACH(ctx, statuses)
	}
	questions := make([]question, len(statuses))
	for i, s := range statuses {
		questions[i] = question{refs: s.Refs, searchHard: true}
	}
	return m.prepare(ctx, questions)
}

// prepare loads all that the matcher will need for these references, so that reading them needs no query.
func (m *matcher) prepare(ctx context.Context, questions []question) error {
	var batchTexts, ids []string
	for _, q := range questions {
		batchTexts = append(append(batchTexts, q.refs.batchFields()...), q.refs.Order)
		batchTexts = append(batchTexts, slices.Concat(q.refs.words(), q.refs.dottedWords())...)
	}
	if err := m.load(ctx, batchTexts); err != nil {
		return err
	}
	if err := m.loadLines(ctx, questions); err != nil {
		return err
	}
	if err := m.loadPrunedIDs(ctx, questions); err != nil {
		return err
	}
	for _, q := range questions {
		ids = append(ids, m.idsToLookUp(q.refs)...)
	}
	if err := m.findAttempts(ctx, m.likelyPayers(), ids); err != nil {
		return err
	}
	if len(m.likelyPayers()) > 0 {
		// An id of ours on the wrong payer's account is a break about its order, so other payers matter too.
		lostIDs, _ := m.lostReferences(questions)
		if err := m.findAttempts(ctx, nil, lostIDs); err != nil {
			return err
		}
	}
	if err := m.searchRecentOrders(ctx, questions); err != nil {
		return err
	}
	return m.loadPayeeAccounts(ctx, questions)
}

// likelyPayers says whose orders the file can be about, since an id is unique only within a payer. None means any.
func (m *matcher) likelyPayers() []string {
	if m.payer != "" {
		return []string{m.payer}
	}
	return m.owners
}

// idsToLookUp gives the texts that may be an order's id, unless the batch that is named settles the matter.
func (m *matcher) idsToLookUp(r references) []string {
	named := m.named(r.batchFields()...)
	switch {
	case len(named) == 0 && m.hasLine(r):
		return []string{r.Order}
	case len(named) == 0:
		return append(r.words(), r.Order)
	case r.UETR == "":
		return nil
	}
	if o := named[0].findUETR(r.UETR); o != nil && settlement.ShortID(o.ID) == r.Order {
		return nil
	}
	return []string{r.Order}
}

// findAttempts looks the ids up as they are, in upper case and in lower case. With no payers, it asks all.
func (m *matcher) findAttempts(ctx context.Context, payers, ids []string) (err error) {
	spellings := map[string]bool{}
	for _, id := range ids {
		if id != "" && postgres.Storable(id) {
			spellings[id], spellings[strings.ToUpper(id)], spellings[strings.ToLower(id)] = true, true, true
		}
	}
	if len(spellings) == 0 {
		return nil
	}
	if len(payers) == 0 {
		if payers, err = store.PayersWithBatches(ctx, m.tx); err != nil {
			return err
		}
	}
	batchesOf, err := store.BatchesWithOrders(ctx, m.tx, payers, slices.Collect(maps.Keys(spellings)))
	if err != nil {
		return err
	}
	var found []target
	for id, batchIDs := range batchesOf {
		for _, batchID := range batchIDs {
			found = append(found, target{Batch: batchID, Order: id})
		}
	}
	return m.remember(ctx, found)
}

func (m *matcher) remember(ctx context.Context, found []target) error {
	slices.SortFunc(found, compareTargets)
	var batchIDs []string
	for _, t := range slices.Compact(found) {
		for _, upper := range spellingsOf(t.Order) {
			if !slices.Contains(m.byOrderID[upper], t) {
				m.byOrderID[upper] = append(m.byOrderID[upper], t)
			}
		}
		batchIDs = append(batchIDs, t.Batch)
	}
	return m.load(ctx, batchIDs)
}

func compareTargets(a, b target) int {
	if a.Batch != b.Batch {
		return strings.Compare(a.Batch, b.Batch)
	}
	return strings.Compare(a.Order, b.Order)
}

// attempts gives the batched attempts that an id could mean. Where the likely payers have any, it gives only theirs.
func (m *matcher) attempts(id string) []target {
	all := m.byOrderID[strings.ToUpper(id)]
	likely := slices.DeleteFunc(slices.Clone(all), func(t target) bool {
		return !slices.Contains(m.likelyPayers(), m.batchOf(t).Payer)
	})
	if len(likely) > 0 {
		all = likely
	}
	return preferExact(id, all)
}

func (all *batches) batchOf(t target) *batch { return all.byID[t.Batch] }
