package iso20022

import (
	"regexp"
	"strings"

	"example.com/settlebatch/settlement"
)

var (
	// ibanShape is shorter than any IBAN, so that one with digits missing fails its check.
	ibanShape = regexp.MustCompile(`^[A-Z]{2}\d\d[A-Z0-9]{9,30}$`)
	bicShape  = regexp.MustCompile(`^[A-Z0-9]{4}[A-Z]{2}[A-Z0-9]{2}([A-Z0-9]{3})?$`)
)

// Compact writes an account or a bank's code without spaces, in upper case.
func Compact(s string) string { return strings.ToUpper(strings.Join(strings.Fields(s), "")) }

// BadIBAN reports an account that looks like an IBAN and fails the check of ISO 13616.
func BadIBAN(account string) bool {
	iban := Compact(account)
	if !ibanShape.MatchString(iban) {
		return false
	}
	remainder := 0
	for _, c := range iban[4:] + iban[:4] {
		if c >= 'A' {
			remainder = (remainder*100 + int(c-'A') + 10) % 97
		} else {
			remainder = (remainder*10 + int(c-'0')) % 97
		}
	}
	return remainder != 1
}

// CheckOrder says, as a *settlement.FieldError, why a bank could not pay the order from a file of
// this format. Other formats carry any order. payer is nil where there is no directory.
func CheckOrder(format string, o settlement.Order, payer *settlement.Party) error {
	field, reason := "payee_account", ""
	switch {
	case format != Pacs009 && format != Pacs008 && format != Pain001:
		return nil
	case BadIBAN(o.PayeeAccount):
		reason = "is an IBAN whose check digits are wrong"
	case format != Pacs009 && o.PayeeAccount == "":
		reason = "is required"
	case format == Pacs008 && o.PayeeAgent == "" && !ibanShape.MatchString(Compact(o.PayeeAccount)):
		field, reason = "payee_agent", "is required with an account that is not an IBAN"
	case format == Pain001 && payer != nil && payer.Account == "":
		field, reason = "payer", "needs an account in the directory of participants"
	default:
		return nil
	}
	return &settlement.FieldError{Field: field, Reason: reason + ", and the schedule's files are " + format}
}
