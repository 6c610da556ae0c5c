package console

import (
	"maps"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/settlement/book"
)

// bulkPage is the preview of an action on many orders.
type bulkPage struct {
	ops.SetPreview
	request bulkRequest
	// Only is the outcome that the list is narrowed to, or empty.
	Only   book.Verdict
	Paging paging
}

// Verb is the action with a capital.
func (p bulkPage) Verb() string { return strings.ToUpper(string(p.Action[:1])) + string(p.Action[1:]) }

// ToChange counts the orders that would be changed, in words.
func (p bulkPage) ToChange() string { return render.Count(p.Changeable.Orders, "order", "orders") }

// URL is that of the preview's first page.
func (p bulkPage) URL() string { return withQuery("/bulk", p.request.previewQuery("")) }

// ListURL leads back to where the orders were chosen.
func (p bulkPage) ListURL() string { return p.request.listURL() }

// Effect says what the action does.
func (p bulkPage) Effect() string {
	return map[book.Action]string{
		book.Hold:    "A held order is left out of every cutoff, until somebody releases or cancels it.",
		book.Cancel:  "A cancelled order is never paid. This can't be undone, so hold the orders if you are in doubt.",
		book.Release: releaseEffect,
		book.Requeue: requeueEffect,
	}[p.Action]
}

type bulkCondition struct{ Name, Value string }

// Conditions say how the orders were chosen.
func (p bulkPage) Conditions() (conditions []bulkCondition) {
	for _, name := range slices.Sorted(maps.Keys(p.request.query)) {
		values := p.request.query[name]
		switch name {
		case "order", "id":
			conditions = append(conditions, bulkCondition{"you ticked", render.Count(len(values), "order", "orders")})
		case "q":
			conditions = append(conditions, bulkCondition{"search for", values[0]})
		case "status", "held_for":
			conditions = append(conditions, bulkCondition{words(name), strings.ToLower(words(values[0]))})
		default:
			conditions = append(conditions, bulkCondition{words(name), values[0]})
		}
	}
	return conditions
}

// bulkOutcome is the orders that would fare alike.
type bulkOutcome struct {
	ops.SetTally
	Label, URL string
}

// Outcomes divides the orders that were found.
func (p bulkPage) Outcomes() (outcomes []bulkOutcome) {
	add := func(verdict book.Verdict, orders ops.SetTally) {
		if orders.Orders > 0 {
			address := withQuery("/bulk", p.request.previewQuery(verdict))
			outcomes = append(outcomes, bulkOutcome{SetTally: orders, Label: p.Outcome(verdict), URL: address})
		}
	}
	add(book.Changeable, p.Changeable)
	add(book.Batched, p.Batched)
	add(book.Refused, p.Refused)
	add(book.Already, p.Already)
	add(book.Skipped, p.Skipped)
	return outcomes
}

// Outcome says what would become of the orders that have a verdict.
func (p bulkPage) Outcome(verdict book.Verdict) string {
	return map[book.Verdict]string{
		book.Changeable: "Will be " + p.PastTense(),
		book.Batched:    "Too late, in a batch",
		book.Refused:    "Can't be " + p.PastTense(),
		book.Already:    "No need to " + string(p.Action),
		book.Skipped:    "Left alone",
	}[verdict]
}
