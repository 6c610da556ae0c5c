package console

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/auditwords"
	"example.com/settlebatch/internal/report/lookup"
)

var sessionRoutes = []route{
	{"GET /sessions", keys.Administer, visit.sessions},
	{"POST /sessions/end", keys.Administer, visit.endSessionsOfPerson},
	{"POST /sessions/{id}/end", keys.Administer, visit.endSession},
}

type sessionsPage struct {
	ops.SessionPage
	// Person is whom the list is narrowed to. IsRefused is true if that was not understood.
	Person    string
	IsRefused bool
}

// Name gives who has a session, as the audit record's sentences do.
func (sessionsPage) Name(session keys.ConsoleSession) string { return auditwords.Name(session.Name) }

func (v visit) sessions() error {
	data := sessionsPage{Person: strings.TrimSpace(v.FormValue("person"))}
	paging := v.paging()
	if data.Person != "" {
		paging.Limit = lookup.MaxLimit // The form that ends them all must show them all.
	}
	var err error
	if data.SessionPage, err = v.ops.Sessions(v.Context(), v.caller, data.Person, paging); err == nil {
		return v.show("sessions.html", "Sessions", data)
	}
	data.IsRefused = true
	return v.showAgain(err, func(v visit) error { return v.show("sessions.html", "Sessions", data) })
}

// sessionsAgain answers a form with the list, whose links must not lead to the form's address.
func (v visit) sessionsAgain() error {
	form := url.Values{"person": {v.FormValue("person")}}
	v.Request = v.Clone(v.Context())
	v.URL.Path, v.Form = "/sessions", form
	return v.sessions()
}

func (v visit) endSession() error {
	id, err := strconv.ParseInt(v.PathValue("id"), 10, 64)
	if err != nil {
		return refuse(http.StatusNotFound, "A session's id is a number.")
	}
	// An id is never given twice, so it is all the version that a session needs.
	ended, err := v.ops.EndSession(v.Context(), v.caller, id, v.PostFormValue("reason"))
	return v.answerEnding(ended.Ended, err)
}

func (v visit) endSessionsOfPerson() error {
	ctx := v.Context()
	if v.sendsForm() {
		version, err := v.seenVersion()
		if err != nil {
			return err
		}
		ctx = ops.IfUnchanged(ctx, version)
	}
	ended, err := v.ops.EndSessionsOf(ctx, v.caller, v.PostFormValue("person"), v.PostFormValue("reason"))
	return v.answerEnding(ended.Ended, err)
}

const staleSessions = "Nothing was done: that name doesn’t fit the same people as when you opened the page. " +
	"Here are the sessions as they stand. Check them, and decide again."

func (v visit) answerEnding(ended []keys.ConsoleSession, err error) error {
	switch {
	case errors.Is(err, ops.ErrChangedSinceSeen):
		return v.withNotice(http.StatusConflict, staleSessions).sessionsAgain()
	case ops.KindOf(err) == ops.NotFound:
		return v.withNotice(http.StatusNotFound, "Nothing was done. "+sentence(err.Error())).sessionsAgain()
	case err != nil:
		return v.showAgain(err, visit.sessionsAgain)
	}
	var names []string
	for _, session := range ended {
		if session.ID == v.caller.SessionID() {
			return v.signOut()
		}
		names = append(names, auditwords.Name(session.Name))
	}
	slices.Sort(names)
	what := "the session"
	if len(ended) > 1 {
		what = fmt.Sprint(len(ended), " sessions")
	}
	whose := strings.Join(slices.Compact(names), ", ")
	return v.done("/sessions", fmt.Sprintf("Ended %s of %s. They can sign in again.", what, whose))
}
