package ops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

// SetAnswer says what became of each order of a SetChange.
type SetAnswer struct {
	Action book.Action `json:"action" enum:"cancel,hold,release,requeue"`
	Run    string      `json:"run,omitempty"`
	Done   bool        `json:"done" doc:"It was carried out. If not, no order was changed."`
	DryRun bool        `json:"dry_run"`

	Version       string `json:"version" doc:"Stands for the action, and for the orders as they were found."`
	NeedsApproval bool   `json:"needs_approval" doc:"The change takes a second person."`

	Orders     int      `json:"orders" doc:"How many were found. Each is in one of the next six, and in one group."`
	Changed    SetTally `json:"changed"`
	Changeable SetTally `json:"changeable" doc:"Not changed, but only because this was a dry run or was refused."`
	Already    SetTally `json:"already" doc:"They were as asked."`
	Batched    SetTally `json:"batched" doc:"They are in a batch, so they can't be cancelled or held."`
	Refused    SetTally `json:"refused" doc:"They can't be changed, for another reason."`
	Skipped    SetTally `json:"skipped" doc:"The action is not for them, as a release is not for a cancelled order."`

	Groups      []SetGroup `json:"groups" nullable:"false"`
	FirstOrders []SetOrder `json:"first_orders,omitempty" doc:"In a dry run, the first 20 that would be changed."`

	// verdicts has every order of a dry run.
	verdicts []book.OrderVerdict
}

// SetTally counts and totals some orders.
type SetTally struct {
	Orders int          `json:"orders"`
	Totals tally.Totals `json:"totals"`
}

func (t *SetTally) add(order *book.OrderVerdict) {
	t.Orders++
	if order.Attempt > 0 { // An order that the book doesn't have has no amount.
		t.Totals.Add(1, order.Amount)
	}
}

// String gives "2 orders, EUR 10.50".
func (t SetTally) String() string {
	if t.Totals.Orders() == 0 {
		return countOrders(t.Orders)
	}
	return countOrders(t.Orders) + ", " + t.Totals.String()
}

func countOrders(n int) string { return render.Count(n, "order", "orders") }

// SetGroup has the orders of one payer that fared alike.
type SetGroup struct {
	Outcome book.Verdict `json:"outcome" enum:"changed,changeable,already,batched,refused,skipped"`
	Payer   string       `json:"payer"`
	BatchID string       `json:"batch_id,omitempty" doc:"Their batch. For a requeue, that of the rejected attempts."`
	Why     string       `json:"why,omitempty" doc:"In words for people, which may change."`
	SetTally
	IDs []string `json:"ids" nullable:"false"`
}

// IsObstacle reports whether the group keeps a change from being made, unless that is partial.
func (g SetGroup) IsObstacle() bool { return g.Outcome == book.Batched || g.Outcome == book.Refused }

// SetOrder is an order in a dry run's answer.
type SetOrder struct {
	Payer        string `json:"payer"`
	ID           string `json:"id"`
	Payee        string `json:"payee"`
	PayeeAccount string `json:"payee_account,omitempty"`
	PayeeAgent   string `json:"payee_agent,omitempty"`
	Amount       string `json:"amount"`
	Currency     string `json:"currency"`
	Reference    string `json:"reference,omitempty"`
}

// outcomesInOrder has first what most needs a person's attention.
var outcomesInOrder = []book.Verdict{
	book.Batched, book.Refused, book.Changed, book.Changeable, book.Already, book.Skipped,
}

func answerTo(c book.SetCommand, result book.SetResult) SetAnswer {
	a := SetAnswer{
		Action:        c.Action,
		Run:           store.RunID(c.Run),
		DryRun:        c.DryRun,
		Version:       result.Version,
		NeedsApproval: result.NeedsApproval,
		Orders:        len(result.Orders),
		Groups:        groupOrders(result.Orders),
	}
	tallies := map[book.Verdict]*SetTally{
		book.Changed: &a.Changed, book.Changeable: &a.Changeable, book.Already: &a.Already,
		book.Batched: &a.Batched, book.Refused: &a.Refused, book.Skipped: &a.Skipped,
	}
	for i := range result.Orders {
		tallies[result.Orders[i].Verdict].add(&result.Orders[i])
	}
	return a
}

func groupOrders(orders []book.OrderVerdict) []SetGroup {
	type groupKey struct {
		outcome             book.Verdict
		payer, batchID, why string
	}
	groups := []SetGroup{}
	places := map[groupKey]int{}
	for i := range orders {
		order := &orders[i]
		key := groupKey{outcome: order.Verdict, payer: order.Payer, batchID: order.BatchID, why: order.Why}
		place, exists := places[key]
		if !exists {
			place = len(groups)
			places[key] = place
			group := SetGroup{Outcome: key.outcome, Payer: key.payer, BatchID: key.batchID, Why: key.why}
			groups = append(groups, group)
		}
		groups[place].add(order)
		groups[place].IDs = append(groups[place].IDs, order.ID)
	}
	slices.SortStableFunc(groups, func(a, b SetGroup) int {
		byOutcome := cmp.Compare(slices.Index(outcomesInOrder, a.Outcome), slices.Index(outcomesInOrder, b.Outcome))
		return cmp.Or(byOutcome, cmp.Compare(a.Payer, b.Payer))
	})
	return groups
}

// previewedOrders is how many orders a dry run shows in full.
const previewedOrders = 20

func (s *Service) firstOrders(ctx context.Context, orders []book.OrderVerdict) ([]SetOrder, error) {
	var attempts []store.AttemptKey
	for i := 0; i < len(orders) && len(attempts) < previewedOrders; i++ {
		if o := &orders[i]; o.Verdict == book.Changeable {
			attempts = append(attempts, store.AttemptKey{Payer: o.Payer, ID: o.ID, Attempt: o.Attempt})
		}
	}
	return s.readSetOrders(ctx, attempts)
}

// readSetOrders gives the attempts in the same order. One that the book doesn't have is left zero.
func (s *Service) readSetOrders(ctx context.Context, attempts []store.AttemptKey) ([]SetOrder, error) {
	orders := make([]SetOrder, len(attempts))
	err := store.EachAttempt(ctx, s.pool, attempts, func(i int, a store.Attempt) {
		o := a.Order
		orders[i] = SetOrder{
			Payer: o.Payer, ID: o.ID, Payee: o.Payee, PayeeAccount: o.PayeeAccount, PayeeAgent: o.PayeeAgent,
			Amount: o.Amount.Decimal(), Currency: o.Amount.Currency, Reference: o.Reference,
		}
	})
	return orders, err
}

var pastTenses = map[book.Action]string{
	book.Cancel: "cancelled", book.Hold: "held", book.Release: "released", book.Requeue: "requeued",
}

// PastTense is the action as in "3 orders were cancelled".
func (a SetAnswer) PastTense() string { return pastTenses[a.Action] }

// Obstacles counts the orders that keep the change from being made, unless it is partial.
func (a SetAnswer) Obstacles() int { return a.Batched.Orders + a.Refused.Orders }

// Headline is the answer in one sentence.
func (a SetAnswer) Headline() string {
	ofRun := ""
	if a.Run != "" {
		ofRun = " of run " + a.Run
	}
	switch {
	case a.Orders == 0:
		return "No order matches the filter, so there is nothing to " + string(a.Action) + "."
	case a.Changed.Orders > 0:
		past := a.PastTense()
		return fmt.Sprintf("%s %s%s: %s.",
			strings.ToUpper(past[:1])+past[1:], countOrders(a.Changed.Orders), ofRun, a.Changed.Totals)
	case a.Changeable.Orders > 0 && a.DryRun:
		return fmt.Sprintf("%s%s can be %s: %s. This dry run changed nothing.",
			countOrders(a.Changeable.Orders), ofRun, a.PastTense(), a.Changeable.Totals)
	case a.Obstacles() > 0 && a.DryRun:
		return fmt.Sprintf("No order%s can be %s.", ofRun, a.PastTense())
	case a.Obstacles() > 0:
		return fmt.Sprintf("No order%s was %s.", ofRun, a.PastTense())
	default:
		return fmt.Sprintf("No order%s is left to %s.", ofRun, a.Action)
	}
}

// maxNamedBatches is how many batches a sentence names.
const maxNamedBatches = 5

// obstacles says in a clause which orders can't be changed.
func (a SetAnswer) obstacles() string {
	var batches, clauses []string
	for _, group := range a.Groups {
		if group.Outcome == book.Batched {
			batches = append(batches, group.BatchID)
		}
	}
	if len(batches) > maxNamedBatches {
		batches = append(batches[:maxNamedBatches], render.Number(len(batches)-maxNamedBatches)+" more")
	}
	if len(batches) > 0 {
		orders := render.Count(a.Batched.Orders, "order is", "orders are")
		clauses = append(clauses, fmt.Sprintf("%s already in a batch (%s)", orders, strings.Join(batches, ", ")))
	}
	if i := slices.IndexFunc(a.Groups, func(g SetGroup) bool { return g.Outcome == book.Refused }); i >= 0 {
		first := a.Groups[i]
		clauses = append(clauses, fmt.Sprintf("%s can't be %s (order %q of payer %s: %s)",
			countOrders(a.Refused.Orders), a.PastTense(), first.IDs[0], first.Payer, first.Why))
	}
	return strings.Join(clauses, ", and ")
}

// SetRefusedError is the error, of the kind Refused, for a SetChange that changed nothing because some of its orders
// can't be changed.
type SetRefusedError struct {
	Answer SetAnswer
	cause  error
}

func (e *SetRefusedError) Unwrap() error { return e.cause }

func (e *SetRefusedError) Error() string {
	a := e.Answer
	text := "nothing was changed, because " + a.obstacles()
	if a.Changeable.Orders == 0 {
		return text
	}
	return fmt.Sprintf(`%s; to %s only the rest (%s), pass --partial, or over HTTP "partial": true`,
		text, a.Action, countOrders(a.Changeable.Orders))
}

// HasObstacles reports whether an error is a *SetRefusedError.
func HasObstacles(err error) bool { return is[*SetRefusedError](err) }
