package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// An action on many orders has one entry in the audit record. The table audit_orders has the orders that it changed,
// and changed_sets the version that it found their set in.

// RecordAuditOfSet is RecordAudit for such an action.
func RecordAuditOfSet(ctx context.Context, tx postgres.DB, e AuditEntry, version string, changed []AttemptKey) error {
	if err := RecordAudit(ctx, tx, e); err != nil {
		return err
	}
	auditID, err := collectOne(ctx, tx, pgx.RowTo[int64], `
		insert into settlement.changed_sets (version, audit_id)
		values (@version, currval(pg_get_serial_sequence('settlement.audit', 'id')))
		returning audit_id`,
		Args{"version": version})
	if err != nil {
		return fmt.Errorf("record the version of the set: %w", err)
	}
	for page := range slices.Chunk(changed, OrdersAtOnce) {
		args := attemptKeyArgs(page)
		args["audit_id"] = auditID
		_, err := tx.Exec(ctx, `
			insert into settlement.audit_orders (audit_id, payer, id, attempt)
			select @audit_id, * from unnest(@payers::text[], @ids::text[], @attempts::int[])`, args)
		if err != nil {
			return fmt.Errorf("record the orders of %s in the audit: %w", e.Action, err)
		}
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
