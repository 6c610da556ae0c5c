package ops

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/proof"
	"example.com/settlebatch/internal/store"
)

// BreakQueueFilter chooses breaks to work through. Each field applies if it is set.
type BreakQueueFilter struct {
	// Show is open, blocking, resolved or all. Without it, the open ones are shown.
	Show string
	// OpenOn is a date. It chooses those that were open at the end of that business day, as its proof counts them.
	OpenOn      string
	Kind, Payer string
	// FileID and ReadingID choose those that a file opened, or any of the files that were read together.
	FileID, ReadingID int64
}

// BreakQueue is a page of breaks.
type BreakQueue struct {
	Breaks []lookup.Break
	// Count is of all pages. A list that has resolved breaks only ever grows, so it has the latest first, and no count.
	Count     int
	IsHistory bool
	// OpenOn is the business date that the filter's date belongs to.
	OpenOn string
	Next   string
}

// BreakQueue lists a page of every payer's breaks.
func (s *Service) BreakQueue(
	ctx context.Context, caller Caller, filter BreakQueueFilter, paging Paging,
) (queue BreakQueue, err error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return queue, err
	}
	query, err := filter.check()
	if err != nil {
		return queue, err
	}
	if date := strings.TrimSpace(filter.OpenOn); date != "" {
		if queue.OpenOn, query.OpenAt, err = proof.EndOfDay(ctx, s.pool, date); err != nil {
			return queue, err
		}
	}
	list := cursor.For[int64]("break queue", filter)
	if query.After, err = startOfPage(list, paging); err != nil {
		return queue, err
	}
	query.Limit = paging.Limit + 1
	queue.IsHistory = query.IsHistory()
	err = s.lookAtBreaks(ctx, func(tx pgx.Tx) error {
		if queue.Breaks, err = store.ListBreakQueue(ctx, tx, query); err != nil || queue.IsHistory {
			return err
		}
		queue.Count, err = store.CountBreakQueue(ctx, tx, query)
		return err
	})
	if len(queue.Breaks) > paging.Limit {
		queue.Breaks = queue.Breaks[:paging.Limit]
		queue.Next = list.After(queue.Breaks[paging.Limit-1].ID)
	}
	return queue, err
}

// lookAtBreaks gives all of its statements one snapshot.
func (s *Service) lookAtBreaks(ctx context.Context, look func(pgx.Tx) error) error {
	return postgres.SnapshotTx.InTx(ctx, s.pool, func(tx pgx.Tx) error {
		if err := postgres.StayOnIndexes(ctx, tx); err != nil {
			return err
		}
		return look(tx)
	})
}

func (f BreakQueueFilter) check() (query store.BreakQueueQuery, err error) {
	query = store.BreakQueueQuery{
		All:       f.Show == "all",
		Blocking:  f.Show == "blocking",
		Resolved:  f.Show == "resolved",
		Kind:      f.Kind,
		FileID:    f.FileID,
		ReadingID: f.ReadingID,
	}
	showsOthers := query.All || query.Blocking || query.Resolved
	switch {
	case !showsOthers && f.Show != "" && f.Show != "open":
		return query, invalid("show", "must be open, blocking, resolved or all")
	case showsOthers && strings.TrimSpace(f.OpenOn) != "":
		return query, invalid("date", "goes only with the open breaks; show those, or leave the date out")
	case f.Kind != "" && !slices.Contains(bank.Kinds, f.Kind):
		return query, invalid("kind", "is none that a break can have")
	}
	query.Payer, err = checkOptionalPayer(strings.TrimSpace(f.Payer))
	return query, err
}

// BreakCase is a break with the resolutions that fit it.
type BreakCase struct {
	bank.Case
	// NextID is the open break to go on to, or zero.
	NextID int64
}

// BreakCase looks up one break, open or not.
func (s *Service) BreakCase(ctx context.Context, caller Caller, id int64) (c BreakCase, err error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return c, err
	}
	err = s.lookAtBreaks(ctx, func(tx pgx.Tx) error {
		if c.Case, err = bank.OpenCase(ctx, tx, id); err != nil {
			return err
		}
		c.NextID, err = store.NextOpenBreak(ctx, tx, id)
		return err
	})
	return c, err
}

// PreviewResolution is a dry run for one break that also says which orders could then be paid again.
func (s *Service) PreviewResolution(ctx context.Context, caller Caller, r Resolution) (p bank.Preview, err error) {
	if err := caller.CheckForAll(keys.Operate); err != nil {
		return p, err
	}
	r.DryRun = true
	resolution, err := r.check()
	if err != nil {
		return p, err
	}
	if len(r.IDs) > 1 {
		return p, invalid("id", "must name one break")
	}
	resolution.Actor = caller.name
	err = s.try(ctx, func(tx pgx.Tx) error {
		p, err = bank.PreviewResolution(ctx, tx, resolution)
		return err
	})
	return p, err
}
