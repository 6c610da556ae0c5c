package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/IBM/sarama"
	"golang.org/x/sync/semaphore"

	"example.com/settlebatch/internal/infra/tracing"
)

// Producer sends messages and waits for all in-sync replicas. It connects on
// first use, and is safe for concurrent use.
//
// After a failure it drops its connection and starts afresh. sarama would
// refuse sends for ten seconds more, and go on retrying the old ones.
type Producer struct {
	cluster Cluster
	turn    chan struct{} // a lock on current, whose wait can end with a context
	current *link
	closing sync.WaitGroup
}

// link is one connection to the cluster, which is used until a send on it fails.
type link struct {
	client   *Client
	producer sarama.SyncProducerContext
	room     sync.Map // topic/partition to the *semaphore.Weighted of its bytes in flight
	senders  sync.WaitGroup
	retired  sync.Once
	life     context.Context
	end      context.CancelFunc
}

// NewProducer doesn't connect yet.
func NewProducer(cluster Cluster) *Producer {
	return &Producer{cluster: cluster, turn: make(chan struct{}, 1)}
}

// Send returns once the message is acknowledged, with its Partition and Offset
// set, or when ctx ends. An error doesn't mean that it didn't reach the topic.
// A message can be passed to Send only once.
func (p *Producer) Send(ctx context.Context, message *sarama.ProducerMessage) error {
	l, err := p.join(ctx, message.Topic)
	if err != nil {
		return err
	}
	defer l.senders.Done()
	for name, value := range tracing.Headers(ctx) {
		message.Headers = append(message.Headers, Header(name, value))
	}

	sendCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()
	err = l.send(sendCtx, message)
	if err == nil {
		return nil
	}
	if failures, ok := errors.AsType[sarama.ProducerErrors](err); ok && len(failures) > 0 {
		err = failures[0].Err
	}
	if ctx.Err() == nil && l.life.Err() != nil {
		err = errors.New("the connection was dropped after another send failed")
	}
	if !RefusedMessage(err) {
		p.retire(l)
	}
	err = NeedsRight(err, "Write", "topic "+message.Topic)
	return fmt.Errorf("send to %s: %w", message.Topic, orExpired(ctx, err))
}

// maxBytesTogether is half of Kafka's default limit on a message. sarama joins the messages that wait
// for a partition, and the broker applies its limit to them as one. So a larger message goes alone.
const maxBytesTogether = 512 << 10

// recordVersion is the format of Kafka's records that sarama measures a message in.
const recordVersion = 2

func (l *link) send(ctx context.Context, message *sarama.ProducerMessage) error {
	// For a topic that it doesn't know yet the client asks a broker, which may be silent.
	stop := context.AfterFunc(ctx, l.client.Cut)
	partitions, err := l.client.Partitions(message.Topic)
	stop()
	if err != nil {
		return err
	}
	if len(partitions) == 0 {
		return sarama.ErrLeaderNotAvailable
	}
	partitioner := l.client.Config().Producer.Partitioner(message.Topic)
	partition, err := partitioner.Partition(message, int32(len(partitions)))
	if err != nil {
		return err
	}
	room := l.roomIn(message.Topic, partition)
	size := int64(min(message.ByteSize(recordVersion), maxBytesTogether))
	if err := room.Acquire(ctx, size); err != nil {
		return err
	}
	defer room.Release(size)
	return l.producer.SendMessagesContext(ctx, []*sarama.ProducerMessage{message})
}

// roomIn limits the bytes that are in flight to one partition.
func (l *link) roomIn(topic string, partition int32) *semaphore.Weighted {
	room, _ := l.room.LoadOrStore(fmt.Sprint(topic, "/", partition), semaphore.NewWeighted(maxBytesTogether))
	return room.(*semaphore.Weighted)
}

// Refused tells a broker's definite no from a failure to get an answer.
func Refused(err error) bool {
	return RefusedMessage(err) || isAny(err, sarama.ErrUnknownTopicOrPartition, sarama.ErrInvalidTopic,
		sarama.ErrTopicAuthorizationFailed, sarama.ErrClusterAuthorizationFailed)
}

// RefusedMessage reports a refusal that says nothing about other messages.
func RefusedMessage(err error) bool {
	return isAny(err, sarama.ErrMessageSizeTooLarge, sarama.ErrMessageSetSizeTooLarge,
		sarama.ErrInvalidRecord, sarama.ErrPolicyViolation)
}

func isAny(err error, codes ...sarama.KError) bool {
	code, _ := errors.AsType[sarama.KError](err)
	return slices.Contains(codes, code)
}

// join counts the caller as a sender on the current link, and connects first if there is none.
func (p *Producer) join(ctx context.Context, topic string) (*link, error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return nil, fmt.Errorf("no answer from Kafka: %w", ctx.Err())
	}
	if p.current == nil || p.current.life.Err() != nil {
		l, err := p.connect(ctx, topic)
		if err != nil {
			return nil, err
		}
		p.current = l
	}
	p.current.senders.Add(1)
	return p.current, nil
}

func (p *Producer) connect(ctx context.Context, topic string) (*link, error) {
	client, err := p.cluster.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, client.Cut)()
	// This fails at once where no broker listens; asking for a producer id would take five seconds.
	var producer sarama.SyncProducer
	err = client.RefreshMetadata(topic)
	if err == nil {
		producer, err = sarama.NewSyncProducerFromClient(client)
	}
	if err != nil {
		client.Discard()
		err = NeedsRight(err, "Write", "topic "+topic)
		return nil, fmt.Errorf("connect to Kafka at %s: %w", p.cluster, orExpired(ctx, err))
	}
	l := &link{client: client, producer: producer.(sarama.SyncProducerContext)}
	l.life, l.end = context.WithCancel(context.Background())
	return l, nil
}

// retire ends the sends on a link, and closes it in the background once they have returned.
func (p *Producer) retire(l *link) {
	l.retired.Do(func() {
		l.end()
		p.closing.Go(func() {
			// Once the turn has come round, no sender can still be joining l.
			p.turn <- struct{}{}
			<-p.turn
			l.senders.Wait()
			l.client.Discard()
			_ = l.producer.Close() // Each unsent message has been reported to its sender.
		})
	})
}

// Close frees the connection. Call it when no Send is in progress.
func (p *Producer) Close() {
	if p.current != nil {
		p.retire(p.current)
	}
	p.closing.Wait()
}
