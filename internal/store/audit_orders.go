package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// An action on many orders has one entry in the audit record. The table audit_orders has the orders that it changed,
// and changed_sets the version that it found their set in.

// lastAuditID is SQL for the id of the entry that the session has just recorded.
const lastAuditID = "currval(pg_get_serial_sequence('settlement.audit', 'id'))"

// PayersOf gives the payers of some attempts, in order and each once.
func PayersOf(attempts []AttemptKey) []string {
	payers := map[string]bool{}
	for _, attempt := range attempts {
		payers[attempt.Payer] = true
	}
	return slices.Sorted(maps.Keys(payers))
}

// RecordAuditOfOrders is RecordAudit for an entry that belongs in the story of each of some orders. It adds their
// payers to the entry's detail.
func RecordAuditOfOrders(ctx context.Context, tx postgres.DB, e AuditEntry, attempts []AttemptKey) error {
	detail := map[string]any{"payers": PayersOf(attempts)}
	maps.Copy(detail, e.Detail)
	e.Detail = detail
	if err := RecordAudit(ctx, tx, e); err != nil {
		return err
	}
	for page := range slices.Chunk(attempts, OrdersAtOnce) {
		_, err := tx.Exec(ctx, `
			insert into settlement.audit_orders (audit_id, payer, id, attempt)
			select (select `+lastAuditID+`), * from unnest(@payers::text[], @ids::text[], @attempts::int[])`,
			attemptKeyArgs(page))
		if err != nil {
			return fmt.Errorf("record the orders of %s in the audit: %w", e.Action, err)
		}
	}
	return nil
}

// RecordAuditOfSet is RecordAuditOfOrders for an action that found its set in a version.
func RecordAuditOfSet(ctx context.Context, tx postgres.DB, e AuditEntry, version string, changed []AttemptKey) error {
	if err := RecordAuditOfOrders(ctx, tx, e, changed); err != nil {
		return err
	}
	_, err := tx.Exec(ctx,
		"insert into settlement.changed_sets (version, audit_id) values (@version, "+lastAuditID+")",
		Args{"version": version})
	if err != nil {
		return fmt.Errorf("record the version of the set: %w", err)
	}
	return nil
}

// SetWasChanged reports whether an action has been carried out on a set that had this version.
func SetWasChanged(ctx context.Context, db postgres.DB, action, version string) (bool, error) {
	return collectOne(ctx, db, pgx.RowTo[bool], `
		select exists (
			select from settlement.changed_sets
			where version = @version and (select action from settlement.audit where id = audit_id) = @action)`,
		Args{"action": action, "version": version})
}
