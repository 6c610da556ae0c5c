package search

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"example.com/settlebatch/settlement"
)

// typedAmount is a number, with a currency's code or sign before it or after it. It may have a debit's minus.
var typedAmount = regexp.MustCompile(
	`^[-−]? *([A-Z]{3}|[A-Z]{0,2}\p{Sc})? *[-−]?([0-9][0-9 .,'’]*?|[.,][0-9]+) *([A-Z]{3}|[A-Z]{0,2}\p{Sc})?$`)

// currencyOfSign has the signs that stand for one currency. Any other, such as $, stands for all.
var currencyOfSign = map[string]string{"€": "EUR", "£": "GBP", "₹": "INR", "R$": "BRL", "US$": "USD"}

// These read a number whose decimals follow a point, or a comma. Its groups may be of two digits, as in India, but for
// the last.
var numberForms = []*regexp.Regexp{
	regexp.MustCompile(`^([0-9]*|[1-9][0-9]{0,2}(?:[ ,'’][0-9]{2,3})*[ ,'’][0-9]{3})(?:\.([0-9]*))?$`),
	regexp.MustCompile(`^([0-9]*|[1-9][0-9]{0,2}(?:[ .'’][0-9]{2,3})*[ .'’][0-9]{3})(?:,([0-9]*))?$`),
}

var notDigits = regexp.MustCompile(`[^0-9]`)

// readAmount gives each amount that the text could mean, and its currency if the text names one.
func readAmount(text string) (amounts []string, currency string) {
	// NFKC makes the spaces of other widths plain ones.
	parts := typedAmount.FindStringSubmatch(strings.ToUpper(norm.NFKC.String(text)))
	if parts == nil || parts[1] != "" && parts[3] != "" {
		return nil, ""
	}
	currency, isCurrency := readCurrency(cmp.Or(parts[1], parts[3]))
	if !isCurrency {
		return nil, ""
	}
	for _, form := range numberForms {
		if number := form.FindStringSubmatch(parts[2]); number != nil {
			amounts = append(amounts, plainDecimal(notDigits.ReplaceAllString(number[1], "")+"."+number[2]))
		}
	}
	return slices.Compact(amounts), currency
}

var currencyCode = regexp.MustCompile(`^[A-Z]{3}$`)

// readCurrency reports false for letters that are no currency's code, such as INV.
func readCurrency(codeOrSign string) (currency string, ok bool) {
	if !currencyCode.MatchString(codeOrSign) {
		return currencyOfSign[codeOrSign], true
	}
	_, err := settlement.CurrencyDigits(codeOrSign)
	return codeOrSign, err == nil
}

// plainDecimal drops the zeros that don't change a number: 012.50 becomes 12.5.
func plainDecimal(decimal string) string {
	whole, fraction, _ := strings.Cut(decimal, ".")
	whole = cmp.Or(strings.TrimLeft(whole, "0"), "0")
	return strings.TrimSuffix(whole+"."+strings.TrimRight(fraction, "0"), ".")
}
