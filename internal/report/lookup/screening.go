package lookup

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// MaxScreeningOrders is the most orders on a page of those that wait for screening, and in one decision about them.
const MaxScreeningOrders = store.OrdersAtOnce

// ScreeningQuery chooses a page of the orders that wait for screening.
type ScreeningQuery struct {
	// Payers is empty for all.
	Payers []string
	// After is the Next of the page before, or empty for the first.
	After string
	Limit int
}

// ScreeningPage is some orders that wait for screening, in order of payer and id.
type ScreeningPage struct {
	Orders []Order `json:"orders" nullable:"false"`
	Next   string  `json:"next,omitempty" doc:"If there are more, pass this as after."`
}

// Unscreened lists the orders that hold_all held, that are still held, and that have not passed screening.
func Unscreened(ctx context.Context, pool *pgxpool.Pool, q ScreeningQuery) (ScreeningPage, error) {
	if q.Limit < 1 || q.Limit > MaxScreeningOrders {
		return ScreeningPage{}, fmt.Errorf("%w: the limit must be 1 to %d", ErrBadQuery, MaxScreeningOrders)
	}
	// A cursor is PAYER/ID in base64, so that it can go into a URL as it is.
	after, err := base64.RawURLEncoding.DecodeString(q.After)
	payer, id, isCursor := strings.Cut(string(after), "/")
	if q.After != "" && (err != nil || !isCursor || !postgres.Storable(string(after))) {
		return ScreeningPage{}, fmt.Errorf("%w: after must be the next of an earlier page", ErrBadQuery)
	}
	// One row beyond the limit shows whether there are more.
	orders, err := describeOrders(ctx, pool, store.UnscreenedOrders+limitClause(q.Limit+1),
		store.Args{"payers": q.Payers, "after_payer": payer, "after_id": id})
	if err != nil {
		return ScreeningPage{}, fmt.Errorf("list the orders that wait for screening: %w", err)
	}
	if len(orders) <= q.Limit {
		return ScreeningPage{Orders: orders}, nil
	}
	last := orders[q.Limit-1]
	next := base64.RawURLEncoding.EncodeToString([]byte(last.Payer + "/" + last.ID))
	return ScreeningPage{Orders: orders[:q.Limit], Next: next}, nil
}
