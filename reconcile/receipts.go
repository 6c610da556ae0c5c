package reconcile

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/delivery/receipts"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/infra/tracing"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

// Every replica reads all of the receipts, and recording one twice changes nothing. We don't use a consumer group,
// because it would stall them for a session timeout whenever a replica was killed.

// followFor is how long the job follows the receipts before it looks for new partitions and settings.
const followFor = 5 * time.Minute

// receiptsTopic is where the receipts for the book with this source are.
type receiptsTopic struct {
	name   string
	id     kafka.TopicID
	source string
}

// locateReceipts also gives the offsets from which to read on.
func (r *Reconciler) locateReceipts(
	ctx context.Context, db postgres.DB, settings book.Settings, patience time.Duration,
) (topic receiptsTopic, from map[int32]int64, err error) {
	askCtx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	topic = receiptsTopic{name: settings.ReceiptsTopic, source: settings.Source}
	topic.id, err = r.cluster.TopicID(askCtx, topic.name)
	if err != nil {
		return topic, nil, fmt.Errorf("read the receipts: %w", err)
	}
	from, err = store.TopicPositions(ctx, db, topic.name, topic.id)
	return topic, from, err
}

// followReceipts records receipts as they come, for a while.
func (r *Reconciler) followReceipts(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, followFor)
	defer cancel()
	settings, err := book.New(r.pool).Settings(ctx)
	if err != nil {
		return err
	}
	topic, from, err := r.locateReceipts(ctx, r.pool, settings, kafkaTimeout)
	if err != nil {
		return err
	}
	reading := kafka.Reading{Topic: topic.name, From: from, Follow: true}
	err = r.cluster.Read(ctx, reading, func(records []kafka.Record) error {
		return r.recordReceipts(ctx, r.pool, topic, records)
	})
	timeIsUp := ctx.Err() != nil
	if err != nil && !timeIsUp {
		return fmt.Errorf("read the receipts: %w", err)
	}
	return nil
}

// readReceipts records the receipts that are waiting. A long backlog may take its time, so long as Kafka keeps sending.
func (r *Reconciler) readReceipts(
	ctx context.Context, db postgres.DB, settings book.Settings, patience time.Duration,
) error {
	topic, from, err := r.locateReceipts(ctx, db, settings, patience)
	if err != nil {
		return err
	}
	readCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	stalled := time.AfterFunc(patience, cancel)
	defer stalled.Stop()
	reading := kafka.Reading{Topic: topic.name, From: from}
	err = r.cluster.Read(readCtx, reading, func(records []kafka.Record) error {
		// The time spent in PostgreSQL doesn't count.
		stalled.Stop()
		defer stalled.Reset(patience)
		return r.recordReceipts(ctx, db, topic, records)
	})
	if err != nil {
		return fmt.Errorf("read the receipts: %w", err)
	}
	return nil
}

// recordReceipts uses db if that is a transaction, as in a dry run, and otherwise commits one of its own.
func (r *Reconciler) recordReceipts(
	ctx context.Context, db postgres.DB, topic receiptsTopic, records []kafka.Record,
) (err error) {
	for _, record := range records {
		if _, traced := record.Headers["traceparent"]; traced {
			_, end := tracing.Start(tracing.Continue(ctx, record.Headers), "receipt", "topic", topic.name)
			defer func() { end(err != nil) }()
		}
	}
	save := func(tx pgx.Tx) error { return r.saveReceipts(ctx, tx, topic, records) }
	if tx, isTx := db.(pgx.Tx); isTx {
		return save(tx)
	}
	return postgres.InTx(ctx, r.pool, save)
}

// saveReceipts stores the receipts together with the positions after them.
func (r *Reconciler) saveReceipts(
	ctx context.Context, tx pgx.Tx, topic receiptsTopic, records []kafka.Record,
) error {
	ours, unreadable := receipts.Decode(records, topic.source)
	if unreadable != nil {
		r.log.WarnContext(ctx, "a message on the receipts topic is not a receipt", "error", unreadable)
	}
	unknown, err := store.RecordReceipts(ctx, tx, ours, store.FromTopic)
	if err != nil {
		return err
	}
	if len(unknown) > 0 {
		r.log.WarnContext(ctx, "receipts name batches that this book doesn't have",
			"count", len(unknown), "first", unknown[0])
	}
	next := map[int32]int64{}
	for _, record := range records {
		next[record.Partition] = record.Offset + 1
	}
	return store.SetTopicPositions(ctx, tx, topic.name, topic.id, next)
}
