package consumer

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/IBM/sarama"

	"example.com/settlebatch/internal/infra/crashpoint"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/infra/tracing"
)

// consume takes part in the group on one client, until Run stops or Kafka fails. The next call
// makes a new client, since sarama's refuses to dial for a while after a failure.
func (m *member) consume() error {
	client, err := m.cluster().Connect(m.stop)
	if err != nil {
		return err
	}
	defer client.Discard()
	defer context.AfterFunc(m.connected, client.Cut)()
	group, err := sarama.NewConsumerGroupFromClient(m.cfg.Group, client)
	if err != nil {
		return err
	}
	var logging sync.WaitGroup
	defer logging.Wait()
	logging.Go(func() {
		for err := range group.Errors() {
			err = m.needsRead(err)
			m.log.WarnContext(m.stop, "Kafka failed a fetch, a heartbeat or an offset commit", "error", err)
		}
	})
	defer func() {
		if err := group.Close(); err != nil {
			m.log.WarnContext(m.stop, "could not leave the group cleanly", "error", err)
		}
	}()

	for {
		a := &assignment{member: m, client: client, marked: map[int32]int64{}}
		err := group.Consume(m.stop, []string{m.cfg.Topic}, a)
		a.checkCommitted()
		if errors.Is(err, sarama.ErrInconsistentGroupProtocol) {
			return &fatal{fmt.Errorf("group %s: %w; give this one a group of its own, or stop the others first "+
				"(one that crashed counts until its session times out)", m.cfg.Group, ErrOtherSelection)}
		}
		if err != nil {
			return m.needsRead(err)
		}
		// Consume also returns nil when a partition can't be read, and would then spin.
		if err := pause(m.stop, outagePause(1)); err != nil {
			return err
		}
	}
}

// needsRead names the right that a member lacks, if err is Kafka's refusal.
func (m *member) needsRead(err error) error {
	if errors.Is(err, sarama.ErrGroupAuthorizationFailed) {
		return kafka.NeedsRight(err, "Read", "group "+m.cfg.Group)
	}
	return kafka.NeedsRight(err, "Read", "topic "+m.cfg.Topic)
}

// assignment handles the partitions that this member has between two rebalances.
type assignment struct {
	*member
	client *kafka.Client

	mu     sync.Mutex
	marked map[int32]int64 // the offset that each partition should have committed
}

// Setup moves a partition whose offset is lost or out of range to its oldest message. Reading
// again costs only duplicates, where skipping could lose a batch.
func (a *assignment) Setup(session sarama.ConsumerGroupSession) error {
	a.metrics.rebalances.Inc()
	a.passed.forget()
	if err := a.callHook(a.effect.Joined); err != nil {
		return err
	}
	committed, err := a.committedOffsets(a.client)
	if err != nil {
		return err
	}
	topic := a.cfg.Topic
	for _, partition := range session.Claims()[topic] {
		oldest, oldestErr := a.client.GetOffset(topic, partition, sarama.OffsetOldest)
		end, endErr := a.client.GetOffset(topic, partition, sarama.OffsetNewest)
		if err := errors.Join(oldestErr, endErr); err != nil {
			// One partition with no leader must not stop the rest. If its offset is bad,
			// reading it fails later, which leads here again.
			a.log.WarnContext(a.stop, "could not check a partition's offset",
				"topic", topic, "partition", partition, "error", err)
			continue
		}
		offset, known := committed[partition]
		inRange := oldest <= offset && offset <= end
		if known && inRange {
			continue
		}
		if !known {
			offset = -1
		}
		a.log.WarnContext(a.stop, "the group's offset is missing or out of range; restarting from the oldest message",
			"topic", topic, "partition", partition, "committed", offset, "oldest", oldest, "end", end)
		session.ResetOffset(topic, partition, oldest, "") // moves only back
		session.MarkOffset(topic, partition, oldest, "")  // moves only forward
	}
	return nil
}

// Cleanup leaves the last commit to sarama, which makes it next.
func (*assignment) Cleanup(sarama.ConsumerGroupSession) error { return nil }

// ConsumeClaim takes one partition's messages in order. It returns at the first one that it has to
// abandon, so no later offset is ever marked past it.
func (a *assignment) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	stop := session.Context()
	for {
		select {
		case <-stop.Done():
			return nil
		case message, open := <-claim.Messages():
			if !open {
				return nil
			}
			answered := a.handle(stop, message)
			if !answered {
				return nil
			}
			session.MarkMessage(message, "")
			crashpoint.Reach(crashpoint.OffsetMarked)
			a.mu.Lock()
			a.marked[message.Partition] = message.Offset + 1
			a.mu.Unlock()
		}
	}
}

// handle processes a message and sends its receipt. It reports whether it got that far.
func (a *assignment) handle(stop context.Context, message *sarama.ConsumerMessage) (answered bool) {
	d := newDelivery(message.Value)
	d.Topic, d.Partition, d.Offset = message.Topic, message.Partition, message.Offset
	d.key = new(string(message.Key))
	d.headers = kafka.Headers(message.Headers)

	work, endSpan := tracing.Start(tracing.Continue(a.work, d.headers), "consume", "group", a.cfg.Group)
	err := a.processUntilDone(stop, work, d)
	d.trace = tracing.Headers(work)
	if err == nil {
		err = a.answer(stop, d)
	}
	failed := err != nil || d.givenUp()
	endSpan(failed)
	if is[*fatal](err) {
		a.fail(err)
	}
	return err == nil // An error that is not fatal means that stop has ended.
}

// checkCommitted reads the offsets back, because sarama doesn't report every commit that fails.
func (a *assignment) checkCommitted() {
	if len(a.marked) == 0 {
		return
	}
	if err := a.compareOffsets(); err != nil {
		a.metrics.failedCommits.Inc()
		a.log.WarnContext(a.stop, "offsets may not be committed; their batches would come again as duplicates",
			"topic", a.cfg.Topic, "error", err)
	}
}

// compareOffsets returns an error unless Kafka has every offset that was marked.
func (a *assignment) compareOffsets() error {
	committed, err := a.committedOffsets(a.client)
	if err != nil {
		return err
	}
	for partition, marked := range a.marked {
		if committed[partition] < marked {
			return fmt.Errorf("partition %d is at %d, not %d", partition, committed[partition], marked)
		}
	}
	return nil
}
