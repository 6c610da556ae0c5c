package kafka

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"golang.org/x/sync/errgroup"
)

// Record is a message as read from a topic.
type Record struct {
	Partition  int32
	Offset     int64
	Key, Value []byte
	Headers    map[string]string
}

// Reading says what to read from a topic, outside any consumer group.
type Reading struct {
	Topic string
	// From is the first offset of each partition. One that is missing, or outside
	// what the partition has, means the oldest.
	From map[int32]int64
	// Follow keeps reading until the context ends. Without it, reading stops at
	// the end that each partition had at the start.
	Follow bool
}

const (
	fetchPartitionBytes = 1 << 20
	fetchResponseBytes  = 8 << 20
	followWait          = 5 * time.Second
)

// Read passes a topic's records to each, some at a time, in order within a
// partition and never concurrently. It doesn't retry.
//
// It fetches from the leaders itself because sarama's partition consumer can't
// tell "nothing more below this offset" from a slow broker.
func (c Cluster) Read(ctx context.Context, r Reading, each func([]Record) error) error {
	return c.With(ctx, func(client *Client) error {
		byLeader, err := r.spansByLeader(client)
		if err != nil {
			return err
		}
		var turn sync.Mutex
		group, groupCtx := errgroup.WithContext(ctx)
		defer context.AfterFunc(groupCtx, client.Cut)()
		for leader, left := range byLeader {
			group.Go(func() error {
				return r.readLeader(leader, left, func(records []Record) error {
					turn.Lock()
					defer turn.Unlock()
					return each(records)
				})
			})
		}
		return group.Wait()
	})
}

// spansByLeader gives what there is to read from each broker, by partition.
func (r Reading) spansByLeader(client *Client) (map[*sarama.Broker]map[int32]Span, error) {
	spans, err := client.Spans(r.Topic)
	if err != nil {
		return nil, err
	}
	byLeader := map[*sarama.Broker]map[int32]Span{}
	for partition, span := range spans {
		if from := r.From[partition]; from > span.Oldest && from <= span.End {
			span.Oldest = from
		}
		leader, err := client.Leader(r.Topic, partition)
		if err != nil {
			return nil, fmt.Errorf("find the leader of %s partition %d: %w", r.Topic, partition, err)
		}
		if byLeader[leader] == nil {
			byLeader[leader] = map[int32]Span{}
		}
		byLeader[leader][partition] = span
	}
	return byLeader, nil
}

// readLeader fetches from one broker until nothing is left. Each span's Oldest moves up as it reads.
func (r Reading) readLeader(leader *sarama.Broker, left map[int32]Span, each func([]Record) error) error {
	for {
		request := &sarama.FetchRequest{
			Version:      11,
			MinBytes:     1,
			MaxBytes:     fetchResponseBytes,
			MaxWaitTime:  int32(followWait.Milliseconds()),
			SessionEpoch: -1, // no fetch session
		}
		for partition, span := range left {
			if !r.Follow && span.Oldest >= span.End {
				delete(left, partition)
				continue
			}
			request.AddBlock(r.Topic, partition, span.Oldest, fetchPartitionBytes, -1)
		}
		if len(left) == 0 {
			return nil
		}
		response, err := leader.Fetch(request)
		if err != nil {
			return fmt.Errorf("read %s from %s: %w", r.Topic, leader.Addr(), err)
		}
		var records []Record
		for partition, block := range response.Blocks[r.Topic] {
			if !errors.Is(block.Err, sarama.ErrNoError) {
				err := NeedsRight(block.Err, "Read", "topic "+r.Topic)
				return fmt.Errorf("read %s partition %d: %w", r.Topic, partition, err)
			}
			span := left[partition]
			records, span.Oldest = appendRecords(records, partition, block, span.Oldest)
			left[partition] = span
		}
		if len(records) > 0 {
			if err := each(records); err != nil {
				return err
			}
		}
	}
}

// appendRecords adds a block's records from offset next on, and returns the offset to fetch after them.
func appendRecords(records []Record, partition int32, block *sarama.FetchResponseBlock, next int64) ([]Record, int64) {
	for _, set := range block.RecordsSet {
		batch := set.RecordBatch
		if batch == nil || batch.PartialTrailingRecord {
			break
		}
		for _, record := range batch.Records {
			offset := batch.FirstOffset + record.OffsetDelta
			if offset >= next && !batch.Control {
				records = append(records, Record{
					Partition: partition,
					Offset:    offset,
					Key:       record.Key,
					Value:     record.Value,
					Headers:   Headers(record.Headers),
				})
			}
		}
		next = max(next, batch.LastOffset()+1)
	}
	return records, next
}

// Headers gives a record's headers by name.
func Headers(headers []*sarama.RecordHeader) map[string]string {
	byName := make(map[string]string, len(headers))
	for _, header := range headers {
		byName[string(header.Key)] = string(header.Value)
	}
	return byName
}
