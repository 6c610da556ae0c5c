package api

import (
	"context"

	"example.com/settlebatch/internal/ops"
)

func (s *server) addSessionRoutes() {
	addRoute(s, route{
		id:      "list-sessions",
		pattern: "GET /v1/sessions",
		summary: "List who is signed in to the console, the newest first",
	}, s.listSessions)
	addRoute(s, route{
		id:      "end-session",
		pattern: "POST /v1/sessions/{id}/end",
		summary: "End one session of the console",
	}, s.endSession)
	addRoute(s, route{
		id:      "end-sessions",
		pattern: "POST /v1/sessions/end",
		summary: "End all of a person's sessions",
	}, s.endSessionsOfPerson)
}

type sessionFilter struct {
	Person string `query:"person" maxLength:"1000" doc:"A name, an address or a key."`
	Paging
}

func (s *server) listSessions(ctx context.Context, caller ops.Caller, in *sessionFilter) (ops.SessionPage, error) {
	return s.ops.Sessions(ctx, caller, in.Person, ops.Paging(in.Paging))
}

type endSessionRequest struct {
	ID   int64 `path:"id"`
	Body Explanation
}

func (s *server) endSession(ctx context.Context, caller ops.Caller, in *endSessionRequest) (ops.EndedSessions, error) {
	return s.ops.EndSession(ctx, caller, in.ID, string(in.Body.Reason))
}

type endSessionsRequest struct {
	Body struct {
		Explanation
		Person string `json:"person" minLength:"1" maxLength:"1000" doc:"A name, an address or a key."`
	}
}

func (s *server) endSessionsOfPerson(
	ctx context.Context, caller ops.Caller, in *endSessionsRequest,
) (ops.EndedSessions, error) {
	return s.ops.EndSessionsOf(ctx, caller, in.Body.Person, string(in.Body.Reason))
}
