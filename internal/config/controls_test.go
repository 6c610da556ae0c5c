package config

import (
	"reflect"
	"strings"
	"testing"

	"example.com/settlebatch/internal/store"
)

func TestPayerInheritsWhatItsEntryDoesNotState(t *testing.T) {
	file, err := load(t, `
controls:
  hold_above: {eur: 10000, JPY: "0", other: 500.5}
  daily_total: {KWD: "010.250"}
  duplicates_within: 30d
  new_accounts: on
  payers:
    acme: {hold_above: {USD: "7", JPY: off}, daily_total: off, new_accounts: false, hold_all: true}
    00000000: off
`)
	if err != nil {
		t.Fatal(err)
	}
	got := file.Controls.Payers.Controls(file.Controls.Replacing(store.ControlRules{}))
	want := store.Controls{
		ControlRules: store.ControlRules{
			HoldAbove:        store.Limits{"EUR": "10000.00", "JPY": "0", "other": "500.50"},
			DailyTotal:       store.Limits{"KWD": "10.250"},
			DuplicatesWithin: 30 * day,
			NewAccounts:      true,
		},
		Payers: map[string]store.ControlRules{
			"ACME": {
				HoldAbove:        store.Limits{"EUR": "10000.00", "JPY": "", "USD": "7.00", "other": "500.50"},
				DuplicatesWithin: 30 * day,
				HoldAll:          true,
			},
			"00000000": {},
		},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func TestReleaseAboveByCurrencyGivesTheFirstReleaseItsLowestThreshold(t *testing.T) {
	for given, lowest := range map[string]string{
		`"250"`:                           "250",
		`{EUR: 100}`:                      "",
		`{EUR: 900, other: 1000}`:         "900.00",
		`{EUR: 900, JPY: 9, other: 1000}`: "9",
		`{EUR: 0, other: 1000}`:           "",
	} {
		file, err := load(t, "four_eyes: {release_above: "+given+"}")
		if err != nil || file.FourEyes.ReleaseAbove != lowest {
			t.Errorf("%s gives %q, %v; want %q", given, file.FourEyes.ReleaseAbove, err, lowest)
		}
	}
}

func TestBadControlIsRefusedWithItsPlace(t *testing.T) {
	for _, c := range []struct{ rule, want string }{
		{`hold_abve: {EUR: 1}`, `controls: unknown setting "hold_abve"; those here are changed_accounts,`},
		{`hold_above: {EUO: 1}`, `controls.hold_above.EUO: "EUO" is not a currency code`},
		{`hold_above: {EUR: 1, eur: 2}`, `controls.hold_above.eur: EUR is listed twice`},
		{`hold_above: {EUR: "10,000"}`, `controls.hold_above.EUR: "10,000" must be a plain decimal`},
		{`hold_above: {EUR: 10,000}`, `controls.hold_above: "000" must be a currency code such as EUR; write amounts`},
		{`hold_above: {EUR: 10.000}`, `controls.hold_above.EUR: "10.000" has too many decimals: EUR takes 2`},
		{`hold_above: {other: 10.000}`, `controls.hold_above.other: "10.000" has too many decimals`},
		{`daily_total: {JPY: 0.5}`, `controls.daily_total.JPY: "0.5" has too many decimals: JPY takes 0`},
		{`daily_total: {EUR: -1}`, `controls.daily_total.EUR: "-1" must be a plain decimal`},
		{`daily_total: {EUR: 1e4}`, `controls.daily_total.EUR: "1e4" must be a plain decimal`},
		{`daily_total: {EUR: }`, `controls.daily_total.EUR: has no value`},
		{`daily_total: 500`, `controls.daily_total: must be amounts by currency`},
		{`daily_total:`, `controls.daily_total: must be amounts by currency`},
		{`duplicates_within: 30`, `controls.duplicates_within: "30" is not a duration`},
		{`duplicates_within: -1d`, `controls.duplicates_within: -1d must be from 1s to`},
		{`hold_all: maybe`, `controls.hold_all: "maybe" must be true or false`},
		{`payers:`, `controls.payers: has no value`},
		{`payers: {A: }`, `controls.payers.A: has no rules`},
		{`payers: {A B: off}`, `controls.payers: "A B" must be a payer's code`},
		{`payers: {A: off, a: off}`, `controls.payers.a: payer A is listed twice`},
		{`payers: {A: {payers: {}}}`, `controls.payers.A: unknown setting "payers"`},
	} {
		_, err := load(t, "controls:\n  "+c.rule)
		if err == nil || !strings.Contains(err.Error(), "settings.yaml, line 2: "+c.want) {
			t.Errorf("%s:\n got %v\nwant %s", c.rule, err, c.want)
		}
	}
	// "off" could mean that no release needs two, or that each does.
	if _, err := load(t, "four_eyes: {release_above: {EUR: off}}"); err == nil {
		t.Error("a threshold that is off was taken")
	}
}
