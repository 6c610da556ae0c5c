package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store/checksum"
)

// A submitter's role has no right on the book's tables. These statements call the functions of migration 00035, which
// keep to the payers that the table submitter_payers lists for it.

// MayInsertOrders reports whether the transaction's role may write order_records itself.
func MayInsertOrders(ctx context.Context, db postgres.DB) (bool, error) {
	return collectOne(ctx, db, pgx.RowTo[bool], "select has_table_privilege('settlement.order_records', 'insert')", nil)
}

// SubmitterRules is what a submitter's role may know of the book's rules.
type SubmitterRules struct {
	Role string `json:"role"`
	// Payers are those of the payers asked about that the role may submit for. Participants has only them.
	Payers        []string        `json:"payers"`
	Participants  []Participant   `json:"participants"`
	HasDirectory  bool            `json:"has_directory"`
	Schedules     []ScheduleRules `json:"schedules"`
	MaxBatchTotal string          `json:"max_batch_total"`
	// HasAccountChanges is true if any of those payers has had a notification of change.
	HasAccountChanges bool `json:"has_account_changes"`
}

// ReadSubmitterRules keeps the schedules from being removed until the transaction ends.
func ReadSubmitterRules(ctx context.Context, tx pgx.Tx, payers []string) (SubmitterRules, error) {
	return collectOne(ctx, tx, pgx.RowTo[SubmitterRules],
		"select settlement.submitter_rules(@payers)", Args{"payers": payers})
}

// submittedRow has the columns of order_records that a sender chooses.
type submittedRow struct {
	Seq              int64           `json:"seq"`
	ReadyAt          time.Time       `json:"ready_at,omitzero"`
	Payer            string          `json:"payer"`
	ID               string          `json:"id"`
	AmountMinor      int64           `json:"amount_minor"`
	Currency         string          `json:"currency"`
	Digits           int             `json:"digits"`
	Schedule         string          `json:"schedule"`
	ScheduleSent     bool            `json:"schedule_sent"`
	Payee            string          `json:"payee"`
	PayeeAccount     string          `json:"payee_account"`
	PayeeAgent       string          `json:"payee_agent"`
	Reference        string          `json:"reference"`
	Type             string          `json:"type"`
	SettleOn         string          `json:"settle_on"`
	Details          json.RawMessage `json:"details,omitzero"`
	Metadata         json.RawMessage `json:"metadata,omitzero"`
	Checksum         int64           `json:"checksum"`
	MetadataChecksum int64           `json:"metadata_checksum,omitzero"`
}

func (n *NewOrder) submittedRow() submittedRow {
	o := n.Order
	return submittedRow{
		Seq:              n.Seq,
		ReadyAt:          n.ReadyAt.UTC(),
		Payer:            o.Payer,
		ID:               o.ID,
		AmountMinor:      o.Amount.Minor,
		Currency:         o.Amount.Currency,
		Digits:           o.Amount.Digits(),
		Schedule:         n.Schedule,
		ScheduleSent:     o.Schedule != "",
		Payee:            o.Payee,
		PayeeAccount:     o.PayeeAccount,
		PayeeAgent:       o.PayeeAgent,
		Reference:        o.Reference,
		Type:             o.Type,
		SettleOn:         o.SettleOn,
		Details:          detailsJSON(o.Details),
		Metadata:         n.metadataJSON(),
		Checksum:         checksum.OfOrder(o),
		MetadataChecksum: n.metadataChecksum(),
	}
}

// SubmitOrders has the database stamp the orders whose keys are new, store them and apply the controls. Each Seq counts
// from 0, and the database adds firstSeq to it. ReadyAt is zero unless the order has a settle_on.
func SubmitOrders(ctx context.Context, tx pgx.Tx, orders []NewOrder) (firstSeq int64, err error) {
	encoded, err := json.Marshal(column(orders, (*NewOrder).submittedRow))
	if err != nil {
		return 0, err
	}
	return collectOne(ctx, tx, pgx.RowTo[int64],
		"select settlement.submit_orders(@orders::text::json)", Args{"orders": string(encoded)})
}

// EachSubmitted is EachAttempt for a submitter's role, and for first attempts. Where the book lacks a key, it gives
// any order that goes to the bank under the same id.
func EachSubmitted(ctx context.Context, tx pgx.Tx, keys []AttemptKey, found func(index int, a Attempt)) error {
	rows, _ := tx.Query(ctx, `
		select `+attemptColumns+`, k.n - 1
		from settlement.submitted_orders(@payers, @ids) k, lateral (select (k.stored).*) o`,
		Args{
			"payers": column(keys, func(k *AttemptKey) string { return k.Payer }),
			"ids":    column(keys, func(k *AttemptKey) string { return k.ID }),
		})
	var attempt Attempt
	var index int
	_, err := pgx.ForEachRow(rows, append(attempt.fields(), &index), func() error {
		found(index, attempt)
		return nil
	})
	return err
}
