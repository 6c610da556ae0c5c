package deadletters

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

const (
	// followFor is how long Copy follows the topic before its caller looks for new partitions and settings.
	followFor = 5 * time.Minute
	// locateTimeout bounds the question which topic has the name.
	locateTimeout = 10 * time.Second
	// KeepCopiesFor is how long the book keeps its copy of a letter that is not open.
	KeepCopiesFor = 90 * 24 * time.Hour
)

// Copy stores dead letters in the book as they come, for a while. Every replica may do so, since storing a letter
// twice changes nothing.
func Copy(ctx context.Context, pool *pgxpool.Pool, cluster kafka.Cluster) error {
	ctx, cancel := context.WithTimeout(ctx, followFor)
	defer cancel()
	settings, err := book.New(pool).Settings(ctx)
	if err != nil {
		return err
	}
	topic := settings.DeadLetterTopic
	id, err := locate(ctx, cluster, topic)
	if err != nil {
		return fmt.Errorf("read %s: %w", topic, err)
	}
	err = postgres.InTx(ctx, pool, func(tx pgx.Tx) error {
		return store.ForgetDeadLetters(ctx, tx, time.Now().Add(-KeepCopiesFor))
	})
	if err != nil {
		return fmt.Errorf("forget old dead letters: %w", err)
	}
	from, err := store.TopicPositions(ctx, pool, topic, id)
	if err != nil {
		return err
	}
	err = cluster.Read(ctx, kafka.Reading{Topic: topic, From: from, Follow: true}, func(records []kafka.Record) error {
		return postgres.InTx(ctx, pool, func(tx pgx.Tx) error { return save(ctx, tx, topic, id, records) })
	})
	timeIsUp := ctx.Err() != nil
	if err != nil && !timeIsUp {
		return fmt.Errorf("read %s: %w", topic, err)
	}
	return nil
}

func locate(ctx context.Context, cluster kafka.Cluster, topic string) (kafka.TopicID, error) {
	ctx, cancel := context.WithTimeout(ctx, locateTimeout)
	defer cancel()
	return cluster.TopicID(ctx, topic)
}

// save stores the letters together with the positions after them. Read counts the messages that are no letters.
func save(ctx context.Context, tx pgx.Tx, topic string, id kafka.TopicID, records []kafka.Record) error {
	var rows []store.DeadLetter
	next := map[int32]int64{}
	for _, record := range records {
		next[record.Partition] = record.Offset + 1
		if letter, ok := decode(record); ok {
			rows = append(rows, rowOf(letter))
		}
	}
	if err := store.SaveDeadLetters(ctx, tx, rows); err != nil {
		return fmt.Errorf("store dead letters: %w", err)
	}
	return store.SetTopicPositions(ctx, tx, topic, id, next)
}
