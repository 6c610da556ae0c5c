package ops

import (
	"context"
	"errors"
	"fmt"
	"io"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/report/export"
	"example.com/settlebatch/internal/report/lookup"
)

// After an error an export may have written part of its file, so give it a writer from package wholefile.

// ExportOrders writes every order that has a part in the proof of a range. It covers the query's payers, or with none
// all of the caller's.
func (s *Service) ExportOrders(
	ctx context.Context, caller Caller, query export.OrderQuery, w io.Writer,
) (summary export.OrderSummary, err error) {
	if query.Payers, err = s.knownPayersToInspect(ctx, caller, query.Payers); err != nil {
		return summary, err
	}
	if err := checkExportFormat(query.Format); err != nil {
		return summary, err
	}
	summary, err = export.Orders(ctx, s.pool, query, w)
	if errors.Is(err, export.ErrDiffers) {
		const advice = "Run `settlebatch verify`, and look for a gap in the report of these days. " +
			"To get the file all the same, pass --allow-differences, or over HTTP allow_differences=true"
		return summary, withKind(Refused, fmt.Errorf("%w. %s", err, advice))
	}
	return summary, refuseWrongClock(err)
}

// ExportAudit writes every entry of the audit record that the filter chooses, and counts them.
func (s *Service) ExportAudit(
	ctx context.Context, caller Caller, filter lookup.AuditFilter, format export.Format, w io.Writer,
) (entries int64, err error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return 0, err
	}
	if err := checkExportFormat(format); err != nil {
		return 0, err
	}
	return export.Audit(ctx, s.pool, filter, format, w)
}

func checkExportFormat(format export.Format) error {
	if format != export.CSV && format != export.XLSX {
		return invalid("format", "is neither csv nor xlsx")
	}
	return nil
}
