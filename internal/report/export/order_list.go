package export

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/sheetwrite"
	"example.com/settlebatch/internal/report/lookup"
)

// MaxListedOrders is the most that a file of a list may have. The export of a range of days has no such limit.
const MaxListedOrders = 250_000

// ErrListTooLong means that a list has more than MaxListedOrders.
var ErrListTooLong = errors.New("the list is too long for a file")

// ListQuery says which list to export, and how.
type ListQuery struct {
	lookup.OrderFilter
	Format Format
	// Zone is that of the file's times.
	Zone *time.Location
}

// OrderList writes a row for each order of a list, as all of them stood at one moment.
func OrderList(ctx context.Context, pool *pgxpool.Pool, q ListQuery, w io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	columns := listColumns(q.Zone)
	return write(w, q.Format, "orders", headingsOf(columns), func(table sheetwrite.Table) ([]extraSheet, error) {
		rows := 0
		return nil, lookup.EachListedOrder(ctx, pool, q.OrderFilter, func(o lookup.Order) error {
			rows++
			if rows > MaxListedOrders {
				return ErrListTooLong
			}
			return table.AddRow(cellsOf(columns, o))
		})
	})
}

// listColumns are the file's columns. People's formulas depend on their places, so add any others at the end.
func listColumns(zone *time.Location) []column[lookup.Order] {
	type order = lookup.Order
	return []column[order]{
		{"payer", text, func(o order) string { return o.Payer }},
		{"id", text, func(o order) string { return o.ID }},
		{"attempt", number, func(o order) string { return strconv.Itoa(o.Attempt) }},
		{"payee", text, func(o order) string { return o.Payee }},
		{"payee_account", text, func(o order) string { return o.PayeeAccount }},
		{"payee_agent", text, func(o order) string { return o.PayeeAgent }},
		{"reference", text, func(o order) string { return o.Reference }},
		{"creditor_reference", text, func(o order) string { return o.CreditorReference }},
		{"currency", text, func(o order) string { return o.Currency }},
		{"amount", number, func(o order) string { return o.Amount }},
		{"status", text, func(o order) string { return string(o.Status) }},
		{"reason", text, func(o order) string { return cmp.Or(o.ReasonText, o.WhyStillHeld()) }},
		{"received_at", moment, func(o order) string { return timeCell(&o.ReceivedAt, zone) }},
		{"settle_on", date, func(o order) string { return o.SettleOn }},
		{"schedule", text, func(o order) string { return o.Schedule }},
		{"run", text, func(o order) string { return o.Run }},
		{"batch_id", text, func(o order) string { return o.BatchID }},
		{"decision", text, func(o order) string { return o.Ending }},
		{"replaced_by", text, func(o order) string { return o.ReplacedBy }},
		{"matched", text, func(o order) string { return o.Matched }},
	}
}
