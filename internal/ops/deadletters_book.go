package ops

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/delivery/deadletters"
	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/reconcile"
	"example.com/settlebatch/settlement"
)

// The operations here go by what the book knows of the dead letters. They don't read the topic, so they are quick
// however long that is, and work while Kafka is silent.

// MaxReplay is the most open letters that one preview of a replay takes.
const MaxReplay = 5_000

// KnownDeadLetters is a page of dead letters.
type KnownDeadLetters struct {
	Letters []deadletters.Letter
	Next    string
	// Open counts the open letters on all pages.
	Open    int
	Blocked []BlockedPayer
	// KafkaError is why the dead-letter topic can't be reached, in which case the book may lack the newest letters.
	KafkaError string
}

// KnownDeadLetters lists the open letters by payer and batch, or with all every letter, the newest first.
func (s *Service) KnownDeadLetters(
	ctx context.Context, caller Caller, all bool, paging Paging,
) (page KnownDeadLetters, err error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return page, err
	}
	readPage := s.pageOfOpenLetters
	if all {
		readPage = s.pageOfAllLetters
	}
	listing, next, err := readPage(ctx, paging)
	if err != nil {
		return page, err
	}
	page = KnownDeadLetters{Letters: listing.Letters, Next: next, Blocked: blockedPayers(listing.Blocks)}
	err = postgres.InTx(ctx, s.pool, func(tx pgx.Tx) (err error) {
		page.Open, err = store.CountOpenDeadLetters(ctx, tx)
		return err
	})
	if err != nil {
		return page, fmt.Errorf("count the open dead letters: %w", err)
	}
	settings, err := s.book.Settings(ctx)
	if err != nil {
		return page, err
	}
	if err := s.reachTopic(ctx, settings.DeadLetterTopic); err != nil {
		page.KafkaError = err.Error()
	}
	return page, nil
}

func (s *Service) pageOfOpenLetters(ctx context.Context, paging Paging) (deadletters.Listing, string, error) {
	list := cursor.For[store.OpenDeadLetter]("open dead letters")
	after, err := startOfPage(list, paging)
	if err != nil {
		return deadletters.Listing{}, "", err
	}
	query := store.OpenDeadLetterQuery{After: after, Limit: paging.Limit}
	listing, next, err := deadletters.ReadOpen(ctx, s.pool, query)
	if next == nil {
		return listing, "", err
	}
	return listing, list.After(*next), err
}

func (s *Service) pageOfAllLetters(ctx context.Context, paging Paging) (deadletters.Listing, string, error) {
	list := cursor.For[store.DeadLetter]("all dead letters")
	after, err := startOfPage(list, paging)
	if err != nil {
		return deadletters.Listing{}, "", err
	}
	listing, next, err := deadletters.ReadCopies(ctx, s.pool, after, paging.Limit)
	if next == nil {
		return listing, "", err
	}
	return listing, list.After(*next), err
}

// reachTopic returns nil if the leader of each partition answers soon.
func (s *Service) reachTopic(ctx context.Context, topic string) error {
	cluster, err := s.cluster()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, kafkaPatience)
	defer cancel()
	return cluster.With(ctx, func(client *kafka.Client) error {
		_, err := client.Spans(topic)
		return err
	})
}

// ReplayPreview is what ReplayPreviewed would send.
type ReplayPreview struct {
	// Letters has one for each batch to send, and Sends sums those batches.
	Letters []deadletters.Letter
	Sends   tally.Totals
	// Left counts the open letters that a replay can't help as things stand.
	Left int
	// More is true if more than MaxReplay letters are open.
	More    bool
	Version string
}

// PreviewReplay is about one batch, or with no id about every batch that a replay can help.
func (s *Service) PreviewReplay(ctx context.Context, caller Caller, batchID string) (ReplayPreview, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return ReplayPreview{}, err
	}
	if !postgres.Storable(batchID) {
		return ReplayPreview{}, invalid("batch", "is not valid text")
	}
	query := store.OpenDeadLetterQuery{BatchID: strings.ToUpper(strings.TrimSpace(batchID)), Limit: MaxReplay}
	listing, next, err := deadletters.ReadOpen(ctx, s.pool, query)
	if err != nil {
		return ReplayPreview{}, err
	}
	preview := ReplayPreview{More: next != nil}
	var facts []byte
	chosen := map[string]bool{}
	for _, letter := range listing.Letters {
		if letter.Step != deadletters.Replay {
			preview.Left++
			continue
		}
		// Each replay adds to the batch's resends, so a preview can be carried out only once.
		facts = fmt.Appendf(facts, "%q %q %d\n", letter.BatchID, letter.Group, letter.Batch.Resends)
		if !chosen[letter.BatchID] {
			chosen[letter.BatchID] = true
			preview.Letters = append(preview.Letters, letter)
			preview.Sends.Add(letter.Batch.OrderCount, letter.Batch.Total)
		}
	}
	preview.Version = settlement.Digest(facts)
	return preview, nil
}

// ReplayPreviewed sends the batches of a preview again, from the book's own bytes. It is refused if the preview's
// version has changed. The reason is optional.
func (s *Service) ReplayPreviewed(
	ctx context.Context, caller Caller, batchID, version, reason string,
) (reconcile.Report, error) {
	if err := caller.CheckForAll(keys.Operate); err != nil {
		return reconcile.Report{}, err
	}
	reason, err := CheckOptionalReason(reason)
	if err != nil {
		return reconcile.Report{}, err
	}
	preview, err := s.PreviewReplay(ctx, caller, batchID)
	if err != nil {
		return reconcile.Report{}, err
	}
	// With no ids, the run would send whatever is stuck.
	if preview.Version != version || len(preview.Letters) == 0 {
		return reconcile.Report{}, refused("these dead letters have changed since you looked, or were replayed already")
	}
	options := reconcile.Options{Reason: reason}
	for _, letter := range preview.Letters {
		options.BatchIDs = append(options.BatchIDs, letter.BatchID)
	}
	return s.reconcileSoon(ctx, caller, options)
}
