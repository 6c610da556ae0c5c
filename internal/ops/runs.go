package ops

import (
	"context"
	"slices"
	"strings"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
)

// findRun looks a run up by its id, in any letter case. One that the caller may not see is not found.
func (s *Service) findRun(ctx context.Context, caller Caller, id string) (store.Run, error) {
	run, err := store.ReadRun(ctx, s.pool, id)
	if err != nil {
		return store.Run{}, err
	}
	hasOtherPayers := slices.ContainsFunc(run.Payers, func(payer string) bool { return !caller.covers(payer) })
	isHidden := seesOnlyOwnRuns(caller) && run.Actor != caller.name
	if hasOtherPayers || isHidden {
		return store.Run{}, store.RunNotFound(id)
	}
	return run, nil
}

func seesOnlyOwnRuns(caller Caller) bool { return !caller.May(keys.Inspect) }

// isNamed reads a name as lookup.RunQuery's SentBy does.
func (c Caller) isNamed(typed string) bool {
	return strings.EqualFold(c.name, typed) || strings.EqualFold(c.name, "key:"+typed)
}

// RunFilter chooses runs. An empty field chooses all. The fields are those of lookup.RunQuery.
type RunFilter struct {
	Payer, Actor, Kind, File string
	From, To, Month          string
	Held                     bool
	Cursor                   string
	Limit                    int
}

// Runs lists a page of the runs that the caller may see, the newest first.
func (s *Service) Runs(ctx context.Context, caller Caller, filter RunFilter) (lookup.RunPage, error) {
	if err := caller.checkFor(keys.Read, filter.Payer); err != nil {
		return lookup.RunPage{}, err
	}
	query := lookup.RunQuery{
		Within: caller.payers,
		SentBy: strings.TrimSpace(filter.Actor),
		Kind:   store.RunKind(strings.ToLower(strings.TrimSpace(filter.Kind))),
		File:   strings.TrimSpace(filter.File),
		Period: lookup.Period{From: filter.From, To: filter.To, Month: filter.Month},
		Held:   filter.Held,
		Cursor: filter.Cursor,
		Limit:  filter.Limit,
	}
	if seesOnlyOwnRuns(caller) {
		if query.SentBy != "" && !caller.isNamed(query.SentBy) {
			return lookup.RunPage{}, forbidden("a key with the role %s sees only its own runs", caller.role)
		}
		query.Actor = caller.name
	}
	if !slices.Contains([]store.RunKind{"", store.ImportRun, store.BulkRun}, query.Kind) {
		return lookup.RunPage{}, invalid("kind", "must be import or bulk")
	}
	var err error
	if query.Payer, err = checkOptionalPayer(filter.Payer); err != nil {
		return lookup.RunPage{}, err
	}
	return lookup.Runs(ctx, s.pool, query)
}

// ShowRun gives a run, how far its orders have come, and which of them wait for approval.
func (s *Service) ShowRun(ctx context.Context, caller Caller, id string) (lookup.RunDetail, error) {
	if err := caller.Check(keys.Read); err != nil {
		return lookup.RunDetail{}, err
	}
	run, err := s.findRun(ctx, caller, id)
	if err != nil {
		return lookup.RunDetail{}, err
	}
	detail, err := lookup.FollowRun(ctx, s.pool, run)
	if err != nil {
		return lookup.RunDetail{}, err
	}
	const maxRequests = 100
	query := approval.Query{Status: approval.StatusWaiting, Run: run.Number, Limit: maxRequests}
	waiting, err := s.findRequests(ctx, caller, query)
	for _, request := range waiting {
		detail.Approvals = append(detail.Approvals, lookup.RunApproval{
			ID: request.ID, Action: request.Action, AskedBy: request.AskedBy, AskedAt: request.AskedAt,
			Reason: request.Reason,
		})
	}
	return detail, err
}

// RunOrderFilter chooses among a run's orders. The status may be in any letter case.
type RunOrderFilter struct {
	Status, Cursor string
	Limit          int
}

// RunOrders lists a page of a run's orders.
func (s *Service) RunOrders(
	ctx context.Context, caller Caller, id string, filter RunOrderFilter,
) (lookup.RunOrderPage, error) {
	if err := caller.Check(keys.Read); err != nil {
		return lookup.RunOrderPage{}, err
	}
	run, err := s.findRun(ctx, caller, id)
	if err != nil {
		return lookup.RunOrderPage{}, err
	}
	query := lookup.RunOrderQuery{Status: normalStatus(filter.Status), Cursor: filter.Cursor, Limit: filter.Limit}
	return lookup.OrdersOfRun(ctx, s.pool, run, query)
}
