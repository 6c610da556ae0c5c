package consumer

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"example.com/settlebatch/internal/kafka"
)

const sendTimeout = 10 * time.Second

// answer sends a settled delivery's dead letter, if it has one, and then its receipt, so that a
// receipt never points to a letter that isn't there.
func (m *member) answer(stop context.Context, d *delivery) error {
	if d.givenUp() {
		letter, err := json.Marshal(d.deadLetter(m.cfg.Group))
		if err != nil {
			return &fatal{fmt.Errorf("encode a dead letter: %w", err)}
		}
		if err := m.send(stop, d, m.cfg.DeadLetterTopic, letter); err != nil {
			return err
		}
	}
	if d.BatchID == "" {
		return nil
	}
	return m.send(stop, d, m.cfg.ReceiptsTopic, d.receipt(m.cfg.Group).Encode())
}

// send returns once the broker has acknowledged the value, or stop has ended.
func (m *member) send(stop context.Context, d *delivery, topic string, value []byte) error {
	for waits := 0; ; waits++ {
		began := time.Now()
		ctx, cancel := context.WithTimeout(m.work, sendTimeout)
		err := m.producer.Send(ctx, &sarama.ProducerMessage{
			Topic: topic, Key: sarama.StringEncoder(d.Payer), Value: sarama.ByteEncoder(value),
			Headers: []sarama.RecordHeader{kafka.Header("content-type", "application/json")},
		})
		cancel()
		if err == nil {
			return nil
		}
		event := d.Event
		event.Outcome, event.Err, event.Took = Waiting, err, time.Since(began)
		m.report(m.work, event)
		if err := pause(stop, outagePause(waits)); err != nil {
			return err
		}
	}
}
