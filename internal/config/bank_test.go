package config

import (
	"fmt"
	"strings"
	"testing"

	"example.com/settlebatch/internal/store"
)

const everyBankSetting = `bank:
  answer_within_days: 3
  other_traffic:
    - {name: Payroll, direction: Debit, reference_prefix: 007, account: DE89 3704 0044 0532 0130 00}
    - name: Kontoführung
      text: "Entgelt "
      counterparty: Müller & Söhne
      code: ACMT/MDOP
  maps:
    sparkasse:
      columns: &columns {amount: Betrag (€), date: Buchungstag, Order-ID: 7, balance: ""}
      currency: eur
      debits: negative
      decimal: ","
      date_order: dmy
      delimiter: ";"
      encoding: windows-1252
    2027: {columns: *columns, delimiter: tab}
`

func TestBankSettingsAreReadAsWritten(t *testing.T) {
	columns := map[string]string{"amount": "Betrag (€)", "date": "Buchungstag", "Order-ID": "7", "balance": ""}
	want := defaults()
	want.Bank = Bank{
		AnswerWithinDays: 3,
		OtherTraffic: []store.TrafficRule{
			{Name: "Payroll", Direction: "debit", ReferencePrefix: "007", Account: "DE89 3704 0044 0532 0130 00"},
			{Name: "Kontoführung", Text: "Entgelt ", Counterparty: "Müller & Söhne", Code: "ACMT/MDOP"},
		},
		Maps: map[string]BankMap{
			"sparkasse": {
				Columns: columns, Currency: "EUR", Debits: "negative", Decimal: ",", DateOrder: "dmy",
				Delimiter: ";", Encoding: "windows-1252",
			},
			"2027": {Columns: columns, Delimiter: "tab"},
		},
	}
	checkLoads(t, everyBankSetting, want)
	checkLoads(t, "bank: {answer_within_days: 0, other_traffic: []}", defaults())
}

func TestBadBankSettingIsRefusedWithLineAndCause(t *testing.T) {
	const rules, maps = "bank:\n  other_traffic:\n", "bank:\n  maps:\n"
	var manyMaps strings.Builder
	for i := range 101 {
		fmt.Fprintf(&manyMaps, "    m%d: {debits: negative}\n", i)
	}
	for _, c := range []struct{ content, want string }{
		{"bank: {answer_within_days: -1}", "line 1: bank.answer_within_days: -1 must be from 0 to 60"},
		{"bank: {answer_within_days: 2d}", `line 1: bank.answer_within_days: "2d" is not a whole number`},
		{rules, "line 2: bank.other_traffic: must be a list"},
		{rules + strings.Repeat("  - a\n", 201), "line 2: bank.other_traffic: has 201 entries; the limit is 200"},
		{rules + "  - {text: rent}", "line 3: bank.other_traffic[0]: needs a name"},
		{rules + "  - {name: a, direction: debit}", "line 3: bank.other_traffic[0]: needs at least one of account,"},
		{rules + "  - {name: a, text: ' '}", `line 3: bank.other_traffic[0].text: " " must be 1 to 140 characters`},
		{rules + "  - {name: a, code: b, text: ''}", `line 3: bank.other_traffic[0].text: "" must be 1 to 140`},
		{rules + `  - {name: a, text: "a\0"}`, `line 3: bank.other_traffic[0].text: "a\x00" must be 1 to 140`},
		{rules + "  - {name: a, direction: out}", `line 3: bank.other_traffic[0].direction: "out" must be debit or`},
		{rules + "  - {name: a, amount: 5}", `line 3: bank.other_traffic[0]: unknown setting "amount"`},
		{
			rules + "  - {name: a, text: b}\n  - {name: A, text: c}",
			`line 4: bank.other_traffic[1].name: there is already a rule named "A"`,
		},
		{maps + "    - a", "line 2: bank.maps: must hold entries"},
		{maps + manyMaps.String(), "line 2: bank.maps: has 101 entries; the limit is 100"},
		{maps + "    a=b: {}", `line 3: bank.maps: "a=b" must be a name of 1 to 64 characters, with no "="`},
		{maps + "    a: &a {}\n    <<: *a", `line 4: bank.maps: "<<" must be a name`},
		{maps + "    a: {currency: &c EUR}\n    *c : {}", `line 4: bank.maps: "*" must be a name`},
		{maps + "    a: {}\n    'a': {}", `line 4: mapping key "a" already defined`},
		{maps + "    a:", "line 3: bank.maps.a: has no settings"},
		{maps + "    a: {amount: Betrag}", `line 3: bank.maps.a: unknown setting "amount"; those here are columns,`},
		{maps + "    a: {columns: {amount: }}", "line 3: bank.maps.a.columns.amount: has no value"},
		{maps + "    a: {columns: {Betrag (€): amount}}", `line 3: bank.maps.a.columns: "Betrag (€)" must be the name`},
		{maps + "    a: {columns: {amuont: Betrag}}", `line 3: bank.maps.a.columns: "amuont" must be the name of a`},
		{maps + "    a: {currency: euro}", `line 3: bank.maps.a.currency: "euro" is not a currency code`},
		{maps + "    a: {debits: minus}", `line 3: bank.maps.a.debits: "minus" must be positive or negative`},
		{maps + "    a: {decimal: comma}", `line 3: bank.maps.a.decimal: "comma" must be "." or ","`},
		{maps + "    a: {date_order: dym}", `line 3: bank.maps.a.date_order: "dym" must be dmy, mdy or ymd`},
		{maps + "    a: {delimiter: x}", `line 3: bank.maps.a.delimiter: "x" must be tab or one of`},
		{maps + "    a: {encoding: ansi}", `line 3: bank.maps.a.encoding: "ansi" is not an encoding`},
	} {
		_, err := load(t, c.content)
		if err == nil || !strings.Contains(err.Error(), "settings.yaml, "+c.want) {
			t.Errorf("%.80q:\n got %v\nwant %s", c.content, err, c.want)
		}
	}
}
