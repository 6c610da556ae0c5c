package lookup

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/store/search"
)

// A list of orders has no index of its own, since each one slows intake down. It walks an index that the book has
// anyway, a stretch at a time, and keeps the orders that match. order_walks.go has the walks, and order_text.go the way
// through the search index.

// OrderListQuery chooses a page of orders.
type OrderListQuery struct {
	OrderFilter
	// After is the Next of the page before, or zero.
	After  OrderPosition
	Limit  int
	Effort Effort
}

// Effort says when a search may give up on filling its page: once it has looked at so many orders and for so long.
type Effort struct {
	Orders int
	Time   time.Duration
}

var (
	// UsualEffort is that of the commands and the API.
	UsualEffort = Effort{Orders: 50_000, Time: 2 * time.Second}
	// QuickEffort is for a person who waits for a page, and for any search by a text.
	QuickEffort = Effort{Orders: 10_000, Time: 500 * time.Millisecond}
)

// OrderList is a page of orders. Next is nil on the last.
type OrderList struct {
	Orders []Order
	Next   *OrderPosition
}

// OrderPage is an OrderList as the front ends show it.
type OrderPage struct {
	Orders []Order `json:"orders" nullable:"false"`
	More   bool    `json:"more" doc:"There is a next."`
	Next   string  `json:"next,omitempty" doc:"The cursor of the next page. Even an empty page may have one."`
}

// listingTx shows each order as it was when it matched. Its planner settings are those of postgres.DefaultTx, but for
// bitmap scans, without which the index of the days of intake can't be read.
const listingTx = postgres.SnapshotTx + `;
	set local statement_timeout = '20s';
	set local enable_seqscan = off;
	set local enable_sort = off`

// ListOrders lists the latest attempt of each order that matches, or the attempts in a batch. The page is shorter than
// the limit only if it is the last, or if the effort is spent.
func ListOrders(ctx context.Context, pool *pgxpool.Pool, q OrderListQuery) (list OrderList, err error) {
	if err := checkLimit(q.Limit); err != nil {
		return OrderList{}, err
	}
	began := time.Now()
	text, err := newTextMatcher(ctx, pool, q.Text)
	if err != nil {
		return OrderList{}, err
	}
	err = listingTx.InTx(ctx, pool, func(tx pgx.Tx) error {
		s := orderSearch{OrderListQuery: q, tx: tx, text: text, began: began}
		list, err = s.page(ctx)
		return err
	})
	if err != nil {
		return OrderList{}, fmt.Errorf("list the orders: %w", err)
	}
	return list, nil
}

// EachListedOrder calls use with every order of a list in turn, as all of them stood at one moment.
func EachListedOrder(ctx context.Context, pool *pgxpool.Pool, f OrderFilter, use func(Order) error) error {
	const ordersAtOnce = 10_000
	text, err := newTextMatcher(ctx, pool, f.Text)
	if err != nil {
		return err
	}
	return listingTx.InTx(ctx, pool, func(tx pgx.Tx) error {
		for next := new(OrderPosition); next != nil; {
			query := OrderListQuery{OrderFilter: f, After: *next, Limit: ordersAtOnce, Effort: UsualEffort}
			s := orderSearch{OrderListQuery: query, tx: tx, text: text, began: time.Now()}
			list, err := s.page(ctx)
			if err != nil {
				return fmt.Errorf("list the orders: %w", err)
			}
			for _, order := range list.Orders {
				if err := use(order); err != nil {
					return err
				}
			}
			next = list.Next
		}
		return nil
	})
}

// FirstListedKeys gives the keys of up to limit orders of a list, as all of them stood at one moment. It is quicker
// than EachListedOrder, since it describes no order and looks no further than it must.
func FirstListedKeys(
	ctx context.Context, pool *pgxpool.Pool, f OrderFilter, limit int,
) (keys []store.OrderKey, err error) {
	text, err := newTextMatcher(ctx, pool, f.Text)
	if err != nil {
		return nil, err
	}
	err = listingTx.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
		for next := new(OrderPosition); next != nil && len(keys) < limit; {
			query := OrderListQuery{OrderFilter: f, After: *next, Limit: limit - len(keys), Effort: UsualEffort}
			s := orderSearch{OrderListQuery: query, tx: tx, text: text, began: time.Now()}
			if next, err = s.find(ctx); err != nil {
				return fmt.Errorf("list the orders: %w", err)
			}
			for _, order := range s.found {
				keys = append(keys, store.OrderKey{Payer: order.Payer, ID: order.ID})
			}
		}
		return nil
	})
	return keys, err
}

// orderSearch fills one page. Its After moves on with each stretch.
type orderSearch struct {
	OrderListQuery
	tx    pgx.Tx
	began time.Time
	walk  orderWalk
	found []foundOrder
	// text is nil unless the filter has a Text.
	text *textMatcher
	// mayTakeShortlist is true of a walk by id, until it has asked for one. It might otherwise pass the whole book.
	mayTakeShortlist bool
}

type foundOrder struct {
	store.AttemptKey
	position OrderPosition
	matched  string
}

// The first stretch has two orders for each row of the page. Each later one is longer, up to Effort.Orders. If the page
// isn't full after forty orders for each row, and fewer than one in two hundred has matched, matches are rare. It then
// pays to ask whether there is a shortlist.
const (
	firstStretchPerRow = 2
	stretchGrowth      = 4
	rareBeyondPerRow   = 40
	rareBeyondPerMatch = 200
)

func (s *orderSearch) page(ctx context.Context) (list OrderList, err error) {
	if list.Next, err = s.find(ctx); err != nil {
		return list, err
	}
	list.Orders, err = s.describeFound(ctx)
	return list, err
}

// find fills in found, and gives the position that the next page follows, or nil if there is none.
func (s *orderSearch) find(ctx context.Context) (next *OrderPosition, err error) {
	isFirstPage := s.After == OrderPosition{}
	if err := s.chooseWalk(ctx); err != nil {
		return nil, err
	}
	fromIndex, err := s.takesFromIndex(ctx, isFirstPage)
	if err != nil {
		return nil, err
	}
	if fromIndex {
		return s.runThroughIndex(ctx)
	}
	return s.run(ctx)
}

func (s *orderSearch) isSpent(lookedAt int) bool {
	return lookedAt >= s.Effort.Orders && time.Since(s.began) >= s.Effort.Time
}

// cutToLimit drops what was found beyond the page, and gives the position of its last order.
func (s *orderSearch) cutToLimit() *OrderPosition {
	s.found = s.found[:s.Limit]
	return &s.found[s.Limit-1].position
}

// run gives the position that the next page follows, or nil if there is none.
func (s *orderSearch) run(ctx context.Context) (next *OrderPosition, err error) {
	length := min(firstStretchPerRow*s.Limit, s.Effort.Orders)
	for lookedAt := 0; !s.isSpent(lookedAt); {
		if err := s.searchStretch(ctx, length); err != nil {
			return nil, err
		}
		if len(s.found) > s.Limit {
			return s.cutToLimit(), nil
		}
		if atEnd, err := s.passStretch(ctx, length); err != nil || atEnd {
			return nil, err
		}
		lookedAt += length
		areRare := lookedAt >= max(min(rareBeyondPerRow*s.Limit, s.Effort.Orders), rareBeyondPerMatch*len(s.found))
		if s.mayTakeShortlist && areRare {
			if err := s.takeShortlist(ctx); err != nil {
				return nil, err
			}
		}
		length = min(stretchGrowth*length, s.Effort.Orders)
	}
	return &s.After, nil
}

// allConditions are SQL about an order "o". They are the whole filter but for its Text.
func (f OrderFilter) allConditions() *filter {
	conditions := f.conditions()
	if len(f.Listed) > 0 {
		conditions.add("(o.payer, o.id) in (select * from "+listedOrders+")", f.listedArgs())
	}
	return conditions
}

// searchStretch adds the matches among the next so many orders. One beyond the limit shows whether there are more.
func (s *orderSearch) searchStretch(ctx context.Context, length int) error {
	conditions := s.allConditions()
	conditions.add(s.walk.keeps, nil)
	stretch, args := s.walk.stretch(s.After, length)
	maps.Copy(args, conditions.args)
	limit := limitClause(s.Limit + 1 - len(s.found))
	if s.text != nil { // SQL doesn't know which of its rows the text matches.
		limit = ""
	}
	rows, _ := s.tx.Query(ctx, "select o.payer, o.attempt, "+search.FieldColumns+", "+s.walk.key+" from "+stretch+
		conditions.where()+s.walk.orderBy()+limit, args)
	one := foundOrder{position: s.After}
	var fields search.Fields
	targets := slices.Concat([]any{&one.Payer, &one.Attempt}, fields.Targets(), s.walk.fields(&one.position))
	_, err := pgx.ForEachRow(rows, targets, func() error {
		one.ID = fields.ID
		inUTC(&one.position.ReadyAt)
		if s.text != nil {
			one.matched = s.text.matched(one.Payer, fields)
		}
		if s.text == nil || one.matched != "" {
			s.found = append(s.found, one)
		}
		return nil
	})
	return err
}

// passStretch moves on past the next so many orders, unless there are fewer.
func (s *orderSearch) passStretch(ctx context.Context, length int) (atEnd bool, err error) {
	stretch, args := s.walk.stretch(s.After, length)
	last := fmt.Sprintf("select %s from %s%s offset %d limit 1", s.walk.key, stretch, s.walk.orderBy(), length-1)
	rows, _ := s.tx.Query(ctx, last, args)
	tag, err := pgx.ForEachRow(rows, s.walk.fields(&s.After), func() error { return nil })
	inUTC(&s.After.ReadyAt)
	return tag.RowsAffected() == 0, err
}

func (s *orderSearch) describeFound(ctx context.Context) ([]Order, error) {
	var payers, ids []string
	var attempts []int
	for _, o := range s.found {
		payers, ids, attempts = append(payers, o.Payer), append(ids, o.ID), append(attempts, o.Attempt)
	}
	rows, _ := s.tx.Query(ctx, selectDescribed(`
		select o.* from unnest(@payers::text[], @ids::text[], @attempts::int[]) k (payer, id, attempt),
		lateral (
			select * from settlement.order_records where (payer, id, attempt) = (k.payer, k.id, k.attempt) limit 1) o`),
		store.Args{"payers": payers, "ids": ids, "attempts": attempts})
	orders, err := pgx.CollectRows(rows, scanOrder)
	for i := range orders {
		orders[i].Matched = s.found[i].matched
	}
	return orders, err
}
