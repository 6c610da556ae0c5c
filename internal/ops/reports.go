package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/proof"
	"example.com/settlebatch/internal/report/verify"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/reconcile"
	"example.com/settlebatch/settlement"
)

const (
	// closePatience is how long after its cutoff an order may still be pending.
	closePatience = time.Minute
	// searchRows is how many of a payer's batches a search gives.
	searchRows = 100
)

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

// Overview is Status with the rest of what the console's first page shows.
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
	status, err := s.Status(ctx, caller)
	if err != nil {
		return Overview{}, err
	}
	today, err := lookup.SoFarToday(ctx, s.pool)
	if err != nil {
		return Overview{}, err
	}
	waiting, err := s.Approvals(ctx, caller, ApprovalFilter{Limit: 100})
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

// Found is what a search found.
type Found struct {
	// Orders have the text as their id or, if none has, as the reference or the trace number that the bank knows.
	Orders []lookup.Order
	// Batches is the batch that has the text as its id, or else the newest ones of the payer that has it as its code.
	Batches lookup.BatchPage
}

// Search looks for text among the ids of orders and batches, the bank's references, and the codes of payers.
func (s *Service) Search(ctx context.Context, caller Caller, text string) (Found, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return Found{}, err
	}
	text = strings.TrimSpace(text)
	orders, err := lookup.OrdersWithID(ctx, s.pool, text)
	if err == nil && len(orders) == 0 {
		orders, err = lookup.OrdersAtBank(ctx, s.pool, text)
	}
	if err != nil {
		return Found{}, err
	}
	batches, err := s.searchBatches(ctx, text)
	return Found{Orders: orders, Batches: batches}, err
}

// OrderByAnyName is Order for a person, who may have only the reference or the trace number that the bank quotes.
func (s *Service) OrderByAnyName(ctx context.Context, caller Caller, payer, name string) (lookup.Story, error) {
	story, notFound := s.Order(ctx, caller, payer, name)
	if !errors.Is(notFound, lookup.ErrNotFound) {
		return story, notFound
	}
	orders, err := lookup.OrdersAtBank(ctx, s.pool, strings.TrimSpace(name))
	if err != nil {
		return story, err
	}
	code, _ := settlement.NormalizePayer(payer) // One that is no code has no orders.
	orders = slices.DeleteFunc(orders, func(o lookup.Order) bool { return o.Payer != code })
	switch len(orders) {
	case 0:
		return story, notFound
	case 1:
		return s.Order(ctx, caller, payer, orders[0].ID)
	}
	return story, fmt.Errorf("%w; orders %q and %q have both gone to the bank under that number",
		notFound, orders[0].ID, orders[1].ID)
}

func (s *Service) searchBatches(ctx context.Context, text string) (lookup.BatchPage, error) {
	batch, err := lookup.FindBatch(ctx, s.pool, text)
	if err == nil {
		return lookup.BatchPage{Batches: []lookup.Batch{batch.Batch}}, nil
	}
	if !errors.Is(err, lookup.ErrNotFound) {
		return lookup.BatchPage{}, err
	}
	if payer, err := settlement.NormalizePayer(text); err == nil {
		return lookup.Batches(ctx, s.pool, lookup.BatchQuery{Payers: []string{payer}, Limit: searchRows})
	}
	return lookup.BatchPage{}, nil
}

// Proof gives the report of a business date, written as 2026-12-28, or with none today's. It covers the given
// payers, or with none all of the caller's.
func (s *Service) Proof(ctx context.Context, caller Caller, date string, payers ...string) (proof.Report, error) {
	codes, err := caller.payersToInspect(payers)
	if err != nil {
		return proof.Report{}, err
	}
	report, err := proof.Make(ctx, s.pool, date)
	if err != nil {
		return proof.Report{}, refuseWrongClock(err)
	}
	return report.Of(codes), nil
}

// ProofOfRange is Proof for the business dates in a period.
func (s *Service) ProofOfRange(
	ctx context.Context, caller Caller, period lookup.Period, payers ...string,
) (proof.Report, error) {
	codes, err := s.knownPayersToInspect(ctx, caller, payers)
	if err != nil {
		return proof.Report{}, err
	}
	report, err := proof.MakeRange(ctx, s.pool, period)
	if err != nil {
		return proof.Report{}, refuseWrongClock(err)
	}
	return report.Of(codes), nil
}

// knownPayersToInspect is payersToInspect, but refuses a misspelt code, whose month would be empty and balance.
func (s *Service) knownPayersToInspect(ctx context.Context, caller Caller, payers []string) ([]string, error) {
	codes, err := caller.payersToInspect(payers)
	if err != nil {
		return nil, err
	}
	for _, code := range codes {
		if err := s.checkPayerIsKnown(ctx, caller, code, "check its spelling"); err != nil {
			return nil, err
		}
	}
	return codes, nil
}

// payersToInspect gives the codes of the payers, or with none the caller's own. No codes stand for every payer.
func (c Caller) payersToInspect(payers []string) (codes []string, err error) {
	if err := c.Check(keys.Inspect); err != nil {
		return nil, err
	}
	if len(payers) == 0 {
		return c.payers, nil
	}
	for _, payer := range payers {
		if err := c.checkFor(keys.Inspect, payer); err != nil {
			return nil, err
		}
		code, err := checkPayer(payer)
		if err != nil {
			return nil, err
		}
		codes = append(codes, code)
	}
	return codes, nil
}

// refuseWrongClock lets the caller see an error about the clock. It leaves any other as it is.
func refuseWrongClock(err error) error {
	if errors.Is(err, store.ErrClock) {
		return withKind(Refused, err)
	}
	return err
}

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
