package tally

import (
	"fmt"
	"math/big"

	"example.com/settlebatch/settlement"
)

// Limit reads a limit that is given in major units of any currency, and rounds it down to minor units. "" is no limit.
func Limit(decimal, currency string) (int64, error) {
	return LimitIn(decimal, settlement.Money{Currency: currency}.Digits())
}

// LimitIn is Limit for units of so many decimals, such as those of a stored amount.
func LimitIn(decimal string, digits int) (int64, error) {
	if decimal == "" {
		return settlement.MaxMinorUnits, nil
	}
	limit, ok := new(big.Rat).SetString(decimal)
	if !ok || limit.Sign() < 0 {
		return 0, fmt.Errorf("the limit %q is not a decimal such as 1000000.00", decimal)
	}
	minor := new(big.Int).Mul(limit.Num(), majorUnit(digits))
	minor.Quo(minor, limit.Denom())
	if !minor.IsInt64() {
		return settlement.MaxMinorUnits, nil
	}
	return min(minor.Int64(), settlement.MaxMinorUnits), nil
}

// CompareLimits gives -1, 0 or +1 as the first limit is lower than, the same as or higher than the second. No limit
// is higher than any, and so is a text that is no decimal.
func CompareLimits(a, b string) int {
	first, hasFirst := new(big.Rat).SetString(a)
	second, hasSecond := new(big.Rat).SetString(b)
	switch {
	case hasFirst && hasSecond:
		return first.Cmp(second)
	case hasFirst:
		return -1
	case hasSecond:
		return +1
	default:
		return 0
	}
}
