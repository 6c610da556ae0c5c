package iso20022

// Meaning is what a status code says has become of a payment.
type Meaning int

// The meanings.
const (
	// Unknown is a code that we don't know.
	Unknown Meaning = iota
	// Silent is an answer with no status, which only gives a count, a sum or a reason.
	Silent
	// OnItsWay includes accepted, because accepted is not settled.
	OnItsWay
	// Settled says that money moved.
	Settled
	// Rejected says that the bank refused the payment, or that it came back.
	Rejected
	// PayeeChecked is the result of comparing the payee's name with the account's. It says nothing of the payment.
	PayeeChecked
)

// Meaning says what the answer's status means.
func (a Answer) Meaning() Meaning {
	switch a.Status {
	case "":
		return Silent
	case "RCVD", "ACTC", "ACCP", "ACFC", "ACSP", "ACWC", "ACWP", "ACIS", "ACPD", "PATC", "PDNG", "PART":
		return OnItsWay
	case "ACSC", "ACCC":
		return Settled
	case "RJCT":
		return Rejected
	case "RCVC", "RVCM", "RVMC", "RVNA", "RVNC", "RVNM":
		return PayeeChecked
	default:
		return Unknown
	}
}
