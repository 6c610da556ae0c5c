package lookup

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/store"
)

// CoveredOrder is an order that a request for approval covers, as it stands now.
type CoveredOrder struct {
	Position int64 `json:"position" doc:"Its place in the request, from 1."`
	Order
	SentBy     string `json:"sent_by,omitempty" doc:"Who sent it or its run, if that is known."`
	ScreenedBy string `json:"screened_by,omitempty" doc:"The screening service that passed it, if one did."`
	HeldWhy    string `json:"held_because,omitempty" doc:"Why intake or a person held it, in words."`
}

// CoveredOrderPage is some of a request's orders.
type CoveredOrderPage struct {
	Orders []CoveredOrder `json:"orders" nullable:"false"`
	Next   string         `json:"next,omitempty" doc:"The cursor of the next page, if there is one."`
}

// coverage is what a request knows of an order beside the order itself.
type coverage struct {
	store.AttemptKey
	Position                 int64
	IsLast                   bool
	SentBy, ScreenedBy, Hold string
}

// onCoveredPage is SQL for the rows "c" of one page of the request "r".
const onCoveredPage = `
	settlement.approval_requests r,
	lateral (
		select * from settlement.approval_orders where request = r.number and position > @after::bigint
		order by position limit @limit) c`

// CoveredOrders gives the orders of a request that come after a position.
func CoveredOrders(
	ctx context.Context, pool *pgxpool.Pool, requestID string, after int64, limit int,
) (page []CoveredOrder, more bool, err error) {
	args := store.Args{"id": requestID, "after": after, "limit": limit}
	orders, err := describeOrders(ctx, pool, `
		select o.* from `+onCoveredPage+`,
		lateral (
			select * from settlement.order_records where (payer, id, attempt) = (c.payer, c.id, c.attempt) limit 1) o
		where r.id = @id`, args)
	if err != nil {
		return nil, false, fmt.Errorf("read the request's orders: %w", err)
	}
	byKey := map[store.AttemptKey]Order{}
	for _, o := range orders {
		byKey[store.AttemptKey{Payer: o.Payer, ID: o.ID, Attempt: o.Attempt}] = o
	}
	covered, err := collect(ctx, pool, pgx.RowToStructByPos[coverage], selectCoverage, args)
	if err != nil {
		return nil, false, fmt.Errorf("read who sent the request's orders: %w", err)
	}

	page = []CoveredOrder{}
	for _, c := range covered {
		order, found := byKey[c.AttemptKey]
		if !found {
			// Taking back after a restore has given the attempt another number.
			order.Payer, order.ID, order.Attempt = c.Payer, c.ID, c.Attempt
		}
		page = append(page, CoveredOrder{
			Position:   c.Position,
			Order:      order,
			SentBy:     c.SentBy,
			ScreenedBy: c.ScreenedBy,
			HeldWhy:    whyHeld(order, c.Hold),
		})
		more = !c.IsLast
	}
	return page, more, nil
}

var selectCoverage = `
	select c.payer, c.id, c.attempt, c.position, c.position = r.order_count,
	       coalesce((select actor from settlement.runs where number = c.run), c.sender, ''),
	       coalesce((
	           select ` + store.ScreenedBy + ` from settlement.order_records o
	           where (o.payer, o.id, o.attempt) = (c.payer, c.id, c.attempt)), ''),
	       -- The latest hold by a person, of this order or of many, unless a release came before the request.
	       coalesce((
	           select case when action like '%.hold' then actor || ' held it: ' || reason end
	           from (
	               select * from settlement.audit
	               where subject = 'order:' || c.payer || '/' || c.id collate "default"
	               union all
	               select entry.* from settlement.audit_orders changed,
	               lateral (select * from settlement.audit where id = changed.audit_id limit 1) entry
	               where (changed.payer, changed.id) = (c.payer, c.id)) entries
	           where action in ('order.hold', 'orders.hold', 'order.release', 'orders.release') and at <= r.asked_at
	           order by id desc limit 1), '')
	from ` + onCoveredPage + `
	where r.id = @id
	order by c.position`

func whyHeld(o Order, byPerson string) string {
	switch {
	case o.HeldAtIntake == nil:
		return byPerson
	case byPerson == "":
		return o.HeldAtIntake.Why
	default:
		return o.HeldAtIntake.Why + "; later " + byPerson
	}
}
