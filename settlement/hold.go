package settlement

import (
	"fmt"
	"strings"
)

// Hold says why intake stored an order as Held. The zero value means that it did not.
type Hold struct {
	Reasons HoldReasons
	// DuplicateOf is the id of the payer's order that this one seems to repeat.
	DuplicateOf string
}

// HoldReasons is a set of reasons.
type HoldReasons uint16

// The reasons. They are stored, so the values must never change.
const (
	// HeldForReview is what the sender asked for.
	HeldForReview HoldReasons = 1 << iota
	HeldAboveAmount
	HeldAboveDailyTotal
	HeldAsDuplicate
	HeldAsNewAccount
	HeldAsChangedAccount
	// HeldForScreening comes from the control that holds every order.
	HeldForScreening
)

var holdReasons = []struct {
	reason      HoldReasons
	code, words string
}{
	{HeldForReview, "review", "its sender asked for a review"},
	{HeldAboveAmount, "above_amount", "it is above the limit for one order"},
	{HeldAboveDailyTotal, "above_daily_total", "it takes the day's total above the limit"},
	{HeldAsDuplicate, "duplicate", "it has the same account, amount and reference as another order"},
	{HeldAsNewAccount, "new_account", "it is the first payment to this account"},
	{HeldAsChangedAccount, "changed_account", "this payee was paid to another account before"},
	{HeldForScreening, "screening", "every order is held for screening"},
}

// Has reports whether the set has a reason.
func (r HoldReasons) Has(reason HoldReasons) bool { return r&reason != 0 }

// Codes gives each reason's name for programs, such as above_amount.
func (r HoldReasons) Codes() []string {
	var codes []string
	for _, known := range holdReasons {
		if r.Has(known.reason) {
			codes = append(codes, known.code)
		}
	}
	return codes
}

// String gives the reasons in words, to follow "held because".
func (h Hold) String() string {
	var reasons []string
	for _, known := range holdReasons {
		if !h.Reasons.Has(known.reason) {
			continue
		}
		words := known.words
		if known.reason == HeldAsDuplicate && h.DuplicateOf != "" {
			words = fmt.Sprintf("it has the same account, amount and reference as order %q", h.DuplicateOf)
		}
		reasons = append(reasons, words)
	}
	return strings.Join(reasons, ", and ")
}
