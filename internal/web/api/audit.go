package api

import (
	"context"
	"io"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"example.com/settlebatch/internal/infra/fair"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/export"
	"example.com/settlebatch/internal/report/lookup"
)

func (s *server) addAuditRoutes() {
	slots := fair.New(downloadSlots)
	addRoute(s, route{
		id:      "list-audit",
		pattern: "GET /v1/audit",
		summary: "Who did what, when and why: a page as JSON, or every entry as CSV or XLSX",
	}, func(ctx context.Context, caller ops.Caller, in *auditQuery) (sender, error) {
		if in.Format == "json" {
			return s.listAudit(ctx, caller, in)
		}
		return s.exportAudit(ctx, caller, in, slots)
	})
	page := s.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[lookup.AuditPage](), true, "")
	s.documentDownload("/v1/audit").Content[jsonType] = &huma.MediaType{Schema: page}
}

type auditQuery struct {
	Person  string `query:"person" doc:"A name, an address or a key. It stands for all of their keys and sign-ins."`
	Action  string `query:"action" doc:"Such as order.release, order or release."`
	Kind    string `query:"kind" doc:"A kind of action, such as approvals, breaks or settings."`
	Payer   string `query:"payer" doc:"Only what concerns this payer."`
	Subject string `query:"subject" doc:"Such as order:A/E1, order, A-1 or a run's id."`
	PeriodQuery
	Paging
	Format string `query:"format" enum:"json,csv,xlsx" default:"json" doc:"A file has every entry, whatever the limit."`
	slowAnswer
}

func (q *auditQuery) filter() lookup.AuditFilter {
	return lookup.AuditFilter{
		Person: q.Person, Action: q.Action, Kind: q.Kind, Payer: q.Payer, Subject: q.Subject, Period: q.period(),
	}
}

func (s *server) listAudit(ctx context.Context, caller ops.Caller, in *auditQuery) (sender, error) {
	query := lookup.AuditQuery{AuditFilter: in.filter(), Cursor: in.Cursor, Limit: in.Limit}
	page, err := s.ops.Audit(ctx, caller, query)
	if err != nil {
		return nil, err
	}
	return func(answer huma.Context) {
		_, w := humago.Unwrap(answer)
		writeJSON(w, http.StatusOK, page)
	}, nil
}

func (s *server) exportAudit(
	ctx context.Context, caller ops.Caller, in *auditQuery, slots *fair.Slots,
) (sender, error) {
	if in.Cursor != "" {
		const why = "is for pages, and a file has every entry; narrow it with from and to"
		return nil, &ops.FieldError{Kind: ops.Invalid, Field: "cursor", Reason: why}
	}
	format := export.Format(in.Format)
	file, err := prepareDownload(ctx, slots, caller, format, func(w io.Writer) error {
		_, err := s.ops.ExportAudit(ctx, caller, in.filter(), format, w)
		return err
	})
	if err != nil {
		return nil, err
	}
	return func(answer huma.Context) { file.send(answer, "audit") }, nil
}
