// Package tally adds up money per currency, exactly and without overflow.
package tally

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strings"

	"example.com/settlebatch/settlement"
)

// Totals is a running sum per currency. The zero value is empty.
type Totals struct{ sums map[string]*sum }

type sum struct {
	orders int64
	// minor counts units of the most decimals that any amount had.
	minor  big.Int
	digits int
	// term is reused for each amount that is added, which saves an allocation.
	term big.Int
}

// Total is the sum of one currency.
type Total struct {
	Currency string `json:"currency"`
	Orders   int64  `json:"orders"`
	// Total is a plain decimal in major units.
	Total string `json:"total"`
}

func (t Total) String() string { return settlement.FormatAmount(t.Total, t.Currency) }

// Add counts a number of orders that come to amount.
func (t *Totals) Add(orders int, amount settlement.Money) {
	if t.sums == nil {
		t.sums = map[string]*sum{}
	}
	s := t.sums[amount.Currency]
	if s == nil {
		s = new(sum)
		t.sums[amount.Currency] = s
	}
	s.orders += int64(orders)
	s.term.SetInt64(amount.Minor)
	if finer := amount.Digits() - s.digits; finer > 0 {
		s.minor.Mul(&s.minor, majorUnit(finer))
		s.digits += finer
	} else if finer < 0 {
		s.term.Mul(&s.term, majorUnit(-finer))
	}
	s.minor.Add(&s.minor, &s.term)
}

// Orders counts the orders of all currencies.
func (t Totals) Orders() (n int64) {
	for _, s := range t.sums {
		n += s.orders
	}
	return n
}

// List gives the sums in order of currency.
func (t Totals) List() []Total {
	list := make([]Total, 0, len(t.sums))
	for _, code := range slices.Sorted(maps.Keys(t.sums)) {
		s := t.sums[code]
		list = append(list, Total{Currency: code, Orders: s.orders, Total: withDigits(&s.minor, s.digits)})
	}
	return list
}

// String gives "BRL 1,500.25 and JPY 300", or "nothing".
func (t Totals) String() string { return Join(t.List()) }

// Join writes sums as Totals.String does.
func Join(totals []Total) string {
	var parts []string
	for _, total := range totals {
		parts = append(parts, total.String())
	}
	if len(parts) == 0 {
		return "nothing"
	}
	return strings.Join(parts, " and ")
}

// MarshalJSON gives List.
func (t Totals) MarshalJSON() ([]byte, error) { return json.Marshal(t.List()) }

// Decimal writes any number of a currency's minor units as Money.Decimal does.
func Decimal(minor *big.Int, currency string) string {
	return withDigits(minor, settlement.Money{Currency: currency}.Digits())
}

func withDigits(minor *big.Int, digits int) string {
	return new(big.Rat).SetFrac(minor, majorUnit(digits)).FloatString(digits)
}

// majorUnit is one major unit, in minor units, of a currency with that many decimals.
func majorUnit(digits int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil)
}
