package consumer

import "context"

// Settle takes a message's value through the consumer with no Kafka.
func (c *Consumer) Settle(ctx context.Context, value []byte) (EventOutcome, error) {
	d := newDelivery(value)
	if err := c.settle(ctx, ctx, d); err != nil {
		return "", err
	}
	return d.Outcome, d.Err
}
