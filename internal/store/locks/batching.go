package locks

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// A migration has this number too.
const allBatchingClass int32 = 0x53420025

// AllBatching stands for the batching locks of all payers, for which PostgreSQL's lock table may have no room. Whoever
// takes one payer's lock shares this one first. Take it instead of any payer's, never after one.
//
// The first release doesn't know it. The trigger batch_awaits_changes_to_many_orders makes up for that in its close.
var AllBatching = Key{Class: allBatchingClass}

// BatchingLock lets one transaction at a time decide which of a payer's orders are in a batch.
type BatchingLock struct{ payer Key }

// Batching is a payer's lock. Take several in the order of the payers' codes, and after Bank.
func Batching(payer string) BatchingLock {
	return BatchingLock{payer: Key{Class: batchingClass, Object: hash(payer)}}
}

func (l BatchingLock) args() pgx.StrictNamedArgs {
	args := l.payer.args()
	args["all_class"] = AllBatching.Class
	args["all_object"] = AllBatching.Object
	return args
}

// Take waits until the transaction has the lock to itself.
func (l BatchingLock) Take(ctx context.Context, tx postgres.DB) error {
	_, err := tx.Exec(ctx, `
		select pg_advisory_xact_lock(@class, @object) from pg_advisory_xact_lock_shared(@all_class, @all_object)`,
		l.args())
	return err
}

// QueueTry adds a statement that takes the lock if it is free, and says whether it did.
func (l BatchingLock) QueueTry(batch *pgx.Batch, taken *bool) {
	batch.Queue(`
		select case when pg_try_advisory_xact_lock_shared(@all_class, @all_object)
		            then pg_try_advisory_xact_lock(@class, @object) else false end`,
		l.args()).QueryRow(func(row pgx.Row) error { return row.Scan(taken) })
}
