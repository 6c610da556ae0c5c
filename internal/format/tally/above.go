package tally

import (
	"fmt"
	"math/big"
)

// IsAbove compares the total, however large, with a limit that is a decimal in major units.
func (t Total) IsAbove(limit string) (bool, error) {
	total, isTotal := new(big.Rat).SetString(t.Total)
	most, isLimit := new(big.Rat).SetString(limit)
	if !isTotal || !isLimit {
		return false, fmt.Errorf("the total %q or the limit %q is not a decimal", t.Total, limit)
	}
	return total.Cmp(most) > 0, nil
}
