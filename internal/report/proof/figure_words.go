package proof

import (
	"fmt"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/settlement"
)

var figureWords = map[Figure]struct{ label, meaning string }{
	Opening:      {"Opening", "not yet settled, rejected or cancelled at the start"},
	Received:     {"Received", "new orders, and rejected ones that were sent again"},
	Requeued:     {"Requeued", "rejected orders that were sent again, and so count as received again"},
	Replacements: {"Replacements", "corrected orders in place of rejected ones"},
	Settled:      {"Settled", "paid by the bank, less what came back"},
	Paid:         {"Paid", "all that the bank paid, before any return"},
	Returned:     {"Returned", "paid before and then sent back by the bank, so moved from settled to rejected"},
	Reopened:     {"Reopened", "counted as paid before, and then found to have no answer from the bank yet"},
	Rejected:     {"Rejected", "refused or returned by the bank"},
	Overturned:   {"Overturned", "counted as rejected before, and then found to be paid or still open"},
	Cancelled:    {"Cancelled", "withdrawn before they were sent"},
	Closing:      {"Closing", "not yet settled, rejected or cancelled at the end"},
}

// Label is the figure's name as a heading.
func (f Figure) Label() string { return figureWords[f].label }

// Meaning says in a few plain words which orders are in the figure.
func (f Figure) Meaning() string { return figureWords[f].meaning }

// OrdersInWords writes the count. One that is net can be below zero.
func (f ReportFigure) OrdersInWords() string {
	if f.Orders < 0 {
		return render.Count(-f.Orders, "order", "orders") + " fewer"
	}
	return render.Count(f.Orders, "order", "orders")
}

// Notes has a sentence for each reason why received is more than the new orders, or settled or rejected is less than
// what the bank answered.
func (f ReportFigures) Notes() (notes []string) {
	money := func(figure ReportFigure) string { return settlement.FormatAmount(figure.Amount, f.Currency) }
	of := func(figure ReportFigure, one, many string) string {
		return fmt.Sprintf("%s (%s)", money(figure), render.Count(figure.Orders, one, many))
	}
	if !f.Requeued.IsZero() {
		notes = append(notes, fmt.Sprintf("Received includes %s of rejected orders that were sent again.",
			of(f.Requeued, "requeue", "requeues")))
	}
	if !f.Replacements.IsZero() {
		notes = append(notes, fmt.Sprintf("Received includes %s in place of rejected orders.",
			of(f.Replacements, "replacement", "replacements")))
	}
	if !f.Returned.IsZero() {
		notes = append(notes, fmt.Sprintf("The bank paid %s, and sent back %s that it had paid before. "+
			"A return is taken off settled and added to rejected.", money(f.Paid), of(f.Returned, "return", "returns")))
	}
	if !f.Reopened.IsZero() {
		notes = append(notes, fmt.Sprintf("Settled is lower by %s that had counted as paid, and is open again.",
			of(f.Reopened, "order", "orders")))
	}
	if !f.Overturned.IsZero() {
		notes = append(notes, fmt.Sprintf("Rejected is lower by %s that had counted as rejected, and no longer does.",
			of(f.Overturned, "order", "orders")))
	}
	return notes
}

// StatementRow is a term, or a part that explains the term above it.
type StatementRow struct {
	Figure Figure
	Label  string
	IsPart bool
	ReportFigure
}

// Statement gives the six terms, each followed by those of its parts that have anything to explain.
func (f ReportFigures) Statement() []StatementRow {
	var rows []StatementRow
	for _, term := range allTerms {
		rows = append(rows, StatementRow{Figure: term, Label: term.Label(), ReportFigure: f.Get(term)})
		rows = append(rows, f.PartsOf(term)...)
	}
	return rows
}

// PartsOf gives the rows that stand under a term in a Statement.
func (f ReportFigures) PartsOf(term Figure) (rows []StatementRow) {
	add := func(name Figure, label string) {
		if !f.Get(name).IsZero() {
			rows = append(rows, StatementRow{Figure: name, Label: label, IsPart: true, ReportFigure: f.Get(name)})
		}
	}
	switch {
	case term == Received:
		add(Requeued, "of which requeued")
		add(Replacements, "of which replacements")
	case term == Settled && !f.Paid.equals(f.Settled):
		rows = append(rows, StatementRow{Figure: Paid, Label: "paid", IsPart: true, ReportFigure: f.Paid})
		add(Returned, "less returned")
		add(Reopened, "less reopened")
	case term == Rejected:
		add(Returned, "including returned")
		add(Overturned, "after taking off overturned")
	}
	return rows
}
