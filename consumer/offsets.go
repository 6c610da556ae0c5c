package consumer

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/IBM/sarama"

	"example.com/settlebatch/internal/infra/kafka"
)

// offsets has an offset for each of some partitions of the batches' topic.
type offsets = map[int32]int64

// topicView is what Kafka says of the batches' topic, and of the group on it.
type topicView struct {
	id        kafka.TopicID
	spans     map[int32]kafka.Span
	committed offsets
}

func (m *member) viewTopic() (view topicView, err error) {
	if view.id, err = m.topicID(); err != nil {
		return view, err
	}
	err = m.askKafka(func(client *kafka.Client) (err error) {
		if view.committed, err = m.committedOffsets(client); err != nil {
			return err
		}
		view.spans, err = client.Spans(m.cfg.Topic)
		return err
	})
	return view, err
}

func (m *member) topicID() (kafka.TopicID, error) {
	ctx, cancel := context.WithTimeout(m.stop, startTimeout)
	defer cancel()
	return m.cluster().TopicID(ctx, m.cfg.Topic)
}

// firstOffsets is where the group is if Kafka knows it, and where it began if that was on this topic. Otherwise it
// is the oldest message, since every batch on a topic that the group has moved to may be one to take.
func (v topicView) firstOffsets(point startingPoint) offsets {
	if len(v.committed) > 0 {
		return v.committed
	}
	if point.From == Now && point.TopicID != "" && point.TopicID == v.id {
		return point.Offsets
	}
	oldest := offsets{}
	for partition, span := range v.spans {
		oldest[partition] = span.Oldest
	}
	return oldest
}

// commitMissing commits the offsets of the partitions that have none.
func (m *member) commitMissing(start offsets) error {
	return m.askKafka(func(client *kafka.Client) error {
		committed, err := m.committedOffsets(client)
		if err != nil {
			return err
		}
		missing := maps.Clone(start)
		for partition := range committed {
			delete(missing, partition)
		}
		if err := m.commitStart(client, missing); err != nil {
			return fmt.Errorf("commit the group's first offsets: %w", m.needsRead(err))
		}
		return nil
	})
}

func (m *member) commitStart(client *kafka.Client, start offsets) error {
	if len(start) == 0 {
		return nil
	}
	byPartition := map[int32]sarama.OffsetAndMetadata{}
	for partition, offset := range start {
		byPartition[partition] = sarama.OffsetAndMetadata{Offset: offset, LeaderEpoch: -1}
	}
	admin, err := sarama.NewClusterAdminFromClient(client)
	if err != nil {
		return err
	}
	byTopic := map[string]map[int32]sarama.OffsetAndMetadata{m.cfg.Topic: byPartition}
	response, err := admin.AlterConsumerGroupOffsets(m.cfg.Group, byTopic, nil)
	if err != nil {
		return err
	}
	for _, code := range response.Errors[m.cfg.Topic] {
		if code != sarama.ErrNoError {
			return code
		}
	}
	return nil
}

// committedOffsets gives the group's offset in each partition that has one.
func (m *member) committedOffsets(client *kafka.Client) (offsets, error) {
	partitions, err := client.Partitions(m.cfg.Topic)
	if err != nil {
		return nil, fmt.Errorf("list the partitions of %s: %w", m.cfg.Topic, err)
	}
	admin, err := sarama.NewClusterAdminFromClient(client)
	if err != nil {
		return nil, fmt.Errorf("read the group's offsets: %w", err)
	}
	response, err := admin.ListConsumerGroupOffsets(m.cfg.Group, map[string][]int32{m.cfg.Topic: partitions})
	if errors.Is(err, sarama.ErrGroupIDNotFound) {
		return offsets{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the group's offsets: %w", m.needsRead(err))
	}
	committed := offsets{}
	for _, partition := range partitions {
		block := response.GetBlock(m.cfg.Topic, partition)
		if block == nil {
			continue
		}
		if block.Err != sarama.ErrNoError {
			return nil, fmt.Errorf("read the group's offset in partition %d: %w", partition, block.Err)
		}
		if block.Offset >= 0 { // Kafka says -1 for none.
			committed[partition] = block.Offset
		}
	}
	return committed, nil
}
