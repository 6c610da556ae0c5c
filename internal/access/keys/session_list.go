package keys

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// ConsoleSession is what an admin sees of a session. Nothing in it signs anyone in.
type ConsoleSession struct {
	ID     int64  `json:"id"`
	Name   string `json:"name" doc:"Who they are in the audit record."`
	Person string `json:"person,omitempty" doc:"Their issuer and subject, or their key."`
	Role   Role   `json:"role"`
	// Through is how they signed in.
	Through    string    `json:"through" enum:"provider,key,link"`
	StartedAt  time.Time `json:"started_at"`
	LastSeenAt time.Time `json:"last_seen_at" doc:"To within a minute."`
	ExpiresAt  time.Time `json:"expires_at" doc:"When it ends, unless it is used again."`
}

// SessionFilter chooses live sessions. Each field that is set narrows the choice, and the zero value chooses all.
type SessionFilter struct {
	ID int64
	// Of are keys and sign-ins. Nil is everyone, but an empty list is nobody.
	Of []Match
	// Issuer goes with ProviderSession, which is unique only for its issuer.
	Issuer, ProviderSession string
	// StartedBy leaves out the sessions that began later.
	StartedBy *time.Time
}

const (
	consoleSessionColumns = `
		s.id, s.name, ` + sessionPerson + `, s.role,
		case when s.key_name is not null then 'key' when s.name like 'oidc:%' then 'provider' else 'link' end,
		s.started_at, s.last_seen_at, s.expires_at`
	sessionIsChosen = sessionIsLive + `
		and (@id::bigint = 0 or s.id = @id)
		-- The first release stores only the name.
		and (@everyone or s.person = any (@people) or (s.person is null and s.name = any (@names)))
		and (@provider_session::text = ''
		     or (s.provider_session = @provider_session and starts_with(s.person, @of_issuer)))
		and (@started_by::timestamptz is null or s.started_at <= @started_by)`
)

// args are those of sessionIsChosen.
func (f SessionFilter) args() store.Args {
	people, names := []string{}, []string{}
	for _, match := range f.Of {
		people = append(people, match.Person)
		names = append(names, match.Name)
	}
	return withSessionLimits(store.Args{
		"id":               f.ID,
		"everyone":         f.Of == nil,
		"people":           people,
		"names":            names,
		"provider_session": f.ProviderSession,
		"of_issuer":        Identity{Issuer: f.Issuer}.Person(),
		"started_by":       f.StartedBy,
	})
}

// Sessions gives up to limit sessions, the newest first. Unless before is 0, their ids are lower than it.
func Sessions(ctx context.Context, db postgres.DB, f SessionFilter, before int64, limit int) ([]ConsoleSession, error) {
	args := f.args()
	args["before"] = before
	args["limit"] = limit
	rows, _ := db.Query(ctx, `
		select `+consoleSessionColumns+`
		from settlement.sessions s
		where `+sessionIsChosen+` and (@before::bigint = 0 or s.id < @before)
		order by s.id desc
		limit @limit`, args)
	sessions, err := pgx.CollectRows(rows, scanConsoleSession)
	if err != nil {
		return nil, fmt.Errorf("list the sessions: %w", err)
	}
	return sessions, nil
}

// EndSessions ends sessions and returns them, the newest first. Every request looks its session up in the book, so the
// next one is refused on every replica.
func EndSessions(ctx context.Context, db postgres.DB, f SessionFilter) ([]ConsoleSession, error) {
	rows, _ := db.Query(ctx, `
		with ended as (
			delete from settlement.sessions s
			where `+sessionIsChosen+`
			returning `+consoleSessionColumns+`)
		select * from ended order by id desc`, f.args())
	sessions, err := pgx.CollectRows(rows, scanConsoleSession)
	if err != nil {
		return nil, fmt.Errorf("end the sessions: %w", err)
	}
	return sessions, nil
}

func scanConsoleSession(row pgx.CollectableRow) (ConsoleSession, error) {
	s, err := pgx.RowToStructByPos[ConsoleSession](row)
	s.StartedAt = s.StartedAt.UTC()
	s.LastSeenAt = s.LastSeenAt.UTC()
	s.ExpiresAt = s.ExpiresAt.UTC()
	return s, err
}

// CountSessionsOfKey counts the live sessions that began with a key.
func CountSessionsOfKey(ctx context.Context, db postgres.DB, name string) (sessions int64, err error) {
	err = db.QueryRow(ctx, "select count(*) from settlement.sessions s where s.key_name = @name and "+sessionIsLive,
		withSessionLimits(store.Args{"name": name})).Scan(&sessions)
	if err != nil {
		return 0, fmt.Errorf("count the key's sessions: %w", err)
	}
	return sessions, nil
}
