package ops

import (
	"context"
	"time"

	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/infra/loop"
	"example.com/settlebatch/internal/notify/eventtopic"
	"example.com/settlebatch/settlement/book"
)

const eventsTopicEvery = 250 * time.Millisecond

// eventsTopic is the topic that migrate makes. One partition keeps all events in one order.
func (s *Service) eventsTopic() kafka.Topic {
	return kafka.Topic{Name: s.file.Kafka.EventsTopic, Partitions: 1, Replicas: s.file.Kafka.ReplicationFactor}
}

// checkEventsTopic compares the file's topic with the book's, which need not be those of the file.
func (s *Service) checkEventsTopic(settings book.Settings) error {
	switch topic := s.file.Kafka.EventsTopic; topic {
	case settings.Topic, settings.ReceiptsTopic, settings.DeadLetterTopic:
		return invalid("kafka.events_topic", "the book uses %s for other messages", topic)
	default:
		return nil
	}
}

func (s *Service) runEventsTopic(ctx context.Context, cluster kafka.Cluster) {
	sender := eventtopic.Sender{Pool: s.pool, Cluster: cluster, Topic: s.file.Kafka.EventsTopic}
	defer sender.Close()
	loop.Every(ctx, s.log, "sending events to Kafka", eventsTopicEvery, func(ctx context.Context) error {
		settings, err := s.book.Settings(ctx)
		if err != nil {
			return err
		}
		if err := s.checkEventsTopic(settings); err != nil {
			return err
		}
		sender.Source = settings.Source
		return sender.CatchUp(ctx)
	})
}

// forgetOtherEventsTopics stops keeping events for a topic that the settings file has given up. A migrate with no file
// says nothing about that.
func (s *Service) forgetOtherEventsTopics(ctx context.Context) error {
	if !s.file.WasRead() {
		return nil
	}
	forgotten, err := eventtopic.ForgetOthers(ctx, s.pool, s.file.Kafka.EventsTopic)
	for _, reader := range forgotten {
		s.log.Warn("the settings no longer name this topic, so events may be pruned before they reach it",
			"reader", reader)
	}
	return err
}
