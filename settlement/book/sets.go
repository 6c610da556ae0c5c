package book

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

const (
	// MaxSetOrders is the most orders that one SetCommand may have.
	MaxSetOrders = 1_000_000
	// SetPatience is how long DoAll may take.
	SetPatience = 10 * time.Minute
)

// OrderKey names an order.
type OrderKey struct{ Payer, ID string }

// Standing is the capacity in which somebody gives a SetCommand.
type Standing int

// The standings.
const (
	// Operator may do anything, and needs a second person where the four-eyes rule says so.
	Operator Standing = iota
	// Requester only asks, even in a book without that rule.
	Requester
	// Approver answers a request, even one that an operator would not have had to make.
	Approver
	// Screener cancels or releases, alone, the orders that are held to be screened.
	Screener
)

// SetCommand is Cancel, Hold, Release or Requeue for many orders in one step.
type SetCommand struct {
	Action Action
	// Orders that are released or requeued join their lanes in this order.
	Orders []OrderKey
	// Named is true if each order was picked by its id. One that would be Skipped is then Refused.
	Named bool
	// Run is the number of the run that the orders stand for, or 0.
	Run int64
	// Actor, Person and Reason are as in Command.
	Actor, Person, Reason string
	Standing              Standing
	// Version, if given, is that of an earlier SetResult. The command is refused if the set has changed since.
	Version string
	// Partial changes what it can, even if some orders are Batched or Refused.
	Partial bool
	// DryRun only gives the verdicts. It needs no reason, and doesn't wait for a close.
	DryRun bool
}

func (c SetCommand) person() string { return cmp.Or(c.Person, c.Actor) }

// SetResult says what became of each order of a SetCommand.
type SetResult struct {
	Orders []OrderVerdict
	// Version stands for the action, the orders and the states that they were found in.
	Version string
	// NeedsApproval is true if an operator can't make the changes alone.
	NeedsApproval bool
}

// OrderVerdict is what became of one order.
type OrderVerdict struct {
	OrderKey
	// Attempt is the latest one before the command. It is 0, with no Amount, if the book has no such order.
	Attempt int
	Amount  settlement.Money
	Verdict Verdict
	// BatchID is the batch that has the attempt, if one does.
	BatchID string
	// Why explains Batched, Refused and Skipped.
	Why string
}

// ErrObstacles is wrapped by the error for a SetCommand that changed nothing, because of orders that are Batched or
// Refused.
var ErrObstacles = errors.New("some of the orders can't be changed")

// DoAll carries out a command on all of its orders or on none, with one entry in the audit record. No batch has an
// order that it reports as Changed or Already for a cancel or a hold, however close the cutoff was.
//
// The result is also filled in if the error wraps ErrObstacles, ErrStale or ErrNeedsApproval.
func (b *Book) DoAll(ctx context.Context, c SetCommand) (result SetResult, err error) {
	// With a deadline, the pool's own bound on each statement doesn't apply.
	ctx, cancel := context.WithTimeout(ctx, SetPatience)
	defer cancel()
	err = approval.Committing(ctx, b.InTx, func(tx *Tx) (err error) {
		result, err = tx.DoAll(ctx, c)
		return err
	})
	if err != nil && !hasVerdicts(err) {
		return SetResult{}, err
	}
	return result, err
}

func hasVerdicts(err error) bool {
	return errors.Is(err, ErrObstacles) || errors.Is(err, ErrStale) || errors.Is(err, ErrNeedsApproval)
}

// DoAll is Book.DoAll as part of a transaction. After ErrNeedsApproval, commit to keep the request.
func (tx *Tx) DoAll(ctx context.Context, c SetCommand) (SetResult, error) {
	if err := c.check(); err != nil {
		return SetResult{}, err
	}
	c.Orders = normalKeys(c.Orders)
	set := orderSet{command: c}
	err := set.run(ctx, tx)
	if err != nil && !hasVerdicts(err) {
		return SetResult{}, err
	}
	return set.result(err == nil && !c.DryRun), err
}

func (c SetCommand) check() error {
	switch {
	case !slices.Contains([]Action{Cancel, Hold, Release, Requeue}, c.Action):
		return fmt.Errorf("%.20q is not an action for many orders", c.Action)
	case c.Standing == Screener && c.Action != Cancel && c.Action != Release:
		return errors.New("a screener can only cancel or release")
	case c.Standing == Requester && c.Action != Release:
		return errors.New("only a release can be requested")
	case len(c.Orders) > MaxSetOrders:
		return fmt.Errorf("a command has %d orders; the limit is %d", len(c.Orders), MaxSetOrders)
	case c.DryRun:
		return nil
	default:
		return checkActorAndReason(c.Actor, c.Reason)
	}
}

// normalKeys gives each order once, as the book would spell it.
func normalKeys(keys []OrderKey) []OrderKey {
	normal := make([]OrderKey, 0, len(keys))
	seen := make(map[OrderKey]struct{}, len(keys))
	for _, key := range keys {
		if payer, err := settlement.NormalizePayer(key.Payer); err == nil {
			key.Payer = payer
		}
		key = OrderKey{Payer: storable(key.Payer), ID: storable(strings.TrimSpace(key.ID))}
		if _, repeated := seen[key]; !repeated {
			seen[key] = struct{}{}
			normal = append(normal, key)
		}
	}
	return normal
}

// storable replaces what PostgreSQL can't take with a character that no order has, so that nothing is found.
func storable(text string) string {
	if postgres.Storable(text) {
		return text
	}
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
