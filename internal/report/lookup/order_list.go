package lookup

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// A list of orders has no index of its own, since each one slows intake down. It walks an index that the book has
// anyway, a stretch at a time, and keeps the orders that match. order_walks.go has the walks.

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

// UsualEffort is that of every front end.
var UsualEffort = Effort{Orders: 50_000, Time: 2 * time.Second}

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
	err = listingTx.InTx(ctx, pool, func(tx pgx.Tx) error {
		s := orderSearch{OrderListQuery: q, tx: tx, began: time.Now()}
		if list.Next, err = s.run(ctx); err != nil {
			return err
		}
		list.Orders, err = s.describeFound(ctx)
		return err
	})
	if err != nil {
		return OrderList{}, fmt.Errorf("list the orders: %w", err)
	}
	return list, nil
}

// orderSearch fills one page. Its After moves on with each stretch.
type orderSearch struct {
	OrderListQuery
	tx    pgx.Tx
	began time.Time
	walk  orderWalk
	found []foundOrder
	// mayTakeShortlist is true of a walk by id, until it has asked for one. It might otherwise pass the whole book.
	mayTakeShortlist bool
}

type foundOrder struct {
	store.AttemptKey
	position OrderPosition
}

// The first stretch has two orders for each row of the page. Each later one is longer, up to Effort.Orders. If the page
// isn't full after forty orders for each row, matches are rare, and it pays to ask whether there is a shortlist.
const (
	firstStretchPerRow = 2
	stretchGrowth      = 4
	rareBeyondPerRow   = 40
)

// run gives the position that the next page follows, or nil if there is none.
func (s *orderSearch) run(ctx context.Context) (next *OrderPosition, err error) {
	if err := s.chooseWalk(ctx); err != nil {
		return nil, err
	}
	length := min(firstStretchPerRow*s.Limit, s.Effort.Orders)
	for lookedAt := 0; lookedAt < s.Effort.Orders || time.Since(s.began) < s.Effort.Time; {
		if err := s.searchStretch(ctx, length); err != nil {
			return nil, err
		}
		if len(s.found) > s.Limit {
			s.found = s.found[:s.Limit]
			return &s.found[s.Limit-1].position, nil
		}
		if atEnd, err := s.passStretch(ctx, length); err != nil || atEnd {
			return nil, err
		}
		lookedAt += length
		if s.mayTakeShortlist && lookedAt >= min(rareBeyondPerRow*s.Limit, s.Effort.Orders) {
			if err := s.takeShortlist(ctx); err != nil {
				return nil, err
			}
		}
		length = min(stretchGrowth*length, s.Effort.Orders)
	}
	return &s.After, nil
}

// searchStretch adds the matches among the next so many orders. One beyond the limit shows whether there are more.
func (s *orderSearch) searchStretch(ctx context.Context, length int) error {
	conditions := s.conditions()
	conditions.add(s.walk.keeps, nil)
	if len(s.Listed) > 0 {
		conditions.add("(o.payer, o.id) in (select * from "+listedOrders+")", s.listedArgs())
	}
	stretch, args := s.walk.stretch(s.After, length)
	maps.Copy(args, conditions.args)
	rows, _ := s.tx.Query(ctx, "select o.payer, o.id, o.attempt, "+s.walk.key+" from "+stretch+conditions.where()+
		s.walk.orderBy()+limitClause(s.Limit+1-len(s.found)), args)
	one := foundOrder{position: s.After}
	fields := append([]any{&one.Payer, &one.ID, &one.Attempt}, s.walk.fields(&one.position)...)
	_, err := pgx.ForEachRow(rows, fields, func() error {
		inUTC(&one.position.ReadyAt)
		s.found = append(s.found, one)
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
	return pgx.CollectRows(rows, scanOrder)
}
