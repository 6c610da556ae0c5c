package sandbank

import "fmt"

// Payment is what the bank did with one order of one file. Only the bank changes it.
type Payment struct {
	Customer string
	// MessageID is the id of the file, and OrderID is the end-to-end id as the file spelled it.
	MessageID, OrderID string
	Cents              int64
	// Day is when the file came.
	Day int
	// Credits is how many times the payee has the money now. It is 2 only while the bank's own mistake lasts.
	Credits int
	// History says what happened, a line for each step.
	History []string

	uetr, payee string
	// rejection is ISO's reason code if the bank refused to pay.
	rejection string
}

type orderKey struct{ customer, orderID string }

// Payments gives the ledger's record of an order: a payment for each file that had it, the oldest first. A file that
// was refused as a duplicate adds none.
func (b *Bank) Payments(customer, orderID string) []*Payment {
	return b.ledger[orderKey{customer, orderID}]
}

func (b *Bank) record(p *Payment) {
	p.Day = b.day
	key := orderKey{p.Customer, p.OrderID}
	b.ledger[key] = append(b.ledger[key], p)
}

func (b *Bank) note(p *Payment, event string) {
	p.History = append(p.History, fmt.Sprintf("day %d, %s: %s", b.day, p.MessageID, event))
}

func totalCents(payments []*Payment) (cents int64) {
	for _, p := range payments {
		cents += p.Cents
	}
	return cents
}
