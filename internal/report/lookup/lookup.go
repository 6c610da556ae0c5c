// Package lookup answers questions about the book, for the commands, the API and the console. Its types are their
// JSON, and the types' names are the API's schema names.
//
// No answer takes longer as old orders pile up. Package store explains the idioms that keep a query on its index:
// "offset 0", "lateral (… limit 1)" and hopping from one value to the next.
package lookup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// MaxLimit is the most rows on one page of a list.
const MaxLimit = 1000

// ErrNotFound is wrapped by the error for an order or batch that the book doesn't have.
var ErrNotFound = store.ErrNotFound

// ErrBadQuery is wrapped by the error for a filter or cursor that makes no sense.
var ErrBadQuery = errors.New("bad query")

// collect reads rows in a transaction, whose planner settings keep the query on the indexes.
func collect[T any](
	ctx context.Context, pool *pgxpool.Pool, scan pgx.RowToFunc[T], sql string, args store.Args,
) (all []T, err error) {
	err = postgres.InTx(ctx, pool, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, sql, args) // CollectRows reports the error.
		all, err = pgx.CollectRows(rows, scan)
		return err
	})
	return all, err
}

// filter builds a where clause from only the conditions that apply, so that each mix of them gets a plan of its own.
type filter struct {
	conditions []string
	args       store.Args
}

func newFilter() *filter { return &filter{args: store.Args{}} }

func (f *filter) add(condition string, args store.Args) {
	f.conditions = append(f.conditions, condition)
	maps.Copy(f.args, args)
}

func (f *filter) where() string {
	if len(f.conditions) == 0 {
		return ""
	}
	return " where " + strings.Join(f.conditions, " and ")
}

func checkLimit(limit int) error {
	if limit < 1 || limit > MaxLimit {
		return fmt.Errorf("%w: the limit must be 1 to %d", ErrBadQuery, MaxLimit)
	}
	return nil
}

// readCursor gives the position that a page follows. That of the first page is zero.
func readCursor[Position any](list cursor.List[Position], text string) (Position, error) {
	after, err := list.Read(text)
	if err != nil {
		return after, fmt.Errorf("%w: the cursor %w", ErrBadQuery, err)
	}
	return after, nil
}

// limitClause writes the number into the SQL. For a parameter, PostgreSQL's generic plan would expect to read a tenth
// of all the rows.
func limitClause(rows int) string { return " limit " + strconv.Itoa(rows) }

// inUTC changes the times in place, and skips any that is nil.
func inUTC(times ...*time.Time) {
	for _, t := range times {
		if t != nil {
			*t = t.UTC()
		}
	}
}
