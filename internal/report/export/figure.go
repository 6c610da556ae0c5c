package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/format/sheetwrite"
	"example.com/settlebatch/internal/report/proof"
	"example.com/settlebatch/settlement"
)

// MaxFigureOrders is the most that Figure writes, since a person in a browser waits for the file.
const MaxFigureOrders = 500_000

// ErrTooMany is wrapped by the error for a figure with more than MaxFigureOrders.
var ErrTooMany = errors.New("the figure has too many orders for one file")

type figureRow struct {
	proof.Entry
	currency string
	zone     *time.Location
}

var figureColumns = []column[figureRow]{
	{"payer", text, func(r figureRow) string { return r.Payer }},
	{"id", text, func(r figureRow) string { return r.ID }},
	{"attempt", number, func(r figureRow) string { return strconv.Itoa(r.Attempt) }},
	{"payee", text, func(r figureRow) string { return r.Payee }},
	{"reference", text, func(r figureRow) string { return r.Reference }},
	{"currency", text, func(r figureRow) string { return r.currency }},
	{"amount", number, func(r figureRow) string { return r.Part.Amount }},
	{"orders", number, func(r figureRow) string { return strconv.FormatInt(r.Part.Orders, 10) }},
	{"what", text, func(r figureRow) string { return r.What + string(r.Status) }},
	{"at", moment, func(r figureRow) string { return timeCell(&r.At, r.zone) }},
	{"note", text, func(r figureRow) string {
		if r.Pruned {
			return "pruned: its payee and reference are in its batch's archive"
		}
		return ""
	}},
}

// Figure writes the entries of one figure of the proof. Its columns amount and orders add up to that figure, or else
// the error wraps ErrDiffers.
func Figure(
	ctx context.Context, pool *pgxpool.Pool, q proof.FigureQuery, format Format, w io.Writer,
) (listing proof.Listing, err error) {
	row := figureRow{currency: q.Currency}
	begin := func(l proof.Listing) (err error) {
		if l.Proved.Orders > MaxFigureOrders {
			return fmt.Errorf("%w: it has %s, and the most is %s; choose fewer days, or one payer",
				ErrTooMany, render.Number(l.Proved.Orders), render.Number(MaxFigureOrders))
		}
		row.zone, err = time.LoadLocation(l.Heading.Timezone)
		return err
	}
	fill := func(table sheetwrite.Table) (_ []extraSheet, err error) {
		listing, err = proof.EachOfFigure(ctx, pool, q, begin, func(entry proof.Entry) error {
			row.Entry = entry
			return table.AddRow(cellsOf(figureColumns, row))
		})
		if err != nil || listing.AddsUp() {
			return nil, err
		}
		return nil, differsError([]string{fmt.Sprintf("%s is %s in the orders, and %s in the proof", q.Figure,
			settlement.FormatAmount(listing.Listed.Amount, q.Currency),
			settlement.FormatAmount(listing.Proved.Amount, q.Currency))})
	}
	err = write(w, format, string(q.Figure), headingsOf(figureColumns), fill)
	return listing, err
}
