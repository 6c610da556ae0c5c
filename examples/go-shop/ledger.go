package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
)

type eventPage struct {
	Events []event `json:"events"`
	Next   string  `json:"next"`
	More   bool    `json:"more"`
}

type event struct {
	ID   string          `json:"id"`
	Type string          `json:"type"`
	Data json.RawMessage `json:"data"`
}

// takeEvents applies one page of events, in the transaction that moves the cursor past them.
func (s shop) takeEvents(ctx context.Context) (more bool, err error) {
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		// The lock makes a second copy of the shop wait its turn.
		var after string
		if err := tx.QueryRow(ctx, "select after from shop_cursor for update").Scan(&after); err != nil {
			return err
		}
		var page eventPage
		path := "/v1/events?limit=1000&after=" + url.QueryEscape(after)
		if err := s.api.call(ctx, http.MethodGet, path, nil, &page); err != nil {
			return err
		}

		var changes pgx.Batch
		for _, e := range page.Events {
			if err := queueChange(&changes, e); err != nil {
				return err
			}
		}
		changes.Queue("update shop_cursor set after = $1, events_taken = events_taken + $2",
			page.Next, len(page.Events))
		more = page.More
		return tx.SendBatch(ctx, &changes).Close()
	})
	return more, err
}

// queueChange passes over the types that it doesn't know, since settlebatch may add some.
func queueChange(changes *pgx.Batch, e event) error {
	switch {
	case strings.HasPrefix(e.Type, "order."):
		changes.Queue(recordOrder, e.Data)
	case e.Type == "batch.batched":
		changes.Queue(fillBatch, e.Data)
	case e.Type == "batch.published", e.Type == "batch.consumed":
		changes.Queue(followBatch, e.Data)
	case e.Type == "recording.stopped", e.Type == "book.restored":
		return fmt.Errorf("%w: after %s (%s), compare the ledger with GET /v1/orders", errNeedsPerson, e.Type, e.ID)
	}
	return nil
}

// Each of an order's events says all about it as it then stands. The amount goes from text to numeric, and is never
// a float.
const recordOrder = `
	insert into shop_ledger (payer, id, attempt, invoice, amount, currency, status, batch_id, schedule, position)
	select payer, id, attempt, metadata ->> 'invoice', amount::numeric, currency, status, batch_id, schedule, position
	from jsonb_to_record($1) as o (
		payer text, id text, attempt integer, metadata jsonb, amount text, currency text, status text, batch_id text,
		schedule text, position text)
	on conflict (payer, id, attempt) do update
	set status = excluded.status, batch_id = excluded.batch_id, position = excluded.position`

// A close has no event for each order. Its batch takes those that are pending, up to a position.
const fillBatch = `
	update shop_ledger l set status = 'BATCHED', batch_id = b.id
	from jsonb_to_record($1) as b (id text, payer text, schedule text, currency text, through text)
	where l.status = 'PENDING' and (l.payer, l.schedule, l.currency) = (b.payer, b.schedule, b.currency)
	  and l.position <= b.through`

// An order has its batch's status until the bank answers for it.
const followBatch = `
	update shop_ledger l set status = b.status
	from jsonb_to_record($1) as b (id text, status text)
	where l.batch_id = b.id and l.status not in ('SETTLED', 'REJECTED')`
