// Package audit appends to the record of who did what, when and why.
package audit

import (
	"context"
	"fmt"

	"example.com/settlebatch/internal/postgres"
)

// Entry is one thing done.
type Entry struct {
	Actor string
	// Action reads as noun.verb: "window.close".
	Action string
	// Subject is what it was done to, as kind:id: "batch:60701190-42".
	Subject string
	Reason  string
	// Detail is stored as JSON.
	Detail map[string]any
}

// Order is the subject of what is done to an order.
func Order(payer, id string) string { return "order:" + payer + "/" + id }

// Record writes the entry. Pass the transaction of the change that it describes.
func Record(ctx context.Context, db postgres.DB, e Entry) error {
	if e.Detail == nil {
		e.Detail = map[string]any{}
	}
	_, err := db.Exec(ctx, `insert into settlement.audit (actor, action, subject, reason, detail) values ($1, $2, $3, $4, $5)`,
		e.Actor, e.Action, e.Subject, e.Reason, e.Detail)
	if err != nil {
		return fmt.Errorf("record %s in the audit: %w", e.Action, err)
	}
	return nil
}
