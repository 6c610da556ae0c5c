// Package eventtopic copies the book's events to a Kafka topic, in order and at least once.
//
// Every send starts right after the last event that is known to be on the topic, and a partition takes a send whole or
// not at all. So a crash, or a send that lands late, can repeat events, but can't put one before an earlier one's
// first copy. A consumer therefore drops each event whose id isn't above the last that it took from that partition.
package eventtopic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/notify/events"
	"example.com/settlebatch/internal/store/locks"
)

const (
	// readerPrefix and a topic's name make the name under which the book keeps its position.
	readerPrefix = "topic:"
	pageEvents   = 1000
	// sendTimeout is also how long a silent broker can keep a connection to the book busy.
	sendTimeout = 10 * time.Second
	// recordOverhead is more than a record's headers and framing take.
	recordOverhead = 300
)

// Sender is for one goroutine. Any number of replicas may have one.
type Sender struct {
	Pool    *pgxpool.Pool
	Cluster kafka.Cluster
	Topic   string
	// Source is the book's name.
	Source string

	// client is nil until it is needed, and after a failure.
	client *kafka.Client
}

// CatchUp sends the events that have numbers, until none is left or another replica is found to be sending them.
func (s *Sender) CatchUp(ctx context.Context) error {
	for {
		more, err := s.sendSome(ctx)
		if err != nil || !more {
			return err
		}
	}
}

// Close frees the connection to Kafka.
func (s *Sender) Close() {
	if s.client != nil {
		s.client.Discard()
		s.client = nil
	}
}

func (s *Sender) reader() string { return readerPrefix + s.Topic }

func (s *Sender) sendSome(ctx context.Context) (more bool, err error) {
	from, _, err := events.Position(ctx, s.Pool, s.reader())
	if err != nil {
		return false, err
	}
	page, err := s.read(ctx, from)
	if err != nil || len(page.Events) == 0 {
		return false, err
	}
	records, err := s.records(page.Events)
	if err != nil {
		return false, err
	}
	err = postgres.InTx(ctx, s.Pool, func(tx pgx.Tx) error {
		if ours, err := s.takeTurn(ctx, tx, from); err != nil || !ours {
			return err
		}
		if err := s.send(ctx, records); err != nil {
			return err
		}
		more = page.More || len(records) < len(page.Events)
		return events.SavePosition(ctx, tx, s.reader(), page.Events[len(records)-1].ID)
	})
	return more, err
}

// read starts a new topic at the first event that the book still has. After that, pruning waits for the topic.
func (s *Sender) read(ctx context.Context, from events.Cursor) (events.Page, error) {
	everything := events.Filter{Audience: events.Audience{Finance: true}}
	page, err := events.Read(ctx, s.Pool, from, everything, pageEvents)
	if pruned, ok := errors.AsType[*events.PrunedError](err); ok && from.IsZero() {
		return events.Read(ctx, s.Pool, pruned.Resume, everything, pageEvents)
	}
	return page, err
}

// takeTurn reports false if another replica is sending, or has sent since the position was read.
func (s *Sender) takeTurn(ctx context.Context, tx pgx.Tx, from events.Cursor) (ours bool, err error) {
	var batch pgx.Batch
	locks.EventsTopic.QueueTry(&batch, &ours)
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil || !ours {
		return false, err
	}
	now, _, err := events.Position(ctx, tx, s.reader())
	return now == from, err
}

// records gives the first events, as many as fit into one send, and at least one.
func (s *Sender) records(page []events.Event) ([]*sarama.Record, error) {
	var records []*sarama.Record
	room := kafka.MaxAppendBytes
	for _, event := range page {
		value, err := json.Marshal(event)
		if err != nil {
			return nil, fmt.Errorf("write event %s: %w", event.ID, err)
		}
		room -= len(value) + recordOverhead
		if room < 0 && len(records) > 0 {
			break
		}
		records = append(records, &sarama.Record{Key: []byte(event.Payer), Value: value, Headers: s.headers(event)})
	}
	return records, nil
}

func (s *Sender) headers(event events.Event) (headers []*sarama.RecordHeader) {
	for _, header := range kafka.CloudEventHeaders(string(event.Type), s.Source, event.ID.String()) {
		headers = append(headers, &header)
	}
	return headers
}

func (s *Sender) send(ctx context.Context, records []*sarama.Record) (err error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if s.client == nil {
		if s.client, err = s.Cluster.Connect(ctx); err != nil {
			return err
		}
	}
	if err := s.client.Append(ctx, s.Topic, records); err != nil {
		s.Close() // A new client finds the partitions' leaders afresh.
		return err
	}
	return nil
}

// ForgetOthers lets pruning pass every topic but this one, whose name may be empty. It returns their readers' names.
func ForgetOthers(ctx context.Context, db postgres.DB, topic string) ([]string, error) {
	return events.ForgetPositionsExcept(ctx, db, readerPrefix, readerPrefix+topic)
}
