package lookup

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// OrderPosition is a place in a list of orders. Each walk uses some of the fields. The short names keep cursors short.
type OrderPosition struct {
	Payer    string    `json:"p,omitzero"`
	ID       string    `json:"i,omitzero"`
	Schedule string    `json:"s,omitzero"`
	Currency string    `json:"c,omitzero"`
	ReadyAt  time.Time `json:"r,omitzero"`
	Seq      int64     `json:"q,omitzero"`
	// Event is the number of a rejection.
	Event int64 `json:"e,omitzero"`
	// SeqsBelow is above the seq of every order that the book had at the first page.
	SeqsBelow int64 `json:"b,omitzero"`
	// Number is that of an entry in the search index.
	Number int64 `json:"n,omitzero"`
}

// positionByID is an order's place in a list that goes by payer and id.
func positionByID(o Order) OrderPosition { return OrderPosition{Payer: o.Payer, ID: o.ID} }

// orderWalk goes through the orders that may match, by a key that doesn't change while an order matches. That is why
// no order is skipped or given twice, whatever happens between two pages.
type orderWalk struct {
	// stretch is SQL to follow "from". It has the next so many rows "o" of order_records after a position.
	stretch func(after OrderPosition, length int) (string, store.Args)
	// keeps is SQL that is true of the one row that stands for its order.
	keeps string
	// key has the columns of a row's position, and fields says where they go.
	key        string
	fields     func(*OrderPosition) []any
	descending bool
}

func (w orderWalk) orderBy() string {
	if w.descending {
		return " order by " + w.key + " desc"
	}
	return " order by " + w.key
}

func (s *orderSearch) chooseWalk(ctx context.Context) error {
	switch {
	case s.BatchID != "":
		s.walk = walkBatch(s.BatchID)
	case s.Status == settlement.Pending:
		s.walk = walkPending(s.OrderFilter)
		if s.After.SeqsBelow == 0 {
			return s.tx.QueryRow(ctx, "select last_value + @block from settlement.order_numbers",
				store.Args{"block": store.OrdersAtOnce}).Scan(&s.After.SeqsBelow)
		}
	case slices.Contains([]settlement.Status{settlement.Rejected, Undecided, Replaced, Closed}, s.Status):
		s.walk = walkRejections
	default:
		s.walk, s.mayTakeShortlist = walkByID(s.payers()), true
	}
	return nil
}

// payers gives all whose orders the filter can find, or none if that is everyone.
func (f OrderFilter) payers() []string {
	if f.Payer != "" {
		return []string{f.Payer}
	}
	return f.AllowedPayers
}

// walkByID goes in order of payer and id, through the orders of some payers, or with none of all.
func walkByID(payers []string) orderWalk {
	stretch := func(after OrderPosition, length int) (string, store.Args) {
		args := store.Args{"after_payer": after.Payer, "after_id": after.ID}
		// "With ties" keeps a stretch from ending between two attempts of one order.
		first := fmt.Sprintf(" fetch first %d rows with ties", length)
		if len(payers) == 0 {
			return `(
				select * from settlement.order_records
				where (payer, id) > (@after_payer, @after_id)
				order by payer, id` + first + `) o`, args
		}
		args["walked"] = payers
		return `(
			select o.*
			from (
				select code collate "C" from unnest(@walked::text[]) code
				where code collate "C" >= @after_payer order by 1) walked (code),
			lateral (
				select * from settlement.order_records
				where payer = walked.code and id > case when walked.code = @after_payer then @after_id else '' end
				order by id` + first + `) o
			order by walked.code, o.id` + first + `) o`, args
	}
	return orderWalk{stretch: stretch, keeps: isLatestAttempt, key: keyByID, fields: fieldsByID}
}

const keyByID = "o.payer, o.id"

func fieldsByID(p *OrderPosition) []any { return []any{&p.Payer, &p.ID} }

// walkBatch goes through a batch's attempts in the order of its file.
func walkBatch(batchID string) orderWalk {
	stretch := func(after OrderPosition, length int) (string, store.Args) {
		return `(
			select o.* from settlement.batch_records l,
			lateral (
				select * from settlement.order_records o
				where ` + inLaneAfter("true") + ` and (o.ready_at, o.seq) <= (l.through_at, l.through_seq)
				order by o.ready_at, o.seq` + limitClause(length) + `) o
			where l.id = @walked) o`,
			store.Args{"walked": batchID, "after_at": after.ReadyAt, "after_seq": after.Seq}
	}
	fields := func(p *OrderPosition) []any { return []any{&p.ReadyAt, &p.Seq} }
	return orderWalk{stretch: stretch, keeps: "true", key: "o.ready_at, o.seq", fields: fields}
}

// walkPending goes through the open lanes, each in the order in which it will be batched.
//
// An order that is held and released moves to the end of its lane, where the walk would meet it again. It gets a new
// seq as it does, so the walk leaves out every seq that was given out after its first page.
func walkPending(f OrderFilter) orderWalk {
	const afterLane = "(@after_payer, @after_schedule, @after_currency)"
	stretch := func(after OrderPosition, length int) (string, store.Args) {
		return `(
			select o.*
			from (
				select * from settlement.open_lanes()
				where (payer collate "C", schedule collate "C", currency collate "C") >= ` + afterLane + `
				  and (coalesce(cardinality(@walked::text[]), 0) = 0 or payer = any (@walked))
				order by payer collate "C", schedule collate "C", currency collate "C") l,
			lateral (
				select * from settlement.order_records o
				where ` + inLaneAfter("(l.payer, l.schedule, l.currency) = "+afterLane) + ` and o.seq < @seqs_below
				order by o.ready_at, o.seq` + limitClause(length) + `) o
			order by l.payer collate "C", l.schedule collate "C", l.currency collate "C", o.ready_at, o.seq` +
				limitClause(length) + `) o`,
			store.Args{
				"walked": f.payers(), "seqs_below": after.SeqsBelow,
				"after_payer": after.Payer, "after_schedule": after.Schedule, "after_currency": after.Currency,
				"after_at": after.ReadyAt, "after_seq": after.Seq,
			}
	}
	const key = "o.payer, o.schedule, o.currency, o.ready_at, o.seq"
	fields := func(p *OrderPosition) []any { return []any{&p.Payer, &p.Schedule, &p.Currency, &p.ReadyAt, &p.Seq} }
	return orderWalk{stretch: stretch, keeps: "true", key: key, fields: fields}
}

// inLaneAfter is SQL that is true of an order "o" that comes after the start of the lane or batch "l". If the SQL
// resumes is true, it must also come after @after_at and @after_seq. The two are one bound, for the index to start at.
func inLaneAfter(resumes string) string {
	isLater := resumes + " and (@after_at::timestamptz, @after_seq::bigint) > (l.after_at, l.after_seq)"
	return `
		(o.payer, o.schedule, o.currency) = (l.payer, l.schedule, l.currency)
		and o.withdrawn is null
		and (o.ready_at, o.seq) > (
			case when ` + isLater + ` then @after_at else l.after_at end,
			case when ` + isLater + ` then @after_seq else l.after_seq end)`
}

// walkRejections gives the latest rejection first. An attempt that is rejected again keeps the place of the first time.
var walkRejections = orderWalk{
	stretch: func(after OrderPosition, length int) (string, store.Args) {
		return `(
			select * from settlement.order_events
			where status = 'REJECTED' and n < coalesce(nullif(@after_event::bigint, 0), 9223372036854775807)
			order by n desc` + limitClause(length) + `) rejection
			left join lateral (
				select * from settlement.order_records
				where (payer, id, attempt) = (rejection.payer, rejection.id, rejection.attempt) limit 1) o on true`,
			store.Args{"after_event": after.Event}
	},
	keeps: isLatestAttempt + ` and not exists (
		select from settlement.order_events earlier
		where (earlier.payer, earlier.id, earlier.attempt) = (o.payer, o.id, o.attempt)
		  and earlier.status = 'REJECTED' and earlier.n < rejection.n
		offset 0)`,
	key:        "rejection.n",
	fields:     func(p *OrderPosition) []any { return []any{&p.Event} },
	descending: true,
}
