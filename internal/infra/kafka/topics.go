package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/IBM/sarama"
)

// Topic is what a new topic is created with.
type Topic struct {
	Name       string
	Partitions int
	// Replicas of 0 means three, or every broker where there are fewer.
	Replicas        int
	MaxMessageBytes int
}

// EnsureTopics creates the topics that are missing, waits until they have
// leaders, and returns their names. It leaves the others as they are.
func (c Cluster) EnsureTopics(ctx context.Context, topics ...Topic) (created []string, err error) {
	err = c.With(ctx, func(client *Client) error {
		admin, err := sarama.NewClusterAdminFromClient(client)
		if err != nil {
			return fmt.Errorf("connect to Kafka at %s: %w", c, err)
		}
		brokers, _, err := admin.DescribeCluster()
		if err != nil {
			return fmt.Errorf("list the brokers: %w", err)
		}
		for _, topic := range topics {
			if _, err := client.Partitions(topic.Name); err == nil {
				continue // Its owner may not have given us the right to create topics.
			}
			err := admin.CreateTopic(topic.Name, topic.detail(len(brokers)), false)
			if err == nil {
				created = append(created, topic.Name)
			} else if !errors.Is(err, sarama.ErrTopicAlreadyExists) {
				return fmt.Errorf("create topic %s: %w", topic.Name, NeedsRight(err, "Create", "topic "+topic.Name))
			}
			if err := awaitLeaders(ctx, client, topic.Name); err != nil {
				return err
			}
		}
		return nil
	})
	return created, err
}

func (t Topic) detail(brokers int) *sarama.TopicDetail {
	replicas := t.Replicas
	if replicas == 0 {
		replicas = min(3, brokers)
	}
	return &sarama.TopicDetail{
		NumPartitions:     int32(t.Partitions),
		ReplicationFactor: int16(replicas),
		ConfigEntries: map[string]*string{
			"min.insync.replicas":            new(strconv.Itoa(min(2, replicas))),
			"unclean.leader.election.enable": new("false"),
			"cleanup.policy":                 new("delete"),
			"max.message.bytes":              new(strconv.Itoa(max(t.MaxMessageBytes+2*EnvelopeBytes, 1<<20))),
		},
	}
}

func awaitLeaders(ctx context.Context, client *Client, topic string) error {
	const tries = 300
	for try := 1; ; try++ {
		err := client.RefreshMetadata(topic)
		if err == nil {
			_, err = client.Spans(topic)
		}
		if err == nil {
			return nil
		}
		if try == tries || ctx.Err() != nil {
			return fmt.Errorf("wait for topic %s: %w", topic, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// Span is the offsets that a partition has: from Oldest up to, but without, End.
type Span struct{ Oldest, End int64 }

func (s Span) has(offset int64) bool { return offset >= s.Oldest && offset < s.End }

func (c *Client) partitionsOf(topic string) ([]int32, error) {
	partitions, err := c.Partitions(topic)
	if errors.Is(err, sarama.ErrUnknownTopicOrPartition) {
		return nil, fmt.Errorf("topic %s is missing; run `settlebatch migrate`: %w", topic, err)
	}
	if err != nil {
		return nil, fmt.Errorf("list the partitions of %s: %w", topic, err)
	}
	return partitions, nil
}

// Spans gives the span of each partition of a topic.
func (c *Client) Spans(topic string) (map[int32]Span, error) {
	partitions, err := c.partitionsOf(topic)
	if err != nil {
		return nil, err
	}
	spans := make(map[int32]Span, len(partitions))
	for _, partition := range partitions {
		oldest, oldestErr := c.GetOffset(topic, partition, sarama.OffsetOldest)
		end, endErr := c.GetOffset(topic, partition, sarama.OffsetNewest)
		if err := errors.Join(oldestErr, endErr); err != nil {
			return nil, fmt.Errorf("read the offsets of %s partition %d: %w", topic, partition, err)
		}
		spans[partition] = Span{Oldest: oldest, End: end}
	}
	return spans, nil
}

// GroupOffsets gives a group's committed offset in each partition of a topic, or
// -1 where it has none.
func (c *Client) GroupOffsets(group, topic string) (map[int32]int64, error) {
	partitions, err := c.Partitions(topic)
	if err != nil {
		return nil, fmt.Errorf("list the partitions of %s: %w", topic, err)
	}
	admin, err := sarama.NewClusterAdminFromClient(c)
	if err != nil {
		return nil, fmt.Errorf("read the offsets of group %s: %w", group, err)
	}
	offsets := make(map[int32]int64, len(partitions))
	for _, partition := range partitions {
		offsets[partition] = -1
	}
	response, err := admin.ListConsumerGroupOffsets(group, map[string][]int32{topic: partitions})
	if isAny(err, sarama.ErrGroupIDNotFound) {
		return offsets, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the offsets of group %s: %w", group, NeedsRight(err, "Describe", "group "+group))
	}
	for partition, block := range response.Blocks[topic] {
		if !errors.Is(block.Err, sarama.ErrNoError) {
			return nil, fmt.Errorf("read the offset of group %s in partition %d: %w", group, partition, block.Err)
		}
		offsets[partition] = block.Offset
	}
	return offsets, nil
}

// DeleteTopics deletes topics with all that is on them.
func (c Cluster) DeleteTopics(ctx context.Context, names ...string) error {
	return c.With(ctx, func(client *Client) error {
		admin, err := sarama.NewClusterAdminFromClient(client)
		if err != nil {
			return err
		}
		for _, name := range names {
			if err := admin.DeleteTopic(name); err != nil {
				return err
			}
		}
		return nil
	})
}
