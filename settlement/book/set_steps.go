package book

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/store"
)

// orderSet is a SetCommand at work.
type orderSet struct {
	command SetCommand
	plan
	version       string
	needsApproval bool
}

func (s *orderSet) run(ctx context.Context, tx *Tx) error {
	c := s.command
	s.plan = plan{tx: tx, action: c.Action, steps: make([]step, 0, len(c.Orders))}
	if !c.DryRun {
		if err := tx.LockPayers(ctx, c.Action, payersOf(c.Orders)); err != nil {
			return err
		}
	}
	if err := s.judgeAll(ctx); err != nil || c.DryRun {
		return err
	}
	toChange := s.toChange()
	if err := s.checkVersion(ctx, len(toChange) > 0); err != nil {
		return err
	}
	if !c.Partial && slices.ContainsFunc(s.steps, isObstacle) {
		return fmt.Errorf("%w: %w", &RefusedError{Reason: "nothing was changed"}, ErrObstacles)
	}
	if len(toChange) == 0 {
		// They were changed before, perhaps by a commit that the standby still lacks.
		return store.AwaitStandby(ctx, tx)
	}
	request := s.request(toChange)
	if s.needsApproval || c.Standing == Approver {
		if err := approval.Require(ctx, tx, request); err != nil {
			return err
		}
	}
	if err := s.carryOut(ctx); err != nil {
		return err
	}
	return s.audit(ctx, request)
}

func isObstacle(s step) bool { return s.Verdict == Batched || s.Verdict == Refused }

func payersOf(orders []OrderKey) []string {
	payers := map[string]struct{}{}
	for _, order := range orders {
		payers[order.Payer] = struct{}{}
	}
	return slices.Collect(maps.Keys(payers))
}

// judgeAll makes the plan, a page of orders at a time.
func (s *orderSet) judgeAll(ctx context.Context) (err error) {
	c := s.command
	if err := store.TellHostTime(ctx, s.tx); err != nil {
		return err
	}
	var screener *screening
	if c.Standing == Screener {
		if screener, err = s.screeningBy(ctx, c.person()); err != nil {
			return err
		}
	}
	version := newSetVersion(c.Action)
	for page := range slices.Chunk(c.Orders, store.OrdersAtOnce) {
		if err := s.judgePage(ctx, page, screener, version); err != nil {
			return err
		}
	}
	s.version = version.String()
	switch c.Standing {
	case Requester:
		s.needsApproval = len(changeable(s.steps)) > 0
	case Screener:
		// What it may not do alone has been refused.
	default:
		s.needsApproval, err = s.needsSecondPerson(ctx)
	}
	return err
}

// judgePage takes a nil screener for any other standing.
func (s *orderSet) judgePage(ctx context.Context, page []OrderKey, screener *screening, version *setVersion) error {
	keys := make([]store.OrderKey, len(page))
	for i, key := range page {
		keys[i] = store.OrderKey(key)
	}
	orders, err := store.ReadOrderStates(ctx, s.tx, keys)
	if err != nil {
		return err
	}
	steps, err := s.add(ctx, orders)
	if err != nil {
		return err
	}
	for i := range steps {
		step := &steps[i]
		step.OrderKey = page[i] // The same texts, which need not be kept twice.
		if s.command.Named && step.Verdict == Skipped {
			step.Verdict = Refused
		}
		if screener != nil && step.Verdict == Changeable {
			why, err := screener.whyNot(ctx, &orders[i])
			if err != nil {
				return err
			}
			step.refuseIf(why)
		}
		version.add(&orders[i], step.Verdict)
	}
	return nil
}

// checkVersion lets the repeat of a command through, although that very command has changed the set.
func (s *orderSet) checkVersion(ctx context.Context, wouldChange bool) error {
	seen := strings.ToLower(strings.TrimSpace(s.command.Version))
	if s.command.Version == "" || seen == s.version {
		return nil
	}
	if !wouldChange {
		isRepeat, err := store.SetWasChanged(ctx, s.tx, s.command.auditAction(), storable(seen))
		if err != nil || isRepeat {
			return err
		}
	}
	why := fmt.Sprintf("nothing was changed, because the orders are no longer as in version %.40q", seen)
	return fmt.Errorf("%w; %w", &RefusedError{Reason: why}, ErrStale)
}

func (s *orderSet) result(carriedOut bool) SetResult {
	result := SetResult{Orders: make([]OrderVerdict, len(s.steps)), Version: s.version, NeedsApproval: s.needsApproval}
	for i := range s.steps {
		result.Orders[i] = s.steps[i].OrderVerdict
		if carriedOut && result.Orders[i].Verdict == Changeable {
			result.Orders[i].Verdict = Changed
		}
	}
	return result
}
