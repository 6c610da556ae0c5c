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
	join lateral ` + store.LatestAttemptOfKey + ` o
	on o.attempt = k.attempt`

// EntryArgs are the parameters of EntriesWithOrders.
func EntryArgs(entries []Entry) store.Args {
	payers, ids, attempts := make([]string, len(entries)), make([]string, len(entries)), make([]int32, len(entries))
	for i, e := range entries {
		payers[i], ids[i], attempts[i] = e.Payer, e.ID, int32(e.Attempt)
	}
	return store.Args{"entry_payers": payers, "entry_ids": ids, "entry_attempts": attempts}
}

// queueEnd is SQL for the direction in which the queue is read.
type queueEnd string

const (
	oldestFirst queueEnd = "asc"
	newestFirst queueEnd = "desc"
)

// readQueue takes rows of the queue below a number until it has so many orders, and gives the entries of each row.
func readQueue(ctx context.Context, db postgres.DB, end queueEnd, below int64, orders int) ([][]Entry, error) {
	inOrder := "order by first_number " + string(end)
	rows, _ := db.Query(ctx, `
		select first_number, payers, ids, attempts
		from (
			select *, sum(order_count) over (`+inOrder+`) - order_count as taken
			from settlement.search_queue
			where first_number < @below
			`+inOrder+` limit @orders::int) q
		where taken < @orders::int
		`+inOrder,
		store.Args{"below": below, "orders": orders})
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]Entry, error) {
		var first int64
		var payers, ids []string
		var attempts []int16
		if err := row.Scan(&first, &payers, &ids, &attempts); err != nil {
			return nil, err
		}
		entries := make([]Entry, len(ids))
		for i := range entries {
			entries[i].Number = first + int64(i)
			entries[i].Payer, entries[i].ID, entries[i].Attempt = payers[i], ids[i], int(attempts[i])
		}
		return entries, nil
	})
}

// readKeyBlocks runs a query for the content of blocks of keys, and gives the entries of each.
func readKeyBlocks(ctx context.Context, db postgres.DB, sql string, args store.Args) ([][]Entry, error) {
	rows, _ := db.Query(ctx, sql, args) // CollectRows reports the error.
	blocks, err := pgx.CollectRows(rows, pgx.RowTo[[]byte])
	if err != nil {
		return nil, err
	}
	return unpackKeys(blocks)
}

// Backlog counts the attempts that a search has to read one by one, since they have no terms in the index yet.
func Backlog(ctx context.Context, db postgres.DB) (orders int64, err error) {
	err = db.QueryRow(ctx, `
		select (select coalesce(sum(order_count), 0) from settlement.search_queue)
		     + (select coalesce(sum(order_count), 0) from settlement.search_segments where not has_terms)`).
		Scan(&orders)
	return orders, err
}
