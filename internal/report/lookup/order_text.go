package lookup

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/store/search"
)

// A list whose filter has a Text takes its orders from the search index, the newest first. But if the other conditions
// leave only a few orders, it walks those as any list does, since a common text would lead through the whole book.

const (
	// maxWalkedForText is the most orders that count as a few.
	maxWalkedForText = 20_000
	// maxCheckedAtOnce bounds the time between two looks at the clock.
	maxCheckedAtOnce = 4000
	// leastWorkOfStep is the number of orders that a step through the index counts for, even if it proposes none.
	leastWorkOfStep = 250
)

// textMatcher says which orders a filter's Text finds.
type textMatcher struct {
	query search.Query
	// named are the orders that have the text as their whole id, or as the bank's name for them. They come first, and
	// need no index.
	named []search.Entry
	// namedBy says which name it is.
	namedBy map[store.OrderKey]string
}

// newTextMatcher gives nil for no text.
func newTextMatcher(ctx context.Context, pool *pgxpool.Pool, text string) (*textMatcher, error) {
	if text == "" {
		return nil, nil //nolint:nilnil // A list needs no matcher then.
	}
	m := &textMatcher{query: search.Parse(text), namedBy: map[store.OrderKey]string{}}
	withID, err := attemptsWithID(ctx, pool, text)
	if err != nil {
		return nil, fmt.Errorf("look for the id: %w", err)
	}
	for _, attempt := range withID {
		if strings.EqualFold(attempt.ID, text) {
			m.addNamed(attempt, "id")
		} else {
			m.addNamed(attempt, "short id")
		}
	}
	atBank, err := OrdersAtBank(ctx, pool, strings.ReplaceAll(text, " ", ""))
	for _, o := range atBank {
		m.addNamed(store.AttemptKey{Payer: o.Payer, ID: o.ID, Attempt: o.Attempt}, "bank's reference")
	}
	return m, err
}

// addNamed gives the attempt a number above all of the index.
func (m *textMatcher) addNamed(attempt store.AttemptKey, name string) {
	if key := (store.OrderKey{Payer: attempt.Payer, ID: attempt.ID}); m.namedBy[key] == "" {
		m.namedBy[key] = name
		m.named = append(m.named, search.Entry{AttemptKey: attempt, Number: search.Top - 1 - int64(len(m.named))})
	}
}

func (m *textMatcher) isNamed(e search.Entry) bool {
	return m.namedBy[store.OrderKey{Payer: e.Payer, ID: e.ID}] != ""
}

// attemptsWithID finds the latest attempts of up to a thousand orders that have the text as their short id, or as their
// id: as it was typed, in upper case or in lower case. The index finds any other mix of cases.
func attemptsWithID(ctx context.Context, pool *pgxpool.Pool, text string) ([]store.AttemptKey, error) {
	spellings := []string{text, strings.ToUpper(text), strings.ToLower(text)}
	slices.Sort(spellings)
	return collect(ctx, pool, pgx.RowToStructByPos[store.AttemptKey], `
		-- No index starts with the id, so this hops through the key from one payer to the next.
		with recursive everyone (payer) as (
			select min(payer) from settlement.order_records
			union all
			select (select min(payer) from settlement.order_records where payer > e.payer)
			from everyone e where payer is not null)
		select o.*
		from everyone e,
		unnest(@spellings::text[] || `+store.FullID("e.payer", "upper(@text)")+`) spelling,
		lateral (
			select payer, id, attempt from settlement.order_records
			where (payer, id) = (e.payer, spelling) order by attempt desc limit 1) o
		limit 1000`,
		store.Args{"spellings": slices.Compact(spellings), "text": text})
}

// matched says what the text finds the order by, or "" if it doesn't find it.
func (m *textMatcher) matched(payer string, fields search.Fields) string {
	names := m.query.Match(fields)
	if name := m.namedBy[store.OrderKey{Payer: payer, ID: fields.ID}]; name != "" && !slices.Contains(names, name) {
		names = append([]string{name}, names...)
	}
	return strings.Join(names, ", ")
}

// takesFromIndex decides on the first page. The position of any later one shows what was decided.
func (s *orderSearch) takesFromIndex(ctx context.Context, isFirstPage bool) (bool, error) {
	switch {
	case s.text == nil || s.BatchID != "":
		return false, nil
	case !isFirstPage:
		return s.After.Number != 0, nil
	case s.mayTakeShortlist:
		taken, err := s.takeFirstWithin(ctx, s.shortlists(), maxWalkedForText)
		return !taken, err
	}
	stretch, args := s.walk.stretch(s.After, maxWalkedForText+1)
	var orders int
	err := s.tx.QueryRow(ctx, "select count(*) from "+stretch, args).Scan(&orders)
	return orders > maxWalkedForText, err
}

// runThroughIndex is run for a list that takes its orders from the index.
func (s *orderSearch) runThroughIndex(ctx context.Context) (next *OrderPosition, err error) {
	start := s.After.Number
	if start == 0 {
		start = search.Top
	}
	named := slices.DeleteFunc(slices.Clone(s.text.named), func(e search.Entry) bool { return e.Number >= start })
	if err := s.check(ctx, named, "true"); err != nil {
		return nil, err
	}
	finder, err := search.NewFinder(ctx, s.tx, s.indexScope(s.text.query.Ranges()), start)
	if err != nil {
		return nil, err
	}
	length := firstStretchPerRow * s.Limit
	for lookedAt := 0; len(s.found) <= s.Limit; {
		if finder.Below == 0 {
			return nil, nil
		}
		if finder.Below < start && s.isSpent(lookedAt) {
			return &OrderPosition{Number: finder.Below}, nil
		}
		entries, err := finder.Next(ctx, min(length, maxCheckedAtOnce))
		if err != nil {
			return nil, err
		}
		lookedAt += max(len(entries), leastWorkOfStep)
		length += len(entries)
		entries = slices.DeleteFunc(entries, s.text.isNamed)
		// The queue may still have an order that a segment would have dropped.
		if err := s.check(ctx, entries, "o.withdrawn is distinct from 'PRUNED'"); err != nil {
			return nil, err
		}
	}
	return s.cutToLimit(), nil
}

func (f OrderFilter) indexScope(ranges []search.TermRange) search.Scope {
	return search.Scope{Ranges: ranges, Payers: f.payers(), ReceivedFrom: f.ReceivedFrom, ReceivedTo: f.ReceivedTo}
}

// check adds those of the entries that match the text, and meet the filter and a further condition in SQL.
func (s *orderSearch) check(ctx context.Context, entries []search.Entry, condition string) error {
	if len(entries) == 0 {
		return nil
	}
	conditions := s.allConditions()
	conditions.add(condition, nil)
	args := search.EntryArgs(entries)
	maps.Copy(args, conditions.args)
	rows, _ := s.tx.Query(ctx,
		"select k.n, "+search.FieldColumns+" from "+search.EntriesWithOrders+conditions.where()+" order by k.n", args)
	var n int
	var fields search.Fields
	_, err := pgx.ForEachRow(rows, append([]any{&n}, fields.Targets()...), func() error {
		entry := entries[n-1]
		if matched := s.text.matched(entry.Payer, fields); matched != "" {
			position := OrderPosition{Number: entry.Number}
			s.found = append(s.found, foundOrder{AttemptKey: entry.AttemptKey, position: position, matched: matched})
		}
		return nil
	})
	return err
}

// AmountsIn gives each amount that a search reads the text as, and their currency if the text names one.
func AmountsIn(text string) (decimals []string, currency string) {
	query := search.Parse(text)
	return query.Amounts, query.Currency
}

// SearchBacklog counts the orders that a search has to read one by one. It gives 0 for the few that always wait.
func SearchBacklog(ctx context.Context, pool *pgxpool.Pool) (orders int64, err error) {
	err = postgres.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
		orders, err = search.Backlog(ctx, tx)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("read the backlog of the search index: %w", err)
	}
	if orders <= int64(QuickEffort.Orders) {
		return 0, nil
	}
	return orders, nil
}
