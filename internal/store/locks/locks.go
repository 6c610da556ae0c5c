// Package locks names and takes the book's advisory locks. Each lasts until its transaction ends.
// settlement/book/locks.go says why they are enough.
package locks

import (
	"context"
	"hash/fnv"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// The classes of lock. Every release must use the same numbers. The consumer has 0x53420004.
const (
	IntakeClass     int32 = 0x53420001
	WideIntakeClass int32 = 0x53420002
	batchingClass   int32 = 0x53420003
	bankClass       int32 = 0x53420005
	SenderClass     int32 = 0x53420006
	achBankClass    int32 = 0x53420010
	achSenderClass  int32 = 0x53420011
	endpointsClass  int32 = 0x53420031
)

// Key is the two arguments of PostgreSQL's advisory lock functions.
type Key struct{ Class, Object int32 }

// AllIntake stands for the intake locks of all payers.
var AllIntake = Key{Class: WideIntakeClass}

// Bank is taken by whoever records the bank's answers or prunes a batch, and shared by a requeue.
var Bank = Key{Class: bankClass}

// Endpoints is taken by whoever adds an endpoint for webhooks.
var Endpoints = Key{Class: endpointsClass}

// Intake is shared by the transactions that may add orders of the payer.
func Intake(payer string) Key { return Key{Class: IntakeClass, Object: hash(payer)} }

// ACHBank lets one transaction at a time allot a bank's trace numbers.
func ACHBank(bank string) Key { return Key{Class: achBankClass, Object: hash(bank)} }

// ACHSender does the same for the file id modifiers of one destination and origin.
func ACHSender(destination, origin string) Key {
	return Key{Class: achSenderClass, Object: hash(destination + " " + origin)}
}

func hash(name string) int32 {
	h := fnv.New32a()
	h.Write([]byte(name))
	return int32(h.Sum32() >> 1)
}

func (k Key) args() pgx.StrictNamedArgs {
	return pgx.StrictNamedArgs{"class": k.Class, "object": k.Object}
}

// Take waits until the transaction has the lock to itself.
func (k Key) Take(ctx context.Context, tx postgres.DB) error {
	_, err := tx.Exec(ctx, "select pg_advisory_xact_lock(@class, @object)", k.args())
	return err
}

// Share waits until no other transaction has the lock to itself.
func (k Key) Share(ctx context.Context, tx postgres.DB) error {
	_, err := tx.Exec(ctx, "select pg_advisory_xact_lock_shared(@class, @object)", k.args())
	return err
}

// QueueTry adds a statement that takes the lock if it is free, and says whether it did.
func (k Key) QueueTry(batch *pgx.Batch, taken *bool) {
	batch.Queue("select pg_try_advisory_xact_lock(@class, @object)", k.args()).
		QueryRow(func(row pgx.Row) error { return row.Scan(taken) })
}

// QueueShare adds a statement that shares several locks of one class.
func QueueShare(batch *pgx.Batch, class int32, objects []int32) {
	batch.Queue("select count(pg_advisory_xact_lock_shared(@class, object)) from unnest(@objects::int[]) object",
		pgx.StrictNamedArgs{"class": class, "objects": objects})
}
