package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// The column order_records.details has the JSON of a settlement.Details. It is null for an order that has none, which
// then costs no JSON on its way in or out.

// DetailsOf is where to scan an order's details to.
func DetailsOf(details *settlement.Details) pgtype.BytesScanner { return (*storedDetails)(details) }

type storedDetails settlement.Details

func (d *storedDetails) ScanBytes(stored []byte) error {
	*d = storedDetails{} // The JSON leaves out empty fields, and the row before may have had them.
	if stored == nil {
		return nil
	}
	if err := json.Unmarshal(stored, d); err != nil {
		return fmt.Errorf("read an order's details: %w", err)
	}
	return nil
}

// detailsJSON gives the column's value, and nil for null.
func detailsJSON(details settlement.Details) []byte {
	if details == (settlement.Details{}) {
		return nil
	}
	encoded, _ := json.Marshal(details) // A struct of strings always has a JSON form.
	return encoded
}

// DetailsKeptSince gives the time of the migration that added the column. No order from before it has details.
func DetailsKeptSince(ctx context.Context, db postgres.DB) (time.Time, error) {
	return migratedAt(ctx, db, 16)
}

// MetadataKeptSince is DetailsKeptSince for an order's metadata.
func MetadataKeptSince(ctx context.Context, db postgres.DB) (time.Time, error) {
	return migratedAt(ctx, db, 29)
}

func migratedAt(ctx context.Context, db postgres.DB, version int) (time.Time, error) {
	return collectOne(ctx, db, pgx.RowTo[time.Time],
		"select min(tstamp)::timestamptz from settlement.migrations where version_id = @version",
		Args{"version": version})
}
