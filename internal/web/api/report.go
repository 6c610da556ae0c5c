package api

import (
	"context"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/proof"
)

func (s *server) addReportRoutes() {
	addRoute(s, route{
		id:      "get-report",
		pattern: "GET /v1/report",
		summary: "The proof of a business date, or of a range of them",
	}, s.getReport)
}

// PeriodQuery is exported so that huma reads its fields where it is embedded.
type PeriodQuery struct {
	From  string `query:"from" example:"2026-12-01" doc:"The first date of a range."`
	To    string `query:"to" example:"2026-12-31" doc:"Its last date, which is included. Today's by default."`
	Month string `query:"month" doc:"A month such as 2026-12, in place of from and to."`
}

func (q PeriodQuery) period() lookup.Period { return lookup.Period(q) }

type reportQuery struct {
	Date string `query:"date" pattern:"^([0-9]{4}-[0-9]{2}-[0-9]{2})?$" doc:"Today's business date by default."`
	PeriodQuery
	Payers []string `query:"payer,explode" doc:"Only this payer. Repeat it for more."`
	slowAnswer
}

func (s *server) getReport(ctx context.Context, caller ops.Caller, in *reportQuery) (proof.Report, error) {
	switch {
	case in.period() == lookup.Period{}:
		return s.ops.Proof(ctx, caller, in.Date, in.Payers...)
	case in.Date != "":
		const why = "is for one day, so it can't go with from, to or month"
		return proof.Report{}, &ops.FieldError{Kind: ops.Invalid, Field: "date", Reason: why}
	}
	return s.ops.ProofOfRange(ctx, caller, in.period(), in.Payers...)
}
