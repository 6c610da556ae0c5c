// Package deadletters reads the dead-letter topic and the book's copy of it, and says of each letter whether it is
// open and what would help.
package deadletters

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

// maxLetters bounds the memory of a listing.
const maxLetters = 200_000

// Letter is a group's latest dead letter for a message.
type Letter struct {
	consumer.DeadLetter
	State State `json:"state"`
	// Step is what would help, for a letter that is open.
	Step Step `json:"-"`
	// Batch is zero for a letter that is foreign.
	Batch store.LetterFacts `json:"-"`
}

// Listing is some dead letters, and the payers that are blocked.
type Listing struct {
	Letters []Letter
	// Blocks are those of the groups whose inbox is in this database.
	Blocks []consumer.Hold
	// Unreadable counts the topic's messages that are no dead letters.
	Unreadable int
	// InboxOnly is true for a database with no book. Its listing has no letters.
	InboxOnly bool
}

// Read lists the letters on the topic, the oldest first, after the open ones that the topic no longer has.
func Read(ctx context.Context, pool *pgxpool.Pool, cluster kafka.Cluster) (Listing, error) {
	settings, err := book.New(pool).Settings(ctx)
	if err != nil {
		return Listing{}, err
	}
	listing, err := readTopic(ctx, cluster, settings.DeadLetterTopic)
	if err != nil {
		return Listing{}, fmt.Errorf("read %s: %w", settings.DeadLetterTopic, err)
	}
	gone, err := openButGone(ctx, pool, listing.Letters)
	if err != nil {
		return Listing{}, err
	}
	listing.Letters = append(gone, listing.Letters...)
	err = listing.judge(ctx, pool)
	return listing, err
}

// openButGone gives the open letters that are not among those of the topic. Kafka's retention resolves none.
func openButGone(ctx context.Context, pool *pgxpool.Pool, onTopic []Letter) (gone []Letter, err error) {
	type groupBatch struct{ group, batchID string }
	known := map[groupBatch]bool{}
	for _, letter := range onTopic {
		known[groupBatch{letter.Group, letter.BatchID}] = true
	}
	open, err := listOpen(ctx, pool, store.OpenDeadLetterQuery{Limit: maxLetters})
	for _, row := range open {
		if !known[groupBatch{row.Group, row.BatchID}] {
			gone = append(gone, letterOf(row.DeadLetter))
		}
	}
	return gone, err
}

// decode reports whether the record is a dead letter. It drops the message that a letter may contain.
func decode(record kafka.Record) (letter consumer.DeadLetter, ok bool) {
	err := json.Unmarshal(record.Value, &letter)
	letter.Message = nil
	return letter, err == nil && letter.Schema == consumer.DeadLetterSchema
}

func readTopic(ctx context.Context, cluster kafka.Cluster, topic string) (Listing, error) {
	type message struct{ group, sha256 string }
	latest := map[message]Letter{}
	var listing Listing
	err := cluster.Read(ctx, kafka.Reading{Topic: topic}, func(records []kafka.Record) error {
		for _, record := range records {
			letter, ok := decode(record)
			if !ok {
				listing.Unreadable++
				continue
			}
			latest[message{letter.Group, letter.SHA256}] = Letter{DeadLetter: letter}
		}
		if len(latest) > maxLetters {
			const advice = "`settlebatch reconcile --dry-run` lists the batches that are still open"
			return fmt.Errorf("it has more than %d letters; %s", maxLetters, advice)
		}
		return nil
	})
	listing.Letters = slices.SortedFunc(maps.Values(latest), func(a, b Letter) int { return a.Time.Compare(b.Time) })
	return listing, err
}
