package store

import (
	"math/rand/v2"
	"strings"
)

// A run's id is R and then its number in ten digits of base 32, as in R7K3M9QX24F. The R keeps a spreadsheet from
// taking it for a number.
const (
	runIDPrefix = "R"
	runIDDigits = 10
	// runIDAlphabet is Crockford's, which has no I, L, O or U.
	runIDAlphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	bitsPerDigit  = 5
	maxRunNumber  = 1<<(runIDDigits*bitsPerDigit) - 1
)

// misreadDigits mends what people type for the digits that they read.
var misreadDigits = strings.NewReplacer("O", "0", "I", "1", "L", "1")

// NewRunNumber draws a number above zero. A sequence would give the same ones again after a restore.
func NewRunNumber() int64 { return 1 + rand.Int64N(maxRunNumber) }

// RunID writes a run's number as its id. For 0, which stands for no run, it gives "".
func RunID(number int64) string {
	if number == 0 {
		return ""
	}
	var digits [runIDDigits]byte
	for i := runIDDigits - 1; i >= 0; i-- {
		digits[i] = runIDAlphabet[number&(1<<bitsPerDigit-1)]
		number >>= bitsPerDigit
	}
	return runIDPrefix + string(digits[:])
}

// ParseRunID reads a run's id in any letter case.
func ParseRunID(id string) (number int64, ok bool) {
	digits, hasPrefix := strings.CutPrefix(strings.ToUpper(strings.TrimSpace(id)), runIDPrefix)
	if !hasPrefix || len(digits) != runIDDigits {
		return 0, false
	}
	for _, digit := range misreadDigits.Replace(digits) {
		value := strings.IndexRune(runIDAlphabet, digit)
		if value < 0 {
			return 0, false
		}
		number = number<<bitsPerDigit | int64(value)
	}
	return number, number > 0
}
