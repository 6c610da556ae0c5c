package iso20022

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/settlebatch/settlement"
)

type xmlBalance struct {
	signedAmount
	Type    text `xml:"Tp>CdOrPrtry>Cd"`
	SubType text `xml:"Tp>SubTp>Cd"`
	Date    date `xml:"Dt"`
}

// The types of booked balance. The other types, such as available balances, don't follow from the entries.
const (
	openingBalance         text = "OPBD"
	previousClosingBalance text = "PRCD"
	interimBalance         text = "ITBD"
	closingBalance         text = "CLBD"
)

// intermediate is the sub-type of an opening or closing balance that is only that of a page.
const intermediate text = "INTM"

var bookedBalances = []text{openingBalance, previousClosingBalance, interimBalance, closingBalance}

// balance is a booked balance. The zero value is one that the statement doesn't have.
type balance struct {
	amount *settlement.Money
	day    string
	// final is false if more of the statement may lie beyond it.
	final bool
}

// balances are those that a statement's entries lie between.
type balances struct {
	opening, closing balance
	currency         string
}

// areFinal reports whether they are those of a whole statement, and not of a page.
func (b balances) areFinal() bool { return b.opening.final && b.closing.final }

func readBalances(given []xmlBalance, kind StatementKind) (b balances, err error) {
	byType := map[text]balance{}
	var interim []balance
	for _, x := range given {
		if !slices.Contains(bookedBalances, x.Type) {
			continue
		}
		m, err := x.money()
		if err != nil {
			return balances{}, fmt.Errorf("balance %s: %w", x.Type, err)
		}
		b.currency = m.Currency
		read := balance{amount: &m, day: x.Date.day(), final: x.Type != interimBalance && x.SubType != intermediate}
		byType[x.Type] = read
		if x.Type == interimBalance {
			interim = append(interim, read)
		}
	}
	b.opening = cmp.Or(byType[openingBalance], byType[previousClosingBalance])
	b.closing = byType[closingBalance]

	// If an intraday report has only one balance, that is the balance now.
	if kind == Intraday && len(interim) == 1 && b.closing.amount == nil {
		b.closing = interim[0]
		return b, nil
	}
	// The pages of a long statement begin and end on interim balances.
	if b.opening.amount == nil && len(interim) > 0 {
		b.opening = interim[0]
		interim = interim[1:]
	}
	if b.closing.amount == nil && len(interim) > 0 {
		b.closing = interim[len(interim)-1]
	}
	return b, nil
}
