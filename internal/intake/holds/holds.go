// Package holds says which orders intake held and why, in the same form wherever that is told.
package holds

import (
	"maps"
	"slices"

	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/settlement"
)

// IntakeHold is why intake stored an order as held.
type IntakeHold struct {
	Reasons     []string `json:"reasons" nullable:"false" doc:"Codes for programs, such as above_amount."`
	Why         string   `json:"why" doc:"The reasons in words for people, which may change."`
	DuplicateOf string   `json:"duplicate_of,omitempty" doc:"The id of the order that it seems to repeat."`
}

// Explain gives nil for an order that intake didn't hold.
func Explain(hold settlement.Hold) *IntakeHold {
	if hold.Reasons == 0 {
		return nil
	}
	return &IntakeHold{Reasons: hold.Reasons.Codes(), Why: hold.String(), DuplicateOf: hold.DuplicateOf}
}

// SameHold is the orders that are held for the very same reasons.
type SameHold struct {
	Reasons []string     `json:"reasons" nullable:"false" doc:"Empty for orders that were held after intake."`
	Why     string       `json:"why" doc:"In words for people, which may change."`
	Orders  int64        `json:"orders"`
	Totals  tally.Totals `json:"totals"`
}

// ByReasons adds held orders up by their reasons. Each order counts once.
type ByReasons map[settlement.HoldReasons]*tally.Totals

// Add counts a number of orders that come to amount.
func (b ByReasons) Add(reasons settlement.HoldReasons, orders int, amount settlement.Money) {
	if b[reasons] == nil {
		b[reasons] = new(tally.Totals)
	}
	b[reasons].Add(orders, amount)
}

// List gives the sums, in a fixed order.
func (b ByReasons) List() []SameHold {
	var list []SameHold
	for _, reasons := range slices.Sorted(maps.Keys(b)) {
		same := SameHold{Reasons: []string{}, Why: "it was held after intake, and its own history says why"}
		if hold := Explain(settlement.Hold{Reasons: reasons}); hold != nil {
			same.Reasons, same.Why = hold.Reasons, hold.Why
		}
		same.Totals = *b[reasons]
		same.Orders = same.Totals.Orders()
		list = append(list, same)
	}
	return list
}
