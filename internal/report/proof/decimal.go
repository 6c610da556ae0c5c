package proof

import (
	"math/big"
	"strings"
)

// decimal is a sum of any size in major units, as PostgreSQL or a report wrote it. It has the decimals that its amounts
// were stored with, so the proof needs no list of currencies. The empty decimal is zero.
type decimal string

func (d decimal) value() *big.Rat {
	if value, isNumber := new(big.Rat).SetString(string(d)); isNumber {
		return value
	}
	return new(big.Rat)
}

func (d decimal) digits() int {
	_, fraction, _ := strings.Cut(string(d), ".")
	return len(fraction)
}

func (d decimal) isZero() bool { return strings.Trim(string(d), "-0.") == "" }

// withDigits takes no fewer digits than d has, so it never rounds.
func (d decimal) withDigits(digits int) string {
	if d != "" && d.digits() == digits {
		return string(d)
	}
	return d.value().FloatString(digits)
}

// plus adds whole numbers of the smallest unit, since a month has very many sums and fractions are slow.
func (d decimal) plus(other decimal) decimal {
	digits := max(d.digits(), other.digits())
	switch {
	case other.isZero():
		return decimal(d.withDigits(digits))
	case d.isZero():
		return decimal(other.withDigits(digits))
	}
	sum := d.inUnits(digits)
	text, isNegative := strings.CutPrefix(sum.Add(sum, other.inUnits(digits)).String(), "-")
	text = strings.Repeat("0", max(0, digits+1-len(text))) + text
	if point := len(text) - digits; digits > 0 {
		text = text[:point] + "." + text[point:]
	}
	if isNegative {
		text = "-" + text
	}
	return decimal(text)
}

// inUnits gives 1.5 with two digits as 150.
func (d decimal) inUnits(digits int) *big.Int {
	if units, isNumber := new(big.Int).SetString(strings.Replace(d.withDigits(digits), ".", "", 1), 10); isNumber {
		return units
	}
	return new(big.Int)
}

func (d decimal) minus(other decimal) decimal {
	difference := new(big.Rat).Sub(d.value(), other.value())
	return decimal(difference.FloatString(max(d.digits(), other.digits())))
}

func (d decimal) equals(other decimal) bool { return d == other || d.value().Cmp(other.value()) == 0 }
