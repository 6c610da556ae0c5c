// Package holds says why intake held an order, in the same form wherever that is told.
package holds

import "example.com/settlebatch/settlement"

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
