package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// These statements ask the controls about new orders. Migration 00022 has the functions that they call.

// QueueBeginIntake reads whether the transaction must call CheckOrders for each order that it stores. It tells the
// database that the transaction will, so the trigger for the first release leaves its orders alone.
func QueueBeginIntake(batch *pgx.Batch, mustCheck *bool) {
	batch.Queue("select settlement.begin_intake()").QueryRow(scanInto(mustCheck))
}

// TakeTurns waits for the turn of each of the payers that has a control with a memory, and keeps it until the
// transaction ends.
func TakeTurns(ctx context.Context, tx pgx.Tx, payers []string) error {
	_, err := tx.Exec(ctx, "select settlement.take_turns(@payers)", Args{"payers": payers})
	return err
}

// Check is orders that are about to be stored.
type Check struct {
	// Orders are in order of payer, and their keys differ. They count in the order of their Seq.
	Orders []*NewOrder
	At     time.Time
	// MayRepeat passes over the orders that the book has already, at the cost of looking for each.
	MayRepeat bool
	// Replaces is the id of the order that they replace, or "".
	Replaces string
}

// CheckOrders takes the payers' turns, and adds the controls' reasons to each order's Hold.
func CheckOrders(ctx context.Context, tx pgx.Tx, check Check) error {
	args := ordersToCheckArgs(check.Orders)
	args["each_payer"] = slices.Compact(pick(check.Orders, func(n *NewOrder) string { return n.Order.Payer }))
	args["at"] = check.At
	args["may_repeat"] = check.MayRepeat
	args["replaces"] = check.Replaces
	rows, _ := tx.Query(ctx, `
		select n, held_for, coalesce(duplicate_of, '')
		from settlement.check_orders(
			@each_payer, array(`+selectOrdersToCheck+`), @at, @may_repeat, nullif(@replaces, ''))`, args)
	return scanHolds(rows, check.Orders)
}

// selectOrdersToCheck is a query for one settlement.order_to_check in each row. Its parameters come from
// ordersToCheckArgs.
const selectOrdersToCheck = `
	select (n, account_key, settlement.payee_key(seed, payer, payee),
	        settlement.payment_key(account_key, currency, amount, reference, creditor_reference),
	        held_for, payer, id, currency, amount)::settlement.order_to_check as o
	from (
		select *, settlement.account_key(seed, payer, payee, account, agent) as account_key,
		       settlement.major_units(amount_minor, digits) as amount
		from (
			select (select seed from settlement.controls), unnest(@seqs::bigint[]) as n,
			       unnest(@held_fors::smallint[]) as held_for, unnest(@payers::text[]) as payer,
			       unnest(@ids::text[]) as id, unnest(@currencies::text[]) as currency,
			       unnest(@amounts::bigint[]) as amount_minor, unnest(@digits::smallint[]) as digits,
			       unnest(@payees::text[]) as payee, unnest(@accounts::text[]) as account,
			       unnest(@agents::text[]) as agent, unnest(@references::text[]) as reference,
			       unnest(@creditor_references::text[]) as creditor_reference) given
		offset 0) keyed`

func ordersToCheckArgs(orders []*NewOrder) Args {
	return Args{
		"seqs":                pick(orders, func(n *NewOrder) int64 { return n.Seq }),
		"held_fors":           pick(orders, func(n *NewOrder) int16 { return int16(n.Hold.Reasons) }),
		"payers":              pick(orders, func(n *NewOrder) string { return n.Order.Payer }),
		"ids":                 pick(orders, func(n *NewOrder) string { return n.Order.ID }),
		"currencies":          pick(orders, func(n *NewOrder) string { return n.Order.Amount.Currency }),
		"amounts":             pick(orders, func(n *NewOrder) int64 { return n.Order.Amount.Minor }),
		"digits":              pick(orders, func(n *NewOrder) int16 { return int16(n.Order.Amount.Digits()) }),
		"payees":              pick(orders, func(n *NewOrder) string { return n.Order.Payee }),
		"accounts":            pick(orders, func(n *NewOrder) string { return n.Order.PayeeAccount }),
		"agents":              pick(orders, func(n *NewOrder) string { return n.Order.PayeeAgent }),
		"references":          pick(orders, func(n *NewOrder) string { return n.Order.Reference }),
		"creditor_references": pick(orders, func(n *NewOrder) string { return n.Order.CreditorReference }),
	}
}

// pick is column for rows that are pointers.
func pick[Row, Value any](rows []*Row, valueOf func(*Row) Value) []Value {
	return column(rows, func(row **Row) Value { return valueOf(*row) })
}

// scanHolds reads rows of an order's Seq, its reasons and the order that it repeats, into the orders.
func scanHolds(rows pgx.Rows, orders []*NewOrder) error {
	bySeq := make(map[int64]*NewOrder, len(orders))
	for _, order := range orders {
		bySeq[order.Seq] = order
	}
	var seq int64
	var reasons int16
	var duplicateOf string
	_, err := pgx.ForEachRow(rows, []any{&seq, &reasons, &duplicateOf}, func() error {
		bySeq[seq].Hold = settlement.Hold{Reasons: settlement.HoldReasons(reasons), DuplicateOf: duplicateOf}
		return nil
	})
	return err
}

// HasControlMemory reports whether any payer has a control that looks at earlier orders, and so takes turns.
func HasControlMemory(ctx context.Context, db postgres.DB) (bool, error) {
	controls, err := ReadControls(ctx, db)
	return controls.memory() != memory{}, err
}
