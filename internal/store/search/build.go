package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/store/locks"
)

// Sizes say how the queue is cut into segments.
type Sizes struct {
	// Segment is the number of orders that a segment has room for. It is full once it has no room for Queue more.
	Segment int
	// Queue is the number of orders that are worth a build.
	Queue int
}

// UsualSizes keep a build, and a search's reading of the queue, well within a second.
var UsualSizes = Sizes{Segment: 20_000, Queue: 2000}

// buildTx has room to sort the few thousand rows of a build.
var buildTx = postgres.DefaultTx + "; set local enable_sort = on; set local statement_timeout = '1min'"

// Build builds one segment. It reports false if none is due, or if another process is building or pruning.
func (s Sizes) Build(ctx context.Context, pool *pgxpool.Pool) (built bool, err error) {
	err = buildTx.InTx(ctx, pool, func(tx pgx.Tx) error {
		var turn pgx.Batch
		var isOurTurn bool
		locks.Search.QueueTry(&turn, &isOurTurn)
		if err := tx.SendBatch(ctx, &turn).Close(); err != nil || !isOurTurn {
			return err
		}
		entries, err := s.takeEntries(ctx, tx)
		if err != nil || len(entries) == 0 {
			return err
		}
		built = true
		content, err := readSegment(ctx, tx, entries)
		if err != nil || len(content.entries) == 0 {
			return err
		}
		return content.save(ctx, tx)
	})
	if err != nil {
		return false, fmt.Errorf("build a segment of the search index: %w", err)
	}
	return built, nil
}

// takeEntries removes the entries of the next build from the queue and from their segment, and gives them in order.
//
// The oldest of the queue go into the newest segment until that is full. But a transaction can commit after a segment
// has been built from later numbers. Its orders then go into that segment, so that no two segments overlap.
func (s Sizes) takeEntries(ctx context.Context, tx pgx.Tx) ([]Entry, error) {
	var emptied, covering, unfilled int64
	var queued int
	err := tx.QueryRow(ctx, `
		select coalesce((select max(last_number) from settlement.search_segments where not has_terms), 0),
		       coalesce(orders, 0),
		       coalesce((select min(last_number) from settlement.search_segments where last_number > oldest), 0),
		       coalesce((
		           select last_number from (
		               select * from settlement.search_segments order by last_number desc limit 1) newest
		           where order_count + @worth::int <= @full), 0)
		from (
			select min(first_number) as oldest, sum(order_count) as orders
			from (select * from settlement.search_queue order by first_number limit @worth::int) q) queue`,
		store.Args{"full": s.Segment, "worth": s.Queue}).Scan(&emptied, &queued, &covering, &unfilled)
	switch {
	case err != nil:
		return nil, err
	case emptied != 0:
		return takeSegment(ctx, tx, emptied)
	case queued < s.Queue:
		return nil, nil
	}
	kept, err := takeSegment(ctx, tx, cmp.Or(covering, unfilled))
	if err != nil {
		return nil, err
	}
	added, err := takeQueued(ctx, tx, cmp.Or(covering, math.MaxInt64), max(s.Segment-len(kept), s.Queue))
	entries := slices.Concat(kept, added)
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Number, b.Number) })
	return entries, err
}

// takeSegment gives nothing for 0, which names no segment.
func takeSegment(ctx context.Context, tx pgx.Tx, segment int64) ([]Entry, error) {
	args := store.Args{"segment": segment}
	blocks, err := readKeyBlocks(ctx, tx,
		"select content from settlement.search_keys where segment = @segment order by block", args)
	if err != nil {
		return nil, err
	}
	_, err = tx.Exec(ctx, "delete from settlement.search_segments where last_number = @segment", args)
	return slices.Concat(blocks...), err
}

func takeQueued(ctx context.Context, tx pgx.Tx, below int64, orders int) ([]Entry, error) {
	rows, err := readQueue(ctx, tx, oldestFirst, below, orders)
	if err != nil {
		return nil, err
	}
	// A range of numbers could take in a row that has been committed since.
	taken := make([]int64, len(rows))
	for i, row := range rows {
		taken[i] = row[0].Number
	}
	_, err = tx.Exec(ctx, "delete from settlement.search_queue where first_number = any (@taken)",
		store.Args{"taken": taken})
	return slices.Concat(rows...), err
}

// segmentContent is a segment that has yet to be saved.
type segmentContent struct {
	entries  []Entry
	terms    []placedTerm
	received []time.Time
}

// readSegment reads the entries' orders. It drops the attempts that have been pruned, or followed by another.
func readSegment(ctx context.Context, tx pgx.Tx, entries []Entry) (c segmentContent, err error) {
	rows, _ := tx.Query(ctx, "select k.n, o.received_at, "+FieldColumns+" from "+EntriesWithOrders+`
		where o.withdrawn is distinct from 'PRUNED' order by k.n`, EntryArgs(entries))
	var n int
	var receivedAt time.Time
	var fields Fields
	_, err = pgx.ForEachRow(rows, append([]any{&n, &receivedAt}, fields.Targets()...), func() error {
		for _, term := range fields.terms() {
			c.terms = append(c.terms, placedTerm{term: term, place: int32(len(c.entries))})
		}
		c.entries = append(c.entries, entries[n-1])
		c.received = append(c.received, receivedAt)
		return nil
	})
	slices.SortFunc(c.terms, func(a, b placedTerm) int { return strings.Compare(a.term, b.term) })
	return c, err
}

func (c segmentContent) save(ctx context.Context, tx pgx.Tx) error {
	segment := c.entries[len(c.entries)-1].Number
	_, err := tx.Exec(ctx, `
		insert into settlement.search_segments (
			last_number, first_number, order_count, first_received_at, last_received_at)
		values (@last, @first, @orders, @first_received_at, @last_received_at)`,
		store.Args{
			"last": segment, "first": c.entries[0].Number, "orders": len(c.entries),
			"first_received_at": slices.MinFunc(c.received, time.Time.Compare),
			"last_received_at":  slices.MaxFunc(c.received, time.Time.Compare),
		})
	if err != nil {
		return err
	}
	keys, err := packKeys(c.entries)
	if err != nil {
		return err
	}
	_, err = tx.CopyFrom(ctx, pgx.Identifier{"settlement", "search_keys"}, []string{"segment", "block", "content"},
		pgx.CopyFromSlice(len(keys), func(i int) ([]any, error) { return []any{segment, i, keys[i]}, nil }))
	if err != nil {
		return err
	}
	terms := packTerms(c.terms)
	_, err = tx.CopyFrom(ctx, pgx.Identifier{"settlement", "search_terms"},
		[]string{"segment", "block", "last_term", "content"},
		pgx.CopyFromSlice(len(terms), func(i int) ([]any, error) {
			return []any{segment, i, terms[i].lastTerm, terms[i].content}, nil
		}))
	return err
}
