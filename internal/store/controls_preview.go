package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// HoldPreview says what the controls would hold of a file, without storing anything or taking a turn.
//
// The controls judge a file a part at a time, and remember each part when it is stored. Here nothing is stored, so the
// preview remembers the earlier parts itself.
type HoldPreview struct {
	db       postgres.DB
	controls Controls
	// totals are in major units, as decimals.
	totals map[payerCurrency]string
	// payments has the id of the first order with each key.
	payments map[int64]string
	// accounts has, for each payee's key, the key of the account of its first order that was not held.
	accounts map[int64]int64
}

type payerCurrency struct{ payer, currency string }

// NewHoldPreview starts the preview of one file.
func NewHoldPreview(ctx context.Context, db postgres.DB) (*HoldPreview, error) {
	controls, err := ReadControls(ctx, db)
	return &HoldPreview{
		db:       db,
		controls: controls,
		totals:   map[payerCurrency]string{},
		payments: map[int64]string{},
		accounts: map[int64]int64{},
	}, err
}

// Holds gives the hold of each of the file's next orders. They must be valid, and new to the book and to the file.
func (p *HoldPreview) Holds(ctx context.Context, orders []settlement.Order) ([]settlement.Hold, error) {
	holds := make([]settlement.Hold, len(orders))
	if p.controls.isZero() || len(orders) == 0 {
		return holds, nil
	}
	judged, err := p.judge(ctx, orders)
	if err != nil {
		return nil, fmt.Errorf("ask the controls: %w", err)
	}
	for _, order := range judged {
		holds[order.index] = p.withEarlierParts(&orders[order.index], order)
	}
	return holds, nil
}

// previewedOrder is an order's hold as far as the book and its own part of the file decide it.
type previewedOrder struct {
	index                            int
	hold                             settlement.Hold
	accountKey, payeeKey, paymentKey int64
	isKnownPair                      bool
	// total is what its payer's orders in its currency add up to, in this part and the earlier ones.
	total string
}

// judge gives the orders in turn. Each total of the earlier parts comes before them, as one order with no keys.
func (p *HoldPreview) judge(ctx context.Context, orders []settlement.Order) ([]previewedOrder, error) {
	numbered := make([]*NewOrder, len(orders))
	for i := range orders {
		numbered[i] = &NewOrder{Order: &orders[i], Seq: int64(i)}
	}
	args := ordersToCheckArgs(numbered)
	args["host"] = time.Now()
	p.addTotals(args, orders)
	scan := func(row pgx.CollectableRow) (o previewedOrder, err error) {
		err = row.Scan(&o.index, &o.hold.Reasons, &o.hold.DuplicateOf,
			&o.accountKey, &o.payeeKey, &o.paymentKey, &o.isKnownPair, &o.total)
		return o, err
	}
	return collect(ctx, p.db, scan, `
		with given as (
			`+selectOrdersToCheck+`
			union all
			select (-1, null, null, null, 0, payer, '', currency, total::numeric)::settlement.order_to_check
			from unnest(@total_payers::text[], @total_currencies::text[], @totals::text[]) t (payer, currency, total))
		select n, coalesce(hold.held_for, 0), coalesce(hold.duplicate_of, ''), account_key, payee_key, payment_key,
		       (select true from settlement.known_accounts k
		        where (k.account_key, k.payee_key) = (o.account_key, o.payee_key) limit 1) is not null,
		       total::text
		from (select (o).*, sum((o).amount) over (partition by (o).payer, (o).currency) as total from given) o
		-- A full join is never a nested loop, which would take quadratic time.
		full join (
			select * from settlement.judge_orders(array(table given), settlement.book_time(@host), false, null)
			where n >= 0) hold using (n)
		where coalesce(n, 0) >= 0
		order by n`, args)
}

// addTotals adds the parameters for the earlier totals of the orders' payers and currencies.
func (p *HoldPreview) addTotals(args Args, orders []settlement.Order) {
	var payers, currencies, totals []string
	added := map[payerCurrency]bool{}
	for i := range orders {
		key := payerCurrency{orders[i].Payer, orders[i].Amount.Currency}
		if total, has := p.totals[key]; has && !added[key] {
			added[key] = true
			payers = append(payers, key.payer)
			currencies = append(currencies, key.currency)
			totals = append(totals, total)
		}
	}
	args["total_payers"] = payers
	args["total_currencies"] = currencies
	args["totals"] = totals
}

// withEarlierParts adds the reasons that the file's earlier orders give, and remembers this one.
func (p *HoldPreview) withEarlierParts(order *settlement.Order, judged previewedOrder) settlement.Hold {
	hold := judged.hold
	rules := p.controls.For(order.Payer)
	p.totals[payerCurrency{order.Payer, order.Amount.Currency}] = judged.total
	if rules.DuplicatesWithin > 0 {
		if first, isRepeated := p.payments[judged.paymentKey]; !isRepeated {
			p.payments[judged.paymentKey] = order.ID
		} else if !hold.Reasons.Has(settlement.HeldAsDuplicate) {
			hold.Reasons |= settlement.HeldAsDuplicate
			hold.DuplicateOf = first
		}
	}
	if rules.ChangedAccounts && !judged.isKnownPair {
		account, isKnownPayee := p.accounts[judged.payeeKey]
		switch {
		case isKnownPayee && account != judged.accountKey:
			hold.Reasons |= settlement.HeldAsChangedAccount
		case isKnownPayee:
			// Its own part may have taken another of its accounts for the first.
			hold.Reasons &^= settlement.HeldAsChangedAccount
		case hold.Reasons == 0:
			p.accounts[judged.payeeKey] = judged.accountKey
		}
	}
	return hold
}
