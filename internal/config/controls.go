package config

import (
	"slices"
	"strings"
	"time"

	"example.com/settlebatch/internal/format/duration"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

const (
	maxControlledPayers = 1000
	maxDuplicatesWithin = 3650 * day
)

var payerCode = format{
	matches: func(text string) bool {
		_, err := settlement.NormalizePayer(text)
		return err == nil
	},
	words: "a payer's code, of A-Z 0-9 _ -",
}

// Controls are what the file says of the orders that intake holds. They are stored in the book.
type Controls struct {
	store.StatedRules
	// Payers is nil if the file doesn't state it, and the book then keeps the entries that it has.
	Payers store.PayerEntries
}

func (c *Controls) settings() setter {
	known := ruleFields(&c.StatedRules)
	known["payers"] = c.payers
	return func(v value) error {
		if isOff(v) {
			*c = Controls{StatedRules: store.AllRulesOff(), Payers: store.PayerEntries{}}
			return nil
		}
		return section(known)(v)
	}
}

func (c *Controls) payers(v value) error {
	c.Payers = store.PayerEntries{}
	if isOff(v) {
		return nil
	}
	if v.node == nil {
		return v.errorf("has no value; list some, or write {} for none")
	}
	return v.eachEntry(maxControlledPayers, payerCode, func(name string, entry value) error {
		code, err := settlement.NormalizePayer(name)
		if err != nil {
			return entry.errorf("%w", err)
		}
		if _, isRepeated := c.Payers[code]; isRepeated {
			return entry.errorf("payer %s is listed twice", code)
		}
		c.Payers[code], err = readPayerEntry(entry)
		return err
	})
}

func readPayerEntry(v value) (rules store.StatedRules, err error) {
	if isOff(v) {
		return store.AllRulesOff(), nil
	}
	if v.node == nil {
		return rules, v.errorf("has no rules; give some, write off for none at all, or leave the payer out")
	}
	err = section(ruleFields(&rules))(v)
	return rules, err
}

func ruleFields(r *store.StatedRules) fields {
	return fields{
		"hold_above":        stated(&r.HoldAbove, limits),
		"daily_total":       stated(&r.DailyTotal, limits),
		"duplicates_within": stated(&r.DuplicatesWithin, lookBack),
		"new_accounts":      stated(&r.NewAccounts, onOrOff),
		"changed_accounts":  stated(&r.ChangedAccounts, onOrOff),
		"hold_all":          stated(&r.HoldAll, onOrOff),
	}
}

// stated reads a rule that stays nil unless the file has it.
func stated[T any](target **T, setterOf func(*T) setter) setter {
	return func(v value) error {
		*target = new(T)
		return setterOf(*target)(v)
	}
}

// isOff reports whether a value turns its control off. The manual says "off", and the others are what people try.
func isOff(v value) bool {
	written, err := v.scalar()
	return err == nil && slices.Contains([]string{"off", "false", ""}, strings.ToLower(written))
}

func limits(target *store.Limits) setter {
	limitOrOff := func(entry value, currency string) (string, error) {
		if isOff(entry) {
			return "", nil
		}
		return readAmount(entry, currency)
	}
	return func(v value) (err error) {
		if isOff(v) {
			*target = store.Limits{}
			return nil
		}
		if !v.isMapping() {
			return v.errorf(`must be amounts by currency, such as {EUR: "10000", other: "500"}, or off`)
		}
		*target, err = readByCurrency(v, limitOrOff)
		return err
	}
}

// lookBack takes zero to mean off.
func lookBack(target *time.Duration) setter {
	return func(v value) error {
		written, err := v.scalar()
		if err != nil {
			return err
		}
		length, err := duration.Parse(written)
		isZero := err == nil && length == 0
		if isZero || isOff(v) {
			return nil
		}
		return timeSpan(target, time.Second, maxDuplicatesWithin)(v)
	}
}

func onOrOff(target *bool) setter {
	return func(v value) error {
		if isOff(v) {
			return nil
		}
		if written, err := v.scalar(); err == nil && strings.EqualFold(written, "on") {
			*target = true
			return nil
		}
		return boolean(target)(v)
	}
}
