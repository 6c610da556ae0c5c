package book

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/locks"
	"example.com/settlebatch/internal/postgres"
)

// Why no order slips between intake and a close:
//
// Intake takes its payer's lock, shared, and only then stamps its orders, never
// earlier than the latest sealed cutoff. A close starts from a window that is
// sealed already, lists the transactions that hold intake locks, and waits for
// those to end. An intake that is not on the list has either ended, so its orders
// are visible, or has yet to stamp them, so they belong to a later window.
//
// Nobody takes an intake lock exclusively. A close that queued for one would
// block all of the payer's intake behind one open transaction, and would need a
// row for the payer, which a payer's first order doesn't have.
const (
	// PostgreSQL's lock table holds a few thousand locks for the whole server. Past
	// maxPayerLocks, a transaction of ours takes one lock that stands for all payers.
	maxPayerLocks = 200
	// MaxPayersInCallersTx limits the payers in one call of SubmitTx. A caller's
	// transaction can stay open for long, so it never gets the lock for all payers.
	MaxPayersInCallersTx = 1000
)

// intakeLocks is what one transaction holds.
type intakeLocks struct {
	callers bool
	payers  map[string]struct{}
}

// queue adds the statement that takes the locks for more payers.
func (l *intakeLocks) queue(batch *pgx.Batch, results []Result) error {
	if l.payers == nil {
		l.payers = map[string]struct{}{}
	}
	var objects []int32
	for i := range results {
		payer := results[i].Order.Payer
		if _, held := l.payers[payer]; !held && len(l.payers) <= MaxPayersInCallersTx {
			l.payers[payer] = struct{}{}
			objects = append(objects, locks.Intake(payer).Object)
		}
	}
	class := locks.IntakeClass
	if l.callers && len(l.payers) > MaxPayersInCallersTx {
		return fmt.Errorf("the orders have more than %d payers; submit them in several transactions", MaxPayersInCallersTx)
	} else if !l.callers && len(l.payers) > maxPayerLocks {
		class, objects = locks.AllIntake.Class, []int32{locks.AllIntake.Object}
	}
	batch.Queue("select count(pg_advisory_xact_lock_shared($1, object)) from unnest($2::int[]) object", class, objects)
	return nil
}

// holder is one transaction's hold on one intake lock.
type holder struct {
	lock        locks.Key
	transaction string
}

// preparedTransaction stands for any transaction prepared for two-phase commit.
// Preparing gives a transaction a new name, which must not look like its end.
const preparedTransaction = "prepared"

func intakeHolders(ctx context.Context, db postgres.DB) (map[holder]bool, error) {
	rows, _ := db.Query(ctx, `
		select classid::int, objid::int, case when pid is null then $3 else virtualtransaction end from pg_locks
		where locktype = 'advisory' and objsubid = 2 and classid in ($1::int::oid, $2::int::oid)
		  and database = (select oid from pg_database where datname = current_database())`,
		locks.IntakeClass, locks.WideIntakeClass, preparedTransaction)
	holders := map[holder]bool{}
	var h holder
	_, err := pgx.ForEachRow(rows, []any{&h.lock.Class, &h.lock.Object, &h.transaction}, func() error {
		holders[h] = true
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("list the intake in flight: %w", err)
	}
	return holders, nil
}
