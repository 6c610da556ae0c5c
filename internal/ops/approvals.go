package ops

import (
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
)

// This file reads requests for approval. approvals_decide.go ends them.

// ApprovalFilter chooses requests for approval.
type ApprovalFilter struct {
	// Status is WAITING if it is empty. Letter case doesn't matter.
	Status string
	// All chooses every status instead.
	All bool
	// Cursor is the Next of the page before.
	Cursor string
	Limit  int
}

// ApprovalPage is some requests for approval.
type ApprovalPage struct {
	Approvals []approval.Approval `json:"approvals" nullable:"false"`
	Next      string              `json:"next,omitempty" doc:"The cursor of the next page, if there is one."`
}

// Approvals lists the requests that are only about the caller's payers: those that wait with the oldest first, and any
// other choice with the newest first.
func (s *Service) Approvals(ctx context.Context, caller Caller, filter ApprovalFilter) (ApprovalPage, error) {
	if err := caller.Check(keys.Inspect); err != nil {
		return ApprovalPage{}, err
	}
	query, err := filter.check()
	if err != nil {
		return ApprovalPage{}, err
	}
	list := cursor.For[string]("approvals", query.Status)
	if query.After, err = startOfPage(list, Paging{Cursor: filter.Cursor, Limit: filter.Limit}); err != nil {
		return ApprovalPage{}, err
	}
	if query.After != "" {
		_, err := s.findRequest(ctx, caller, query.After)
		if errors.Is(err, store.ErrNotFound) {
			return ApprovalPage{}, invalid("cursor", "%v", cursor.ErrMalformed)
		}
		if err != nil {
			return ApprovalPage{}, err
		}
	}
	found, err := s.findRequests(ctx, caller, query)
	if len(found) > filter.Limit {
		return ApprovalPage{Approvals: found[:filter.Limit], Next: list.After(found[filter.Limit-1].ID)}, nil
	}
	return ApprovalPage{Approvals: found}, err
}

// check gives a query for one request more than the page has room for.
func (f ApprovalFilter) check() (approval.Query, error) {
	query := approval.Query{Status: approval.Status(normalStatus(f.Status)), Limit: f.Limit + 1}
	switch {
	case query.Status != "" && f.All:
		return query, invalid("status", "can't be given together with all")
	case query.Status != "" && !slices.Contains(approval.Statuses, query.Status):
		return query, invalid("status", "must be waiting, approved, declined, withdrawn or lapsed")
	case query.Status == "" && !f.All:
		query.Status = approval.StatusWaiting
	}
	return query, nil
}

func normalRequestID(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// Approval gives one request. A role that can't read finance's records sees only its own person's.
func (s *Service) Approval(ctx context.Context, caller Caller, id string) (approval.Approval, error) {
	if err := caller.Check(keys.Read); err != nil {
		return approval.Approval{}, err
	}
	return s.findRequest(ctx, caller, id)
}

// ApprovalOrders gives a page of the orders that a request covers.
func (s *Service) ApprovalOrders(
	ctx context.Context, caller Caller, id string, paging Paging,
) (lookup.CoveredOrderPage, error) {
	if err := caller.Check(keys.Inspect); err != nil {
		return lookup.CoveredOrderPage{}, err
	}
	request, err := s.readRequest(ctx, caller, id)
	if err != nil {
		return lookup.CoveredOrderPage{}, err
	}
	list := cursor.For[int64]("orders of a request", request.ID)
	after, err := startOfPage(list, paging)
	if err != nil {
		return lookup.CoveredOrderPage{}, err
	}
	orders, more, err := lookup.CoveredOrders(ctx, s.pool, request.ID, after, paging.Limit)
	if more {
		return lookup.CoveredOrderPage{Orders: orders, Next: list.After(orders[len(orders)-1].Position)}, nil
	}
	return lookup.CoveredOrderPage{Orders: orders}, err
}

// findRequest is readRequest, but first ends the request if it no longer applies.
func (s *Service) findRequest(ctx context.Context, caller Caller, id string) (approval.Approval, error) {
	request, err := s.readRequest(ctx, caller, id)
	if err != nil || request.Status != approval.StatusWaiting {
		return request, err
	}
	if err := s.endLapsedRequests(ctx, request.ID); err != nil {
		return approval.Approval{}, err
	}
	return approval.Find(ctx, s.pool, request.ID)
}

// readRequest answers for a request that the caller may not see as it does for one that doesn't exist.
func (s *Service) readRequest(ctx context.Context, caller Caller, id string) (approval.Approval, error) {
	request, err := approval.Find(ctx, s.pool, normalRequestID(id))
	if err != nil {
		return approval.Approval{}, err
	}
	maySee := caller.coversAllOf(request.Payers)
	if maySee && !caller.May(keys.Inspect) {
		if maySee, err = s.isAsker(ctx, caller, request); err != nil {
			return approval.Approval{}, err
		}
	}
	if !maySee {
		return approval.Approval{}, approval.NotFound(request.ID)
	}
	return request, nil
}

// coversAllOf takes a request's payers, where none means every payer.
func (c Caller) coversAllOf(payers []string) bool {
	if len(payers) == 0 {
		return len(c.payers) == 0
	}
	return !slices.ContainsFunc(payers, func(payer string) bool { return !c.covers(payer) })
}

func (s *Service) isAsker(ctx context.Context, caller Caller, request approval.Approval) (bool, error) {
	// An earlier release recorded a sign-in's request under its name alone.
	if request.ByFirstRelease && caller.person != "" && caller.name == request.AskedBy {
		return true, nil
	}
	return keys.SamePerson(ctx, s.pool, caller.person, request.Person)
}

// WaitingRequestID gives the id of the request that an error of the kind NeedsApproval is about, or else "".
func WaitingRequestID(err error) string {
	if pending, ok := errors.AsType[*approval.PendingError](err); ok {
		return pending.ID
	}
	return ""
}
