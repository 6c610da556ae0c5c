package table

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bojanz/currency"
)

// Unit is a currency's code or sign, in upper case. The empty Unit fits any currency.
type Unit string

// signs gives the currencies that each sign can stand for.
var signs = map[Unit][]string{
	"$": {
		"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN", "ARS", "CLP", "COP", "UYU", "DOP", "BBD", "BMD",
		"BSD", "BZD", "BND", "FJD", "GYD", "JMD", "KYD", "LRD", "NAD", "SBD", "SRD", "TTD", "XCD", "CUP",
	},
	"£": {"GBP", "EGP", "FKP", "GIP", "SHP", "SSP", "SYP"},
	"€": {"EUR"},
	"¥": {"JPY", "CNY"},
	"￥": {"JPY", "CNY"},
	"円": {"JPY"},
	"元": {"CNY", "TWD"},
	"₹": {"INR"},
	"₩": {"KRW"},
	"₽": {"RUB"},
	"₺": {"TRY"},
	"₪": {"ILS"},
	"₦": {"NGN"},
	"₱": {"PHP"},
	"฿": {"THB"},
	"₫": {"VND"},
	"₴": {"UAH"},

	"A$":  {"AUD"},
	"AU$": {"AUD"},
	"C$":  {"CAD"},
	"CA$": {"CAD"},
	"HK$": {"HKD"},
	"MX$": {"MXN"},
	"NT$": {"TWD"},
	"NZ$": {"NZD"},
	"R$":  {"BRL"},
	"S$":  {"SGD"},
	"US$": {"USD"},

	"FR":  {"CHF"},
	"FT":  {"HUF"},
	"KČ":  {"CZK"},
	"KD":  {"KWD"},
	"KR":  {"SEK", "NOK", "DKK", "ISK"},
	"LEI": {"RON", "MDL"},
	"R":   {"ZAR"},
	"RM":  {"MYR"},
	"RP":  {"IDR"},
	"RS":  {"INR", "PKR", "LKR", "NPR", "MUR"},
	"S/":  {"PEN"},
	"SFR": {"CHF"},
	"TL":  {"TRY"},
	"ZŁ":  {"PLN"},
}

// ReadUnit reads a currency's sign or ISO 4217 code.
func ReadUnit(text string) (Unit, bool) {
	unit := Unit(strings.ToUpper(strings.TrimSuffix(text, ".")))
	if unit == "" {
		return "", false
	}
	if signs[unit] != nil || currency.IsValid(string(unit)) {
		return unit, true
	}
	return "", false
}

// Fits reports whether the unit can stand for the currency with this upper-case code.
func (u Unit) Fits(code string) bool {
	return u == "" || string(u) == code || slices.Contains(signs[u], code)
}

// Currency gives the code that the unit stands for, if it is a code or the euro's sign. Other signs give "", as they
// are too often used for more than one currency.
func (u Unit) Currency() string {
	switch {
	case u == "€":
		return "EUR"
	case signs[u] != nil:
		return ""
	}
	return string(u)
}

// unitSuffix matches a name followed by a unit, in brackets or bare. A bare unit counts only in upper case:
// "Amount all" is not in Albanian lek, whose code is ALL.
var unitSuffix = regexp.MustCompile(`^(.+?)[ _]*(?:[(\[] *([^()\[\]]+?) *[)\]]|[ _]([A-Z]{3}|[A-Z]{0,2}\p{Sc}))$`)

// CutUnit splits a header such as "Amount (£)" or "Amount EUR".
func CutUnit(name string) (string, Unit) {
	if match := unitSuffix.FindStringSubmatch(name); match != nil {
		if unit, ok := ReadUnit(match[2] + match[3]); ok {
			return match[1], unit
		}
	}
	return name, ""
}
