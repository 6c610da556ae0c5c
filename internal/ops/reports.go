package ops

import (
	"context"
	"regexp"
	"strings"
	"time"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/verify"
	"example.com/settlebatch/reconcile"
	"example.com/settlebatch/settlement"
)

// closePatience is how long after its cutoff an order may still be pending.
const closePatience = time.Minute

// overviewApprovals is how many requests an Overview has.
const overviewApprovals = 5

func (s *Service) patience() lookup.Patience {
	return lookup.Patience{
		Close:   closePatience,
		Publish: s.file.Reconcile.StuckAfter,
		Receipt: s.file.Reconcile.ReceiptTimeout,
	}
}

// Status says what is on its way through the book, and what needs a person.
func (s *Service) Status(ctx context.Context, caller Caller) (lookup.Overview, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return lookup.Overview{}, err
	}
	if err := s.endLapsedRequests(ctx, ""); err != nil {
		return lookup.Overview{}, err
	}
	return lookup.Survey(ctx, s.pool, s.patience())
}

// Overview is what the console's first page shows. It has the problems and notices of Status, but not its stages.
type Overview struct {
	lookup.Overview
	Today lookup.Today
	// Approvals are the oldest requests that wait. MoreApprovals is true if there are others.
	Approvals     []approval.Approval
	MoreApprovals bool
	// Stuck is what this process's latest reconcile run left stuck. It is some seconds old.
	Stuck []reconcile.Stuck
}

// Overview gives the state of the book and of the day. It asks nothing of Kafka.
func (s *Service) Overview(ctx context.Context, caller Caller) (Overview, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return Overview{}, err
	}
	if err := s.endLapsedRequests(ctx, ""); err != nil {
		return Overview{}, err
	}
	status, err := lookup.Inspect(ctx, s.pool, s.patience())
	if err != nil {
		return Overview{}, err
	}
	today, err := lookup.SoFarToday(ctx, s.pool)
	if err != nil {
		return Overview{}, err
	}
	waiting, err := s.Approvals(ctx, caller, ApprovalFilter{Limit: overviewApprovals})
	if err != nil {
		return Overview{}, err
	}
	overview := Overview{Overview: status, Today: today, Approvals: waiting.Approvals}
	overview.MoreApprovals = waiting.Next != ""
	if e := s.startedEngine(); e != nil {
		overview.Stuck = e.reconciler.Stuck()
	}
	return overview, nil
}

// TodaysOrders lists the orders behind one of the sums in an Overview.
func (s *Service) TodaysOrders(
	ctx context.Context, caller Caller, status, currency string, paging Paging,
) (lookup.OrderPage, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return lookup.OrderPage{}, err
	}
	currency = strings.ToUpper(strings.TrimSpace(currency))
	if !currencyCode.MatchString(currency) {
		return lookup.OrderPage{}, invalid("currency", "must be a code of three letters, such as EUR")
	}
	return lookup.TodaysOrders(ctx, s.pool, lookup.TodaysOrdersQuery{
		Status:   settlement.Status(strings.ToUpper(strings.TrimSpace(status))),
		Currency: currency,
		Cursor:   paging.Cursor,
		Limit:    paging.Limit,
	})
}

// currencyCode also takes a currency that has been withdrawn, since the book may have orders in it.
var currencyCode = regexp.MustCompile(`^[A-Z]{3}$`)

// Verify checks every hash, total and sequence against the orders.
func (s *Service) Verify(ctx context.Context, caller Caller) (verify.Result, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return verify.Result{}, err
	}
	return verify.Run(ctx, s.pool)
}

// Audit lists a page of the audit record, the newest entry first.
func (s *Service) Audit(ctx context.Context, caller Caller, query lookup.AuditQuery) (lookup.AuditPage, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return lookup.AuditPage{}, err
	}
	return lookup.Audit(ctx, s.pool, query)
}
