package config

import (
	"strings"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

const maxCurrencies = 200

var (
	// In {EUR: 10,000} YAML finds two entries, of which the second is named 000.
	currencyName = newFormat(`^[^0-9]`, "a currency code such as EUR; write amounts without thousands marks")
	plainAmount  = newFormat(`^[0-9]{1,14}(\.[0-9]+)?$`,
		"a plain decimal such as 10000 or 10000.50, with no thousands marks and up to 14 digits before the point")
)

// readByCurrency reads entries such as {EUR: "10000", other: "500"}. read gives the amount of one.
func readByCurrency(v value, read func(entry value, currency string) (string, error)) (store.Limits, error) {
	amounts := store.Limits{}
	err := v.eachEntry(maxCurrencies, currencyName, func(name string, entry value) error {
		currency, isKnown := currencyOrOther(name)
		if !isKnown {
			return entry.errorf("%.40q is not a currency code such as EUR, nor %q", name, store.OtherCurrencies)
		}
		if _, isRepeated := amounts[currency]; isRepeated {
			return entry.errorf("%s is listed twice", currency)
		}
		amount, err := read(entry, currency)
		amounts[currency] = amount
		return err
	})
	return amounts, err
}

func currencyOrOther(name string) (currency string, isKnown bool) {
	if strings.EqualFold(name, store.OtherCurrencies) {
		return store.OtherCurrencies, true
	}
	money, err := settlement.ParseMoney("1", name)
	return money.Currency, err == nil
}

// readAmount reads an amount of zero or more, and gives it with all of its currency's decimals.
//
// It refuses further decimals even if they are zeros, since much of the world reads 10.000 as ten thousand.
func readAmount(v value, currency string) (string, error) {
	var written string
	if err := matching(&written, plainAmount)(v); err != nil {
		return "", err
	}
	digits := 2
	if currency != store.OtherCurrencies {
		digits = settlement.Money{Currency: currency}.Digits()
	}
	whole, fraction, _ := strings.Cut(written, ".")
	if len(fraction) > digits {
		return "", v.errorf("%.40q has too many decimals: %s takes %d, and a point is never a thousands mark",
			written, currency, digits)
	}
	whole = strings.TrimLeft(whole, "0")
	if whole == "" {
		whole = "0"
	}
	return strings.TrimSuffix(whole+"."+fraction+strings.Repeat("0", digits-len(fraction)), "."), nil
}
