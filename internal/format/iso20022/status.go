package iso20022

// Level is how much an answer covers.
type Level string

// The levels, from the widest.
const (
	FileLevel  Level = "file"
	BlockLevel Level = "block"
	OrderLevel Level = "order"
)

// Answer is one status in a report.
//
// Its JSON is hashed into the digest by which the first release knew a file. So a new field must stay out of the JSON,
// and the others must keep their order, their tags and their values.
type Answer struct {
	Level     Level  `json:"level"`
	MessageID string `json:"message_id"`
	BlockID   string `json:"block_id,omitempty"`
	OrderID   string `json:"order_id,omitempty"`
	UETR      string `json:"uetr,omitempty"`
	// Status is a code such as ACSC or RJCT. It is empty where the report gives only a count, a sum or a reason.
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
	// Count, Amount and Currency are what the bank says it is answering, if it does.
	Count    string `json:"count,omitempty"`
	Amount   string `json:"amount,omitempty"`
	Currency string `json:"currency,omitempty"`

	// ReportID is the id of the bank's own message.
	ReportID string `json:"-"`
	// Created is when the bank wrote its message, as it stands there. It is empty in a table.
	Created string `json:"-"`
	// OriginalKind is the kind of message that is answered, such as pain.001.001.09, if the report says.
	OriginalKind string `json:"-"`
	// TableUETR is the UETR of a table's row, which the first release didn't read.
	TableUETR string `json:"-"`
	// Returned is true of a rejection that says that the payment was made, and came back.
	Returned bool `json:"-"`
	// MovesMoney is true of a return that itself brings the money back, as a pacs.004 does. Its Amount is that of the
	// original payment if it states one, and otherwise what came back plus the charges that it states.
	MovesMoney bool `json:"-"`
	// Charges is a plain decimal in Currency: what a return falls short of the original payment. It may be empty.
	Charges string `json:"-"`
}
