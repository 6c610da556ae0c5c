package settlement

import (
	"crypto/sha256"
	"fmt"
	"unicode/utf8"
)

// maxShortIDLength is the most characters that banks, and the first release's consumers, take in an id.
const maxShortIDLength = 35

// ShortID is the id under which an order goes to the bank. An id of up to 35 characters goes as it is. A longer one
// goes as its short form: SB and the first 24 hexadecimal digits of its SHA-256, in upper case, which every rail
// carries unchanged. The book never has two orders of one payer with the same ShortID.
//
// Banks quote it months later, so it must never change. The SQL function settlement.short_id gives the same.
func ShortID(id string) string {
	if len(id) <= maxShortIDLength || utf8.RuneCountInString(id) <= maxShortIDLength {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("SB%X", sum[:12])
}
