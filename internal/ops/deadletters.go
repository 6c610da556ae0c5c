package ops

import (
	"context"
	"time"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/delivery/deadletters"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/infra/loop"
	"example.com/settlebatch/reconcile"
)

// DeadLetters lists the dead letters with their states, and the payers that a conflict has blocked. A consumer
// group's own database has no book to give the letters' states, so there it lists only the blocked payers.
func (s *Service) DeadLetters(ctx context.Context, caller Caller) (deadletters.Listing, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return deadletters.Listing{}, err
	}
	inboxOnly, err := s.inboxOnly(ctx)
	if err != nil {
		return deadletters.Listing{}, err
	}
	if inboxOnly {
		blocks, err := consumer.Holds(ctx, s.pool)
		return deadletters.Listing{InboxOnly: true, Blocks: blocks}, err
	}
	if err := s.CheckBook(ctx); err != nil {
		return deadletters.Listing{}, err
	}
	e, err := s.engine(ctx)
	if err != nil {
		return deadletters.Listing{}, err
	}
	return s.readDeadLetters(ctx, e)
}

func (s *Service) readDeadLetters(ctx context.Context, e *engine) (deadletters.Listing, error) {
	ctx, cancel := context.WithTimeout(ctx, topicReadTimeout)
	defer cancel()
	// A receipt that is still on its topic may resolve a letter.
	if err := e.reconciler.ReadReceipts(ctx); err != nil {
		return deadletters.Listing{}, err
	}
	listing, err := deadletters.Read(ctx, s.pool, e.cluster)
	if listing.Unreadable > 0 {
		s.log.WarnContext(ctx, "the dead-letter topic has messages that are no dead letters",
			"count", listing.Unreadable)
	}
	return listing, err
}

// Replayed is what a replay did.
type Replayed struct {
	// Report is about the batches that were sent again. Its NeedsPerson is also true if a letter is left.
	Report reconcile.Report
	// Left has the open letters that a replay can't help as things stand. Its Advice says what can.
	Left deadletters.Listing
}

// ReplayDeadLetters sends batches again, from the book's own bytes. With no ids it sends every batch that a replay
// can help. With ids it sends all of them or none. The reason is optional.
func (s *Service) ReplayDeadLetters(ctx context.Context, caller Caller, ids []string, reason string) (Replayed, error) {
	if err := caller.CheckForAll(keys.Operate); err != nil {
		return Replayed{}, err
	}
	reason, err := CheckOptionalReason(reason)
	if err != nil {
		return Replayed{}, err
	}
	e, err := s.engine(ctx)
	if err != nil {
		return Replayed{}, err
	}
	listing, err := s.readDeadLetters(ctx, e)
	if err != nil {
		return Replayed{}, err
	}
	ids, left, err := listing.ChooseReplay(normalBatchIDs(ids))
	if err != nil {
		return Replayed{}, withKind(Refused, err)
	}
	report := reconcile.Report{Batches: []reconcile.Stuck{}, Totals: []reconcile.Total{}}
	if len(ids) > 0 {
		// Once audits and changes.
		options := reconcile.Options{Actor: caller.name, Person: caller.person, BatchIDs: ids, Reason: reason}
		report, err = e.reconciler.Once(ctx, options)
	}
	report.NeedsPerson = report.NeedsPerson || left.Open() > 0
	return Replayed{Report: report, Left: left}, err
}

// runDeadLetterCopy keeps the book's copy of the dead letters up to date, until ctx ends.
func (s *Service) runDeadLetterCopy(ctx context.Context, cluster kafka.Cluster) {
	loop.Every(ctx, s.log, "copying the dead letters", time.Second, func(ctx context.Context) error {
		return deadletters.Copy(ctx, s.pool, cluster)
	})
}
