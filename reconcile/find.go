package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

const (
	// maxPerRun bounds, for each of the two kinds, the batches that one run takes.
	maxPerRun = 50_000
	// kafkaTimeout bounds each of a run's two readings of Kafka.
	kafkaTimeout = 10 * time.Second
)

// candidate is a batch in a run: its line of the report, and the facts that decide what that says.
type candidate struct {
	Stuck
	facts store.StuckBatch
	// sentByAnother is true if the job came to send it, and found that done.
	sentByAnother bool
}

func newCandidate(facts store.StuckBatch) *candidate {
	return &candidate{facts: facts, Stuck: Stuck{
		ID:         facts.ID,
		Payer:      facts.Payer,
		OrderCount: facts.OrderCount,
		Currency:   facts.Total.Currency,
		Total:      facts.Total.Decimal(),
		Status:     facts.Status,
		AgeSeconds: int64(facts.ReadAt.Sub(facts.BatchedAt) / time.Second),
		Error:      facts.FailureDetail,
	}}
}

func (c *candidate) isPublished() bool { return !c.facts.Unpublished }

// topicState is what Kafka says of the batches topic.
type topicState struct {
	spans map[int32]kafka.Span
	// next is each required group's next offset in each partition.
	next map[string]map[int32]int64
	err  error
}

// errDryRun rolls a dry run's transaction back.
var errDryRun = errors.New("dry run")

// find brings the receipts up to date before it calls a batch unconfirmed.
func (p *pass) find(ctx context.Context) ([]*candidate, error) {
	if p.job {
		// Unless the database has restarted, this asks Kafka only once.
		if err := p.publisher.CheckTopic(ctx); err != nil {
			p.log.DebugContext(ctx, "the first send will try again", "error", err)
		}
		// The job leaves Kafka alone unless the book shows an unconfirmed batch.
		found, err := p.findInBook(ctx)
		if err != nil || !slices.ContainsFunc(found, (*candidate).isPublished) {
			return found, err
		}
	}
	groups, err := p.watchedGroups(ctx)
	if err != nil {
		return nil, err
	}
	// The groups' offsets come before the receipts, since a consumer sends its receipt before it moves its offset.
	p.readTopic(ctx, groups)
	if p.DryRun {
		return p.findWithoutStoring(ctx)
	}
	p.checkTopic(ctx)
	p.catchUp(ctx, p.pool)
	return p.findInBook(ctx)
}

// heedNewFolders confirms the batches that were waiting for a group which has since turned out to be a folder. That
// reads every unconfirmed batch, so the job does it only when the folders have changed.
func (p *pass) heedNewFolders(ctx context.Context) error {
	groups, err := store.ListFoldersAndGateways(ctx, p.pool)
	if err != nil {
		return fmt.Errorf("find the folders: %w", err)
	}
	if known := p.heeded.Load(); p.job && known != nil && slices.Equal(*known, groups) {
		return nil
	}
	err = postgres.InTx(ctx, p.pool, func(tx pgx.Tx) error { return store.ConfirmWithoutFolders(ctx, tx) })
	if err == nil {
		p.heeded.Store(&groups)
	}
	return err
}

func (p *pass) findInBook(ctx context.Context) (found []*candidate, err error) {
	err = postgres.InTx(ctx, p.pool, func(tx pgx.Tx) (err error) {
		found, err = p.query(ctx, tx)
		return err
	})
	return found, err
}

// findWithoutStoring records the receipts in a transaction that it then rolls back.
func (p *pass) findWithoutStoring(ctx context.Context) (found []*candidate, err error) {
	err = postgres.InTx(ctx, p.pool, func(tx pgx.Tx) (err error) {
		p.catchUp(ctx, tx)
		found, err = p.query(ctx, tx)
		if err != nil {
			return err
		}
		return errDryRun
	})
	if !errors.Is(err, errDryRun) {
		return nil, err
	}
	// Even a dry run must not call a restored book sound.
	p.checkTopic(ctx)
	return found, nil
}

func (p *pass) watchedGroups(ctx context.Context) (groups []string, err error) {
	err = postgres.InTx(ctx, p.pool, func(tx pgx.Tx) (err error) {
		groups, err = store.WatchedGroups(ctx, tx)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("find the required groups: %w", err)
	}
	return groups, nil
}

// patience bounds each reading of Kafka.
func (p *pass) patience() time.Duration {
	if p.KafkaPatience > 0 {
		return p.KafkaPatience
	}
	return kafkaTimeout
}

// gaveUpOnKafka is true if the run is in a hurry, and Kafka is silent or down. A broker's refusal is neither.
func (p *pass) gaveUpOnKafka() bool { return p.KafkaPatience > 0 && kafka.IsUnreachable(p.topic.err) }

func (p *pass) readTopic(ctx context.Context, groups []string) {
	ctx, cancel := context.WithTimeout(ctx, p.patience())
	defer cancel()
	p.topic.next = map[string]map[int32]int64{}
	p.topic.err = p.cluster.With(ctx, func(client *kafka.Client) (err error) {
		if p.topic.spans, err = client.Spans(p.settings.Topic); err != nil {
			return err
		}
		for _, group := range groups {
			if p.topic.next[group], err = client.GroupOffsets(group, p.settings.Topic); err != nil {
				return err
			}
		}
		return nil
	})
}

// checkTopic freezes the payers that have batches on the topic which the book doesn't know.
func (p *pass) checkTopic(ctx context.Context) {
	if p.topic.err != nil {
		return
	}
	if p.KafkaPatience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, p.KafkaPatience)
		defer cancel()
	}
	p.topic.err = p.publisher.CheckTopic(ctx)
}

func (p *pass) catchUp(ctx context.Context, db postgres.DB) {
	if p.topic.err == nil {
		p.topic.err = p.readReceipts(ctx, db, p.settings, p.patience())
	}
}

// query gives the batches that were asked for, or else those that are stuck.
func (p *pass) query(ctx context.Context, tx pgx.Tx) (found []*candidate, err error) {
	var batches []store.StuckBatch
	if len(p.BatchIDs) > 0 {
		batches, err = store.DescribeBatches(ctx, tx, p.BatchIDs)
	} else {
		batches, err = store.FindStuckBatches(ctx, tx, p.stuckQuery())
	}
	if err != nil {
		return nil, fmt.Errorf("find the stuck batches: %w", err)
	}
	for _, batch := range batches {
		found = append(found, newCandidate(batch))
	}
	return found, nil
}

func (p *pass) stuckQuery() store.StuckQuery {
	if p.OlderThan != nil {
		patience := store.Patience{Publish: *p.OlderThan, Receipt: *p.OlderThan}
		return store.StuckQuery{Patience: patience, ByAgeAlone: true, Limit: maxPerRun}
	}
	patience := store.Patience{Publish: p.config.StuckAfter, Receipt: p.config.ReceiptTimeout}
	if p.settings.Delivery == book.ByPolling {
		// Nothing else will publish a new batch, so there is nothing to wait for.
		patience.Publish = 0
	}
	return store.StuckQuery{Patience: patience, Limit: maxPerRun}
}

// findUnknown lists the batches that freeze their payers, and notes those payers.
func (p *pass) findUnknown(ctx context.Context) (found []*candidate, err error) {
	batches, err := store.ListUnknownBatches(ctx, p.pool, store.AllPayers, maxPerRun)
	if err != nil {
		return nil, fmt.Errorf("find the frozen payers: %w", err)
	}
	p.frozen = map[string]bool{}
	for _, batch := range batches {
		p.frozen[batch.Payer] = true
		c := newCandidate(store.StuckBatch{
			ID:         batch.ID,
			Payer:      batch.Payer,
			OrderCount: batch.OrderCount,
			Total:      batch.Total,
			Status:     settlement.Published,
		})
		c.AgeSeconds = int64(batch.Age.Round(time.Second) / time.Second)
		c.explain(UnknownToBook, "on the topic, but not in the book")
		c.leaveToPerson(stepRestore)
		found = append(found, c)
	}
	return found, nil
}
