package ops

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/delivery/deadletters"
	"example.com/settlebatch/internal/format/duration"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/upkeep/restore"
	"example.com/settlebatch/reconcile"
)

// The operations here give pages of the work that is still open. None of them makes an audit entry.

// batchOrder is a key that sorts batches by payer, and then by number.
func batchOrder(id string) string {
	payer, sequence, ok := lookup.SplitBatchID(id)
	if !ok {
		return id
	}
	return fmt.Sprintf("%s %019d", payer, sequence)
}

// StuckPage is a page of what a run of Reconcile would find.
type StuckPage struct {
	Batches []reconcile.Stuck `json:"batches"`
	Next    string            `json:"next,omitempty"`

	Totals      []reconcile.Total `json:"totals" doc:"Of the batches on all pages."`
	NeedsPerson bool              `json:"needs_person"`
	More        bool              `json:"more" doc:"There are more stuck batches than one run takes."`

	ReceiptsError string `json:"receipts_error,omitempty" doc:"Why the newest receipts could not be read."`
}

// StuckBatches says which batches are stuck, and why. olderThan is a duration such as 15m, or empty for the
// configured times.
func (s *Service) StuckBatches(ctx context.Context, caller Caller, olderThan string, paging Paging) (StuckPage, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return StuckPage{}, err
	}
	var age *time.Duration
	if olderThan != "" {
		parsed, err := duration.Parse(strings.TrimSpace(olderThan))
		if err != nil || parsed < 0 {
			return StuckPage{}, invalid("older_than", "must be a duration such as 90s, 15m or 2d")
		}
		age = &parsed
	}
	pager, err := newPager(paging, "stuck", age)
	if err != nil {
		return StuckPage{}, err
	}
	e, err := s.engine(ctx)
	if err != nil {
		return StuckPage{}, err
	}
	report, err := e.reconciler.Preview(ctx, age)
	if err != nil {
		return StuckPage{}, err
	}
	page := StuckPage{
		Totals: report.Totals, NeedsPerson: report.NeedsPerson, More: report.More, ReceiptsError: report.ReceiptsError,
	}
	// A batch that only the topic has may share its id with one of the book's.
	page.Batches, page.Next = cutPage(pager, report.Batches, func(b reconcile.Stuck) string {
		return fmt.Sprint(batchOrder(b.ID), " ", b.Cause, " ", b.Why)
	})
	return page, nil
}

// DeadLetterPage is a page of dead letters, the oldest first.
type DeadLetterPage struct {
	Letters []deadletters.Letter `json:"dead_letters"`
	Next    string               `json:"next,omitempty"`
	Open    int                  `json:"open" doc:"How many letters need a person, on all pages."`
	Blocks  []consumer.Hold      `json:"holds" doc:"Every payer that a conflict blocks."`
}

// DeadLetterPage leaves out the letters that are resolved, unless all are asked for.
func (s *Service) DeadLetterPage(ctx context.Context, caller Caller, all bool, paging Paging) (DeadLetterPage, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return DeadLetterPage{}, err
	}
	pager, err := newPager(paging, "dead letters", all)
	if err != nil {
		return DeadLetterPage{}, err
	}
	listing, err := s.DeadLetters(ctx, caller)
	if err != nil {
		return DeadLetterPage{}, err
	}
	page := DeadLetterPage{Open: listing.Open(), Blocks: append([]consumer.Hold{}, listing.Blocks...)}
	letters := slices.DeleteFunc(listing.Letters, func(l deadletters.Letter) bool {
		return !all && l.State == deadletters.Resolved
	})
	page.Letters, page.Next = cutPage(pager, letters, func(l deadletters.Letter) string {
		return l.Time.UTC().Format("20060102150405.000000000") + l.SHA256 + l.Group
	})
	return page, nil
}

// UploadPage is a page of the batches that their banks are not known to have.
type UploadPage struct {
	Uploads []store.DueUpload `json:"uploads"`
	Next    string            `json:"next,omitempty"`
}

// DueUploads lists them by payer and number.
func (s *Service) DueUploads(ctx context.Context, caller Caller, paging Paging) (page UploadPage, err error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return page, err
	}
	pager, err := newPager(paging, "uploads")
	if err != nil {
		return page, err
	}
	uploads, err := store.ListDueUploads(ctx, s.pool, math.MaxInt)
	page.Uploads, page.Next = cutPage(pager, uploads, func(u store.DueUpload) string { return batchOrder(u.BatchID) })
	return page, err
}

// FetchedFilePage is a page of the banks' files that wait to be read, or can't be.
type FetchedFilePage struct {
	Files []store.GatewayFile `json:"files"`
	Next  string              `json:"next,omitempty"`

	FrozenPayers int `json:"frozen_payers" doc:"No file is read until this is zero."`
}

// UnreadFiles lists them in the order in which they were found.
func (s *Service) UnreadFiles(ctx context.Context, caller Caller, paging Paging) (page FetchedFilePage, err error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return page, err
	}
	pager, err := newPager(paging, "fetched files")
	if err != nil {
		return page, err
	}
	if page.FrozenPayers, err = store.CountFrozenPayers(ctx, s.pool); err != nil {
		return page, err
	}
	files, err := store.ListOpenFiles(ctx, s.pool, math.MaxInt)
	page.Files, page.Next = cutPage(pager, files, func(f store.GatewayFile) string {
		return fmt.Sprintf("%019d", f.ID)
	})
	return page, err
}

// UnknownBatchPage is a page of the batches that Kafka knows and the book doesn't. Their payers are frozen.
type UnknownBatchPage struct {
	Batches []restore.Unknown `json:"unknown_batches"`
	Next    string            `json:"next,omitempty"`
}

// NotedUnknownBatches lists those that have been found so far, by payer and number. Unlike UnknownBatches it reads
// no topic, and so freezes nobody.
func (s *Service) NotedUnknownBatches(
	ctx context.Context, caller Caller, paging Paging,
) (page UnknownBatchPage, err error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return page, err
	}
	pager, err := newPager(paging, "unknown batches")
	if err != nil {
		return page, err
	}
	unknown, err := restore.List(ctx, s.pool)
	page.Batches, page.Next = cutPage(pager, unknown, func(u restore.Unknown) string {
		return batchOrder(u.ID) + u.SHA256
	})
	return page, err
}
