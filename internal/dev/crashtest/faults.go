package crashtest

import (
	"context"
	"math/rand/v2"
	"slices"

	"example.com/settlebatch/internal/infra/crashpoint"
)

// These are the parts of the system that a fault can work on.
const (
	partServe    = "serve"
	partConsume  = "consume"
	partPostgres = "postgres"
	partRedis    = "redis"
	partKafka    = "kafka"
	partOutput   = "output disk"
	partUpkeep   = "upkeep"
	// A fault on everything runs alone.
	partEverything = "everything"
)

// harm carries a fault out, and returns once it has undone what needs undoing.
type harm func(context.Context, *rand.Rand) error

// fault is one kind of thing that goes wrong.
type fault struct {
	name string
	// part is what it works on. Two faults at once never share one.
	part string
	do   harm
}

// faults lists every kind of fault.
func (w *world) faults() []fault {
	return slices.Concat(w.machineFaults(), w.clockFaults(), w.operatorFaults(), w.treasurerFaults(), w.restoreFaults())
}

// machineFaults strike processes, services, connections and disks. Every release must withstand them.
func (w *world) machineFaults() []fault {
	return slices.Concat(
		w.serviceFaults(),
		w.diskFaults(),

		lineFaults(partPostgres, w.anyPostgresLine),
		lineFaults(partRedis, w.anyRedisLine),
		lineFaults(partKafka, w.anyBrokerLine),

		w.signalFaults(partServe),
		w.pointFaults(partServe,
			crashpoint.OrderStored,
			crashpoint.WindowSealed,
			crashpoint.BatchWritten,
			crashpoint.BatchCommitted,
			crashpoint.BatchSent),
		w.commitFaults(partServe, crashpoint.BatchWritten),

		w.signalFaults(partConsume),
		w.pointFaults(partConsume,
			crashpoint.Claimed,
			crashpoint.EffectStaged,
			crashpoint.EffectCommitted,
			crashpoint.EffectFinished,
			crashpoint.MarkedDone,
			crashpoint.ReceiptSent,
			crashpoint.OffsetMarked),
		w.commitFaults(partConsume, crashpoint.EffectStaged),
	)
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }
