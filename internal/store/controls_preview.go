package store

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"time"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// HoldPreview says what the controls would hold of a file, without storing anything or taking a turn.
//
// The controls judge a file a part at a time, and remember each part when it is stored. Here nothing is stored, so the
// preview remembers the earlier parts itself, and puts what matters of them before each part.
type HoldPreview struct {
	db       postgres.DB
	controls Controls
	// totals are in minor units.
	totals map[payerCurrency]*big.Int
	// payments has the id of the first order with each key.
	payments map[int64]string
	// accounts has, for each payee that the file makes known, its account. Both are keys.
	accounts map[int64]int64
}

type payerCurrency struct{ payer, currency string }

// NewHoldPreview starts the preview of one file.
func NewHoldPreview(ctx context.Context, db postgres.DB) (*HoldPreview, error) {
	controls, err := ReadControls(ctx, db)
	return &HoldPreview{
		db:       db,
		controls: controls,
		totals:   map[payerCurrency]*big.Int{},
		payments: map[int64]string{},
		accounts: map[int64]int64{},
	}, err
}

// Holds gives the hold of each of the file's next orders. They must be valid, and new to the book and to the file.
func (p *HoldPreview) Holds(ctx context.Context, orders []settlement.Order) ([]settlement.Hold, error) {
	if p.controls.isZero() || len(orders) == 0 {
		return make([]settlement.Hold, len(orders)), nil
	}
	now, err := BookTime(ctx, p.db)
	if err != nil {
		return nil, err
	}
	examined := column(orders, func(o *settlement.Order) NewOrder { return NewOrder{Order: o} })
	if err := ExamineOrders(ctx, p.db, examined, now); err != nil {
		return nil, fmt.Errorf("ask the controls: %w", err)
	}
	for i := range examined {
		p.addEarlierReasons(&examined[i])
	}
	holds, err := p.compare(ctx, examined, now)
	if err != nil {
		return nil, fmt.Errorf("ask the controls: %w", err)
	}
	for i := range examined {
		if holds[i].DuplicateOf == "" {
			holds[i].DuplicateOf = examined[i].Hold.DuplicateOf
		}
		p.remember(&examined[i], holds[i])
	}
	return holds, nil
}

// addEarlierReasons adds to an order's Hold what the payments and accounts of the earlier parts would.
func (p *HoldPreview) addEarlierReasons(order *NewOrder) {
	if first, isRepeated := p.payments[order.keys.payment]; isRepeated {
		order.Hold.Reasons |= settlement.HeldAsDuplicate
		order.Hold.DuplicateOf = first
	}
	if account, isKnown := p.accounts[order.keys.payee]; isKnown && account != order.keys.account {
		order.Hold.Reasons |= settlement.HeldAsChangedAccount
	}
}

// compare puts each total of the earlier parts before the orders, as one more order that is held already.
func (p *HoldPreview) compare(ctx context.Context, orders []NewOrder, now time.Time) ([]settlement.Hold, error) {
	var standIns []*NewOrder
	var amounts []string
	added := map[payerCurrency]bool{}
	for _, n := range orders {
		key := payerCurrency{n.Order.Payer, n.Order.Amount.Currency}
		if total, has := p.totals[key]; has && !added[key] {
			added[key] = true
			held := settlement.Hold{Reasons: settlement.HeldForReview}
			standIns = append(standIns, &NewOrder{Order: n.Order, Hold: held, keys: &controlKeys{}})
			amounts = append(amounts, fmt.Sprintf("%se-%d", total, n.Order.Amount.Digits()))
		}
	}
	args := examinedArgs(slices.Concat(standIns, column(orders, func(n *NewOrder) *NewOrder { return n })))
	args["amounts"] = append(amounts, column(orders, func(n *NewOrder) string { return n.Order.Amount.Decimal() })...)
	args["at"] = now
	var found foundHolds
	err := p.db.QueryRow(ctx,
		"select held_fors, duplicate_ofs from settlement.compare_orders("+examinedOrders+", @at, replaces => null)",
		args).Scan(&found.reasons, &found.duplicateOfs)
	if err != nil {
		return nil, err
	}
	holds := make([]settlement.Hold, len(orders))
	for i := range holds {
		holds[i] = found.at(len(standIns) + i)
	}
	return holds, nil
}

func (p *HoldPreview) remember(n *NewOrder, hold settlement.Hold) {
	key := payerCurrency{n.Order.Payer, n.Order.Amount.Currency}
	if p.totals[key] == nil {
		p.totals[key] = new(big.Int)
	}
	p.totals[key].Add(p.totals[key], big.NewInt(n.Order.Amount.Minor))

	rules := p.controls.For(n.Order.Payer)
	if _, has := p.payments[n.keys.payment]; !has && rules.DuplicatesWithin > 0 {
		p.payments[n.keys.payment] = n.Order.ID
	}
	if rules.ChangedAccounts && hold.Reasons == 0 && !n.keys.knownAt.Valid {
		p.accounts[n.keys.payee] = n.keys.account
	}
}
