package console

import (
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/report/lookup"
)

var auditRoutes = []route{
	{"GET /audit", keys.Inspect, visit.audit},
}

type auditPage struct {
	Entries []lookup.AuditEntry
	// Subject is the filter that is in force, if there is one.
	Subject string
	// Next is the cursor of the next page, or 0 on the last.
	Next int64
}

func (v visit) audit() error {
	filter := lookup.AuditFilter{Subject: v.FormValue("subject")}
	query := lookup.AuditQuery{AuditFilter: filter, Before: v.cursor("before"), Limit: pageRows}
	found, err := v.ops.Audit(v.Context(), v.caller, query)
	if err != nil {
		return err
	}
	data := auditPage{Entries: found.Entries, Subject: query.Subject}
	if found.Next != "" {
		data.Next = found.Entries[len(found.Entries)-1].ID
	}
	return v.show("audit.html", "Audit record", data)
}
