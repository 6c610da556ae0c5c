package lookup

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement"
)

// TodaysOrdersQuery chooses a page of those of today's orders that have one status and one currency. The pending and
// the held are all today's, so ListOrders lists those.
type TodaysOrdersQuery struct {
	Status   settlement.Status
	Currency string
	// Cursor is the Next of the page before.
	Cursor string
	Limit  int
}

// todayPosition is a place in such a list. Group is a batch's id or a payer.
type todayPosition struct {
	Group   string    `json:"g"`
	ReadyAt time.Time `json:"r"`
	Seq     int64     `json:"q"`
}

type todaysOrder struct {
	store.AttemptKey
	todayPosition
}

// TodaysOrders lists them.
func TodaysOrders(ctx context.Context, pool *pgxpool.Pool, q TodaysOrdersQuery) (page OrderPage, err error) {
	if err := checkLimit(q.Limit); err != nil {
		return page, err
	}
	// One row beyond the limit shows whether there is a next page.
	query, known := selectTodaysOrders(q.Status, q.Limit+1)
	if !known {
		return page, fmt.Errorf("%w: the status must be batched, published, consumed, settled, rejected or cancelled",
			ErrBadQuery)
	}
	list := cursor.For[todayPosition]("today's orders", q.Status, q.Currency)
	after, err := readCursor(list, q.Cursor)
	if err != nil {
		return page, err
	}
	schedules, now, err := scheduler.Load(ctx, pool)
	if err != nil {
		return page, err
	}
	args := store.Args{
		"from": startOfDay(schedules, now), "currency": q.Currency,
		"after_group": after.Group, "after_at": after.ReadyAt, "after_seq": after.Seq,
	}
	err = listingTx.InTx(ctx, pool, func(tx pgx.Tx) error {
		found, err := findTodaysOrders(ctx, tx, query, args)
		if err != nil {
			return err
		}
		if len(found) > q.Limit {
			found = found[:q.Limit]
			page.More, page.Next = true, list.After(found[q.Limit-1].todayPosition)
		}
		page.Orders, err = describeTodaysOrders(ctx, tx, found)
		return err
	})
	if err != nil {
		return OrderPage{}, fmt.Errorf("list today's orders: %w", err)
	}
	return page, nil
}

func findTodaysOrders(ctx context.Context, db postgres.DB, query string, args store.Args) ([]todaysOrder, error) {
	rows, _ := db.Query(ctx, query, args)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (o todaysOrder, err error) {
		err = row.Scan(&o.Payer, &o.ID, &o.Attempt, &o.Group, &o.ReadyAt, &o.Seq)
		inUTC(&o.ReadyAt)
		return o, err
	})
}

func describeTodaysOrders(ctx context.Context, db postgres.DB, found []todaysOrder) ([]Order, error) {
	var payers, ids []string
	var attempts []int
	for _, o := range found {
		payers, ids, attempts = append(payers, o.Payer), append(ids, o.ID), append(attempts, o.Attempt)
	}
	rows, _ := db.Query(ctx, selectDescribed(`
		select o.* from unnest(@payers::text[], @ids::text[], @attempts::int[]) k (payer, id, attempt),
		lateral (
			select * from settlement.order_records where (payer, id, attempt) = (k.payer, k.id, k.attempt) limit 1) o`),
		store.Args{"payers": payers, "ids": ids, "attempts": attempts})
	return pgx.CollectRows(rows, scanOrder)
}

// selectTodaysOrders gives a query for the fields of todaysOrder.
func selectTodaysOrders(status settlement.Status, limit int) (query string, known bool) {
	switch status {
	case settlement.Batched, settlement.Published, settlement.Consumed:
		// An outcome that was taken back has the status BATCHED.
		unanswered := "coalesce(" + outcomeOfOrder + ", '') not in ('SETTLED', 'REJECTED')"
		return selectInTodaysBatches("s.status = '"+string(status)+"'", unanswered, limit), true
	case settlement.Settled:
		return selectInTodaysBatches("s.settled_orders > 0", hasStatus[settlement.Settled], limit), true
	case settlement.Rejected:
		isTodays := "(" + staysRejected + " or " + batchOfOrder + " in (select id from " + todaysBatches + "))"
		rejected := isLatestAttempt + " and " + hasStatus[settlement.Rejected] + " and " + isTodays
		return selectByPayer(onceRejected, rejected, limit), true
	case settlement.Cancelled:
		return selectByPayer(cancelledToday, "true", limit), true
	default:
		return "", false
	}
}

// selectInTodaysBatches goes through the batches "s" that meet one condition, for the orders "o" that meet another.
// The batches come sorted, so PostgreSQL sorts only within each, and stops when the page is full.
func selectInTodaysBatches(ofBatch, ofOrder string, limit int) string {
	return `
		select o.payer, o.id, o.attempt, s.id, o.ready_at, o.seq
		from (select s.id from ` + todaysBatches + ` where ` + ofBatch + ` and s.id >= @after_group order by s.id) s,
		lateral (select * from settlement.batch_records where id = s.id and currency = @currency limit 1) l,
		lateral (
			select * from settlement.order_records o
			where ` + inLaneAfter("l.id = @after_group") + ` and (o.ready_at, o.seq) <= (l.through_at, l.through_seq)
			  and ` + ofOrder + ` and ` + isLatestAttempt + `
			order by o.ready_at, o.seq` + limitClause(limit) + `) o
		order by s.id, o.ready_at, o.seq` + limitClause(limit)
}

// selectByPayer sorts the few orders "o" that meet a condition.
func selectByPayer(orders, condition string, limit int) string {
	return `
		select o.payer, o.id, o.attempt, o.payer, o.ready_at, o.seq
		from ` + orders + `
		where o.currency = @currency and (o.payer, o.ready_at, o.seq) > (@after_group, @after_at, @after_seq)
		  and ` + condition + `
		order by o.payer, o.ready_at, o.seq` + limitClause(limit)
}
