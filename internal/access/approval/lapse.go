package approval

import (
	"context"
	"fmt"
	"math"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// EndLapsed ends the requests that are too old, or whose keys or orders have changed. It can't judge their facts.
// With an id it looks only at that request.
//
// It leaves alone one that is locked. That one is being decided, which for a large run takes a while. Somebody
// waits for the answer, so the slow comparison of the largest requests is left to RecheckLargest, and to approving.
func EndLapsed(ctx context.Context, pool *pgxpool.Pool, id string) error {
	err := postgres.InTx(ctx, pool, func(tx pgx.Tx) error { return endPlainlyLapsed(ctx, tx, id) })
	if err == nil {
		err = recheckHistories(ctx, pool, id, mostToRecheckAtOnce)
	}
	if err != nil {
		return fmt.Errorf("end the requests for approval that no longer apply: %w", err)
	}
	return nil
}

// mostToRecheckAtOnce is the most orders of one request that EndLapsed compares with the book.
const mostToRecheckAtOnce = 2 * fewOrders

// RecheckLargest ends the requests that EndLapsed has left, if their orders have changed.
func RecheckLargest(ctx context.Context, pool *pgxpool.Pool) error {
	if err := recheckHistories(ctx, pool, "", math.MaxInt64); err != nil {
		return fmt.Errorf("compare the largest requests for approval with the book: %w", err)
	}
	return nil
}

// endPlainlyLapsed goes by settlement.why_lapsed, which is quick. It writes nothing unless a request has lapsed.
func endPlainlyLapsed(ctx context.Context, tx pgx.Tx, id string) error {
	type lapse struct {
		Number int64
		Why    string
	}
	rows, _ := tx.Query(ctx, `
		select number, why from settlement.approval_requests r, settlement.why_lapsed(r) why
		where status = 'WAITING' and @id in ('', id) and why is not null`,
		store.Args{"id": id})
	lapses, err := pgx.CollectRows(rows, pgx.RowToStructByPos[lapse])
	if err != nil {
		return err
	}
	for _, l := range lapses {
		if err := lapseWhere(ctx, tx, l.Why, unlessLocked, store.Args{"number": l.Number}); err != nil {
			return err
		}
	}
	return nil
}

// unlessLocked is SQL for the waiting request with the @number, unless another transaction has it.
const unlessLocked = `number = (
	select number from settlement.approval_requests where number = @number and status = 'WAITING'
	for update skip locked)`

// staleCheck is a request whose orders have not been compared with the book since something happened.
type staleCheck struct {
	Number, OrderCount int64
	ID                 string
	// Entries counts what has happened since the request was made.
	Entries int64
}

// recheckHistories looks at every order of the large requests whose orders the bank has seen, such as the requeue of
// a whole file. Those can change with no event of their own. Looking is slow, so it is done once after each action that
// could have changed one. Such actions are counted, since audit entries don't commit in the order of their ids.
func recheckHistories(ctx context.Context, pool *pgxpool.Pool, id string, mostOrders int64) error {
	rows, _ := pool.Query(ctx, `
		select number, order_count, id, entries
		from settlement.approval_requests r,
		lateral (`+store.CountHistoryChangesAfter("r.last_entry")+`) since (entries)
		where status = 'WAITING' and @id in ('', id) and order_count > @few and order_count <= @most
		  and entries <> checked_entries
		  and exists (select from settlement.approval_orders where request = r.number and has_history)`,
		store.Args{"id": id, "few": fewOrders, "most": mostOrders})
	stale, err := pgx.CollectRows(rows, pgx.RowToStructByPos[staleCheck])
	if err != nil {
		return err
	}
	for _, request := range stale {
		why, err := findChangedOrder(ctx, pool, request.Number, request.OrderCount)
		if err != nil {
			return err
		}
		if err := request.note(ctx, pool, why); err != nil {
			return err
		}
	}
	return nil
}

// fewOrders is the most for which settlement.why_lapsed looks at every order.
const fewOrders = 1000

// note stores what the check found: why the request has lapsed, or else that it has been made.
func (c staleCheck) note(ctx context.Context, db postgres.DB, why string) error {
	if why != "" {
		return lapseWhere(ctx, db, why, unlessLocked, store.Args{"number": c.Number})
	}
	_, err := db.Exec(ctx, "update settlement.approval_requests set checked_entries = @entries where "+unlessLocked,
		store.Args{"number": c.Number, "entries": c.Entries})
	return err
}
