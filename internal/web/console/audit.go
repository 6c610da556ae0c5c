package console

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/infra/wholefile"
	"example.com/settlebatch/internal/report/auditwords"
	"example.com/settlebatch/internal/report/export"
	"example.com/settlebatch/internal/report/lookup"
)

var auditRoutes = []route{
	{"GET /audit", keys.Inspect, visit.audit},
}

type auditPage struct {
	lookup.AuditPage
	Kinds []auditwords.Kind
	// IsFiltered is true if any filter is given, and IsRefused if the filters, or the download, were refused.
	IsFiltered, IsRefused bool
}

// Link gives the page of a thing that a sentence names, or "" for plain words.
func (auditPage) Link(thing auditwords.Thing) string {
	switch thing.Type {
	case auditwords.Order:
		return orderURL(thing.Payer, thing.ID)
	case auditwords.Batch:
		return "/batches/" + url.PathEscape(thing.ID)
	case auditwords.Run:
		return "/runs/" + url.PathEscape(thing.ID)
	case auditwords.Break:
		return "/breaks/" + url.PathEscape(thing.ID)
	case auditwords.Request:
		return "/approvals/" + url.PathEscape(thing.ID)
	case auditwords.Person:
		return link("/audit", "person", thing.ID)
	case auditwords.Subject:
		return link("/audit", "subject", thing.ID)
	default:
		return ""
	}
}

func (v visit) auditFilter() lookup.AuditFilter {
	return lookup.AuditFilter{
		Person:  v.FormValue("person"),
		Kind:    v.FormValue("kind"),
		Action:  v.FormValue("action"),
		Subject: v.FormValue("subject"),
		Payer:   v.FormValue("payer"),
		Period:  lookup.Period{From: v.FormValue("from"), To: v.FormValue("to")},
	}
}

// audit also answers the buttons that download, so that a file has the filters as they are typed.
func (v visit) audit() error {
	filter := v.auditFilter()
	data := auditPage{Kinds: auditwords.Kinds, IsFiltered: filter != lookup.AuditFilter{}}
	var err error
	if format := v.FormValue("download"); format != "" {
		if err = v.downloadAudit(filter, export.Format(format)); err == nil {
			return nil
		}
	} else {
		query := lookup.AuditQuery{AuditFilter: filter, Cursor: v.FormValue("cursor"), Limit: pageRows}
		query.Before = v.cursor("before")
		data.AuditPage, err = v.ops.Audit(v.Context(), v.caller, query)
	}
	if err == nil {
		return v.show("audit.html", "Audit record", data)
	}
	data.IsRefused = true
	return v.showAgain(err, func(v visit) error { return v.show("audit.html", "Audit record", data) })
}

func (v visit) downloadAudit(filter lookup.AuditFilter, format export.Format) error {
	file, err := wholefile.NewSpool(func(w io.Writer) error {
		_, err := v.ops.ExportAudit(v.Context(), v.caller, filter, format, w)
		return err
	})
	if err != nil && errors.Is(v.Context().Err(), context.DeadlineExceeded) {
		return refuse(http.StatusServiceUnavailable,
			"The file took too long to make. Go back and choose fewer days, or CSV, which is quicker.")
	}
	if err != nil {
		return err
	}
	return v.sendExport("audit", format, file)
}
