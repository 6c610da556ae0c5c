package search

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// Entry is an attempt in the index. One that was stored later has a higher number.
type Entry struct {
	store.AttemptKey
	Number int64
}

// EntriesWithOrders is SQL to follow "from". It has the entries "k", each with its place "k.n" from 1, beside its row
// "o" of order_records. It leaves out an attempt that a later one has followed. EntryArgs has its parameters.
const EntriesWithOrders = `
	unnest(@entry_payers::text[], @entry_ids::text[], @entry_attempts::int[]) with ordinality k (payer, id, attempt, n)
	join lateral (
		select * from settlement.order_records where (payer, id) = (k.payer, k.id) order by attempt desc limit 1) o
	on o.attempt = k.attempt`

// EntryArgs are the parameters of EntriesWithOrders.
func EntryArgs(entries []Entry) store.Args {
	c := columnsOf(entries)
	return store.Args{"entry_payers": c.payers, "entry_ids": c.ids, "entry_attempts": c.attempts}
}

// entryColumns are entries as a row of search_keys or search_queue has them.
type entryColumns struct {
	numbers     []int64
	payers, ids []string
	attempts    []int16
}

func columnsOf(entries []Entry) (c entryColumns) {
	for _, e := range entries {
		c.numbers = append(c.numbers, e.Number)
		c.payers = append(c.payers, e.Payer)
		c.ids = append(c.ids, e.ID)
		c.attempts = append(c.attempts, int16(e.Attempt))
	}
	return c
}

// readBlocks runs a query for the four entryColumns, and gives the entries of each row.
func readBlocks(ctx context.Context, db postgres.DB, sql string, args store.Args) ([][]Entry, error) {
	rows, _ := db.Query(ctx, sql, args) // CollectRows reports the error.
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]Entry, error) {
		var c entryColumns
		if err := row.Scan(&c.numbers, &c.payers, &c.ids, &c.attempts); err != nil {
			return nil, err
		}
		entries := make([]Entry, len(c.numbers))
		for i := range entries {
			entries[i].Number = c.numbers[i]
			entries[i].Payer, entries[i].ID, entries[i].Attempt = c.payers[i], c.ids[i], int(c.attempts[i])
		}
		return entries, nil
	})
}

// selectQueued is a query for readBlocks. It takes rows of the queue below @below, from its old end with "asc" or its
// new end with "desc", until it has @orders orders.
func selectQueued(direction string) string {
	return `
		select array(select generate_series(first_number, first_number + order_count - 1)), payers, ids, attempts
		from (
			select *, sum(order_count) over (order by first_number ` + direction + `) - order_count as taken
			from settlement.search_queue
			where first_number < @below
			order by first_number ` + direction + `
			limit @orders::int) q
		where taken < @orders::int
		order by first_number ` + direction
}

// Backlog counts the attempts that a search has to read one by one, since they have no terms in the index yet.
func Backlog(ctx context.Context, db postgres.DB) (orders int64, err error) {
	err = db.QueryRow(ctx, `
		select (select coalesce(sum(order_count), 0) from settlement.search_queue)
		     + (select coalesce(sum(order_count), 0) from settlement.search_segments where not has_terms)`).
		Scan(&orders)
	return orders, err
}
