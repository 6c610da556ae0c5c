package ops

import (
	"context"
	"errors"
	"io"
	"strings"

	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/report/export"
	"example.com/settlebatch/internal/report/proof"
)

// Each of these covers the given payers, or with none all of the caller's.

// ProofFigures gives the proof of a day or a range without its net positions, which is much quicker for today's.
func (s *Service) ProofFigures(
	ctx context.Context, caller Caller, dates proof.Dates, payers ...string,
) (proof.Report, error) {
	codes, err := s.knownPayersToInspect(ctx, caller, payers)
	if err != nil {
		return proof.Report{}, err
	}
	report, err := proof.MakeWithoutPositions(ctx, s.pool, dates)
	return report.Of(codes), refuseWrongClock(err)
}

// ProofPositions gives what ProofFigures leaves out.
func (s *Service) ProofPositions(
	ctx context.Context, caller Caller, dates proof.Dates, payers ...string,
) (proof.Report, error) {
	codes, err := s.knownPayersToInspect(ctx, caller, payers)
	if err != nil {
		return proof.Report{}, err
	}
	report, err := proof.MakePositions(ctx, s.pool, dates)
	return report.Of(codes), refuseWrongClock(err)
}

// ProofTrend gives what came in and ended on each of the latest business dates.
func (s *Service) ProofTrend(ctx context.Context, caller Caller, payers ...string) ([]proof.TrendDay, error) {
	codes, err := s.knownPayersToInspect(ctx, caller, payers)
	if err != nil {
		return nil, err
	}
	return proof.Trend(ctx, s.pool, codes)
}

// FigureOrders is a page of the orders of one figure of a proof.
type FigureOrders struct {
	proof.Listing
	Entries []proof.Entry
	// Next is the cursor of the next page, and is empty on the last.
	Next string
}

// ListFigure gives a page of the orders that a figure of a proof is the sum of.
func (s *Service) ListFigure(
	ctx context.Context, caller Caller, query proof.FigureQuery, paging Paging,
) (FigureOrders, error) {
	query, err := s.checkFigureQuery(ctx, caller, query)
	if err != nil {
		return FigureOrders{}, err
	}
	list := cursor.For[proof.Place]("figure", query)
	start, err := startOfPage(list, paging)
	if err != nil {
		return FigureOrders{}, err
	}
	page, err := proof.ListFigure(ctx, s.pool, query, start, paging.Limit)
	if err != nil {
		return FigureOrders{}, refuseWrongClock(err)
	}
	orders := FigureOrders{Listing: page.Listing, Entries: page.Entries}
	if page.Next != nil {
		orders.Next = list.After(*page.Next)
	}
	return orders, nil
}

// ExportFigure writes all that ListFigure lists. After an error it may have written part of the file.
func (s *Service) ExportFigure(
	ctx context.Context, caller Caller, query proof.FigureQuery, format export.Format, w io.Writer,
) (proof.Listing, error) {
	query, err := s.checkFigureQuery(ctx, caller, query)
	if err != nil {
		return proof.Listing{}, err
	}
	if err := checkExportFormat(format); err != nil {
		return proof.Listing{}, err
	}
	listing, err := export.Figure(ctx, s.pool, query, format, w)
	if errors.Is(err, export.ErrDiffers) || errors.Is(err, export.ErrTooMany) {
		return listing, withKind(Refused, err)
	}
	return listing, refuseWrongClock(err)
}

// checkFigureQuery doesn't ask that the currency be a current one, since the book may have orders in an old one.
func (s *Service) checkFigureQuery(
	ctx context.Context, caller Caller, query proof.FigureQuery,
) (_ proof.FigureQuery, err error) {
	if query.Payers, err = s.knownPayersToInspect(ctx, caller, query.Payers); err != nil {
		return query, err
	}
	query.Currency = strings.ToUpper(strings.TrimSpace(query.Currency))
	if len(query.Currency) != len("EUR") || strings.Trim(query.Currency, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
		return query, invalid("currency", "must be a code such as EUR")
	}
	return query, nil
}
