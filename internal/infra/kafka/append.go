package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"
)

// MaxAppendBytes is the most that one call of Append should be given, which is well within a topic's default limit.
const MaxAppendBytes = maxBytesTogether

// produceVersion is the first version of the request that has all of today's error codes.
const produceVersion = 7

// Append adds records to a topic, each to the partition of its key. A partition takes all of its records or none, so
// a failure can't leave a later one there without an earlier one. A producer doesn't promise that: it splits messages
// into requests as it likes, and goes on after one of those has failed.
//
// An error doesn't mean that nothing was added. After one, discard the client.
func (c *Client) Append(ctx context.Context, topic string, records []*sarama.Record) error {
	defer context.AfterFunc(ctx, c.Cut)()
	byPartition, err := c.partition(topic, records)
	if err != nil {
		return orExpired(ctx, err)
	}
	for partition, records := range byPartition {
		if err := c.appendTo(topic, partition, records); err != nil {
			return fmt.Errorf("send to %s partition %d: %w", topic, partition, orExpired(ctx, err))
		}
	}
	return nil
}

func (c *Client) partition(topic string, records []*sarama.Record) (map[int32][]*sarama.Record, error) {
	partitions, err := c.partitionsOf(topic)
	if err != nil {
		return nil, err
	}
	if len(partitions) == 0 {
		return nil, sarama.ErrLeaderNotAvailable
	}
	partitioner := c.Config().Producer.Partitioner(topic)
	byPartition := map[int32][]*sarama.Record{}
	for _, record := range records {
		keyed := &sarama.ProducerMessage{Key: sarama.StringEncoder(record.Key)}
		partition, err := partitioner.Partition(keyed, int32(len(partitions)))
		if err != nil {
			return nil, err
		}
		byPartition[partition] = append(byPartition[partition], record)
	}
	return byPartition, nil
}

// appendTo sends one record batch, which is the unit that a broker writes.
func (c *Client) appendTo(topic string, partition int32, records []*sarama.Record) error {
	leader, err := c.Leader(topic, partition)
	if err != nil {
		return err
	}
	for i, record := range records {
		record.OffsetDelta = int64(i)
	}
	const notIdempotent = -1
	now := time.Now().Truncate(time.Millisecond)
	request := &sarama.ProduceRequest{
		Version:      produceVersion,
		RequiredAcks: sarama.WaitForAll,
		Timeout:      int32(c.Config().Producer.Timeout.Milliseconds()),
	}
	request.AddBatch(topic, partition, &sarama.RecordBatch{
		Version:         recordVersion,
		Records:         records,
		LastOffsetDelta: int32(len(records) - 1),
		FirstTimestamp:  now,
		MaxTimestamp:    now,
		ProducerID:      notIdempotent,
		ProducerEpoch:   notIdempotent,
		FirstSequence:   notIdempotent,
	})
	response, err := leader.Produce(request)
	if err != nil {
		return err
	}
	answer := response.GetBlock(topic, partition)
	switch {
	case answer == nil:
		return sarama.ErrIncompleteResponse
	case !errors.Is(answer.Err, sarama.ErrNoError):
		return NeedsRight(answer.Err, "Write", "topic "+topic)
	default:
		return nil
	}
}
