package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// These queries are for reading what the bank had said by some moment.

// LastBankFileBefore gives the id of the last of the bank's files that was read before a moment, or 0.
func LastBankFileBefore(ctx context.Context, db postgres.DB, moment time.Time) (int64, error) {
	return collectOne(ctx, db, pgx.RowTo[int64],
		"select coalesce(max(id), 0) from settlement.bank_files where read_at < @moment", Args{"moment": moment})
}

// ListBankNotes gives the notes of a batch and of its orders.
func ListBankNotes(ctx context.Context, db postgres.DB, batchID string) ([]BankNote, error) {
	return collect(ctx, db, pgx.RowToStructByPos[BankNote], `
		select batch_id, order_id, charges, booked_as, payee_check from settlement.bank_notes where batch_id = @id`,
		Args{"id": batchID})
}
