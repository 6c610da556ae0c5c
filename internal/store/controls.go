package store

import "time"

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
