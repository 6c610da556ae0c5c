package console

import (
	"net/http"
	"strconv"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
)

var sessionRoutes = []route{
	{"GET /sessions", keys.Administer, visit.sessions},
	{"POST /sessions/end", keys.Administer, visit.endSessionsOfPerson},
	{"POST /sessions/{id}/end", keys.Administer, visit.endSession},
}

func (v visit) sessions() error {
	found, err := v.ops.Sessions(v.Context(), v.caller, "", ops.Paging{Cursor: v.FormValue("cursor"), Limit: pageRows})
	if err != nil {
		return err
	}
	return v.show("sessions.html", "Sessions", found)
}

func (v visit) endSession() error {
	id, err := strconv.ParseInt(v.PathValue("id"), 10, 64)
	if err != nil {
		return refuse(http.StatusNotFound, "A session's id is a number.")
	}
	ended, err := v.ops.EndSession(v.Context(), v.caller, id, v.PostFormValue("reason"))
	if err != nil {
		return err
	}
	return v.showEnded(ended.Ended)
}

func (v visit) endSessionsOfPerson() error {
	ended, err := v.ops.EndSessionsOf(v.Context(), v.caller, v.PostFormValue("person"), v.PostFormValue("reason"))
	if err != nil {
		return err
	}
	return v.showEnded(ended.Ended)
}

func (v visit) showEnded(ended []keys.ConsoleSession) error {
	return v.show("sessions-ended.html", "Sessions ended", ended)
}
