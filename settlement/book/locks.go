package book

import (
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/store/locks"
)

// Why no order slips between intake and a close:
//
// Intake takes its payer's lock, shared, and only then stamps its orders, never
// earlier than the latest sealed cutoff. A close starts from a window that is
// sealed already, lists the transactions that have intake locks, and waits for
// those to end. An intake that is not on the list has either ended, so its orders
// are visible, or has yet to stamp them, so they belong to a later window.
//
// Nobody takes an intake lock exclusively. A close that queued for one would
// block all of the payer's intake behind one open transaction, and would need a
// row for the payer, which a payer's first order doesn't have.
const (
	// PostgreSQL's lock table has room for a few thousand locks for the whole server. Past
	// maxPayerLocks, a transaction of ours takes one lock that stands for all payers.
	maxPayerLocks = 200
	// maxPayersInCallersTx limits the payers in one call of SubmitTx. A caller's
	// transaction can stay open for long, so it never gets the lock for all payers.
	maxPayersInCallersTx = 1000
)

var errTooManyPayers = fmt.Errorf("the orders have more than %d payers; submit them in several transactions",
	maxPayersInCallersTx)

// intakeLocks is the locks that one transaction has.
type intakeLocks struct {
	inCallersTx bool
	payers      map[string]struct{}
}

// queue adds the statement that takes the locks of those payers that the transaction doesn't have yet.
func (l *intakeLocks) queue(batch *pgx.Batch, payers []string) error {
	if l.payers == nil {
		l.payers = map[string]struct{}{}
	}
	var objects []int32
	for _, payer := range payers {
		if len(l.payers) > maxPayersInCallersTx {
			break // Past both limits, further payers change nothing.
		}
		if _, locked := l.payers[payer]; !locked {
			l.payers[payer] = struct{}{}
			objects = append(objects, locks.Intake(payer).Object)
		}
	}
	switch {
	case l.inCallersTx && len(l.payers) > maxPayersInCallersTx:
		return errTooManyPayers
	case !l.inCallersTx && len(l.payers) > maxPayerLocks:
		locks.QueueShare(batch, locks.AllIntake.Class, []int32{locks.AllIntake.Object})
	default:
		locks.QueueShare(batch, locks.IntakeClass, objects)
	}
	return nil
}
