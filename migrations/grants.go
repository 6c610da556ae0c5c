package migrations

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3/database"

	"example.com/settlebatch/internal/access/rights"
)

// grantingStore is goose's record of migrations, and gives the roles their rights on whatever a migration has made.
//
// goose records a migration inside that migration's transaction. So a new table and its grants commit together, and
// neither a crash nor a replica that starts at that moment can find one without the other.
type grantingStore struct {
	database.StoreExtender
	schema string
}

func (s set) grantingStore() (database.Store, error) {
	store, err := database.NewStore(database.DialectPostgres, s.schema+".migrations")
	if err != nil {
		return nil, err
	}
	return grantingStore{StoreExtender: store.(database.StoreExtender), schema: s.schema}, nil
}

func (s grantingStore) Insert(ctx context.Context, tx database.DBTxConn, migration database.InsertRequest) error {
	grants, err := rights.CatchUpSQL(ctx, rowReader{tx}, s.schema)
	if err == nil && grants != "" {
		_, err = tx.ExecContext(ctx, grants)
	}
	if err != nil {
		return fmt.Errorf("grant the roles their rights: %w", err)
	}
	return s.StoreExtender.Insert(ctx, tx, migration)
}

// rowReader makes a transaction of database/sql a rights.DB.
type rowReader struct{ tx database.DBTxConn }

func (r rowReader) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return r.tx.QueryRowContext(ctx, sql, args...)
}
