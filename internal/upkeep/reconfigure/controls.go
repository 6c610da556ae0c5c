package reconfigure

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/settlebatch/internal/format/duration"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// These compare what is in force, and not how the file spells it. So they also find a limit that rises because a
// currency or a payer gains or loses an entry of its own.

const off = "off"

func (c Change) inFourEyes() []Difference {
	differences := []Difference{
		inSwitch("four_eyes.enabled", c.Before.Settings.FourEyes, c.After.Settings.FourEyes),
	}
	before, after := c.Before.ReleaseThresholds(), c.After.ReleaseThresholds()
	for _, currency := range keysOfBoth(before, after) {
		differences = append(differences,
			inLimit("four_eyes.release_above", currency, before.In(currency), after.In(currency)))
	}
	return differences
}

// ReleaseThresholds gives four_eyes.release_above, in whichever form the state has it.
func (s State) ReleaseThresholds() store.ReleaseThresholds {
	return store.NewReleaseThresholds(s.Settings.ReleaseAbove, s.ReleaseAboveByCurrency)
}

func (c Change) inControls() []Difference {
	before, after := c.Before.Controls, c.After.Controls
	forAll := inRules(before.ControlRules, after.ControlRules)
	var differences []Difference
	for _, d := range forAll {
		d.Setting = "controls." + d.Setting
		differences = append(differences, d)
	}
	for _, payer := range keysOfBoth(before.Payers, after.Payers) {
		for _, d := range inRules(before.For(payer), after.For(payer)) {
			if !slices.Contains(forAll, d) {
				d.Setting = "controls.payers." + payer + "." + d.Setting
				differences = append(differences, d)
			}
		}
	}
	return differences
}

// inPayerEntries shows which rules a payer stops or starts inheriting. That may change nothing for it today, as when it
// is left out of a rule that all others get.
func (c Change) inPayerEntries() []Difference {
	before, after := c.Before.PayerEntries, c.After.PayerEntries
	var differences []Difference
	for _, payer := range keysOfBoth(before, after) {
		differences = append(differences, Difference{
			Setting: "controls.payers." + payer,
			Before:  describeEntry(before[payer]),
			After:   describeEntry(after[payer]),
		})
	}
	return differences
}

// describeEntry gives "daily_total: {EUR: 900.00}, new_accounts: off".
func describeEntry(entry store.StatedRules) string {
	stated := slices.Concat(
		describeIfStated("hold_above", entry.HoldAbove, describeOwnLimits),
		describeIfStated("daily_total", entry.DailyTotal, describeOwnLimits),
		describeIfStated("duplicates_within", entry.DuplicatesWithin, describeLookBack),
		describeIfStated("new_accounts", entry.NewAccounts, onOrOff),
		describeIfStated("changed_accounts", entry.ChangedAccounts, onOrOff),
		describeIfStated("hold_all", entry.HoldAll, onOrOff))
	return cmp.Or(strings.Join(stated, ", "), none)
}

func describeIfStated[T any](setting string, value *T, describe func(T) string) []string {
	if value == nil {
		return nil
	}
	return []string{setting + ": " + describe(*value)}
}

func describeOwnLimits(limits store.Limits) string {
	if len(limits) == 0 {
		return off
	}
	var amounts []string
	for _, currency := range slices.Sorted(maps.Keys(limits)) {
		amounts = append(amounts, currency+": "+cmp.Or(limits[currency], off))
	}
	return "{" + strings.Join(amounts, ", ") + "}"
}

func inRules(before, after store.ControlRules) []Difference {
	return slices.Concat(
		inLimits("hold_above", before.HoldAbove, after.HoldAbove),
		inLimits("daily_total", before.DailyTotal, after.DailyTotal),
		[]Difference{
			inLookBack("duplicates_within", before.DuplicatesWithin, after.DuplicatesWithin),
			inSwitch("new_accounts", before.NewAccounts, after.NewAccounts),
			inSwitch("changed_accounts", before.ChangedAccounts, after.ChangedAccounts),
			inSwitch("hold_all", before.HoldAll, after.HoldAll),
		})
}

func inLimits(setting string, before, after store.Limits) []Difference {
	var differences []Difference
	for _, currency := range keysOfBoth(before, after) {
		differences = append(differences, inLimit(setting, currency, before.In(currency), after.In(currency)))
	}
	return differences
}

func inLimit(setting, currency, before, after string) Difference {
	return Difference{
		Setting: setting + "." + currency,
		Before:  DescribeLimit(before, currency),
		After:   DescribeLimit(after, currency),
		Weakens: tally.CompareLimits(after, before) > 0,
	}
}

// DescribeLimit writes one of store.Limits for people, as in "EUR 10,000.00".
func DescribeLimit(limit, currency string) string {
	switch {
	case limit == "":
		return off
	case currency == store.OtherCurrencies:
		return strings.TrimSpace(settlement.FormatAmount(limit, ""))
	default:
		return settlement.FormatAmount(limit, currency)
	}
}

func inLookBack(setting string, before, after time.Duration) Difference {
	return Difference{
		Setting: setting,
		Before:  describeLookBack(before),
		After:   describeLookBack(after),
		Weakens: after < before,
	}
}

func describeLookBack(length time.Duration) string {
	if length == 0 {
		return off
	}
	return duration.Format(length)
}

func inSwitch(setting string, before, after bool) Difference {
	return Difference{Setting: setting, Before: onOrOff(before), After: onOrOff(after), Weakens: before && !after}
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return off
}
