package postgres

import (
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"
)

const cursorPageRows = 2000

// Cursor reads a query's rows a page at a time, so that memory doesn't grow with them, and its transaction can run
// other statements in between. A transaction may have one.
type Cursor[T any] struct {
	tx   pgx.Tx
	scan pgx.RowToFunc[T]
}

// OpenCursor plans the query. One page may take as long as sorting all rows, so give ctx a deadline.
func OpenCursor[T any](
	ctx context.Context, tx pgx.Tx, scan pgx.RowToFunc[T], query string, args ...any,
) (Cursor[T], error) {
	// PostgreSQL would otherwise expect that only a tenth of the rows are read.
	if _, err := tx.Exec(ctx, "set local cursor_tuple_fraction = 1"); err != nil {
		return Cursor[T]{}, err
	}
	_, err := tx.Exec(ctx, "declare paged no scroll cursor for "+query, args...)
	return Cursor[T]{tx: tx, scan: scan}, err
}

// Each calls use for every row, until it fails.
func (c Cursor[T]) Each(ctx context.Context, use func(T) error) error {
	for {
		// A prepared FETCH would keep the columns of the first cursor that this connection had.
		rows, _ := c.tx.Query(ctx, "fetch "+strconv.Itoa(cursorPageRows)+" from paged", pgx.QueryExecModeDescribeExec)
		page, err := pgx.CollectRows(rows, c.scan)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, row := range page {
			if err := use(row); err != nil {
				return err
			}
		}
	}
}

// LongReadTx is SnapshotTx for an export. Its context bounds it, in place of any limit that the server has for a
// statement.
const LongReadTx = SnapshotTx + "; set local statement_timeout = 0"

// StayOnIndexes gives the rest of a transaction the planner's settings of Begin.
func StayOnIndexes(ctx context.Context, tx pgx.Tx) error {
	return tx.SendBatch(ctx, OnIndexes()).Close()
}
