package consumer

import (
	"context"
	"errors"

	"example.com/settlebatch/settlement"
)

// NewRedisOnly makes a consumer with no database, and so with a weaker promise: no batch is lost,
// but one can take effect twice. That happens if the process dies or freezes between the handler's
// effect and Redis's note of it, or if the batch is sent again once Redis has forgotten it. Nor does
// it notice a batch id that comes with other bytes. While Redis is down it waits.
func NewRedisOnly(cfg Config, handler func(ctx context.Context, batch settlement.Batch) error) (*Consumer, error) {
	if handler == nil {
		return nil, errors.New("consumer: no handler is given")
	}
	if cfg.DB != nil {
		return nil, errors.New("consumer: a database is given, so use New, whose promise is stronger")
	}
	c, err := build(cfg, Effect{}, needsKafka|needsRedis)
	if err == nil {
		c.bareHandler = handler
	}
	return c, err
}

var errNoRedis = errors.New("there is no answer from Redis, and no inbox to ask instead")

func (c *Consumer) attemptOnRedisAlone(ctx context.Context, d *delivery, batch settlement.Batch) (EventOutcome, error) {
	if !d.handled {
		switch c.dedup.claim(ctx, d.SHA256, d.owner) {
		case claimDone:
			return DuplicateInRedis, nil
		case claimTaken:
			return "", Outage(errClaimed)
		case claimUnknown:
			return "", Outage(errNoRedis)
		case claimOurs:
		}
		err := c.renewing(ctx, func(ctx context.Context) error {
			if state := c.dedup.claim(ctx, d.SHA256, d.owner); state == claimTaken || state == claimDone {
				return errLeaseLost
			}
			return nil
		}, func(ctx context.Context) error {
			_, err := c.call(ctx, batch, func(ctx context.Context) error { return c.bareHandler(ctx, batch) })
			return err
		})
		if err != nil {
			c.dedup.release(ctx, d.SHA256, d.owner)
			return "", err
		}
		d.handled = true
	}
	if !c.dedup.markDone(ctx, d.SHA256) {
		return "", Outage(errNoRedis)
	}
	return Done, nil
}
