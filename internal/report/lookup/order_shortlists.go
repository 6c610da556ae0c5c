package lookup

import (
	"context"
	"maps"
	"slices"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/store/search"
	"example.com/settlebatch/settlement"
)

// A walk by id would pass the whole book to find its few held orders. Another index has just those, though in no useful
// order. So where such a shortlist is short enough, each page sorts it and walks that instead.

// maxShortlist is the most rows that are worth sorting for each page.
const maxShortlist = 250_000

// The search index is slower to read than another. A step of it reads up to 64 blocks of keys.
const (
	maxShortlistFromIndex = 10_000
	maxStepsForShortlist  = 100
)

// shortlist is a query for the payers and ids of all the orders that a filter can find, and maybe of others.
type shortlist struct {
	sql  string
	args store.Args
}

// takeShortlist lets a walk by id go on through a shortlist, if the filter has one that is short enough.
func (s *orderSearch) takeShortlist(ctx context.Context) error {
	s.mayTakeShortlist = false
	fromIndex, err := s.shortlistsFromIndex(ctx)
	if err != nil {
		return err
	}
	_, err = s.takeFirstWithin(ctx, append(fromIndex, s.shortlists()...), maxShortlist)
	return err
}

// takeFirstWithin takes the first of the shortlists that has at most so many rows.
func (s *orderSearch) takeFirstWithin(ctx context.Context, lists []shortlist, most int) (taken bool, err error) {
	for _, list := range lists {
		var rows int
		count := "select count(*) from (" + list.sql + limitClause(most+1) + ") listed"
		if err := s.tx.QueryRow(ctx, count, list.args).Scan(&rows); err != nil {
			return false, err
		}
		if rows <= most {
			s.walk, s.mayTakeShortlist = walkShortlist(list, s.payers()), false
			return true, nil
		}
	}
	return false, nil
}

// shortlistsFromIndex asks the search index for the filter's reference, account, payee or amount. It gives one
// shortlist, or none if too many orders have that value or wait to be indexed.
func (s *orderSearch) shortlistsFromIndex(ctx context.Context) ([]shortlist, error) {
	terms, hasTerms, err := s.rangeOfExactValue(ctx)
	if err != nil || !hasTerms {
		return nil, err
	}
	finder, err := search.NewFinder(ctx, s.tx, s.indexScope([]search.TermRange{terms}), search.Top)
	if err != nil {
		return nil, err
	}
	var payers, ids []string
	for steps := 0; finder.Below > 0; steps++ {
		if len(ids) > maxShortlistFromIndex || steps > maxStepsForShortlist {
			return nil, nil
		}
		entries, err := finder.Next(ctx, maxShortlistFromIndex)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			payers, ids = append(payers, entry.Payer), append(ids, entry.ID)
		}
	}
	return []shortlist{{
		sql:  "select * from unnest(@proposed_payers::text[], @proposed_ids::text[]) k (payer, id)",
		args: store.Args{"proposed_payers": payers, "proposed_ids": ids},
	}}, nil
}

// rangeOfExactValue takes the filter's value that is likely to be the rarest.
func (s *orderSearch) rangeOfExactValue(ctx context.Context) (terms search.TermRange, ok bool, err error) {
	if terms, ok := search.TextRange(s.Reference); ok {
		return terms, true, nil
	}
	if terms, ok := search.AccountRange(s.Account); ok {
		return terms, true, nil
	}
	if terms, ok := search.TextRange(s.Payee); ok {
		return terms, true, nil
	}
	if s.MinAmount == "" || s.MinAmount != s.MaxAmount {
		return terms, false, nil
	}
	// A pruned order is still listed by its amount, which the index no longer has.
	err = s.tx.QueryRow(ctx, "select not exists (select from settlement.batch_states where pruned_at is not null)").
		Scan(&ok)
	return search.AmountRange(s.MinAmount, s.Currency), ok, err
}

// shortlists gives those that other indexes can supply, starting with what is likely to be the shortest.
func (f OrderFilter) shortlists() (lists []shortlist) {
	const (
		ofOrders  = "select o.payer, o.id from settlement.order_records o where "
		inBatches = `, lateral (select payer, id from settlement.orders_in(b) offset 0) o`
	)
	add := func(applies bool, sql string, args store.Args) {
		if applies {
			lists = append(lists, shortlist{sql: sql, args: args})
		}
	}
	add(len(f.Listed) > 0, "select * from "+listedOrders, f.listedArgs())
	add(f.Run != 0, ofOrders+isStoredByRun, store.Args{"run": f.Run})
	add(f.Status == settlement.Held || f.Status == settlement.Cancelled, ofOrders+hasStatus[f.Status], store.Args{})
	add(slices.Contains(unansweredStatuses, f.Status), `
		select o.* from settlement.batch_states s join settlement.batch_records b using (id)`+inBatches+`
		where `+batchStatuses[f.Status], store.Args{})
	add(f.BusinessDate != "", `
		select o.* from settlement.windows w join settlement.batch_records b on b.window_id = w.id`+inBatches+`
		where w.business_date = @business_date::text::date`, store.Args{"business_date": f.BusinessDate})
	add(f.ReceivedFrom != "" || f.ReceivedTo != "", ofOrders+`
		o.received_at > coalesce(nullif(@first_day, '')::date - 1, '-infinity')::timestamp at time zone 'UTC'
		and o.received_at < coalesce(nullif(@last_day, '')::date + 2, 'infinity')::timestamp at time zone 'UTC'`,
		store.Args{"first_day": f.ReceivedFrom, "last_day": f.ReceivedTo})
	return lists
}

// walkShortlist is walkByID for the orders on a shortlist. Their positions are the same.
func walkShortlist(list shortlist, payers []string) orderWalk {
	stretch := func(after OrderPosition, length int) (string, store.Args) {
		args := store.Args{"walked": payers, "after_payer": after.Payer, "after_id": after.ID}
		maps.Copy(args, list.args)
		return `(
			select distinct * from (
				select payer collate "C", id collate "C" from (` + list.sql + ` offset 0) listed
				where (payer collate "C", id collate "C") > (@after_payer, @after_id)
				  and (coalesce(cardinality(@walked::text[]), 0) = 0 or payer = any (@walked))) later
			order by payer, id` + limitClause(length) + `) k
			left join lateral (
				select * from settlement.order_records
				where (payer, id) = (k.payer, k.id) order by attempt desc limit 1) o on true`, args
	}
	return orderWalk{stretch: stretch, keeps: "o.id is not null", key: "k.payer, k.id", fields: fieldsByID}
}
