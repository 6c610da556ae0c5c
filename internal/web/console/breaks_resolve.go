package console

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
)

// breakChoice is a resolution in plain words.
type breakChoice struct {
	bank.Option
	Label, Effect string
}

func describeBreakOption(c bank.Case, option bank.Option) breakChoice {
	subject := "the order was"
	switch {
	case option.About != nil && option.About.OrderID != "":
		subject = fmt.Sprintf("order %s of batch %s was", option.About.OrderID, option.About.BatchID)
	case option.About != nil:
		subject = "batch " + option.About.BatchID + " was"
	case len(c.Candidates) > 1:
		subject = "the orders were"
	case len(c.Candidates) == 1 && c.Candidates[0].OrderID == "":
		subject = "the batch was"
	}
	choice := breakChoice{Option: option}
	switch option.As {
	case "SETTLED":
		choice.Label = "Settled: " + subject + " paid"
		choice.Effect = "The payee has the money. It counts as paid, and is never paid again."
	case "REJECTED":
		choice.Label = "Rejected: " + subject + " not paid"
		choice.Effect = "The bank won’t pay it, or the money has come back. It may then be paid again."
	case "NOT_OURS":
		choice.Label = "Not ours"
		choice.Effect = "What the bank said is about none of our orders, so it counts for nothing."
	case "ACCEPTED":
		choice.Label = "Accepted: the book is right"
		choice.Effect = "No order changes, and this break no longer stops any from being paid again."
	default:
		choice.Label = "Close it with only a reason"
		choice.Effect = "You can’t find out. It leaves the queue, but its orders still can’t be paid again."
	}
	return choice
}

// resolutionPage shows what a resolution would change, before it is stored.
type resolutionPage struct {
	bankWords
	Break      lookup.Break
	Resolution ops.Resolution
	// Outcome is such as "as settled".
	Outcome string
	Preview bank.Preview
	// Version is the break's that the preview was checked against, and Foreseen is the preview's own.
	Version, Foreseen string
}

// resolutionOfForm reads a resolution from a form, or from the address of its preview.
func (v visit) resolutionOfForm() (ops.Resolution, error) {
	id, err := v.numberInPath("break")
	if err != nil {
		return ops.Resolution{}, err
	}
	version := v.FormValue("version")
	if v.Method == http.MethodPost {
		if version, err = v.seenVersion(); err != nil {
			return ops.Resolution{}, err
		}
	}
	return ops.Resolution{
		IDs:      []int64{id},
		As:       v.FormValue("as"),
		BatchID:  strings.TrimSpace(v.FormValue("batch_id")),
		OrderID:  strings.TrimSpace(v.FormValue("order_id")),
		Correct:  v.Form.Has("correct"),
		Reason:   v.PostFormValue("reason"),
		Versions: []string{version},
		Foreseen: v.PostFormValue("foreseen"),
	}, nil
}

// outcomeInWords follows "resolve the break".
func outcomeInWords(r ops.Resolution) string {
	var named []string
	if r.OrderID != "" {
		named = append(named, "order "+r.OrderID)
	}
	if r.BatchID != "" {
		named = append(named, "batch "+strings.ToUpper(r.BatchID))
	}
	as := strings.ToLower(strings.NewReplacer("_", " ", "-", " ").Replace(r.As))
	switch {
	case len(named) > 0:
		return "as " + cmp.Or(as, "assigned") + ", for " + strings.Join(named, " of ")
	case as != "":
		return "as " + as
	default:
		return "with only a reason"
	}
}

func (v visit) previewResolution() error {
	r, err := v.resolutionOfForm()
	if err != nil {
		return err
	}
	if v.Form.Has("naming") && r.BatchID == "" && r.OrderID == "" {
		return v.showAgain(refuse(http.StatusUnprocessableEntity, "Name an order, a batch or both."), visit.breakPage)
	}
	// A break that is read first is never newer than its preview, which is refused if they differ.
	b, err := v.ops.Break(v.Context(), v.caller, r.IDs[0])
	if err != nil {
		return err
	}
	version := cmp.Or(r.Versions[0], b.Version)
	trial := r
	trial.Versions, trial.Reason = []string{version}, ""
	preview, err := v.ops.PreviewResolution(v.Context(), v.caller, trial)
	if ops.IsStale(err) {
		return v.withNotice(http.StatusConflict, staleBreakPreview).breakPage()
	}
	if err != nil {
		return v.showAgain(err, visit.breakPage)
	}
	data := resolutionPage{Break: b, Resolution: r, Outcome: outcomeInWords(r), Preview: preview, Version: version}
	if data.Foreseen, err = preview.Version(); err != nil {
		return err
	}
	return v.show("resolution.html", "Preview", data)
}

// staleBreakPreview is also what Back leads to once the break is resolved, so it doesn't say that nothing was done.
const staleBreakPreview = "That preview no longer applies: this break, or an order of it, has changed. " +
	"Here it is as it stands."

func (v visit) resolveBreak() error {
	if v.PostForm.Has("preview") {
		return v.previewResolution()
	}
	r, err := v.resolutionOfForm()
	if err != nil {
		return err
	}
	changes, err := v.ops.ResolveBreaks(v.Context(), v.caller, r)
	switch {
	case ops.IsStale(err):
		return v.withNotice(http.StatusConflict, staleBreak).breakPage()
	case ops.KindOf(err) == ops.Invalid:
		return v.showAgain(err, visit.previewResolution)
	case err != nil:
		return v.showAgain(err, visit.breakPage)
	}

	text := fmt.Sprintf("Break %d is resolved %s.%s", r.IDs[0], outcomeInWords(r), describeOrderChanges(changes))
	c, err := v.ops.BreakCase(v.Context(), v.caller, r.IDs[0])
	if err != nil {
		return err
	}
	if c.NextID == 0 {
		return v.done("/breaks", text)
	}
	return v.done(fmt.Sprint("/breaks/", c.NextID), text+" Here is the next break.")
}

// describeOrderChanges gives sentences, each after a space.
func describeOrderChanges(c bank.OrderChanges) (text string) {
	add := func(what string, orders tally.Totals) {
		if count := orders.Orders(); count > 0 {
			text += fmt.Sprintf(" %s %s, %s in all.", what, render.Count(count, "order", "orders"), orders)
		}
	}
	add("Settled", c.Settled)
	add("Rejected", c.Rejected)
	add("Took back the outcome of", c.Unanswered)
	add("Held the next attempt of", c.Held)
	if c.OpenedBreaks > 0 {
		text += " That opened " + render.Count(c.OpenedBreaks, "new break", "new breaks") + "."
	}
	return text
}
