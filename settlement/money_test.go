package settlement_test

import (
	"strings"
	"testing"

	"example.com/settlebatch/settlement"
)

func TestAmountsAreReadExactly(t *testing.T) {
	for _, c := range []struct {
		amount, currency string
		minor            int64
		shown            string
	}{
		{"1500.25", "BRL", 150025, "BRL 1,500.25"},
		{" 0.1 ", "eur", 10, "EUR 0.10"},
		{"12.990000", "USD", 1299, "USD 12.99"},
		{"007", "JPY", 7, "JPY 7"},
		{"1000.0", "JPY", 1000, "JPY 1,000"},
		{"1.234", "KWD", 1234, "KWD 1.234"},
		{"0.0001", "CLF", 1, "CLF 0.0001"},
		{"90071992547409.93", "USD", 9007199254740993, "USD 90,071,992,547,409.93"}, // no float64 has this value
		{"9999999999999999.99", "BRL", settlement.MaxMinorUnits, "BRL 9,999,999,999,999,999.99"},
	} {
		m, err := settlement.ParseMoney(c.amount, c.currency)
		if err != nil || m.Minor != c.minor || m.String() != c.shown {
			t.Errorf("%q %s = %d, %s, %v; want %d, %s", c.amount, c.currency, m.Minor, m, err, c.minor, c.shown)
		}
	}
}

func TestDoubtfulAmountsAreRefusedNotRounded(t *testing.T) {
	for _, c := range [][3]string{
		{"1.005", "BRL", `amount "1.005" is finer than BRL allows`},
		{"1.5", "JPY", "finer than JPY"},
		{"-1", "BRL", "above zero"},
		{"", "BRL", "amount is required"},
		{"1,50", "BRL", "not a plain decimal"},
		{"1e3", "BRL", "not a plain decimal"},
		{"+1", "BRL", "not a plain decimal"},
		{".5", "BRL", "not a plain decimal"},
		{"5.", "BRL", "not a plain decimal"},
		{"١٢", "BRL", "not a plain decimal"},
		{"10000000000000000.00", "BRL", "above the limit"},
		{"18446744073709551617", "JPY", "above the limit"},
		{strings.Repeat("9", 1000), "BRL", "longer than 40"},
		{"1", "XYZ", `currency "XYZ" is not an ISO 4217 code`},
		{"1", "", "currency is required"},
	} {
		if m, err := settlement.ParseMoney(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.20q %s = %v, %v; want an error with %q", c[0], c[1], m, err, c[2])
		}
	}
}

func TestNegativeMoneyKeepsItsSign(t *testing.T) {
	for minor, want := range map[int64]string{-5: "BRL -0.05", -12345678: "BRL -123,456.78", 0: "BRL 0.00"} {
		if got := (settlement.Money{Minor: minor, Currency: "BRL"}).String(); got != want {
			t.Errorf("%d = %s, want %s", minor, got, want)
		}
	}
}
