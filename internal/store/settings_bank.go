package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// The table bank_settings has one row, or none if nothing was ever set.

// BankSettings is what every process must agree on about the bank's answers.
type BankSettings struct {
	// AnswerWithinDays is how many business days the bank has to answer a delivered batch. 0 means no limit.
	AnswerWithinDays int           `json:"answer_within_days"`
	OtherTraffic     []TrafficRule `json:"other_traffic"`
}

// TrafficRule names entries on the account that are not the book's. Each condition that is not empty must hold,
// whatever the letter case.
type TrafficRule struct {
	Name    string `json:"name"`
	Account string `json:"account,omitempty"`
	// Direction is "debit" or "credit", in lower case.
	Direction string `json:"direction,omitempty"`
	// Text is contained in the entry's text.
	Text string `json:"text,omitempty"`
	// ReferencePrefix starts one of the entry's batch or end-to-end ids.
	ReferencePrefix string `json:"reference_prefix,omitempty"`
	// Counterparty is contained in the other party's name.
	Counterparty string `json:"counterparty,omitempty"`
	// Code is a prefix of the ISO transaction code, or the bank's own code.
	Code string `json:"code,omitempty"`
}

// ReadBankSettings returns the zero value if none were ever set.
func ReadBankSettings(ctx context.Context, db postgres.DB) (BankSettings, error) {
	var s BankSettings
	err := db.QueryRow(ctx, "select answer_within_days, nullif(other_traffic, '[]') from settlement.bank_settings").
		Scan(&s.AnswerWithinDays, &s.OtherTraffic)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return BankSettings{}, fmt.Errorf("read the book's bank settings: %w", err)
	}
	return s, nil
}

// SaveBankSettings replaces all of them.
func SaveBankSettings(ctx context.Context, db postgres.DB, s BankSettings) error {
	if s.OtherTraffic == nil {
		s.OtherTraffic = []TrafficRule{}
	}
	_, err := db.Exec(ctx, `
		insert into settlement.bank_settings (answer_within_days, other_traffic) values (@days, @rules)
		on conflict (singleton) do update
		set answer_within_days = excluded.answer_within_days, other_traffic = excluded.other_traffic`,
		Args{"days": s.AnswerWithinDays, "rules": s.OtherTraffic})
	if err != nil {
		return fmt.Errorf("store the book's bank settings: %w", err)
	}
	return nil
}
