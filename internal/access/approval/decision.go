package approval

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// These end an operation that is run to approve a request by its id. Its transaction must then be rolled back.
var (
	// ErrDiffers means that the request has ended, or that the operation would not do what the approver was shown.
	ErrDiffers = errors.New("what it would do now is not what was asked")
	// ErrNotNeeded means that the operation asked for no approval.
	ErrNotNeeded = errors.New("it has been done by another way, or no longer needs a second person")
)

// BarredError refuses a person who can't be the second one.
type BarredError struct{ why string }

func (e *BarredError) Error() string { return e.why }

// Decision is a person's approval of one request, on its way through the operation that the request is for.
type Decision struct {
	id, reason       string
	given, committed bool
}

type decisionKey struct{}

// Approving returns a context in which Require approves that request and no other. The reason may be empty.
//
// It travels in the context because it must pass through book.Do and the like, whose callers know nothing of it.
func Approving(ctx context.Context, id, reason string) (context.Context, *Decision) {
	d := &Decision{id: id, reason: reason}
	return context.WithValue(ctx, decisionKey{}, d), d
}

// Committed reports whether the approval is in the book.
func (d *Decision) Committed() bool { return d.committed }

// decisionIn gives the context's decision, or nil if it has none that is still to be made.
func decisionIn(ctx context.Context) *Decision {
	d, _ := ctx.Value(decisionKey{}).(*Decision)
	if d == nil || d.committed {
		return nil
	}
	return d
}

// use runs a transaction's work, and fails unless that gave the approval.
func (d *Decision) use(work func() error) error {
	d.given = false
	if err := work(); err != nil {
		return err
	}
	if !d.given {
		return ErrNotNeeded
	}
	return nil
}

// approve is Require for the request that the decision is about. r is what the operation would do now.
func (d *Decision) approve(ctx context.Context, tx postgres.DB, r Request) error {
	same, err := r.findSame(ctx, tx)
	if err != nil {
		return err
	}
	for _, waiting := range same {
		if waiting.id != d.id {
			continue
		}
		if r.AskOnly {
			return &BarredError{why: "your role may ask for this, but may not approve it"}
		}
		if err := waiting.checkBar(); err != nil {
			return err
		}
		d.given = true
		return r.give(ctx, tx, waiting, d.reason)
	}
	return ErrDiffers
}

// Bar is what keeps a person from approving a request, as settlement.approval_bar gives it.
type Bar string

// The bars of the book. Any other means that it can't tell who asked.
const (
	NoBar     Bar = ""
	BarAsker  Bar = "asker"
	BarSender Bar = "sender"
)

// Bars gives, by id, what keeps somebody from approving each of the requests. The person may be empty, as in a Request.
func Bars(ctx context.Context, db postgres.DB, requests []Approval, actor, person string) (map[string]Bar, error) {
	ids := make([]string, len(requests))
	for i := range requests {
		ids[i] = requests[i].ID
	}
	rows, _ := db.Query(ctx, `
		select id, coalesce(settlement.approval_bar(r, @actor, @person), '')
		from settlement.approval_requests r where id = any (@ids)`,
		store.Args{"ids": ids, "actor": actor, "person": cmp.Or(person, actor)})
	bars := map[string]Bar{}
	var id string
	var bar Bar
	_, err := pgx.ForEachRow(rows, []any{&id, &bar}, func() error {
		bars[id] = bar
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("find out who may approve the requests: %w", err)
	}
	return bars, nil
}

func (c candidate) checkBar() error {
	const askYourself = "make the same request yourself, and %s can approve that"
	var why string
	switch c.bar {
	case NoBar:
		return nil
	case BarAsker:
		why = fmt.Sprintf("you made it, as %s; another person must approve it", c.actor)
	case BarSender:
		why = fmt.Sprintf("you sent orders that it covers; ask another operator, or "+askYourself, c.actor)
	default:
		why = fmt.Sprintf("an earlier release recorded it, and can't say who stood behind its name; "+
			askYourself, c.actor)
	}
	return &BarredError{why: fmt.Sprintf("you can't approve request %s: %s", c.id, why)}
}
