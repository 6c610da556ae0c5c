package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// These statements ask the controls about new orders. Migration 00022 has the functions that they call, and says why
// there are two steps.

// QueueBeginIntake reads whether the transaction must take both steps for each order that it stores. It tells the
// database that the transaction will, so the trigger for the first release leaves its orders alone.
func QueueBeginIntake(batch *pgx.Batch, mustCheck *bool) {
	batch.Queue("select settlement.begin_intake()").QueryRow(scanInto(mustCheck))
}

// TakeTurns waits for the turn of each of the payers that has a control with a memory, and keeps it until the
// transaction ends. It fails with postgres.LockNotAvailable if one other transaction keeps it waiting for longer than
// wait. Zero stands for the transaction's own lock timeout.
func TakeTurns(ctx context.Context, tx pgx.Tx, payers []string, wait time.Duration) error {
	_, err := tx.Exec(ctx, "select settlement.take_turns(@payers, @wait)",
		Args{"payers": payers, "wait": wait.Milliseconds()})
	return err
}

// controlKeys are what the first step finds out about an order, for the second.
type controlKeys struct {
	account, payee, payment int64
	// knownAt is when its payee was last known at its account.
	knownAt pgtype.Timestamptz
}

// ExamineOrders is the first step, for orders that are about to be stored. It adds to each Hold the reasons that no
// concurrent order can change. It only reads.
func ExamineOrders(ctx context.Context, db postgres.DB, orders []NewOrder, at time.Time) error {
	rows, _ := db.Query(ctx, `
		select * from settlement.examine_orders(
			@payers, @currencies, @amounts::text[]::numeric[], @payees, @accounts, @agents,
			@references, @creditor_references, @at)`,
		Args{
			"payers":              column(orders, func(n *NewOrder) string { return n.Order.Payer }),
			"currencies":          column(orders, func(n *NewOrder) string { return n.Order.Amount.Currency }),
			"amounts":             column(orders, func(n *NewOrder) string { return n.Order.Amount.Decimal() }),
			"payees":              column(orders, func(n *NewOrder) string { return n.Order.Payee }),
			"accounts":            column(orders, func(n *NewOrder) string { return n.Order.PayeeAccount }),
			"agents":              column(orders, func(n *NewOrder) string { return n.Order.PayeeAgent }),
			"references":          column(orders, func(n *NewOrder) string { return n.Order.Reference }),
			"creditor_references": column(orders, func(n *NewOrder) string { return n.Order.CreditorReference }),
			"at":                  at,
		})
	allKeys := make([]controlKeys, len(orders))
	var place int32
	var reasons int16
	var keys controlKeys
	columns := []any{&place, &reasons, &keys.account, &keys.payee, &keys.payment, &keys.knownAt}
	_, err := pgx.ForEachRow(rows, columns, func() error {
		i := place - 1
		allKeys[i] = keys
		orders[i].keys = &allKeys[i]
		orders[i].Hold.Reasons |= settlement.HoldReasons(reasons)
		return nil
	})
	return err
}

// Count is orders that have been examined, and then stored by the transaction.
type Count struct {
	// Orders count in this order.
	Orders []*NewOrder
	At     time.Time
	// Replaces is the id of the order that they replace, or "".
	Replaces string
	// Wait is as in TakeTurns.
	Wait time.Duration
}

// CountOrders is the second step. It takes the payers' turns, holds the orders that go above a total or repeat
// another, adds that to each Hold, and remembers them all.
func CountOrders(ctx context.Context, tx pgx.Tx, count Count) error {
	args := examinedArgs(count.Orders)
	args["at"] = count.At
	args["replaces"] = count.Replaces
	args["wait"] = count.Wait.Milliseconds()
	var found foundHolds
	err := tx.QueryRow(ctx, `
		select held_fors, duplicate_ofs
		from settlement.count_orders(`+examinedOrders+`, @at, nullif(@replaces, ''), @wait)`,
		args).Scan(&found.reasons, &found.duplicateOfs)
	if err != nil {
		return err
	}
	var changed []*NewOrder
	for i, order := range count.Orders {
		if hold := found.at(i); hold != order.Hold {
			order.Hold = hold
			changed = append(changed, order)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	_, err = tx.Exec(ctx, "select settlement.hold_stored_orders(@payers, @ids, @held_fors, @duplicate_ofs, @senders)",
		Args{
			"payers":        pick(changed, func(n *NewOrder) string { return n.Order.Payer }),
			"ids":           pick(changed, func(n *NewOrder) string { return n.Order.ID }),
			"held_fors":     pick(changed, func(n *NewOrder) int16 { return int16(n.Hold.Reasons) }),
			"duplicate_ofs": pick(changed, func(n *NewOrder) string { return n.Hold.DuplicateOf }),
			"senders":       pick(changed, func(n *NewOrder) string { return n.Sender }),
		})
	return err
}

// examinedOrders is SQL for the first arguments of count_orders and compare_orders.
const examinedOrders = `
	@payers, @ids, @currencies, @amounts::text[]::numeric[],
	@account_keys, @payee_keys, @payment_keys, @known_ats, @held_fors`

// examinedArgs gives the parameters of examinedOrders.
func examinedArgs(orders []*NewOrder) Args {
	return Args{
		"payers":       pick(orders, func(n *NewOrder) string { return n.Order.Payer }),
		"ids":          pick(orders, func(n *NewOrder) string { return n.Order.ID }),
		"currencies":   pick(orders, func(n *NewOrder) string { return n.Order.Amount.Currency }),
		"amounts":      pick(orders, func(n *NewOrder) string { return n.Order.Amount.Decimal() }),
		"account_keys": pick(orders, func(n *NewOrder) int64 { return n.keys.account }),
		"payee_keys":   pick(orders, func(n *NewOrder) int64 { return n.keys.payee }),
		"payment_keys": pick(orders, func(n *NewOrder) int64 { return n.keys.payment }),
		"known_ats":    pick(orders, func(n *NewOrder) pgtype.Timestamptz { return n.keys.knownAt }),
		"held_fors":    pick(orders, func(n *NewOrder) int16 { return int16(n.Hold.Reasons) }),
	}
}

// foundHolds is the answer of count_orders or compare_orders.
type foundHolds struct {
	reasons      []int16
	duplicateOfs []string
}

func (f foundHolds) at(index int) settlement.Hold {
	return settlement.Hold{Reasons: settlement.HoldReasons(f.reasons[index]), DuplicateOf: f.duplicateOfs[index]}
}

// pick is column for rows that are pointers.
func pick[Row, Value any](rows []*Row, valueOf func(*Row) Value) []Value {
	return column(rows, func(row **Row) Value { return valueOf(*row) })
}

// HasControlMemory reports whether any payer has a control that looks at earlier orders, and so takes turns.
func HasControlMemory(ctx context.Context, db postgres.DB) (bool, error) {
	controls, err := ReadControls(ctx, db)
	return controls.memory() != memory{}, err
}
