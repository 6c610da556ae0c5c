package store

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// This file has what a person's cancel, hold, release or requeue reads and writes in order_records, for one order or
// for many. Whoever writes has the payers' batching locks, and has read the orders' states under them.

// OrdersAtOnce is the most orders to pass to one call. It is also how many one Stamp numbers.
const OrdersAtOnce = 10_000

// AwaitsScreening is SQL about a row o of order_records: only the control that holds every order has held it, and no
// person has held or released it since. A screening service may release just these.
var AwaitsScreening = `(
	o.withdrawn = 'HELD' and o.attempt = 1 and o.held_for = ` + strconv.Itoa(int(settlement.HeldForScreening)) + `
	and not exists (
		select from settlement.order_events since
		where (since.payer, since.id, since.attempt) = (o.payer, o.id, o.attempt) and since.previous = 'HELD'
		offset 0))`

// OrderState is an order's latest attempt, with all that decides what a person may do to it.
type OrderState struct {
	Attempt
	// BatchID is empty unless the attempt is in a batch.
	BatchID string
	// Outcome is Settled, Rejected or empty.
	Outcome         settlement.Status
	Ending          Ending
	PayerIsFrozen   bool
	AwaitsScreening bool
}

// Exists is false for an order that the book doesn't have.
func (s *OrderState) Exists() bool { return s.Number > 0 }

var selectOrderStates = `
	select ` + attemptColumns + `, coalesce(batch.id, ''), coalesce(outcome.status, ''),
	       coalesce(ended.kind, ''), coalesce(ended.replaced_by, ''),
	       ` + frozen("o.payer") + `, coalesce(` + AwaitsScreening + `, false), k.n - 1
	from unnest(@payers::text[], @ids::text[]) with ordinality k (payer, id, n)
	cross join lateral (
		select * from settlement.order_records where (payer, id) = (k.payer, k.id) order by attempt desc limit 1) o
	-- This is settlement.batch_of, which as a call would take longer than all the rest.
	left join lateral (
		select id from settlement.batch_records b
		where coalesce(o.withdrawn, 'PRUNED') = 'PRUNED'
		  and (b.payer, b.schedule, b.currency) = (o.payer, o.schedule, o.currency)
		  and (b.through_at, b.through_seq) >= (o.ready_at, o.seq)
		order by b.through_at, b.through_seq limit 1) batch on true
	left join lateral (
		select status from settlement.outcome(o.payer, o.id, o.attempt)
		where batch.id is not null limit 1) outcome on true
	left join lateral (
		select * from settlement.order_endings where (payer, id) = (o.payer, o.id) limit 1) ended on true`

// ReadOrderStates gives the state of each order in turn. That of an order which the book doesn't have is empty, but
// for its payer and id.
func ReadOrderStates(ctx context.Context, db postgres.DB, keys []OrderKey) ([]OrderState, error) {
	states := make([]OrderState, len(keys))
	for i, key := range keys {
		states[i].Order = settlement.Order{Payer: key.Payer, ID: key.ID}
	}
	rows, _ := db.Query(ctx, selectOrderStates, Args{
		"payers": column(keys, func(k *OrderKey) string { return k.Payer }),
		"ids":    column(keys, func(k *OrderKey) string { return k.ID }),
	})
	var s OrderState
	var index int
	fields := append(s.fields(),
		&s.BatchID, &s.Outcome, &s.Ending.Kind, &s.Ending.ReplacedBy, &s.PayerIsFrozen, &s.AwaitsScreening, &index)
	_, err := pgx.ForEachRow(rows, fields, func() error {
		states[index] = s
		return nil
	})
	return states, err
}

// ReadOrderVersion gives the version of an attempt, which changes whenever the attempt does.
func ReadOrderVersion(ctx context.Context, db postgres.DB, key AttemptKey) (string, error) {
	return collectOne(ctx, db, pgx.RowTo[string],
		"select settlement.order_version(o) from settlement.order_records o"+whereAttempt, key.with(Args{}))
}

// errOvertaken can arise only under locks.AllBatching, which the first release's commands don't wait for.
var errOvertaken = errors.New("an older release of settlebatch changed one of the orders meanwhile; try again")

// changeEach runs a statement that must change one row for each of so many attempts.
func changeEach(ctx context.Context, db postgres.DB, attempts int, sql string, args Args) error {
	// It is planned afresh each time. A plan that was kept from when the table was small might read all of it.
	tag, err := db.Exec(ctx, sql, pgx.QueryExecModeCacheDescribe, args)
	if err == nil && tag.RowsAffected() != int64(attempts) {
		return errOvertaken
	}
	return err
}

// changeStatuses runs an update of so many rows "o" of order_records, each joined to a row "found" that has it as it
// was, and must meet the condition ifFound. It writes their events in the same statement, which is much quicker than
// the table's trigger.
func changeStatuses(ctx context.Context, tx postgres.DB, attempts int, update, ifFound string, args Args) error {
	if _, err := tx.Exec(ctx, "set local settlement.writes_own_events = on"); err != nil {
		return err
	}
	err := changeEach(ctx, tx, attempts, `
		with changed as (`+update+`
			where o.ctid = found.address and o.withdrawn is not distinct from found.withdrawn and `+ifFound+`
			returning o.payer, o.id, o.attempt, o.amount_minor, o.currency, o.digits,
			          coalesce(found.withdrawn, 'PENDING'), coalesce(o.withdrawn, 'PENDING'))
		insert into settlement.order_events (at, payer, id, attempt, amount_minor, currency, digits, previous, status)
		select (select settlement.book_time()), * from changed`, args)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, "set local settlement.writes_own_events = off")
	return err
}

// foundAttempt is SQL for the row of order_records that has the key "k". It is then updated by its physical address.
const foundAttempt = `
	lateral (
		select ctid as address, * from settlement.order_records
		where (payer, id, attempt) = (k.payer, k.id, k.attempt) limit 1) found`

// Withdraw makes pending or held attempts Held or Cancelled. The caller has checked that they are in no batch. To hold
// one that is held already gives it an event, by which it no longer awaits screening.
func Withdraw(ctx context.Context, tx postgres.DB, keys []AttemptKey, status settlement.Status) error {
	args := attemptKeyArgs(keys)
	args["status"] = status
	return changeStatuses(ctx, tx, len(keys), `
		update settlement.order_records o set withdrawn = @status
		from unnest(@payers::text[], @ids::text[], @attempts::int[]) k (payer, id, attempt), `+foundAttempt,
		"coalesce(found.withdrawn, 'HELD') = 'HELD'", args)
}

// Move is an attempt, with a position from a new Stamp.
type Move struct {
	AttemptKey
	ReadyAt time.Time
	Seq     int64
}

// movedAttempts is SQL for the moves "k", each beside its row "found" of order_records. moveArgs has its parameters.
const movedAttempts = `
	unnest(@payers::text[], @ids::text[], @attempts::int[], @ready_ats::timestamptz[], @seqs::bigint[])
	    k (payer, id, attempt, ready_at, seq), ` + foundAttempt

func moveArgs(moves []Move) Args {
	args := attemptKeyArgs(column(moves, func(m *Move) AttemptKey { return m.AttemptKey }))
	args["ready_ats"] = column(moves, func(m *Move) time.Time { return m.ReadyAt })
	args["seqs"] = column(moves, func(m *Move) int64 { return m.Seq })
	return args
}

// Release puts held attempts back in their lanes.
func Release(ctx context.Context, tx postgres.DB, moves []Move) error {
	// A new position for an attempt that somebody else has just released could put it in a second batch.
	return changeStatuses(ctx, tx, len(moves), `
		update settlement.order_records o set withdrawn = null, ready_at = k.ready_at, seq = k.seq
		from `+movedAttempts, "found.withdrawn = 'HELD'", moveArgs(moves))
}

// AddNextAttempts copies each attempt as its order's next one.
func AddNextAttempts(ctx context.Context, db postgres.DB, moves []Move) error {
	const content = `
		checksum, amount_minor, digits, schedule_sent, schedule,
		currency, payee, reference, type, payee_account, payee_agent, settle_on, details, metadata, metadata_checksum`
	return changeEach(ctx, db, len(moves), `
		insert into settlement.order_records (payer, id, attempt, ready_at, seq, received_at, `+content+`)
		select k.payer, k.id, k.attempt + 1, k.ready_at, k.seq, (select settlement.book_time()), `+content+`
		from `+movedAttempts,
		moveArgs(moves))
}
