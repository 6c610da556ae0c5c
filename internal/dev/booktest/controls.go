package booktest

import (
	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// SetControls stores the book's controls, with no second person.
func (f *Fixture) SetControls(controls store.Controls) {
	f.t.Helper()
	ctx := f.t.Context()
	f.Must(postgres.InTx(ctx, f.Pool, func(tx pgx.Tx) error { return store.SaveControls(ctx, tx, controls) }))
}
