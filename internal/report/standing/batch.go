package standing

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement"
)

// OfBatch says where a batch stands.
func OfBatch(ctx context.Context, pool *pgxpool.Pool, b lookup.Batch) (Standing, error) {
	schedules, now, err := scheduler.Load(ctx, pool)
	if err != nil {
		return Standing{}, err
	}
	var d delivery
	var breaks []openBreak
	err = postgres.SnapshotTx.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
		if d, err = readDelivery(ctx, tx, b.ID); err != nil {
			return err
		}
		breaks, err = collect[openBreak](ctx, tx, `
			select id, summary from settlement.breaks
			where batch_id = @batch_id and `+store.BreakIsOpen+`
			order by id limit @limit`,
			store.Args{"batch_id": b.ID, "limit": maxBreaks + 1})
		return err
	})
	if err != nil {
		return Standing{}, fmt.Errorf("look up where batch %.60q stands: %w", b.ID, err)
	}
	s := tellBatch(b, d, clock{now: now, zone: schedules[0].Location()})
	if len(breaks) > 0 {
		s.Where += " But a break is open, so some of this is in doubt."
	}
	s.tellBreaks(breaks)
	return s, nil
}

func tellBatch(b lookup.Batch, d delivery, c clock) (s Standing) {
	unanswered := b.OrderCount - b.SettledOrders - b.RejectedOrders
	if unanswered > 0 {
		d.tell(&s, c, "It")
	} else {
		d.tellDeadLetters(&s)
	}
	paid := render.Count(b.SettledOrders, "order", "orders")
	switch {
	case b.Status == settlement.Settled:
		s.Where = "Paid. Every order in it is settled."
	case b.Status == settlement.Rejected:
		s.Where = "Not paid. The bank refused or returned every order in it."
	case b.Status == settlement.PartlyRejected:
		s.Where = fmt.Sprintf("Paid in part. The bank paid %s, and refused or returned %s.",
			paid, render.Number(b.RejectedOrders))
	case unanswered < b.OrderCount:
		const where = "Answered in part. The bank paid %s, refused or returned %s, and has yet to answer for %s."
		s.Where = fmt.Sprintf(where, paid, render.Number(b.RejectedOrders), render.Number(unanswered))
	}
	if b.RejectedOrders > 0 {
		s.then("A rejected order stays unpaid unless somebody requeues or replaces it.")
	}
	return s
}
