package ops

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/infra/postgres"
)

// maxPersonLength counts characters. It has room for an issuer and a subject.
const maxPersonLength = 1000

// SessionPage is one page of the live sessions, the newest first.
type SessionPage struct {
	Sessions []keys.ConsoleSession `json:"sessions"`
	Next     string                `json:"next,omitempty"`
}

// Version is for IfUnchanged, and stands for the people who have the sessions. It leaves out the sessions themselves,
// so that nobody can keep theirs from being ended by signing in again and again.
func (p SessionPage) Version() string {
	var names []string
	for _, session := range p.Sessions {
		names = append(names, session.Name)
	}
	slices.Sort(names)
	return versionOfTexts(slices.Compact(names)...)
}

// Sessions lists who is signed in to the console. Unless person is empty, it lists what EndSessionsOf would end.
func (s *Service) Sessions(ctx context.Context, caller Caller, person string, paging Paging) (SessionPage, error) {
	if err := caller.CheckForAll(keys.Administer); err != nil {
		return SessionPage{}, err
	}
	list := cursor.For[int64]("sessions", person)
	before, err := startOfPage(list, paging)
	if err != nil {
		return SessionPage{}, err
	}
	var filter keys.SessionFilter
	if person != "" {
		if filter, err = s.sessionsOf(ctx, person); err != nil {
			return SessionPage{}, err
		}
	}
	sessions, err := keys.Sessions(ctx, s.pool, filter, before, paging.Limit+1)
	if err != nil || len(sessions) <= paging.Limit {
		return SessionPage{Sessions: sessions}, err
	}
	sessions = sessions[:paging.Limit]
	return SessionPage{Sessions: sessions, Next: list.After(sessions[paging.Limit-1].ID)}, nil
}

// sessionsOf chooses the sessions of anyone who could be meant, whether they came with a key or through the provider.
// To end one too many costs a sign-in, where one too few would leave somebody in.
func (s *Service) sessionsOf(ctx context.Context, person string) (keys.SessionFilter, error) {
	person = strings.TrimSpace(person)
	if person == "" || !postgres.Storable(person) || utf8.RuneCountInString(person) > maxPersonLength {
		return keys.SessionFilter{}, invalid("person", "must be a name, an address or a key of up to 1,000 characters")
	}
	matches, err := keys.WhoeverIsMeant(ctx, s.pool, person)
	// The book may know no more than the session's name, as for a link or a sign-in on the first release.
	matches = append(matches,
		keys.Match{Name: person, Person: person},
		keys.Match{Name: "oidc:" + strings.ToLower(person)})
	return keys.SessionFilter{Of: matches}, err
}

// EndedSessions are those that a request has ended.
type EndedSessions struct {
	Ended []keys.ConsoleSession `json:"ended"`
}

// EndSession ends one session. It needs no second person, since it can only take access away.
func (s *Service) EndSession(ctx context.Context, caller Caller, id int64, reason string) (EndedSessions, error) {
	if err := caller.CheckForAll(keys.Administer); err != nil {
		return EndedSessions{}, err
	}
	reason, err := CheckReason(reason)
	if err != nil {
		return EndedSessions{}, err
	}
	notFound := withKind(NotFound, fmt.Errorf("there is no session %d, or it has ended already", id))
	if id < 1 {
		// A filter with no id would choose everyone.
		return EndedSessions{}, notFound
	}
	ended, err := s.endSessions(ctx, caller, keys.SessionFilter{ID: id}, "session.end", reason)
	if err == nil && len(ended.Ended) == 0 {
		return EndedSessions{}, notFound
	}
	return ended, err
}

// EndSessionsOf ends all of a person's sessions. If there is none it says so with an error, so that a misspelt name
// doesn't pass for a person who has been locked out.
func (s *Service) EndSessionsOf(ctx context.Context, caller Caller, person, reason string) (EndedSessions, error) {
	if err := caller.CheckForAll(keys.Administer); err != nil {
		return EndedSessions{}, err
	}
	reason, err := CheckReason(reason)
	if err != nil {
		return EndedSessions{}, err
	}
	filter, err := s.sessionsOf(ctx, person)
	if err != nil {
		return EndedSessions{}, err
	}
	ended, err := s.endSessions(ctx, caller, filter, "session.end", reason)
	if err == nil && len(ended.Ended) == 0 {
		const text = "nobody who could be %.80q is signed in; check the spelling against the list of sessions"
		return EndedSessions{}, withKind(NotFound, fmt.Errorf(text, person))
	}
	return ended, err
}

// endSessions gives each session an audit entry with that action.
func (s *Service) endSessions(
	ctx context.Context, caller Caller, filter keys.SessionFilter, action, reason string,
) (EndedSessions, error) {
	var ended []keys.ConsoleSession
	err := s.commit(ctx, caller, reason, func(tx pgx.Tx, record *record) (err error) {
		if ended, err = keys.EndSessions(ctx, tx, filter); err != nil {
			return err
		}
		for _, session := range ended {
			whose := detail{"name": session.Name, "person": session.Person, "role": session.Role}
			record.audit(action, fmt.Sprint("session:", session.ID), whose)
		}
		return checkUnchanged(ctx, SessionPage{Sessions: ended}.Version())
	})
	if err != nil {
		return EndedSessions{}, err
	}
	return EndedSessions{Ended: ended}, nil
}
