package admission

import (
	"fmt"

	"example.com/settlebatch/settlement"
)

// ShortIDTaken refuses an order because another of its payer's goes to the bank under the same id.
func ShortIDTaken(shortID, otherID string) *settlement.FieldError {
	reason := fmt.Sprintf("would go to the bank as %s, as order %q does; use another id", shortID, otherID)
	return &settlement.FieldError{Field: "id", Reason: reason}
}
