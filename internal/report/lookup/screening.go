package lookup

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/store"
)

// MaxScreeningOrders is the most orders on a page of those that wait for screening, and in one decision about them.
const MaxScreeningOrders = store.OrdersAtOnce

// ScreeningQuery chooses a page of the orders that wait for screening.
type ScreeningQuery struct {
	// Payers is empty for all.
	Payers []string
	// Cursor is the Next of the page before.
	Cursor string
	Limit  int
}

// ScreeningPage is some orders that wait for screening, in order of payer and id.
type ScreeningPage struct {
	Orders []Order `json:"orders" nullable:"false"`
	Next   string  `json:"next,omitempty" doc:"The cursor of the next page, if there is one."`
}

// Unscreened lists the orders that hold_all held, that are still held, and that have not passed screening.
func Unscreened(ctx context.Context, pool *pgxpool.Pool, q ScreeningQuery) (ScreeningPage, error) {
	if q.Limit < 1 || q.Limit > MaxScreeningOrders {
		return ScreeningPage{}, fmt.Errorf("%w: the limit must be 1 to %d", ErrBadQuery, MaxScreeningOrders)
	}
	list := cursor.For[OrderPosition]("screening")
	after, err := readCursor(list, q.Cursor)
	if err != nil {
		return ScreeningPage{}, err
	}
	// One row beyond the limit shows whether there are more.
	orders, err := describeOrders(ctx, pool, store.UnscreenedOrders+limitClause(q.Limit+1),
		store.Args{"payers": q.Payers, "after_payer": after.Payer, "after_id": after.ID})
	if err != nil {
		return ScreeningPage{}, fmt.Errorf("list the orders that wait for screening: %w", err)
	}
	if len(orders) <= q.Limit {
		return ScreeningPage{Orders: orders}, nil
	}
	return ScreeningPage{Orders: orders[:q.Limit], Next: list.After(positionByID(orders[q.Limit-1]))}, nil
}
