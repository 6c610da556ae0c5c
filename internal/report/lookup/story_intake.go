package lookup

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// withIntakeHolds adds an event for each of an order's attempts that intake held. It is no part of selectStory,
// because only Go has the words for the reasons.
func withIntakeHolds(ctx context.Context, pool *pgxpool.Pool, order Order, events []Event) ([]Event, error) {
	scan := func(row pgx.CollectableRow) (Event, error) {
		event := Event{What: "held at intake"}
		var hold settlement.Hold
		err := row.Scan(&event.At, &event.Attempt, &hold.Reasons, &hold.DuplicateOf)
		event.Reason = hold.String()
		return event, err
	}
	held, err := collect(ctx, pool, scan, `
		select received_at, attempt, held_for, coalesce(duplicate_of, '')
		from settlement.order_records
		where (payer, id) = (@payer, @id) and held_for <> 0`,
		store.Args{"payer": order.Payer, "id": order.ID})
	if err != nil {
		return nil, err
	}
	// The sort is stable, so each comes after the "received" that has its time.
	events = append(events, held...)
	slices.SortStableFunc(events, func(a, b Event) int { return a.At.Compare(b.At) })
	return events, nil
}
