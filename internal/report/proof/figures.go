package proof

import (
	"maps"
	"slices"
)

// Figure names one of a proof's amounts.
type Figure string

// The six terms of a line, each followed by the figures that explain it.
const (
	Opening      Figure = "opening"
	Received     Figure = "received"
	Requeued     Figure = "requeued"
	Replacements Figure = "replacements"
	Settled      Figure = "settled"
	Paid         Figure = "paid"
	Returned     Figure = "returned"
	Reopened     Figure = "reopened"
	Rejected     Figure = "rejected"
	Overturned   Figure = "overturned"
	Cancelled    Figure = "cancelled"
	Closing      Figure = "closing"
)

// AllFigures are in the order in which they are shown.
var AllFigures = []Figure{
	Opening, Received, Requeued, Replacements,
	Settled, Paid, Returned, Reopened, Rejected, Overturned, Cancelled, Closing,
}

// ReportFigure is some orders and their amount. An order counts once for each attempt. Where an amount is net, so is
// the count.
type ReportFigure struct {
	Orders int64  `json:"orders"`
	Amount string `json:"amount"`
}

// IsZero reports whether it has neither orders nor an amount.
func (f ReportFigure) IsZero() bool { return f.Orders == 0 && !f.HasAmount() }

// HasAmount reports whether the amount is other than zero.
func (f ReportFigure) HasAmount() bool { return !decimal(f.Amount).isZero() }

func (f ReportFigure) plus(other ReportFigure) ReportFigure {
	return ReportFigure{
		Orders: f.Orders + other.Orders,
		Amount: string(decimal(f.Amount).plus(decimal(other.Amount))),
	}
}

func (f ReportFigure) negated() ReportFigure {
	return ReportFigure{Orders: -f.Orders, Amount: string(decimal("").minus(decimal(f.Amount)))}
}

func (f ReportFigure) equals(other ReportFigure) bool {
	return f.Orders == other.Orders && decimal(f.Amount).equals(decimal(other.Amount))
}

// ReportFigures is a line with its counts and the parts of its terms, or the total of a currency's lines.
type ReportFigures struct {
	Payer    string `json:"payer,omitempty" doc:"Left out of a total."`
	Currency string `json:"currency"`
	Balanced bool   `json:"balanced"`

	Opening      ReportFigure `json:"opening"`
	Received     ReportFigure `json:"received"`
	Requeued     ReportFigure `json:"requeued" doc:"The part of received that is rejected orders, sent again."`
	Replacements ReportFigure `json:"replacements" doc:"The part of received that corrects rejected orders."`
	Settled      ReportFigure `json:"settled" doc:"Paid, less returned and reopened. It can be negative."`
	Paid         ReportFigure `json:"paid" doc:"What became settled."`
	Returned     ReportFigure `json:"returned" doc:"What was settled and became rejected. It is part of rejected."`
	Reopened     ReportFigure `json:"reopened" doc:"What was settled and became open again."`
	Rejected     ReportFigure `json:"rejected" doc:"What became rejected, less overturned. It can be negative."`
	Overturned   ReportFigure `json:"overturned" doc:"What was rejected and became settled, or open again."`
	Cancelled    ReportFigure `json:"cancelled"`
	Closing      ReportFigure `json:"closing"`
}

// Get gives one of AllFigures.
func (f ReportFigures) Get(name Figure) ReportFigure { return *f.field(name) }

func (f *ReportFigures) field(name Figure) *ReportFigure {
	inOrder := [...]*ReportFigure{
		&f.Opening, &f.Received, &f.Requeued, &f.Replacements,
		&f.Settled, &f.Paid, &f.Returned, &f.Reopened, &f.Rejected, &f.Overturned, &f.Cancelled, &f.Closing,
	}
	return inOrder[slices.Index(AllFigures, name)]
}

// ToAccountFor is opening + received.
func (f ReportFigures) ToAccountFor() ReportFigure { return f.Opening.plus(f.Received) }

// AccountedFor is settled + rejected + cancelled + closing.
func (f ReportFigures) AccountedFor() ReportFigure {
	return f.Settled.plus(f.Rejected).plus(f.Cancelled).plus(f.Closing)
}

// Difference is what is not accounted for.
func (f ReportFigures) Difference() ReportFigure {
	return f.ToAccountFor().plus(f.AccountedFor().negated())
}

func (f ReportFigures) key() lineKey { return lineKey{payer: f.Payer, currency: f.Currency} }

// withSameDigits writes each amount with the most decimals that any of them has.
func (f ReportFigures) withSameDigits() ReportFigures {
	digits := 0
	for _, name := range AllFigures {
		digits = max(digits, decimal(f.field(name).Amount).digits())
	}
	for _, name := range AllFigures {
		figure := f.field(name)
		figure.Amount = decimal(figure.Amount).withDigits(digits)
	}
	return f
}

// tally is a part of one figure of a line.
type tally struct {
	lineKey
	name Figure
	ReportFigure
}

// tallies adds up the figures of each line.
type tallies map[lineKey]*ReportFigures

func (t tallies) add(parts ...tally) {
	for _, part := range parts {
		if t[part.lineKey] == nil {
			t[part.lineKey] = &ReportFigures{}
		}
		figure := t[part.lineKey].field(part.name)
		*figure = figure.plus(part.ReportFigure)
	}
}

func talliesOf(lists ...[]tally) tallies {
	all := tallies{}
	for _, list := range lists {
		all.add(list...)
	}
	return all
}

func (t tallies) lines() []ReportLine {
	all := sums{}
	for key, figures := range t {
		for _, name := range allTerms {
			all.add(key.payer, key.currency, name, decimal(figures.field(name).Amount))
		}
	}
	return all.lines()
}

// setFigures gives each of the report's lines its figures. A line's own amounts stand, since it may have been stored
// before the book lost an order.
func (r *Report) setFigures(counted tallies) {
	r.Figures = make([]ReportFigures, len(r.Lines))
	for i, line := range r.Lines {
		var figures ReportFigures
		if found := counted[line.key()]; found != nil {
			figures = *found
		}
		figures.Payer, figures.Currency, figures.Balanced = line.Payer, line.Currency, line.Balanced
		for term, amount := range line.amounts() {
			figures.field(allTerms[term]).Amount = amount
		}
		r.Figures[i] = figures.withSameDigits()
	}
	r.Totals = totalsOf(r.Figures)
}

// totalsOf adds up the lines of each currency. A total balances if each of its lines does.
func totalsOf(lines []ReportFigures) []ReportFigures {
	byCurrency := tallies{}
	unbalanced := map[string]bool{}
	for _, line := range lines {
		for _, name := range AllFigures {
			byCurrency.add(tally{lineKey{currency: line.Currency}, name, *line.field(name)})
		}
		unbalanced[line.Currency] = unbalanced[line.Currency] || !line.Balanced
	}
	totals := slices.Clone(lines[:0]) // It is nil only if lines is.
	for _, key := range slices.SortedFunc(maps.Keys(byCurrency), lineKey.compare) {
		total := byCurrency[key].withSameDigits()
		total.Currency, total.Balanced = key.currency, !unbalanced[key.currency]
		totals = append(totals, total)
	}
	return totals
}
