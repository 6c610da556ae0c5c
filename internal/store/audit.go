package store

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/settlebatch/internal/infra/postgres"
)

// The table audit is the record of who did what, when and why. A trigger refuses any change to a row.

// AuditEntry is one thing done.
type AuditEntry struct {
	// Actor is a readable name. Person is who stands behind it, or "" if they aren't known.
	Actor  string
	Person string
	// Action reads as noun.verb: "window.close".
	Action string
	// Subject is what it was done to, as kind:id: "batch:60701190-42".
	Subject string
	Reason  string
	// Detail is stored as JSON.
	Detail map[string]any
}

// LastAuditEntry is SQL for the id of the latest entry, or 0.
const LastAuditEntry = "(select coalesce(max(id), 0) from settlement.audit)"

// CountHistoryChangesAfter is a query that counts the entries, after the one whose id a column has, of the actions that
// can change what the book knows of a batched order.
func CountHistoryChangesAfter(column string) string {
	return `
		select count(*) from settlement.audit
		where id > ` + column + ` and action ~ '^(bank|break)[.]|^orders?[.](requeue|replace|close)$'`
}

// OrderSubject is the subject of what is done to an order.
func OrderSubject(payer, id string) string { return "order:" + payer + "/" + id }

// ProgramActor is the actor of a change made through a Go call that takes none.
func ProgramActor() string { return "program:" + strings.ToValidUTF8(filepath.Base(os.Args[0]), "?") }

// RecordAudit writes the entry. Pass the transaction of the change that it describes.
func RecordAudit(ctx context.Context, db postgres.DB, e AuditEntry) error {
	if e.Detail == nil {
		e.Detail = map[string]any{}
	}
	if e.Person == "" && strings.HasPrefix(e.Actor, "key:") {
		e.Person = e.Actor // A key's name stands for its person too.
	}
	_, err := db.Exec(ctx, `
		insert into settlement.audit (actor, person, action, subject, reason, detail)
		values (@actor, nullif(@person, ''), @action, @subject, @reason, @detail)`,
		Args{
			"actor":   e.Actor,
			"person":  e.Person,
			"action":  e.Action,
			"subject": e.Subject,
			"reason":  e.Reason,
			"detail":  e.Detail,
		})
	if err != nil {
		return fmt.Errorf("record %s in the audit: %w", e.Action, err)
	}
	return nil
}
