package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// The table controls has one row: Controls as JSON, and which memory they need. The rules themselves are applied in
// SQL, by the functions of migration 00022, which read that JSON by its keys.

// Controls say which orders intake stores as held. The zero value holds none.
type Controls struct {
	// ControlRules apply to each payer that has none of its own.
	ControlRules
	// Payers has the whole rules of single payers, by their codes.
	Payers map[string]ControlRules `json:"payers,omitempty"`
}

// For gives the rules that apply to a payer.
func (c Controls) For(payer string) ControlRules {
	if rules, hasOwn := c.Payers[payer]; hasOwn {
		return rules
	}
	return c.ControlRules
}

// isZero reports whether no control is set.
func (c Controls) isZero() bool {
	return len(c.Payers) == 0 && len(c.HoldAbove) == 0 && !c.HoldAll && c.memory() == memory{}
}

// ControlRules are the controls of one payer.
type ControlRules struct {
	// HoldAbove is the most that one order may be.
	HoldAbove Limits `json:"hold_above,omitempty"`
	// DailyTotal is the most that the payer's orders of one day of intake may add up to.
	DailyTotal Limits `json:"daily_total,omitempty"`
	// DuplicatesWithin is how far back to look for an order with the same account, amount and reference.
	DuplicatesWithin time.Duration `json:"duplicates_within,omitzero"`
	// NewAccounts holds the first payment to an account.
	NewAccounts bool `json:"new_accounts,omitzero"`
	// ChangedAccounts holds a payment to a known payee at another account.
	ChangedAccounts bool `json:"changed_accounts,omitzero"`
	// HoldAll holds every order until a person or a screening service releases it.
	HoldAll bool `json:"hold_all,omitzero"`
}

// Limits has a decimal in major units for each currency code, or for OtherCurrencies.
type Limits map[string]string

// OtherCurrencies is the key of the limit for each currency that has none of its own.
const OtherCurrencies = "other"

// In gives the limit for a currency, or "" if there is none.
func (l Limits) In(currency string) string {
	if limit, hasOwn := l[currency]; hasOwn {
		return limit
	}
	return l[OtherCurrencies]
}

// ReadControls gives the book's controls.
func ReadControls(ctx context.Context, db postgres.DB) (Controls, error) {
	var controls Controls
	if err := db.QueryRow(ctx, "select rules from settlement.controls").Scan(&controls); err != nil {
		return Controls{}, fmt.Errorf("read the book's controls: %w", err)
	}
	return controls, nil
}

// ControlsDayZone gives the time zone in which a daily total's day begins, or "" if no payer has a daily total.
func ControlsDayZone(ctx context.Context, db postgres.DB) (string, error) {
	return collectOne(ctx, db, pgx.RowTo[string], "select coalesce(day_zone, '') from settlement.controls", nil)
}

// SaveControls stores the controls. Where one is turned on, it takes earlier orders into account, and may return
// ErrIntakeOpen. Call it at read committed, in a book that has its schedules.
func SaveControls(ctx context.Context, tx pgx.Tx, controls Controls) error {
	var before Controls
	if err := tx.QueryRow(ctx, "select rules from settlement.controls for update").Scan(&before); err != nil {
		return fmt.Errorf("read the book's controls: %w", err)
	}
	if controls.needMoreMemoryThan(before) {
		if err := awaitForgetfulWriters(ctx, tx); err != nil {
			return err
		}
	}
	needed := controls.memory()
	_, err := tx.Exec(ctx, `
		update settlement.controls
		set rules = @rules,
		    version = setval('settlement.controls_version', version + 1),
		    -- The zone stays while any total is limited, or a change of schedules could begin a new day at any time.
		    day_zone = case when @totals then
		        coalesce(day_zone, (select timezone from settlement.schedules order by position limit 1), 'UTC') end,
		    payments_kept = nullif(@payments::interval, '0'),
		    accounts_kept = nullif(@accounts::interval, '0')`,
		Args{"rules": controls, "totals": needed.totals, "payments": needed.payments, "accounts": needed.accounts})
	if err != nil {
		return fmt.Errorf("store the book's controls: %w", err)
	}
	return fillMemory(ctx, tx, before.memory(), needed)
}
