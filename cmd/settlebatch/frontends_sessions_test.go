package main

import (
	"slices"

	"example.com/settlebatch/internal/ops"
)

// Eva has the sessions 101 and 102, and Ivo has 103.
const (
	insertSessions = `
		insert into settlement.sessions (id, sha256, name, role, link, expires_at) overriding system value
		values (101, 'a', 'oidc:eva@example.com', 'operator', false, now() + interval '1 h'),
		       (102, 'b', 'oidc:eva@example.com', 'operator', false, now() + interval '1 h'),
		       (103, 'c', 'oidc:ivo@example.com', 'auditor', false, now() + interval '1 h')`
	selectSessions = `
		select format('live sessions: %s.', string_agg(id::text, ' ' order by id))
		from settlement.sessions where id > 100`
)

var sessionRows = []operationRow{
	{
		name:      "end a session",
		command:   "sessions end {id} --reason={reason}",
		api:       webCall{route: "POST /v1/sessions/{id}/end", body: `{"reason": "{reason}"}`},
		console:   webCall{route: "POST /sessions/{id}/end", body: "reason={reason}"},
		setup:     insertSessions,
		good:      rowInput{"id": "101", "reason": paddedReason},
		bad:       slices.Concat(badReasons, []badInput{{rowInput{"id": "0"}, ops.NotFound, "no session 0"}}),
		effect:    "live sessions: 102 103.",
		moreState: selectSessions,
		audit:     []string{"session.end session:101 {reason}"},
	},
	{
		name:    "end a person's sessions",
		command: "sessions end --person={person} --reason={reason}",
		api:     webCall{route: "POST /v1/sessions/end", body: `{"person": "{person}", "reason": "{reason}"}`},
		console: webCall{route: "POST /sessions/end", body: "person={person}&reason={reason}"},
		setup:   insertSessions,
		good:    rowInput{"person": " Eva@Example.com", "reason": paddedReason},
		bad: slices.Concat(badReasons, []badInput{
			{rowInput{"person": "eve@example.com"}, ops.NotFound, "check the spelling"},
			{rowInput{"person": " "}, ops.Invalid, "must be a name"},
		}),
		effect:    "live sessions: 103.",
		moreState: selectSessions,
		audit:     []string{"session.end session:101 {reason}", "session.end session:102 {reason}"},
	},
}
