package proof

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// detail says whether a day that is added up gets its net positions, which take as long as all the rest.
type detail bool

const (
	withPositions    detail = true
	withoutPositions detail = false
)

// addUp fills in the report's lines, figures and closing parts.
func (r *Report) addUp(
	ctx context.Context, pool *pgxpool.Pool, tx pgx.Tx, now time.Time, positions detail,
) (err error) {
	if err := r.addUpLines(ctx, pool, tx, now); err != nil {
		return err
	}
	if positions {
		r.Positions, err = positionsBetween(ctx, tx, r.From, r.Until)
	}
	return err
}

// addUpLines reads the book as tx sees it. The flows take about as long as closing, so it reads them meanwhile.
func (r *Report) addUpLines(ctx context.Context, pool *pgxpool.Pool, tx pgx.Tx, now time.Time) error {
	var flows []tally
	readClosing := func(ctx context.Context, tx pgx.Tx) (err error) {
		r.Closing, err = openOrders(ctx, tx, r.Until, r.agedAt(now))
		return err
	}
	readFlows := func(ctx context.Context, tx pgx.Tx) (err error) {
		flows, err = flowsBetween(ctx, tx, r.From, r.Until)
		return err
	}
	if err := sideBySide(ctx, pool, tx, readClosing, readFlows); err != nil {
		return err
	}
	closing := talliesOfOpen(Closing, r.Closing)

	// A day that is under way opens where the stored day before it closed, as long as the rest then adds up to the cent
	// and to the order. That spares a look at the history of every order that was open overnight. A day that is over
	// takes no such short cut, so nothing is stored on the strength of it.
	if now.Before(r.Until) {
		before, err := storedEndingAt(ctx, tx, r)
		if err != nil {
			return err
		}
		if before != nil {
			r.setLines(talliesOf(talliesOfOpen(Opening, before.Closing), flows, closing))
			if !slices.ContainsFunc(r.Figures, func(f ReportFigures) bool { return !f.Difference().IsZero() }) {
				return nil
			}
		}
	}

	opening, err := openOrders(ctx, tx, r.From, r.From)
	if err != nil {
		return err
	}
	r.setLines(talliesOf(talliesOfOpen(Opening, opening), flows, closing))
	return nil
}

// agedAt gives the moment at which open orders have their ages: the end of the day, or now if it is not over.
func (r *Report) agedAt(now time.Time) time.Time {
	if now.After(r.Until) {
		return r.Until
	}
	return now
}

func (r *Report) setLines(counted tallies) {
	r.Lines = counted.lines()
	r.Balanced = !slices.ContainsFunc(r.Lines, func(l ReportLine) bool { return !l.Balanced })
	r.setFigures(counted)
}

// addMissingFigures finds in the book the figures of a report that was stored without them.
func (r *Report) addMissingFigures(ctx context.Context, tx pgx.Tx) error {
	if r.Figures != nil {
		return nil
	}
	opening, err := openOrders(ctx, tx, r.From, r.From)
	if err != nil {
		return err
	}
	flows, err := flowsBetween(ctx, tx, r.From, r.Until)
	if err != nil {
		return err
	}
	r.setFigures(talliesOf(talliesOfOpen(Opening, opening), flows, talliesOfOpen(Closing, r.Closing)))
	return nil
}
