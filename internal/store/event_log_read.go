package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// EventSnapshot starts a transaction in which the functions of this file agree with each other, and stay on their
// indexes.
const EventSnapshot postgres.Beginning = `begin isolation level repeatable read read only;
	set local idle_in_transaction_session_timeout = '20s';
	set local jit = off;
	set local enable_seqscan = off;
	set local enable_bitmapscan = off;
	set local plan_cache_mode = force_generic_plan`

// EventBounds says which events the log has.
type EventBounds struct {
	// It has those after PrunedThrough, up to Newest.
	PrunedThrough, Newest EventID
	// Known is the id that was asked about, if the book gave it out. Otherwise it is the last event that the book has
	// from before that id's history and its own parted.
	Known     EventID
	IsStandby bool
}

// epochOf is SQL for the epoch of an event's number, or 0 for the number 0.
func epochOf(number string) string {
	return `coalesce((
		select epoch from settlement.event_epochs where first_number <= ` + number + ` order by epoch desc limit 1), 0)`
}

// ReadEventBounds also looks an id up.
func ReadEventBounds(ctx context.Context, db postgres.DB, id EventID) (b EventBounds, err error) {
	err = db.QueryRow(ctx, `
		select `+epochOf("pruned_through")+`, pruned_through, `+epochOf("last_number")+`, last_number,
		       `+epochOf("known")+`, known, pg_is_in_recovery()
		from settlement.event_numbers,
		least(@number, last_number, (
			select first_number - 1 from settlement.event_epochs where epoch > @epoch order by epoch limit 1)) known`,
		Args{"epoch": id.Epoch, "number": id.Number},
	).Scan(&b.PrunedThrough.Epoch, &b.PrunedThrough.Number, &b.Newest.Epoch, &b.Newest.Number,
		&b.Known.Epoch, &b.Known.Number, &b.IsStandby)
	return b, err
}

// LastEventBefore gives the event after which come all that are kept of those at or after a time. It also reports
// whether any of them may have been pruned.
func LastEventBefore(ctx context.Context, db postgres.DB, at time.Time) (id EventID, somePruned bool, err error) {
	err = db.QueryRow(ctx, `
		select `+epochOf("before")+`, before, coalesce(pruned_before > @at, false)
		from settlement.event_numbers,
		coalesce(
			(select min(last_number - event_count) from settlement.event_log where kept_from >= @at),
			last_number) before`,
		Args{"at": at}).Scan(&id.Epoch, &id.Number, &somePruned)
	return id, somePruned, err
}

// EventQuery chooses the events with numbers after After.
type EventQuery struct {
	After int64
	// Each of these that is not empty narrows the choice. An event for every reader has the payer "*".
	Payers, Types []string
	// Unless Finance is set, an event that has an owner is chosen only if that is Actor.
	Finance bool
	Actor   string
	Limit   int
}

// EventRow is some consecutive events that differ at most in their orders.
type EventRow struct {
	First EventID
	Count int
	At    time.Time
	Type  string
	// Payer is empty unless the events concern exactly one.
	Payer string
	Data  json.RawMessage
	// Orders has one for each event, or none.
	Orders []EventOrder
}

// EventOrder is what one event says of its order.
type EventOrder struct {
	AmountMinor int64
	ReadyAt     time.Time
	Seq         int64
	Attempt     int
	ID          string
	// Each of these is nil if it has none.
	Metadata    []byte
	DuplicateOf *string
}

// selectEventRows reads one range of an index for each payer, type or pair of them, and merges their starts. So a
// page costs the same however many other events lie between its own.
func selectEventRows(q EventQuery) string {
	ranges, inRange := "(select) everything", "true"
	switch {
	case len(q.Payers) > 0 && len(q.Types) > 0:
		ranges = "unnest(@payers::text[]) p, unnest(@types::text[]) t"
		inRange = "(payer, type) = (p, t)"
	case len(q.Payers) > 0:
		ranges, inRange = "unnest(@payers::text[]) p", "payer = p"
	case len(q.Types) > 0:
		ranges, inRange = "unnest(@types::text[]) t", "type = t"
	}
	return `
		with chosen as (
			select last_number, event_count from ` + ranges + `, lateral (
				select last_number, event_count from settlement.event_log
				where ` + inRange + ` and last_number > @after
				  and (payers is null or cardinality(@payers::text[]) = 0 or payers <@ @payers)
				  and (owner is null or @finance or owner = nullif(@actor, ''))
				order by last_number limit @limit) e
			order by last_number limit @limit),
		unread as (
			select last_number, least(event_count, last_number - @after) as events from chosen),
		page as (
			select *, @limit - sum(events) over (order by last_number)::bigint + events as room from unread)
		select e.epoch, page.last_number - events + 1, least(events, room), e.at, e.type,
		       case when e.payers is null and e.payer <> '*' then e.payer else '' end, e.data,
		       e.orders[e.event_count - events + 1:e.event_count - events + least(events, room)]
		from page, lateral (select * from settlement.event_log where last_number = page.last_number limit 1) e
		where room > 0
		order by page.last_number`
}

// ListEvents gives the rows of up to q.Limit events, in order.
func ListEvents(ctx context.Context, tx pgx.Tx, q EventQuery) ([]EventRow, error) {
	if err := registerEventOrder(ctx, tx.Conn()); err != nil {
		return nil, err
	}
	scan := func(row pgx.CollectableRow) (r EventRow, err error) {
		err = row.Scan(&r.First.Epoch, &r.First.Number, &r.Count,
			&r.At, &r.Type, &r.Payer, (*[]byte)(&r.Data), &r.Orders)
		return r, err
	}
	args := Args{
		"after":   q.After,
		"payers":  append([]string{}, q.Payers...),
		"finance": q.Finance,
		"actor":   q.Actor,
		"limit":   q.Limit,
	}
	if len(q.Types) > 0 {
		args["types"] = q.Types
	}
	return collect(ctx, tx, scan, selectEventRows(q), args)
}

// registerEventOrder lets a connection read an array of settlement.event_order.
func registerEventOrder(ctx context.Context, conn *pgx.Conn) error {
	const arrayType = "settlement._event_order"
	if _, known := conn.TypeMap().TypeForName(arrayType); known {
		return nil
	}
	for _, name := range []string{"settlement.event_order", arrayType} {
		loaded, err := conn.LoadType(ctx, name)
		if err != nil {
			return err
		}
		conn.TypeMap().RegisterType(loaded)
	}
	return nil
}
