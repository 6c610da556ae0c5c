package store

import (
	"context"
	"fmt"
	"maps"
	"time"

	"example.com/settlebatch/internal/infra/postgres"
)

// The table payer_entries has what the settings file said under controls.payers. Intake never reads it, as Controls
// has each payer's whole rules. It is kept so that a payer goes on inheriting when a later file changes only the
// rules for all payers.

// StatedRules are the rules that one place in a settings file states. A field is nil if it isn't stated, and points
// to an empty value if it is turned off. Limits that are off must not be a nil map, which JSON would read back as not
// stated.
type StatedRules struct {
	HoldAbove        *Limits        `json:"hold_above,omitempty"`
	DailyTotal       *Limits        `json:"daily_total,omitempty"`
	DuplicatesWithin *time.Duration `json:"duplicates_within,omitempty"`
	NewAccounts      *bool          `json:"new_accounts,omitempty"`
	ChangedAccounts  *bool          `json:"changed_accounts,omitempty"`
	HoldAll          *bool          `json:"hold_all,omitempty"`
}

// AllRulesOff states that each rule is off.
func AllRulesOff() StatedRules {
	return StatedRules{
		HoldAbove:        &Limits{},
		DailyTotal:       &Limits{},
		DuplicatesWithin: new(time.Duration),
		NewAccounts:      new(bool),
		ChangedAccounts:  new(bool),
		HoldAll:          new(bool),
	}
}

// Replacing gives rules in which each that is stated has taken the place of the old one.
func (s StatedRules) Replacing(old ControlRules) ControlRules {
	return ControlRules{
		HoldAbove:        statedOr(s.HoldAbove, old.HoldAbove).tidy(),
		DailyTotal:       statedOr(s.DailyTotal, old.DailyTotal).tidy(),
		DuplicatesWithin: statedOr(s.DuplicatesWithin, old.DuplicatesWithin),
		NewAccounts:      statedOr(s.NewAccounts, old.NewAccounts),
		ChangedAccounts:  statedOr(s.ChangedAccounts, old.ChangedAccounts),
		HoldAll:          statedOr(s.HoldAll, old.HoldAll),
	}
}

// inheriting gives a payer's whole rules. It differs from Replacing in that a limit is inherited currency by
// currency, so that to give a payer a limit in dollars doesn't lift the one in euros.
func (s StatedRules) inheriting(forAll ControlRules) ControlRules {
	rules := s.Replacing(forAll)
	rules.HoldAbove = inheritLimits(s.HoldAbove, forAll.HoldAbove)
	rules.DailyTotal = inheritLimits(s.DailyTotal, forAll.DailyTotal)
	return rules
}

func inheritLimits(own *Limits, forAll Limits) Limits {
	if own == nil {
		return forAll
	}
	isOff := len(*own) == 0
	if isOff {
		return nil
	}
	limits := Limits{}
	maps.Copy(limits, forAll)
	maps.Copy(limits, *own)
	return limits.tidy()
}

// tidy drops the entries that say "no limit" where there would be none anyway. It gives nil if that leaves nothing.
func (l Limits) tidy() Limits {
	if l[OtherCurrencies] != "" {
		return l
	}
	kept := maps.Clone(l)
	maps.DeleteFunc(kept, func(_, limit string) bool { return limit == "" })
	if len(kept) == 0 {
		return nil
	}
	return kept
}

func statedOr[T any](stated *T, otherwise T) T {
	if stated == nil {
		return otherwise
	}
	return *stated
}

// PayerEntries are the rules that are stated for single payers, by their codes.
type PayerEntries map[string]StatedRules

// Controls gives the controls in which each of these payers inherits what its entry doesn't state.
func (e PayerEntries) Controls(forAll ControlRules) Controls {
	controls := Controls{ControlRules: forAll}
	if len(e) > 0 {
		controls.Payers = make(map[string]ControlRules, len(e))
	}
	for payer, entry := range e {
		controls.Payers[payer] = entry.inheriting(forAll)
	}
	return controls
}

// ReadPayerEntries gives nil if there are none.
func ReadPayerEntries(ctx context.Context, db postgres.DB) (entries PayerEntries, err error) {
	err = db.QueryRow(ctx, "select jsonb_object_agg(payer, rules) from settlement.payer_entries").Scan(&entries)
	if err != nil {
		return nil, fmt.Errorf("read controls.payers: %w", err)
	}
	return entries, nil
}

// SavePayerEntries replaces all of them.
func SavePayerEntries(ctx context.Context, db postgres.DB, entries PayerEntries) error {
	if _, err := db.Exec(ctx, "delete from settlement.payer_entries"); err != nil {
		return fmt.Errorf("store controls.payers: %w", err)
	}
	if len(entries) == 0 {
		return nil
	}
	_, err := db.Exec(ctx,
		"insert into settlement.payer_entries (payer, rules) select key, value from jsonb_each(@entries)",
		Args{"entries": entries})
	if err != nil {
		return fmt.Errorf("store controls.payers: %w", err)
	}
	return nil
}
