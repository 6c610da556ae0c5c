package holds

import (
	"hash/maphash"

	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/intake/repeats"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// maxListed is how many held orders an answer names.
const maxListed = 100

// Sum is the part of an answer that adds up its held orders.
type Sum struct {
	Held       int64        `json:"held" required:"false" doc:"The orders that intake held, and that still are."`
	HeldTotals tally.Totals `json:"held_totals,omitzero" required:"false"`
	HeldFor    []SameHold   `json:"held_for,omitempty" doc:"The same orders, by their reasons."`
}

// Order is one held order of an answer.
type Order struct {
	// Index is its place among the results that it came with.
	Index    int    `json:"-"`
	Payer    string `json:"payer"`
	ID       string `json:"id"`
	Amount   string `json:"amount"`
	Currency string `json:"currency"`
	IntakeHold
}

// Counter finds the held orders of one import or bulk. A repeat counts only if its order is still held, so that a
// sender who lost the first answer learns of the hold, and nobody is told of one that has been lifted.
type Counter struct {
	// run is the number of the request's own run, once it has stored an order.
	run       int64
	count     int64
	totals    tally.Totals
	byReasons ByReasons
	// repeated has the hash of each repeat that was counted, since a request may have an order twice.
	repeated map[uint64]bool
	seed     maphash.Seed
}

// NewCounter starts from none.
func NewCounter() *Counter {
	return &Counter{byReasons: ByReasons{}, repeated: map[uint64]bool{}, seed: maphash.MakeSeed()}
}

// Add takes some results, with what repeats.FindUnpaid said of them. It gives their held orders, as far as those are
// among the request's first hundred.
func (c *Counter) Add(results []book.Result, unpaid []repeats.Unpaid) (listed []Order) {
	holdOfRepeat := make(map[int]settlement.Hold, len(unpaid))
	for _, repeat := range unpaid {
		holdOfRepeat[repeat.Index] = repeat.Hold
	}
	for i := range results {
		result := &results[i]
		hold := result.Hold
		if !result.New {
			hold = holdOfRepeat[i]
		}
		if hold.Reasons == 0 || c.wasCounted(result) {
			continue
		}
		o := &result.Order
		c.count++
		c.totals.Add(1, o.Amount)
		c.byReasons.Add(hold.Reasons, 1, o.Amount)
		if c.count <= maxListed {
			listed = append(listed, Order{
				Index: i, Payer: o.Payer, ID: o.ID, Amount: o.Amount.Decimal(), Currency: o.Amount.Currency,
				IntakeHold: *Explain(hold),
			})
		}
	}
	return listed
}

// wasCounted reports whether the order came earlier in the request.
func (c *Counter) wasCounted(result *book.Result) bool {
	if result.New {
		c.run = result.Run
		return false
	}
	if result.Run != 0 && result.Run == c.run {
		return true
	}
	key := maphash.Comparable(c.seed, [2]string{result.Order.Payer, result.Order.ID})
	seen := c.repeated[key]
	c.repeated[key] = true
	return seen
}

// Sum adds up all that Add was given.
func (c *Counter) Sum() Sum {
	return Sum{Held: c.count, HeldTotals: c.totals, HeldFor: c.byReasons.List()}
}
