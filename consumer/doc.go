// Package consumer reads settlement batches from Kafka and gives each to a
// handler so that it takes effect exactly once, whatever crashes.
//
// A message goes through these steps, and a crash after any of them is mended
// by the redelivery:
//
//  1. It is checked: its digest, its key, and its totals added up again.
//  2. Redis is asked for its SHA-256. A duplicate known there goes to step 5.
//  3. The handler runs in a transaction that also writes the batch's inbox row.
//     If the row is there already, the handler doesn't run.
//  4. Redis is told that the batch is done.
//  5. A receipt is sent and acknowledged.
//  6. The offset is marked, to be committed in the background.
//
// The promise rests on the inbox alone. Redis only spares PostgreSQL the duplicates.
//
// New is for an effect in the database, NewStaged for one outside it, NewJobs for
// a slow one, and NewRedisOnly for a service with no database.
package consumer
