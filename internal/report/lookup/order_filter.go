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
	// Status is one of OrderStatuses.
	Status             settlement.Status
	Currency, Schedule string
	// Payee, Account and Reference match the whole text, compared as the control of duplicates compares them.
	Payee, Account, Reference string
	// MinAmount and MaxAmount are decimals in major units, and are included.
	MinAmount, MaxAmount string
	// ReceivedFrom and ReceivedTo are dates in the zone of the order's schedule, and are included.
	ReceivedFrom, ReceivedTo string
	// BusinessDate is that of the batch that the order is in. As with BatchID, a pruned order is in none.
	BusinessDate string
	HeldFor      settlement.HoldReasons
	// ReasonCode is a word of the bank's reason for rejecting the order, in upper case.
	ReasonCode string
	// Text is what a person typed in the search box. Only a list can have it.
	Text string `json:",omitempty"`
}

// ErrTooManyOrders means that a filter finds more orders than its caller can take.
var ErrTooManyOrders = errors.New("the filter finds too many orders")

// FilterOrders names the orders that a filter finds for a change, in the order in which they joined their lanes. Of the
// rejected it takes only the undecided, since no other can be changed.
func FilterOrders(ctx context.Context, pool *pgxpool.Pool, f OrderFilter, most int) ([]store.OrderKey, error) {
	if f.Text != "" {
		return nil, fmt.Errorf("%w: a search can't choose the orders of a change", ErrBadQuery)
	}
	if f.Status == settlement.Rejected {
		f.Status = Undecided
	}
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
		conditions.add("true", f.listedArgs())
		return `
			select k.payer, k.id, coalesce(o.seq, 0)
			from ` + listedOrders + `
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

// listedOrders is SQL for the Listed orders "k". listedArgs has its parameters.
const listedOrders = "unnest(@payers::text[], @ids::text[]) k (payer, id)"

func (f OrderFilter) listedArgs() store.Args {
	payers := make([]string, len(f.Listed))
	ids := make([]string, len(f.Listed))
	for i, key := range f.Listed {
		payers[i], ids[i] = key.Payer, key.ID
	}
	return store.Args{"payers": payers, "ids": ids}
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
	case f.Status == Undecided:
		return selectUndecidedOrders, ofPayer
	default:
		return "select * from settlement.order_records", nil
	}
}

const selectOrdersOfBatch = `
	select o.* from settlement.batch_records b, settlement.orders_in(b) o where b.id = @batch_id`

// pendingInLane is SQL that is true of an order "o" that comes after the last batch of the open lane "l".
const pendingInLane = `
	(o.payer, o.schedule, o.currency) = (l.payer, l.schedule, l.currency)
	and o.withdrawn is null
	and (o.ready_at, o.seq) > (l.after_at, l.after_seq)`

// In the queries below, an empty @payer means every payer.

const selectHeldOrders = `
	select * from settlement.order_records where ` + store.Held + ` and @payer in ('', payer)`

const selectCancelledOrders = `
	select * from settlement.order_records where withdrawn = 'CANCELLED' and @payer in ('', payer)`

const selectUndecidedOrders = `
	select o.*
	from (
		select * from settlement.order_events
		where status = 'REJECTED' and @payer in ('', payer)
		order by n desc) e,
	lateral (
		select * from settlement.order_records o
		where (o.payer, o.id, o.attempt) = (e.payer, e.id, e.attempt) and ` + store.Undecided + `
		limit 1) o
	-- An attempt may have been rejected several times, and is listed for the last.
	where e.n = (select n from settlement.outcome(e.payer, e.id, e.attempt))`

const (
	amountOfOrder = "settlement.major_units(o.amount_minor, o.digits)"
	zoneOfOrder   = "(select timezone from settlement.schedules where name = o.schedule)"
	dayOfIntake   = "(o.received_at at time zone " + zoneOfOrder + ")::date"

	businessDateOfOrder = `(
		select business_date from settlement.windows
		where o.withdrawn is null
		  and id = (select window_id from settlement.batch_records where id = ` + batchOfOrder + "))"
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
		{"business_date", f.BusinessDate, businessDateOfOrder + " = @business_date::text::date"},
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
