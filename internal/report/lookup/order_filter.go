package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// OrderFilter finds the orders whose latest attempts meet all of its conditions. A field that is zero is no condition.
// Codes are in their normal forms.
type OrderFilter struct {
	// Payer is the one that was asked for, and AllowedPayers are all that the caller may see.
	Payer         string
	AllowedPayers []string
	// Listed orders that the book doesn't have are found too, so that they can be reported.
	Listed  []store.OrderKey
	Run     int64
	BatchID string
	// Status is Pending, Held, Cancelled or Rejected, which means undecided.
	Status             settlement.Status
	Currency, Schedule string
	// Payee, Account and Reference match the whole text, compared as the control of duplicates compares them.
	Payee, Account, Reference string
	// MinAmount and MaxAmount are decimals in major units, and are included.
	MinAmount, MaxAmount string
	// ReceivedFrom and ReceivedTo are dates in the zone of the order's schedule, and are included.
	ReceivedFrom, ReceivedTo string
	HeldFor                  settlement.HoldReasons
	// ReasonCode is a word of the bank's reason for rejecting the order, in upper case.
	ReasonCode string
}

// ErrTooManyOrders means that a filter finds more orders than its caller can take.
var ErrTooManyOrders = errors.New("the filter finds too many orders")

// FilterOrders names the orders that a filter finds, in the order in which they joined their lanes.
func FilterOrders(ctx context.Context, pool *pgxpool.Pool, f OrderFilter, most int) ([]store.OrderKey, error) {
	type numbered struct {
		store.OrderKey
		Seq int64
	}
	sql, args := f.query()
	var found []numbered
	err := postgres.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
		// The index of the days of intake can be read only as a bitmap.
		if _, err := tx.Exec(ctx, "set local enable_bitmapscan = on"); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, sql+limitClause(most+1), args)
		found, err = pgx.CollectRows(rows, pgx.RowToStructByPos[numbered])
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("find the orders: %w", err)
	}
	if len(found) > most {
		return nil, ErrTooManyOrders
	}
	slices.SortFunc(found, func(a, b numbered) int {
		return cmp.Or(cmp.Compare(a.Seq, b.Seq), cmp.Compare(a.Payer, b.Payer), cmp.Compare(a.ID, b.ID))
	})
	keys := make([]store.OrderKey, len(found))
	for i := range found {
		keys[i] = found[i].OrderKey
	}
	return keys, nil
}

// query selects each order's payer, id and seq.
func (f OrderFilter) query() (string, store.Args) {
	conditions := f.conditions()
	if len(f.Listed) > 0 {
		payers := make([]string, len(f.Listed))
		ids := make([]string, len(f.Listed))
		for i, key := range f.Listed {
			payers[i], ids[i] = key.Payer, key.ID
		}
		conditions.add("true", store.Args{"payers": payers, "ids": ids})
		return `
			select k.payer, k.id, coalesce(o.seq, 0)
			from unnest(@payers::text[], @ids::text[]) k (payer, id)
			left join lateral (
				select * from settlement.order_records
				where (payer, id) = (k.payer, k.id) order by attempt desc limit 1) o on true
			where o.seq is null or exists (select` + conditions.where() + ")", conditions.args
	}
	candidates, args := f.candidates()
	if f.Run == 0 || f.BatchID != "" { // A run's candidates are latest attempts already.
		conditions.add(isLatestAttempt, nil)
	}
	maps.Copy(conditions.args, args)
	return "select o.payer, o.id, o.seq from (" + candidates + ") o" + conditions.where(), conditions.args
}

const isLatestAttempt = `not exists (
	select from settlement.order_records later
	where (later.payer, later.id) = (o.payer, o.id) and later.attempt > o.attempt offset 0)`

// candidates is a query for whole rows of order_records: the shortest list at hand that has all that the filter finds.
func (f OrderFilter) candidates() (string, store.Args) {
	ofPayer := store.Args{"payer": f.Payer}
	switch {
	case f.BatchID != "":
		return selectOrdersOfBatch, store.Args{"batch_id": f.BatchID}
	case f.Run != 0:
		return store.LatestAttemptsOfRun, store.Args{"run": f.Run}
	case f.Status == settlement.Pending:
		return `
			select o.* from settlement.open_lanes() l,
			lateral (select * from settlement.order_records o where ` + pendingInLane + ` offset 0) o
			where @payer in ('', l.payer)`, ofPayer
	case f.Status == settlement.Held:
		return selectHeldOrders, ofPayer
	case f.Status == settlement.Cancelled:
		return selectCancelledOrders, ofPayer
	case f.Status == settlement.Rejected:
		return selectUndecidedOrders, ofPayer
	default:
		return "select * from settlement.order_records", nil
	}
}

const batchOfOrder = "settlement.batch_of(row(o.*)::settlement.order_records)"

// hasStatus is SQL about an order "o", for each status that a filter can name.
var hasStatus = map[settlement.Status]string{
	settlement.Pending:   "o.withdrawn is null and " + batchOfOrder + " is null",
	settlement.Held:      "o." + store.Held,
	settlement.Cancelled: "o.withdrawn = 'CANCELLED'",
	settlement.Rejected:  store.Undecided,
}

// CanFilterBy reports whether a filter can name a status.
func CanFilterBy(status settlement.Status) bool { return hasStatus[status] != "" }

const (
	amountOfOrder = "settlement.major_units(o.amount_minor, o.digits)"
	zoneOfOrder   = "(select timezone from settlement.schedules where name = o.schedule)"
	dayOfIntake   = "(o.received_at at time zone " + zoneOfOrder + ")::date"
)

// conditions are SQL about an order "o".
func (f OrderFilter) conditions() *filter {
	conditions := newFilter()
	for _, c := range []struct{ name, value, sql string }{
		{"payer", f.Payer, "o.payer = @payer"},
		{"currency", f.Currency, "o.currency = @currency"},
		{"schedule", f.Schedule, "o.schedule = @schedule"},
		{"batch_id", f.BatchID, batchOfOrder + " = @batch_id"},
		{"payee", f.Payee, "settlement.as_retyped(o.payee) = settlement.as_retyped(@payee)"},
		{"reference", f.Reference, "settlement.as_retyped(o.reference) = settlement.as_retyped(@reference)"},
		{"account", f.Account, `o.payee_account <> ''
			and settlement.account_as_retyped(o.payee_account) = settlement.account_as_retyped(@account)`},
		{"min_amount", f.MinAmount, amountOfOrder + " >= @min_amount::text::numeric"},
		{"max_amount", f.MaxAmount, amountOfOrder + " <= @max_amount::text::numeric"},
		// No zone is a day away from UTC. The wider bounds are those that the index can use.
		{"from", f.ReceivedFrom, dayOfIntake + " >= @from::text::date and o.received_at > @from::text::date - 2"},
		{"to", f.ReceivedTo, dayOfIntake + " <= @to::text::date and o.received_at < @to::text::date + 3"},
		{"code", f.ReasonCode, `exists (
			select from settlement.outcome(o.payer, o.id, o.attempt)
			where status = 'REJECTED' and @code = any (regexp_split_to_array(upper(reason), '[\s,;:.()\[\]]+')))`},
	} {
		if c.value != "" {
			conditions.add(c.sql, store.Args{c.name: c.value})
		}
	}
	if len(f.AllowedPayers) > 0 {
		conditions.add("o.payer = any (@allowed)", store.Args{"allowed": f.AllowedPayers})
	}
	if f.Run != 0 {
		conditions.add(store.RunOfOrder+" = @run", store.Args{"run": f.Run})
	}
	if f.Status != "" {
		conditions.add(hasStatus[f.Status], nil)
	}
	if f.HeldFor != 0 {
		conditions.add("o.held_for & @held_for::smallint <> 0", store.Args{"held_for": int16(f.HeldFor)})
	}
	return conditions
}

// CheckNamesInFilter returns ErrNotFound if the book has never had an order of the payer, or has no such schedule.
// Either is more likely a slip than a wish to change nothing.
func CheckNamesInFilter(ctx context.Context, pool *pgxpool.Pool, f OrderFilter) error {
	unknown, err := collect(ctx, pool, pgx.RowTo[string], `
		select 'orders of payer ' || @payer
		where @payer <> '' and not exists (select from settlement.order_records where payer = @payer)
		union all
		select 'schedule ' || @schedule
		where @schedule <> '' and not exists (select from settlement.schedules where name = @schedule)`,
		store.Args{"payer": f.Payer, "schedule": f.Schedule})
	if err != nil {
		return fmt.Errorf("check the filter: %w", err)
	}
	if len(unknown) > 0 {
		return fmt.Errorf("%.80s: %w", unknown[0], ErrNotFound)
	}
	return nil
}
