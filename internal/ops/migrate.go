package ops

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/migrations"
	"example.com/settlebatch/publisher"
	"example.com/settlebatch/settlement/book"
)

const topicsTimeout = 30 * time.Second

// Migration says what Migrate leaves out, and what it may do. The zero value leaves out nothing.
type Migration struct {
	// InboxOnly makes only the consumer's tables, for a database that has no book.
	InboxOnly bool
	// SkipTopics is for when no broker is set.
	SkipTopics bool
	// TablesOnly leaves the settings and the topics alone.
	TablesOnly bool
	// IgnoreWeaker leaves the settings alone if the file would need two people, instead of asking for the second.
	IgnoreWeaker bool
	// Confirm accepts the consequences of the file's settings.
	Confirm bool
	// Reason is optional. It goes into the audit record, with a confirmation or a request for a second person.
	Reason string
}

// Migrated is what Migrate did beside the tables.
type Migrated struct {
	TopicsChecked bool     `json:"topics_checked"`
	TopicsCreated []string `json:"topics_created"`
	// ControlsChanged is true if the file has changed the controls or the four-eyes rule.
	ControlsChanged bool `json:"controls_changed,omitempty"`
	// Consequences are those that were confirmed.
	Consequences []Consequence `json:"consequences,omitempty"`
	// Warnings are what is still to be done at the consumers or in the directory of participants.
	Warnings []Consequence `json:"warnings,omitempty"`
	// Missed has a problem for each required group that has missed batches while it was off the list.
	Missed []lookup.Problem `json:"missed,omitempty"`
}

// Migrate brings the tables up to date, creates the missing topics, and stores the file's settings and schedules.
// If it fails, a book that had settings keeps all of them, and its schedules. Unless it is told to confirm
// them, it refuses settings that have consequences, with an *UnconfirmedError. Under the four-eyes rule, a file that
// weakens a control waits for a second person.
func (s *Service) Migrate(ctx context.Context, caller Caller, m Migration) (Migrated, error) {
	if err := caller.Check(keys.Manage); err != nil {
		return Migrated{}, err
	}
	reason, err := CheckOptionalReason(m.Reason)
	if err != nil {
		return Migrated{}, err
	}
	done := Migrated{TopicsCreated: []string{}}
	if m.InboxOnly {
		return done, migrations.ApplyInbox(ctx, s.pool)
	}
	if err := migrations.Apply(ctx, s.pool); err != nil {
		return Migrated{}, err
	}
	// The first release could put a group back without noting what it had missed.
	err = postgres.InTx(ctx, s.pool, func(tx pgx.Tx) error { return store.NoteMissedBatches(ctx, tx) })
	if err != nil || m.TablesOnly {
		return done, err
	}

	how := configuring{caller: caller, ignoreWeaker: m.IgnoreWeaker, confirmed: m.Confirm, reason: reason}
	var result configured
	var created []string
	if m.SkipTopics {
		result, err = s.configure(ctx, how)
	} else {
		result, created, err = s.configureWithTopics(ctx, how)
	}
	if err != nil {
		return done, err
	}
	if !result.ignoredFile() {
		if err := s.registerGateways(ctx); err != nil {
			return done, err
		}
		if err := s.forgetOtherEventsTopics(ctx); err != nil {
			return done, err
		}
	}
	done.TopicsChecked = !m.SkipTopics
	done.TopicsCreated = append(done.TopicsCreated, created...)
	done.ControlsChanged = result.controlsChanged
	done.Consequences = result.consequences
	done.Warnings = result.warnings
	done.Missed, err = lookup.MissedBatches(ctx, s.pool)
	return done, err
}

// configureWithTopics stores settings only once their topics exist, and creates topics only for settings that the
// book accepts. It rehearses for that, since a transaction that waited for Kafka would keep the schedules locked.
func (s *Service) configureWithTopics(ctx context.Context, how configuring) (configured, []string, error) {
	rehearsal := how
	rehearsal.rehearsal = true
	change, err := s.configureAfterReceipts(ctx, rehearsal)
	if err != nil {
		return configured{}, nil, err
	}
	if err := s.checkEventsTopic(change.settings); err != nil {
		return configured{}, nil, err
	}
	const onlyTables = "the tables are up to date, but not the topics"
	created, topicsErr := s.ensureTopics(ctx, change.settings)
	if topicsErr != nil && !change.isNewBook {
		return configured{}, nil, fmt.Errorf("%s, so no setting was changed: %w", onlyTables, topicsErr)
	}
	// A new book has no settings to lose, and with some it can take orders while Kafka is down.
	result, err := s.configure(ctx, how)
	if err != nil {
		return configured{}, nil, err
	}
	if topicsErr != nil {
		return configured{}, nil, fmt.Errorf("%s: %w", onlyTables, topicsErr)
	}
	return result, created, nil
}

// readReceipts records the receipts that are waiting. It leaves the service's engine alone, since that keeps the
// settings that it finds in the book, and those are about to change.
func (s *Service) readReceipts(ctx context.Context) error {
	cluster, err := s.cluster()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, topicsTimeout)
	defer cancel()
	p, err := publisher.New(ctx, s.pool, publisher.Config{Brokers: cluster.Brokers, Kafka: cluster.Configure})
	if err != nil {
		return err
	}
	defer p.Close()
	r, err := s.newReconciler(cluster, p)
	if err != nil {
		return err
	}
	return r.ReadReceipts(ctx)
}

func (s *Service) ensureTopics(ctx context.Context, settings book.Settings) (created []string, err error) {
	cluster, err := s.cluster()
	if err != nil {
		return nil, err
	}
	topic := func(name string, maxMessageBytes int) kafka.Topic {
		return kafka.Topic{
			Name:            name,
			Partitions:      s.file.Kafka.Partitions,
			Replicas:        s.file.Kafka.ReplicationFactor,
			MaxMessageBytes: maxMessageBytes,
		}
	}
	topics := []kafka.Topic{
		topic(settings.Topic, settings.MaxBatchBytes),
		topic(settings.ReceiptsTopic, settings.MaxBatchBytes),
		// A dead letter may carry its message, in base64.
		topic(settings.DeadLetterTopic, 2*settings.MaxBatchBytes),
	}
	if s.file.Kafka.EventsTopic != "" {
		topics = append(topics, s.eventsTopic())
	}
	ctx, cancel := context.WithTimeout(ctx, topicsTimeout)
	defer cancel()
	return cluster.EnsureTopics(ctx, topics...)
}
