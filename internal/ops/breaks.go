package ops

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
)

// BreakFilter chooses breaks.
type BreakFilter struct {
	// All takes in the resolved ones.
	All bool
	// Blocking chooses those that keep orders from being paid again, even if they were closed with only a reason.
	Blocking bool
	// Cursor is the Next of the page before. After may stand in for it, as the id of that page's last break.
	Cursor string
	After  int64
	Limit  int
}

// Breaks lists a page of the caller's payers' breaks, the oldest first.
func (s *Service) Breaks(ctx context.Context, caller Caller, filter BreakFilter) (lookup.BreakPage, error) {
	if err := caller.Check(keys.Inspect); err != nil {
		return lookup.BreakPage{}, err
	}
	if filter.Cursor != "" && filter.After != 0 {
		return lookup.BreakPage{}, invalid("cursor", "can't be given together with after")
	}
	list := cursor.For[int64]("breaks", filter.All, filter.Blocking)
	after, err := startOfPage(list, Paging{Cursor: filter.Cursor, Limit: filter.Limit})
	if err != nil {
		return lookup.BreakPage{}, err
	}
	page, err := lookup.Breaks(ctx, s.pool, lookup.BreakQuery{
		All:      filter.All,
		Blocking: filter.Blocking,
		Payers:   caller.payers,
		After:    cmp.Or(after, filter.After),
		Limit:    filter.Limit,
	})
	if err == nil && page.Count > len(page.Breaks) {
		page.Next = list.After(page.Breaks[len(page.Breaks)-1].ID)
	}
	return page, err
}

// Break looks up one break of the caller's payers, open or not.
func (s *Service) Break(ctx context.Context, caller Caller, id int64) (lookup.Break, error) {
	if err := caller.Check(keys.Inspect); err != nil {
		return lookup.Break{}, err
	}
	query := lookup.BreakQuery{All: true, IDs: []int64{id}, Payers: caller.payers, Limit: 1}
	page, err := lookup.Breaks(ctx, s.pool, query)
	if err != nil {
		return lookup.Break{}, err
	}
	if len(page.Breaks) == 0 {
		return lookup.Break{}, fmt.Errorf("break %d: %w", id, store.ErrNotFound)
	}
	return page.Breaks[0], nil
}

// Resolution is what a person found out about some breaks.
type Resolution struct {
	IDs []int64
	// Versions is empty, or has each break's version as the caller saw it, in the order of IDs.
	Versions []string
	// As is empty, or else settled, rejected, not-ours or accepted, in any letter case.
	As string
	// BatchID and OrderID may be empty. They say what an entry is about, or which of a break's attempts is meant.
	BatchID, OrderID string
	// Correct puts this resolution in the place of an earlier one.
	Correct bool
	// DryRun says what would change, and stores nothing. It needs neither a reason nor approval.
	DryRun bool
	Reason string
	// Foreseen, if set, is the version of a preview. The resolution is refused if it would do anything else.
	Foreseen string `json:"-"`
}

// ResolveBreaks closes all of the breaks or none. It may need approval.
func (s *Service) ResolveBreaks(ctx context.Context, caller Caller, r Resolution) (bank.OrderChanges, error) {
	var err error
	if !r.DryRun {
		if caller, err = s.identify(ctx, caller); err != nil {
			return bank.OrderChanges{}, err
		}
	}
	if err := caller.CheckForAll(keys.Operate); err != nil {
		return bank.OrderChanges{}, err
	}
	resolution, err := r.check()
	if err != nil {
		return bank.OrderChanges{}, err
	}
	resolution.Actor = caller.name
	if r.DryRun {
		return s.previewResolution(ctx, resolution)
	}
	return s.resolve(ctx, caller, resolution)
}

func (r Resolution) check() (checked bank.Resolution, err error) {
	checked = bank.Resolution{
		IDs:     r.IDs,
		As:      store.Decision(strings.ReplaceAll(string(normalStatus(r.As)), "-", "_")),
		BatchID: strings.ToUpper(strings.TrimSpace(r.BatchID)),
		OrderID: strings.TrimSpace(r.OrderID),
		Correct: r.Correct,
		Trial:   r.DryRun,

		Foreseen: r.Foreseen,
	}
	checkReason := CheckReason
	if r.DryRun {
		checkReason = CheckOptionalReason
	}
	if checked.Reason, err = checkReason(r.Reason); err != nil {
		return checked, err
	}
	switch checked.As {
	case store.OnlyAReason, store.AsSettled, store.AsRejected, store.AsNotOurs, store.AsAccepted:
	default:
		return checked, invalid("as", "must be settled, rejected, not-ours or accepted")
	}
	switch {
	case len(r.IDs) == 0:
		return checked, invalid("id", "is missing; name at least one break")
	case !postgres.Storable(checked.BatchID):
		return checked, invalid("batch_id", "is not valid text")
	case !postgres.Storable(checked.OrderID):
		return checked, invalid("order_id", "is not valid text")
	}
	checked.Versions, err = checkBreakVersions(r.IDs, r.Versions)
	return checked, err
}

func (s *Service) previewResolution(ctx context.Context, r bank.Resolution) (changes bank.OrderChanges, err error) {
	err = s.try(ctx, func(tx pgx.Tx) error {
		plan, err := bank.PlanResolution(ctx, tx, r)
		if err != nil {
			return err
		}
		changes, err = plan.Apply(ctx)
		return err
	})
	return changes, err
}

func (s *Service) resolve(ctx context.Context, caller Caller, r bank.Resolution) (bank.OrderChanges, error) {
	var changes bank.OrderChanges
	err := s.commit(ctx, caller, r.Reason, func(tx pgx.Tx, record *record) error {
		// The plan comes first, so that nobody is asked to approve what the book would refuse.
		plan, err := bank.PlanResolution(ctx, tx, r)
		if err != nil || plan.IsRepeat {
			return err
		}
		request, err := requestToResolve(ctx, tx, plan)
		if err != nil {
			return err
		}
		if err := record.ask(ctx, request); err != nil {
			return err
		}
		changes, err = plan.Apply(ctx)
		if err != nil {
			return err
		}
		for _, id := range plan.IDs {
			k, err := store.ReadBreak(ctx, tx, id)
			if err != nil {
				return err
			}
			record.audit(resolveAction, breakSubject(id), resolutionDetail(r, k.Break))
		}
		return nil
	})
	return changes, err
}

func resolutionDetail(r bank.Resolution, k store.Break) detail {
	d := detail{
		"as":          r.As,
		"kind":        k.Kind,
		"payer":       k.Payer,
		"amount":      k.Amount,
		"currency":    k.Currency,
		"about_batch": k.BatchID,
		"about_order": k.OrderID,
	}
	if r.BatchID != "" {
		d["batch_id"] = r.BatchID
	}
	if r.OrderID != "" {
		d["order_id"] = r.OrderID
	}
	if r.Correct {
		d["corrects"] = true
	}
	return d
}

// breakSubject gives "break:7", or for several "break:7 8 9".
func breakSubject(ids ...int64) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.FormatInt(id, 10)
	}
	return "break:" + strings.Join(texts, " ")
}
