package proof

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// Ages are those of a ClosingPart, from the youngest.
var Ages = []string{"under 1 day", "1 to 2 days", "3 to 7 days", "over 7 days"}

// ageThen is SQL for the place in Ages of the candidate "c".
const ageThen = `
	case
		when c.received_at > @one_day_before then 0
		when c.received_at > @three_days_before then 1
		when c.received_at > @eight_days_before then 2
		else 3
	end`

// openArgs chooses all the orders that were open at a time, and has their ages taken at another.
func openArgs(at, agedAt time.Time) store.Args {
	const day = 24 * time.Hour
	return store.Args{
		"at":                at,
		"payers":            []string(nil),
		"status":            "",
		"one_day_before":    agedAt.Add(-day),
		"three_days_before": agedAt.Add(-3 * day),
		"eight_days_before": agedAt.Add(-8 * day),
	}
}

// selectOpen adds up each range that was all open by itself, which is quicker than to pass its orders on.
// With @wanted_status or @payers, only the parts of that status and of those payers are whole.
const selectOpen = `
	with all_ranges as (` + selectRanges + `),
	ranges as (select * from all_ranges where not all_open),
	counted as materialized (
		select r.payer, r.currency, r.stage as status, part.*
		from all_ranges r,
		lateral (
			select digits, ` + ageThen + ` as age, count(*) as orders, sum(amount_minor) as minor
			from settlement.order_records c
			where ` + inRange + ` and c.received_at < @at
			group by digits, age) part
		where r.all_open and @wanted_status::text in ('', r.stage)

		union all
		select payer, currency, ` + statusThen + ` as status,
		       digits, ` + ageThen + ` as age, count(*), sum(amount_minor)
		from (` + selectCandidates + `) c
		where c.received_at < @at and (@payers::text[] is null or c.payer = any (@payers))
		group by payer, currency, status, digits, age)
	select payer, currency, status, age, sum(orders)::bigint, sum(settlement.major_units(minor, digits))::text
	from counted
	where status is not null
	group by payer, currency, status, age
	order by payer, currency, array_position('{HELD, PENDING, BATCHED, PUBLISHED, CONSUMED}', status), age`

// openOrders groups the orders that were open at a time by their status then, and by their age at agedAt.
func openOrders(ctx context.Context, tx pgx.Tx, at, agedAt time.Time) ([]ClosingPart, error) {
	return sumUpOpen(ctx, tx, openArgs(at, agedAt), "")
}

// sumUpOpen is openOrders for a caller that may have narrowed openArgs, or wants only one status.
func sumUpOpen(ctx context.Context, tx pgx.Tx, args store.Args, wanted settlement.Status) ([]ClosingPart, error) {
	args["wanted_status"] = string(wanted)
	rows, _ := tx.Query(ctx, selectOpen, planAfresh, args) // CollectRows reports the error.
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (part ClosingPart, err error) {
		var age int
		err = row.Scan(&part.Payer, &part.Currency, &part.Status, &age, &part.Orders, &part.Total)
		part.Age = Ages[age]
		return part, err
	})
}

// talliesOfOpen counts open orders in the figure Opening or Closing.
func talliesOfOpen(name Figure, parts []ClosingPart) []tally {
	open := make([]tally, len(parts))
	for i, part := range parts {
		open[i] = tally{lineKey{part.Payer, part.Currency}, name, ReportFigure{Orders: part.Orders, Amount: part.Total}}
	}
	return open
}

// ClosingOf adds up a currency's closing parts over the report's payers, by status and age.
func (r Report) ClosingOf(currency string) (parts []ClosingPart) {
	for _, status := range OpenStatuses {
		for _, age := range Ages {
			sum := ClosingPart{Currency: currency, Status: status, Age: age}
			for _, part := range r.Closing {
				if part.Currency == currency && part.Status == status && part.Age == age {
					sum.Orders += part.Orders
					sum.Total = string(decimal(sum.Total).plus(decimal(part.Total)))
				}
			}
			if sum.Orders > 0 {
				parts = append(parts, sum)
			}
		}
	}
	return parts
}
