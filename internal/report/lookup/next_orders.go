package lookup

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// NextPart is what the next window will do with some pending orders.
type NextPart string

// The parts are named after the fields of a NextLane.
const (
	NextPays   NextPart = "pays"
	NextPaused NextPart = "paused"
	NextFrozen NextPart = "frozen"
	NextUnfit  NextPart = "unfit"
	NextLater  NextPart = "later"
)

// NextParts are all that a pending order can be in.
var NextParts = []NextPart{NextPays, NextPaused, NextFrozen, NextUnfit, NextLater}

// Part gives the lane's figure for a part.
func (l NextLane) Part(part NextPart) OrderSum {
	return map[NextPart]OrderSum{
		NextPays: l.Pays, NextPaused: l.Paused, NextFrozen: l.Frozen, NextUnfit: l.Unfit, NextLater: l.Later,
	}[part]
}

// NextOrder is a pending order behind a figure of a forecast.
type NextOrder struct {
	Payer, ID, Reference            string
	Payee, PayeeAccount, PayeeAgent string
	Amount, Currency                string
	// SettleOn is the date that it waits for, if it has one.
	SettleOn string
	// WhyUnfit says what the schedule's format can't carry. It is empty if the fault lies with the lane's other orders.
	WhyUnfit string
	Position NextPosition
}

// NextPosition is an order's place in a forecast: its lane, and its place in that.
type NextPosition struct {
	Payer, Currency string
	ReadyAt         time.Time
	Seq             int64
}

// endOfTime is later than any order is ready.
var endOfTime = time.Date(10_000, time.January, 2, 0, 0, 0, 0, time.UTC)

// NextOrders gives up to limit orders of a part of the window's lanes, which come after a position.
func NextOrders(
	ctx context.Context, pool *pgxpool.Pool, w NextWindow, part NextPart, after NextPosition, limit int,
) ([]NextOrder, error) {
	var orders []NextOrder
	for i := 0; i < len(w.Payers) && len(orders) < limit; i++ {
		lane := &w.Payers[i]
		place := cmp.Or(cmp.Compare(lane.Payer, after.Payer), cmp.Compare(lane.Currency, after.Currency))
		if place < 0 || lane.Part(part).Orders == 0 {
			continue
		}
		page := store.LanePage{
			Lane:   store.Lane{Payer: lane.Payer, Schedule: w.Schedule, Currency: lane.Currency},
			After:  lane.batched,
			Cutoff: w.Cutoff,
			Limit:  limit - len(orders),
		}
		if part == NextLater {
			page.After = laterOf(page.After, w.Cutoff, math.MinInt64)
			page.Cutoff = endOfTime
		}
		if place == 0 {
			page.After = laterOf(page.After, after.ReadyAt, after.Seq)
		}
		found, err := lane.ordersOf(ctx, pool, w, part, page)
		if err != nil {
			return nil, fmt.Errorf("list the pending orders of payer %s: %w", lane.Payer, err)
		}
		orders = append(orders, found...)
	}
	return orders, nil
}

// laterOf compares a lane's position with another. That of a lane with no batch is minus infinity, and has a zero Time.
func laterOf(p store.Position, readyAt time.Time, seq int64) store.Position {
	if cmp.Or(p.ReadyAt.Time.Compare(readyAt), cmp.Compare(p.Seq, seq)) > 0 {
		return p
	}
	return store.PositionAt(readyAt, seq)
}

func (l *NextLane) ordersOf(
	ctx context.Context, pool *pgxpool.Pool, w NextWindow, part NextPart, page store.LanePage,
) (orders []NextOrder, err error) {
	wanted := page.Limit
	// Only the format's own check tells the orders of these two parts apart, so the whole lane may have to be read.
	isMixed := l.Pays.Orders > 0 && l.Unfit.Orders > 0 && part != NextLater
	if isMixed {
		page.Limit = math.MaxInt32
	}
	_, err = store.EachLine(ctx, pool, page, func(line *settlement.Line, at *store.Position) {
		if len(orders) == wanted {
			return
		}
		whyUnfit := ""
		if isMixed || part == NextUnfit {
			if refusal := l.whyUnfit(w, line); refusal != nil {
				whyUnfit = strings.Clone(refusal.Error())
			}
		}
		if isMixed && (whyUnfit != "") != (part == NextUnfit) {
			return
		}
		// The line's texts are valid only during this call.
		orders = append(orders, NextOrder{
			Payer:        l.Payer,
			ID:           strings.Clone(line.ID),
			Payee:        strings.Clone(line.Payee),
			PayeeAccount: strings.Clone(line.PayeeAccount),
			PayeeAgent:   strings.Clone(line.PayeeAgent),
			Reference:    strings.Clone(line.Reference),
			Amount:       line.Amount.Decimal(),
			Currency:     l.Currency,
			SettleOn:     strings.Clone(line.SettleOn),
			WhyUnfit:     whyUnfit,
			Position:     NextPosition{Payer: l.Payer, Currency: l.Currency, ReadyAt: at.ReadyAt.Time, Seq: at.Seq},
		})
	})
	return orders, err
}
