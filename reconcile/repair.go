package reconcile

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/publisher"
	"example.com/settlebatch/settlement/book"
)

// repairWorkers is how many payers are re-published at once.
const repairWorkers = 4

// repair sends the batches marked WouldRepublish, each payer's in order.
func (p *pass) repair(ctx context.Context, found []*candidate) error {
	byPayer := map[string][]*candidate{}
	for _, c := range found {
		if c.Action == WouldRepublish {
			c.Action = Failed // until its send is acknowledged
			byPayer[c.Payer] = append(byPayer[c.Payer], c)
		}
	}
	round := p.publisher.NewRound()
	// Only the job gives way to other senders. An operator's run always sends.
	if p.job && len(byPayer) > 0 {
		leave := round.Announce(ctx)
		defer leave()
	}
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(repairWorkers)
	for _, batches := range byPayer {
		workers.Go(func() error { return p.repairPayer(ctx, round, batches) })
	}
	return workers.Wait()
}

// leaveUnsent takes the place of repair, in a run that has given up on Kafka.
func (p *pass) leaveUnsent(found []*candidate) {
	for _, c := range found {
		if c.Action == WouldRepublish {
			c.Action = Failed
			c.Error = p.topic.err.Error()
			c.NextStep = stepReachKafka
		}
	}
}

// repairPayer stops sending at the first failure, so that no batch overtakes an earlier one.
func (p *pass) repairPayer(ctx context.Context, round *publisher.Round, batches []*candidate) error {
	for i, c := range batches {
		didSend, err := send(ctx, round, c)
		failure, isSendError := errors.AsType[*publisher.SendError](err)
		switch {
		case err == nil && !didSend && p.job:
			c.sentByAnother = true
		case err == nil:
			if err := p.recordRepublished(ctx, c); err != nil {
				return err
			}
			c.Action = Republished
			c.Error = ""
		case errors.Is(err, book.ErrFrozen):
			c.markFrozen()
		case errors.Is(err, publisher.ErrBeingSent):
			for _, waiting := range batches[i:] {
				waiting.markBeingSent()
			}
			return nil
		case isSendError:
			return p.recordFailure(ctx, batches[i:], failure)
		default:
			return err
		}
	}
	return nil
}

func send(ctx context.Context, round *publisher.Round, c *candidate) (didSend bool, err error) {
	if c.isPublished() {
		return true, round.Resend(ctx, c.ID)
	}
	// This sends nothing if another process has just done so.
	sent, err := round.SendThrough(ctx, c.Payer, c.facts.Sequence)
	return len(sent) > 0, err
}

func (p *pass) recordRepublished(ctx context.Context, c *candidate) error {
	return postgres.InTx(ctx, p.pool, func(tx pgx.Tx) error {
		if err := countResend(ctx, tx, c); err != nil {
			return err
		}
		return store.RecordAudit(ctx, tx, store.AuditEntry{
			Actor:   p.Actor,
			Person:  p.Person,
			Action:  "batch.republish",
			Subject: "batch:" + c.ID,
			Reason:  c.Why,
		})
	})
}

// recordFailure takes the batch whose send failed, and after it those that it keeps waiting.
func (p *pass) recordFailure(ctx context.Context, batches []*candidate, failure *publisher.SendError) error {
	nextStep := stepReachKafka
	// Only a send that a broker answered counts, so an outage uses up no re-send.
	if failure.Refused {
		nextStep = stepFixTopic
		err := postgres.InTx(ctx, p.pool, func(tx pgx.Tx) error { return countResend(ctx, tx, batches[0]) })
		if err != nil {
			return err
		}
	}
	for _, c := range batches {
		c.Error = failure.Err.Error()
		c.NextStep = nextStep
	}
	return nil
}

// countResend records a time from before the send, so that a receipt for the new copy is always later.
func countResend(ctx context.Context, tx pgx.Tx, c *candidate) error {
	if err := store.RecordResend(ctx, tx, c.ID, c.facts.Resends+1, c.facts.ReadAt); err != nil {
		return fmt.Errorf("record the re-send of %s: %w", c.ID, err)
	}
	return nil
}
