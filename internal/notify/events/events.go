// Package events reads what has happened in the book, in one order that is the same for every reader.
//
// Triggers record each change in the transaction that makes it, with no number. Number gives numbers to what has been
// committed, one caller at a time. So events become readable in the order of their numbers, however the transactions
// that recorded them overlapped, and a reader that goes on from its last number skips none.
//
// The tables and triggers are in migrations/book/00030_events.sql, and docs/events.md is the manual.
package events

import (
	"encoding/json"
	"time"
)

// Event is one thing that happened. Its JSON is the same by GET, webhook and Kafka, and each time that it is read.
type Event struct {
	// ID is also the cursor that reads on after the event.
	ID        Cursor    `json:"id"`
	Type      Type      `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	// Data is an object. Its fields depend on the noun in Type.
	Data json.RawMessage `json:"data"`

	// Payer is empty for an event that concerns several payers, or none.
	Payer string `json:"-"`
}

// Audience says whose eyes the events are for. The zero value sees those of orders and batches.
type Audience struct {
	// Finance is for one who may read finance's records, and so sees breaks, and every run and request.
	Finance bool
	// Actor, such as key:shop, also sees their own runs and requests for approval.
	Actor string
}

// Filter chooses events. Those about the book itself, such as RecordingStopped, pass every filter.
type Filter struct {
	// Payers, if there are any, leaves only the events that concern none but these. They are in their normal form.
	Payers []string
	// Types, if there are any, leaves only those.
	Types    []Type
	Audience Audience
}

// Page is some events, in order.
type Page struct {
	Events []Event `json:"events"`
	// Next is where to go on. It moves past what the filter left out, so it may be later than the last event.
	Next Cursor `json:"next"`
	// More is true if there are more already.
	More bool `json:"more"`
}

// MaxPage is the most events that one page has.
const MaxPage = 10_000
