package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// The table bank_notes has what the evidence says about an order beside its outcome.

// BankNote is about one order of a batch or, with no OrderID, about the whole batch. Its texts are for people.
type BankNote struct {
	BatchID, OrderID string
	// Charges are what the bank took, and BookedAs what it debited from an account in another currency.
	Charges, BookedAs string
	// PayeeCheck is the bank's code, unless the payee's name matched the account.
	PayeeCheck string
}

// ReplaceBankNotes gives the batches these notes, in place of those that they had.
func ReplaceBankNotes(ctx context.Context, tx pgx.Tx, batchIDs []string, notes []BankNote) error {
	_, err := tx.Exec(ctx, "delete from settlement.bank_notes where batch_id = any (@ids)", Args{"ids": batchIDs})
	if err != nil || len(notes) == 0 {
		return err
	}
	columns := []string{"batch_id", "order_id", "charges", "booked_as", "payee_check"}
	rows := pgx.CopyFromSlice(len(notes), func(i int) ([]any, error) {
		n := notes[i]
		return []any{n.BatchID, n.OrderID, n.Charges, n.BookedAs, n.PayeeCheck}, nil
	})
	_, err = tx.CopyFrom(ctx, pgx.Identifier{"settlement", "bank_notes"}, columns, rows)
	return err
}
