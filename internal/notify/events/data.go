package events

import (
	"encoding/json"

	"example.com/settlebatch/settlement"
)

// OrderData is the data of an event about one attempt at paying an order.
type OrderData struct {
	ID       string            `json:"id"`
	Payer    string            `json:"payer"`
	Attempt  int               `json:"attempt"`
	Amount   string            `json:"amount" example:"12.50"`
	Currency string            `json:"currency"`
	Status   settlement.Status `json:"status" doc:"The attempt's status after the event."`
	Metadata json.RawMessage   `json:"metadata" doc:"The sender's own names and values, as an object of texts."`
	Schedule string            `json:"schedule"`
	Position string            `json:"position,omitempty" doc:"If it is pending. Compare a batch's through."`
	BatchID  string            `json:"batch_id,omitempty"`
	Run      string            `json:"run,omitempty" doc:"The import or bulk that stored the attempt."`

	Actor       string   `json:"actor,omitempty" doc:"Who did it."`
	Reason      string   `json:"reason,omitempty" doc:"The bank's, the actor's, or why intake held it."`
	ReasonText  string   `json:"reason_text,omitempty" doc:"A reason of the bank's, with its codes in words."`
	HeldFor     []string `json:"held_for,omitempty" doc:"Why intake held it, as codes such as above_amount."`
	DuplicateOf string   `json:"duplicate_of,omitempty" doc:"The id of the order that it seems to repeat."`
	ReplacedBy  string   `json:"replaced_by,omitempty" doc:"The id of the corrected order."`
}

// BatchData is the data of an event about a batch.
type BatchData struct {
	ID         string            `json:"id"`
	Payer      string            `json:"payer"`
	Sequence   int64             `json:"sequence"`
	Status     settlement.Status `json:"status" doc:"The batch's status after the event, or VOIDED."`
	OrderCount int               `json:"order_count"`
	Total      string            `json:"total" example:"1250.00"`
	Currency   string            `json:"currency"`
	Schedule   string            `json:"schedule"`
	Through    string            `json:"through" doc:"The position of its last order."`

	SettledOrders  int `json:"settled_orders"`
	RejectedOrders int `json:"rejected_orders"`
}

// CurrencyTotal is the sum of some orders in one currency.
type CurrencyTotal struct {
	Currency string `json:"currency"`
	Orders   int64  `json:"orders"`
	Total    string `json:"total"`
}

// RunData is the data of an event about a run. Its counts and totals are those of the run as it was received.
type RunData struct {
	ID         string          `json:"id"`
	Kind       string          `json:"kind" enum:"import,bulk"`
	SentBy     string          `json:"sent_by"`
	Payers     []string        `json:"payers" nullable:"false"`
	OrderCount int64           `json:"order_count"`
	HeldCount  int64           `json:"held_count"`
	Totals     []CurrencyTotal `json:"totals" nullable:"false"`

	Changed int64  `json:"changed,omitempty" doc:"How many of its orders the action changed."`
	Actor   string `json:"actor,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// ApprovalData is the data of an event about a request for approval.
type ApprovalData struct {
	ID         string          `json:"id"`
	Status     string          `json:"status" enum:"WAITING,APPROVED,DECLINED,WITHDRAWN,LAPSED"`
	Action     string          `json:"action"`
	Subject    string          `json:"subject"`
	Summary    string          `json:"summary,omitempty"`
	AskedBy    string          `json:"asked_by"`
	Reason     string          `json:"reason"`
	Payers     []string        `json:"payers" nullable:"false" doc:"Empty if it is about every payer."`
	OrderCount int64           `json:"order_count"`
	Totals     []CurrencyTotal `json:"totals" nullable:"false"`
	EndedBy    string          `json:"ended_by,omitempty"`
	EndReason  string          `json:"end_reason,omitempty"`
}

// BreakData is the data of an event about a break.
type BreakData struct {
	ID         int64  `json:"id"`
	Kind       string `json:"kind"`
	Summary    string `json:"summary"`
	Payer      string `json:"payer,omitempty"`
	BatchID    string `json:"batch_id,omitempty"`
	OrderID    string `json:"order_id,omitempty"`
	Amount     string `json:"amount,omitempty"`
	Currency   string `json:"currency,omitempty"`
	ResolvedBy string `json:"resolved_by,omitempty"`
	Resolution string `json:"resolution,omitempty"`
}
