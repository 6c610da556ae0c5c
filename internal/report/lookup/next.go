package lookup

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement"
)

// Forecast is what the next window of each schedule will pay, unless something changes before its cutoff.
type Forecast struct {
	Time    time.Time    `json:"time"`
	Windows []NextWindow `json:"windows" nullable:"false"`
}

// NextWindow is the forecast for one schedule.
type NextWindow struct {
	Schedule    string    `json:"schedule"`
	Cutoff      time.Time `json:"cutoff,omitzero" doc:"Absent if the schedule has no cutoff to come."`
	PaymentDate string    `json:"payment_date,omitempty" doc:"When the bank is to pay, for the formats sepa and nacha."`
	// Totals adds up what the lanes pay.
	Totals []tally.Total `json:"totals" nullable:"false" doc:"What it will pay for all payers together."`
	Payers []NextLane    `json:"payers" nullable:"false" doc:"In order of payer and currency."`

	// format is the schedule's.
	format string
}

// NextLane divides a payer's open orders in one currency by what will become of them. Each order is in one part, but
// for AwaitingApproval.
type NextLane struct {
	Payer    string `json:"payer"`
	Currency string `json:"currency"`
	Account  string `json:"account,omitempty" doc:"The paying account, if the directory has one."`

	Pays             OrderSum `json:"pays" doc:"What the window will batch."`
	Held             OrderSum `json:"held,omitzero"`
	AwaitingApproval OrderSum `json:"awaiting_approval,omitzero" doc:"The part of held that a request would release."`
	Paused           OrderSum `json:"paused,omitzero"`
	Frozen           OrderSum `json:"frozen,omitzero"`
	Unfit            OrderSum `json:"unfit,omitzero" doc:"Due, but the schedule's format can't carry them."`
	Later            OrderSum `json:"later,omitzero" doc:"Dated after the cutoff."`

	// batched is the end of the lane's last batch.
	batched store.Position
	// party is the payer as the directory has it.
	party settlement.Party
}

// OrderSum is some orders of one currency.
type OrderSum struct {
	Orders int64  `json:"orders"`
	Total  string `json:"total" doc:"A plain decimal in major units."`
}

// NextQuery narrows a forecast. The zero value leaves nothing out.
type NextQuery struct {
	Schedule string
	Payers   []string
}

// Next forecasts the coming windows from one snapshot of the book.
func Next(ctx context.Context, pool *pgxpool.Pool, q NextQuery) (Forecast, error) {
	schedules, now, err := scheduler.Load(ctx, pool)
	if err != nil {
		return Forecast{}, err
	}
	if q.Schedule != "" {
		schedule, err := scheduler.Find(schedules, q.Schedule)
		if err != nil {
			return Forecast{}, err
		}
		schedules = []*scheduler.Schedule{schedule}
	}
	forecast := Forecast{Time: now.UTC()}
	err = postgres.SnapshotTx.InTx(ctx, pool, func(tx pgx.Tx) error {
		for _, schedule := range schedules {
			window, err := nextWindow(ctx, tx, schedule, schedule.Next(now), q.Payers)
			if err != nil {
				return fmt.Errorf("add up the next window of schedule %s: %w", schedule.Definition().Name, err)
			}
			forecast.Windows = append(forecast.Windows, window)
		}
		return nil
	})
	return forecast, err
}

func nextWindow(
	ctx context.Context, tx pgx.Tx, schedule *scheduler.Schedule, cutoff time.Time, payers []string,
) (w NextWindow, err error) {
	w = NextWindow{Schedule: schedule.Definition().Name, Cutoff: cutoff, format: schedule.Definition().Format}
	if !cutoff.IsZero() {
		w.PaymentDate = schedule.PaymentDate(cutoff)
	}
	if w.Payers, err = nextLanes(ctx, tx, w, payers); err != nil {
		return w, err
	}
	participants, err := store.ListParticipants(ctx, tx)
	if err != nil {
		return w, err
	}
	directory := map[string]settlement.Party{}
	for _, participant := range participants {
		directory[participant.Code] = participant.Party
	}
	_, closeChecksOrders := rail.SchemeOf(w.format)
	for i := range w.Payers {
		lane := &w.Payers[i]
		lane.party = directory[lane.Payer]
		lane.Account = lane.party.Account
		if closeChecksOrders && lane.Pays.Orders > 0 {
			if err := lane.setAsideUnfit(ctx, tx, w); err != nil {
				return w, err
			}
		}
	}
	w.Totals, err = sumOfLanes(ctx, tx, w.Payers)
	return w, err
}

// selectNextParts gives a row for each part of each lane that has an order. The parts of a lane come together.
var selectNextParts = `
	with part (payer, currency, name, after_at, after_seq, digits, orders, minor) as (
		select l.payer, l.currency, case when due then l.fate else 'later' end, l.after_at, l.after_seq,
		       digits, orders, minor
		from (
			select *, case
				when ` + store.LaneFrozen + ` then 'frozen'
				when ` + store.LanePaused("@cutoff") + ` then 'paused'
				else 'pays' end as fate
			from settlement.open_lanes() l
			where l.schedule = @schedule and (@all_payers or l.payer = any (@payers))
			offset 0) l,
		lateral (
			select o.ready_at < @cutoff as due, digits, count(*) as orders, sum(amount_minor) as minor
			from settlement.order_records o
			where ` + pendingInLane + `
			group by due, digits) pending

		union all
		select payer, currency, name, null, null, digits, orders, minor
		from (
			select payer, currency, asked, digits, count(*) as orders, sum(amount_minor) as minor
			from settlement.order_records
			left join (
				select distinct payer, id, attempt, true as asked
				from ` + WaitingRequests + ` join settlement.approval_orders on request = r.number
			) covered using (payer, id, attempt)
			where ` + store.Held + ` and schedule = @schedule and (@all_payers or payer = any (@payers))
			group by payer, currency, asked, digits) held
		join (values ('held'), ('awaiting_approval')) part (name) on name = 'held' or asked)
	select payer, currency, name, min(after_at), coalesce(min(after_seq), 0),
	       sum(orders)::bigint, sum(settlement.major_units(minor, digits))::text
	from part
	group by payer, currency, name
	order by payer collate "C", currency`

func nextLanes(ctx context.Context, tx pgx.Tx, w NextWindow, payers []string) ([]NextLane, error) {
	rows, _ := tx.Query(ctx, selectNextParts,
		store.Args{"schedule": w.Schedule, "cutoff": w.Cutoff, "all_payers": len(payers) == 0, "payers": payers})
	lanes := []NextLane{}
	var payer, currency, part string
	var batched store.Position
	var sum OrderSum
	fields := []any{&payer, &currency, &part, &batched.ReadyAt, &batched.Seq, &sum.Orders, &sum.Total}
	_, err := pgx.ForEachRow(rows, fields, func() error {
		if last := len(lanes) - 1; last < 0 || lanes[last].Payer != payer || lanes[last].Currency != currency {
			lanes = append(lanes, NextLane{Payer: payer, Currency: currency, Pays: noOrders(currency)})
		}
		lane := &lanes[len(lanes)-1]
		// Only the parts of pending orders have a position.
		if batched.ReadyAt.Valid {
			lane.batched = batched
		}
		switch part {
		case "pays":
			lane.Pays = sum
		case "held":
			lane.Held = sum
		case "awaiting_approval":
			lane.AwaitingApproval = sum
		case "paused":
			lane.Paused = sum
		case "frozen":
			lane.Frozen = sum
		case "later":
			lane.Later = sum
		}
		return nil
	})
	return lanes, err
}

func noOrders(currency string) OrderSum {
	return OrderSum{Total: tally.Decimal(new(big.Int), currency)}
}

// setAsideUnfit moves from Pays to Unfit what the close would not batch: each order that the format can't carry, or
// all of them if the fault is the payer's.
func (l *NextLane) setAsideUnfit(ctx context.Context, tx pgx.Tx, w NextWindow) error {
	lane := store.Lane{Payer: l.Payer, Schedule: w.Schedule, Currency: l.Currency}
	page := store.LanePage{Lane: lane, After: l.batched, Cutoff: w.Cutoff, Limit: math.MaxInt32}
	var fit, unfit tally.Totals
	payerAtFault := false
	_, err := store.EachLine(ctx, tx, page, func(line *settlement.Line, _ *store.Position) {
		refusal := l.whyUnfit(w, line)
		if refusal == nil {
			fit.Add(1, line.Amount)
			return
		}
		unfit.Add(1, line.Amount)
		payerAtFault = payerAtFault || refusal.Field == "payer"
	})
	switch {
	case err != nil || unfit.Orders() == 0:
	case payerAtFault || fit.Orders() == 0:
		l.Unfit = l.Pays
		l.Pays = noOrders(l.Currency)
	default:
		l.Unfit = OrderSum{Orders: unfit.Orders(), Total: unfit.List()[0].Total}
		l.Pays = OrderSum{Orders: fit.Orders(), Total: fit.List()[0].Total}
	}
	return err
}

// whyUnfit gives nil for an order that the window's format can carry.
func (l *NextLane) whyUnfit(w NextWindow, line *settlement.Line) *settlement.FieldError {
	refusal, _ := errors.AsType[*settlement.FieldError](rail.CheckOrder(w.format, line.Order(l.Payer), &l.party))
	return refusal
}

// sumOfLanes adds up what the lanes pay. PostgreSQL does it, as the totals are its decimals, of any size.
func sumOfLanes(ctx context.Context, tx pgx.Tx, lanes []NextLane) ([]tally.Total, error) {
	var currencies, totals []string
	var orders []int64
	for _, lane := range lanes {
		currencies = append(currencies, lane.Currency)
		orders = append(orders, lane.Pays.Orders)
		totals = append(totals, lane.Pays.Total)
	}
	rows, _ := tx.Query(ctx, `
		select currency, sum(orders)::bigint, sum(total::numeric)::text
		from unnest(@currencies::text[], @orders::bigint[], @totals::text[]) lane (currency, orders, total)
		where orders > 0
		group by currency
		order by currency`,
		store.Args{"currencies": currencies, "orders": orders, "totals": totals})
	return pgx.CollectRows(rows, pgx.RowToStructByPos[tally.Total])
}
