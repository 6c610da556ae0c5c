package settlement

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"
)

// BatchSchema is the schema field of a batch message, and its CloudEvents type.
const BatchSchema = "settlement.batch.v1"

// Batch is the orders of one payer and currency that one window closed. It
// never changes.
type Batch struct {
	// Source names the order book that made the batch.
	Source string
	// ID is BatchID(Payer, Sequence): unique within Source, and safe as a file name.
	ID    string
	Payer string
	// PayerDetails are those of the directory of participants at the close, if there is one.
	PayerDetails Party
	// Sequence counts the payer's batches from 1, without gaps.
	Sequence int64
	Window   Window
	// PayingGroup is the one consumer group that is to take the batch to the bank, if its schedule named one.
	PayingGroup string
	Rail        Rail
	// Total is the sum of Orders.
	Total  Money
	Orders []Line
}

// Party is what a bank needs to know of a participant. Each field may be empty.
type Party struct {
	// Name has up to 140 characters.
	Name string `json:"name"`
	// Account is an IBAN or account number, up to 34 characters.
	Account string `json:"account"`
	// Agent is the code of the participant's bank, up to 35 characters.
	Agent string `json:"agent"`
	// The address has the limits of an order's, in Details.
	Street   string `json:"street,omitempty"`
	Postcode string `json:"postcode,omitempty"`
	Town     string `json:"town,omitempty"`
	Country  string `json:"country,omitempty"`
	// CompanyID is how the participant's bank knows it as the sender of ACH files.
	CompanyID string `json:"company_id,omitempty"`
}

// Normalize checks the details and returns them trimmed. The error is a *FieldError.
func (p Party) Normalize() (Party, error) {
	var c checker
	p.Name = c.optional("name", p.Name, maxPayeeLength)
	p.Account = c.account("account", p.Account)
	p.Agent = c.optional("agent", p.Agent, maxAgentLength)
	p.Street = c.optional("street", p.Street, maxStreetLength)
	p.Postcode = c.optional("postcode", p.Postcode, maxPostcodeLength)
	p.Town = c.optional("town", p.Town, maxTownLength)
	p.Country = c.country("country", p.Country)
	p.CompanyID = c.optional("company_id", p.CompanyID, maxCompanyIDLength)
	return p, c.err
}

// BatchID is the id of a payer's n-th batch: "60701190-42".
func BatchID(payer string, sequence int64) string {
	return payer + "-" + strconv.FormatInt(sequence, 10)
}

// Window places a batch in a settlement window.
type Window struct {
	Schedule string    `json:"schedule"`
	Cutoff   time.Time `json:"cutoff"`
	// BusinessDate is a date such as 2026-12-28, in the schedule's zone.
	BusinessDate string `json:"business_date"`
	// Part counts, from 1, the batches that the payer's orders in this currency
	// were split into. Last is set on the final one.
	Part int  `json:"part"`
	Last bool `json:"last"`
}

// Line is one order in a batch. Its fields mean what those of Order do.
type Line struct {
	// ID has up to 64 characters. Give a bank ShortID(ID), by which the book knows the order in its answers.
	ID string
	// Attempt is 1 unless the bank rejected the order and it was requeued.
	Attempt      int
	Payee        string
	Amount       Money
	Reference    string
	Type         string
	PayeeAccount string
	PayeeAgent   string
	SettleOn     string
	Details
}

// Order gives the line as an order of the payer's, with no schedule and no metadata.
func (l Line) Order(payer string) Order {
	return Order{
		ID:           l.ID,
		Payer:        payer,
		Payee:        l.Payee,
		Amount:       l.Amount,
		Reference:    l.Reference,
		Type:         l.Type,
		PayeeAccount: l.PayeeAccount,
		PayeeAgent:   l.PayeeAgent,
		SettleOn:     l.SettleOn,
		Details:      l.Details,
	}
}

// Digest is the SHA-256 of a message's value in lower-case hexadecimal. It is
// what tells a duplicate from a new batch.
func Digest(message []byte) string {
	sum := sha256.Sum256(message)
	return hex.EncodeToString(sum[:])
}

// Status is where an order or a batch stands.
type Status string

// An order is Pending, Held or Cancelled until a batch takes it, and then has
// its batch's status until the bank answers for it. A batch's status only moves forward.
const (
	// Pending orders wait for a cutoff.
	Pending Status = "PENDING"
	// Held orders stay out of batches until they are released.
	Held Status = "HELD"
	// Cancelled orders are never paid.
	Cancelled Status = "CANCELLED"
	// Batched means that the batch is committed, but no broker has acknowledged it yet.
	Batched Status = "BATCHED"
	// Published means that all in-sync replicas have acknowledged the batch.
	Published Status = "PUBLISHED"
	// Consumed means that every required group has reported the batch done, with totals that match.
	Consumed Status = "CONSUMED"
	// Settled means that the bank has paid the order, or every order of the batch.
	Settled Status = "SETTLED"
	// Rejected means that the bank has refused or returned the order, or every order of the batch.
	Rejected Status = "REJECTED"
	// PartlyRejected is a batch with some orders Settled and the others Rejected.
	PartlyRejected Status = "PARTLY_REJECTED"
)
