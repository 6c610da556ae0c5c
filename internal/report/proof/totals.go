package proof

import (
	"fmt"
	"maps"
	"slices"

	"example.com/settlebatch/settlement"
)

// allTerms are in the order of a line's columns.
var allTerms = []Figure{Opening, Received, Settled, Rejected, Cancelled, Closing}

func (l ReportLine) key() lineKey { return lineKey{payer: l.Payer, currency: l.Currency} }

// amounts are in the order of allTerms.
func (l ReportLine) amounts() []string {
	return []string{l.Opening, l.Received, l.Settled, l.Rejected, l.Cancelled, l.Closing}
}

// addLine adds each of its amounts. An empty one is zero.
func (s sums) addLine(l ReportLine) {
	for i, amount := range l.amounts() {
		if amount != "" {
			s.add(l.Payer, l.Currency, allTerms[i], decimal(amount))
		}
	}
}

// Totals adds up the parts that single orders have in a proof, to compare them with it.
type Totals struct{ sums sums }

// NewTotals starts at zero.
func NewTotals() Totals { return Totals{sums: sums{}} }

// Add takes one order's part. An empty amount is zero.
func (t Totals) Add(part ReportLine) { t.sums.addLine(part) }

// Differences has a sentence, without its full stop, for each amount in which the totals are not the report's.
func (t Totals) Differences(r Report) (differences []string) {
	proved := sums{}
	for _, line := range r.Lines {
		proved.addLine(line)
	}
	both := maps.Clone(proved)
	maps.Copy(both, t.sums)
	for _, key := range slices.SortedFunc(maps.Keys(both), lineKey.compare) {
		for _, name := range allTerms {
			ofOrders, ofProof := t.sums[key][name], proved[key][name]
			if ofOrders.equals(ofProof) {
				continue
			}
			digits := max(ofOrders.digits(), ofProof.digits())
			differences = append(differences, fmt.Sprintf("%s of payer %s is %s in the orders, and %s in the proof",
				name, key.payer,
				settlement.FormatAmount(ofOrders.withDigits(digits), key.currency),
				settlement.FormatAmount(ofProof.withDigits(digits), key.currency)))
		}
	}
	return differences
}
