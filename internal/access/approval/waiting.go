package approval

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// This file stores a request, and finds it again when somebody wants the same.

// candidate is a request that waits, and that the caller might approve.
type candidate struct {
	number, orderCount int64
	id, actor, reason  string
	bar                Bar
	// why says why it no longer applies. It is empty if it does.
	why    string
	isSame bool
}

// findSame locks and gives the waiting requests that are the same as r, the oldest first. On the way it ends those
// that no longer apply.
func (r Request) findSame(ctx context.Context, tx postgres.DB) ([]candidate, error) {
	candidates, err := r.lockCandidates(ctx, tx)
	if err != nil {
		return nil, fmt.Errorf("look for the same request: %w", err)
	}
	var same []candidate
	for _, c := range candidates {
		if c.why == "" && c.isSame {
			if c.why, err = findChangedOrder(ctx, tx, c.number, c.orderCount); err != nil {
				return nil, err
			}
		}
		if c.why != "" {
			if err := Lapse(ctx, tx, c.id, c.why); err != nil {
				return nil, err
			}
		} else if c.isSame {
			same = append(same, c)
		}
	}
	return same, nil
}

// lockCandidates gives the requests that wait for the same action on the same subject.
func (r Request) lockCandidates(ctx context.Context, tx postgres.DB) ([]candidate, error) {
	// Two people who ask at once have no row to lock yet. With this, the second sees the first one's request.
	_, err := tx.Exec(ctx, "select pg_advisory_xact_lock(hashtextextended('settlebatch approval ' || @subject, 0))",
		store.Args{"subject": shorten(r.Subject)})
	if err != nil {
		return nil, err
	}
	rows, _ := tx.Query(ctx, `
		select number, order_count, id, actor, reason,
		       coalesce(settlement.approval_bar(r, @actor, @person), ''),
		       coalesce(settlement.why_lapsed(r), ''),
		       (terms, facts, orders_hash) = (@terms, @facts, @orders_hash)
		from settlement.approval_requests r
		where subject = @subject and action = @action and status = 'WAITING'
		order by number
		for update`,
		store.Args{
			"action":      r.Action,
			"subject":     shorten(r.Subject),
			"terms":       r.Terms,
			"facts":       r.Facts,
			"orders_hash": hashOrders(r.Orders),
			"actor":       r.Actor,
			"person":      r.Person,
		})
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (c candidate, err error) {
		err = row.Scan(&c.number, &c.orderCount, &c.id, &c.actor, &c.reason, &c.bar, &c.why, &c.isSame)
		return c, err
	})
}

// store makes r a request that waits, and returns its id.
func (r Request) store(ctx context.Context, tx postgres.DB) (id string, err error) {
	input, err := json.Marshal(r.Input)
	if err != nil {
		return "", err
	}
	var number int64
	err = tx.QueryRow(ctx, `
		insert into settlement.approval_requests (
			id, action, subject, terms, facts, orders_hash, summary, changes, input, payers, runs,
			actor, person, reason, last_entry)
		values (
			settlement.new_approval_id(), @action, @subject, @terms, @facts, @orders_hash, @summary, @changes,
			nullif(@input, 'null')::json, @payers, array_remove(array[@run::bigint], 0), @actor, @person, @reason,
			`+store.LastAuditEntry+`)
		returning number, id`,
		store.Args{
			"action":      r.Action,
			"subject":     shorten(r.Subject),
			"terms":       r.Terms,
			"facts":       r.Facts,
			"orders_hash": hashOrders(r.Orders),
			"summary":     r.Summary,
			"changes":     append([]Change{}, r.Changes...),
			"input":       string(input),
			"payers":      append([]string{}, r.Payers...),
			"run":         r.Run,
			"actor":       r.Actor,
			"person":      r.Person,
			"reason":      r.Reason,
		}).Scan(&number, &id)
	if err != nil {
		return "", err
	}
	if err := r.coverOrders(ctx, tx, number); err != nil {
		return "", err
	}
	return id, r.listAsWaiting(ctx, tx, id)
}

// listAsWaiting gives a request its row in the table approvals, where a replica of the first release finds it too.
// That table has room for only one row with the same terms, so a second is told apart by its id.
func (r Request) listAsWaiting(ctx context.Context, tx postgres.DB, id string) error {
	for _, terms := range []string{shorten(r.Terms), fmt.Sprintf("%s (request %s)", shorten(r.Terms), id)} {
		inserted, err := tx.Exec(ctx, `
			insert into settlement.approvals (request, action, subject, terms, actor, reason, asked_at)
			select id, action, subject, @terms, actor, reason, asked_at from settlement.approval_requests where id = @id
			on conflict (action, subject, terms) do nothing`,
			store.Args{"id": id, "terms": terms})
		if err != nil || inserted.RowsAffected() == 1 {
			return err
		}
	}
	return fmt.Errorf("request %s is listed already", id)
}
