package ops

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/reconcile"
	"example.com/settlebatch/settlement"
)

// The operations here are for a person who waits at a screen, so they give up on Kafka soon.

// kafkaPatience leaves room to answer within 3 s.
const kafkaPatience = 2 * time.Second

// ResendPreview is a page of the stuck batches, and what ResendStuck would do.
type ResendPreview struct {
	StuckPage
	// Found counts the batches on all pages. ToSend counts those that would be sent again, and Sends sums them.
	Found, ToSend int
	Sends         tally.Totals
	Version       string
	// KafkaUnreachable is true if the page has only what the book knows.
	KafkaUnreachable bool
}

// PreviewResend changes nothing, and makes no audit entry.
func (s *Service) PreviewResend(ctx context.Context, caller Caller, paging Paging) (ResendPreview, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return ResendPreview{}, err
	}
	pager, err := newPager(paging, "resend")
	if err != nil {
		return ResendPreview{}, err
	}
	e, err := s.engine(ctx)
	if err != nil {
		return ResendPreview{}, err
	}
	report, err := e.reconciler.PreviewWithin(ctx, kafkaPatience)
	if err != nil {
		return ResendPreview{}, err
	}
	return previewOf(report, pager)
}

// DryRunResend is the first page of PreviewResend, as a run that is audited.
func (s *Service) DryRunResend(ctx context.Context, caller Caller, limit int) (ResendPreview, error) {
	if err := caller.CheckForAll(keys.Operate); err != nil {
		return ResendPreview{}, err
	}
	pager, err := newPager(Paging{Limit: limit}, "resend")
	if err != nil {
		return ResendPreview{}, err
	}
	report, err := s.reconcileSoon(ctx, caller, reconcile.Options{DryRun: true})
	if err != nil {
		return ResendPreview{}, err
	}
	return previewOf(report, pager)
}

func previewOf(report reconcile.Report, pager pager) (ResendPreview, error) {
	preview := ResendPreview{
		StuckPage:        StuckPage{Totals: report.Totals, More: report.More, ReceiptsError: report.ReceiptsError},
		Found:            len(report.Batches),
		ToSend:           report.Count(reconcile.WouldRepublish),
		Version:          report.Version(),
		KafkaUnreachable: report.KafkaUnreachable,
	}
	for _, batch := range report.Batches {
		if batch.Action != reconcile.WouldRepublish {
			continue
		}
		total, err := settlement.ParseStoredMoney(batch.Total, batch.Currency)
		if err != nil {
			return ResendPreview{}, fmt.Errorf("add up batch %s: %w", batch.ID, err)
		}
		preview.Sends.Add(batch.OrderCount, total)
	}
	// A batch that only the topic has may share its id with one of the book's.
	preview.Batches, preview.Next = cutPage(pager, report.Batches, func(b reconcile.Stuck) string {
		return fmt.Sprint(batchOrder(b.ID), " ", b.Cause == reconcile.UnknownToBook, " ", b.Why)
	})
	return preview, nil
}

// ResendStuck is Reconcile for the batches of a preview. It is refused if it would send others. With no version, it
// sends whatever is stuck.
func (s *Service) ResendStuck(ctx context.Context, caller Caller, version string) (reconcile.Report, error) {
	if err := caller.CheckForAll(keys.Operate); err != nil {
		return reconcile.Report{}, err
	}
	report, err := s.reconcileSoon(ctx, caller, reconcile.Options{IfVersion: version})
	if errors.Is(err, reconcile.ErrChanged) {
		return report, refused("the stuck batches have changed since you looked; check them, and decide again")
	}
	return report, err
}

// reconcileSoon does a run in the caller's name, which audits itself.
func (s *Service) reconcileSoon(
	ctx context.Context, caller Caller, options reconcile.Options,
) (reconcile.Report, error) {
	e, err := s.engine(ctx)
	if err != nil {
		return reconcile.Report{}, err
	}
	options.Actor, options.Person, options.KafkaPatience = caller.name, caller.person, kafkaPatience
	return e.reconciler.Once(ctx, options)
}
