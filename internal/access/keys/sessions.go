package keys

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// Both limits are kept in expires_at, which moves on while the session is used, and an ended session's row is deleted.
// So the first release, which knows only that column, lets nobody in whom we would not.
const (
	// SessionLength is the longest that a sign-in to the console lasts.
	SessionLength = 12 * time.Hour
	// IdleLimit ends a session that is not used.
	IdleLimit = time.Hour
	// noteUseEvery spares most pages a write.
	noteUseEvery = time.Minute
)

// Session is somebody who is signed in.
type Session struct {
	// ID is given by the book. It is no secret.
	ID int64
	// Name is who they are in the audit record.
	Name string
	Role Role
	// KeyName is the key that they signed in with, or nil.
	KeyName *string
	// Link allows the secret to be given in a URL. A link has no idle limit.
	Link bool
	// Person is empty in a link's session, and in one that the first release made through an identity provider.
	Person string
	// ProviderSession is the id of their session at the identity provider, if it gave one.
	ProviderSession string
}

// Session is that of somebody who has shown the key.
func (k Key) Session() Session {
	return Session{Name: k.Actor(), Role: k.Role, KeyName: &k.Name, Person: k.Actor()}
}

const (
	// sessionPerson is the person of the session s. The first release doesn't store it.
	sessionPerson = "coalesce(s.person, 'key:' || s.key_name, '')"
	// sessionIsLive is the condition for a session s that may be used. See withSessionLimits.
	sessionIsLive = `
		s.expires_at > now()
		-- One that began while the clock was ahead would last too long.
		and s.expires_at <= now() + @longest::interval
		and s.started_at + @length::interval > now()
		and (s.key_name is null
		     or exists (select from settlement.api_keys where name = s.key_name and ` + keyIsLive + `))`
)

// withSessionLimits adds the arguments that sessionIsLive needs.
func withSessionLimits(args store.Args) store.Args {
	args["length"] = SessionLength
	args["longest"] = SessionLength + store.ClockTolerance
	return args
}

// SignIn stores the session and returns its secret. It also clears away the sessions that have expired.
func SignIn(ctx context.Context, db postgres.DB, s Session) (string, error) {
	secret := rand.Text()
	life := IdleLimit
	if s.Link {
		life = SessionLength
	}
	_, err := db.Exec(ctx, `
		with expired as (delete from settlement.sessions where expires_at < now())
		insert into settlement.sessions
			(sha256, name, role, key_name, link, person, provider_session, started_at, last_seen_at, expires_at)
		values (@sha256, @name, @role, @key_name, @link, nullif(@person, ''), nullif(@provider_session, ''),
		        now(), now(), now() + @life::interval)`,
		store.Args{
			"sha256":           digest(secret),
			"name":             s.Name,
			"role":             s.Role,
			"key_name":         s.KeyName,
			"link":             s.Link,
			"person":           s.Person,
			"provider_session": s.ProviderSession,
			"life":             life,
		})
	if err != nil {
		return "", fmt.Errorf("store the session: %w", err)
	}
	return secret, nil
}

// FindSession returns the live session that has the secret, or ErrUnknown. A session ends with its key.
func FindSession(ctx context.Context, db postgres.DB, secret string) (Session, error) {
	rows, _ := db.Query(ctx, `
		select id, name, role, key_name, link, `+sessionPerson+`, coalesce(provider_session, '')
		from settlement.sessions s
		where sha256 = @sha256 and `+sessionIsLive,
		withSessionLimits(store.Args{"sha256": digest(secret)}))
	session, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Session])
	if errors.Is(err, pgx.ErrNoRows) {
		return Session{}, ErrUnknown
	}
	return session, err
}

// NoteUse starts a live session's idle time again. db must not be a transaction: the commit doesn't wait for a standby,
// so that people can still look at the console while that is down. If it is lost, the session only ends sooner.
func NoteUse(ctx context.Context, db postgres.DB, id int64) error {
	_, err := db.Exec(ctx, `
		update settlement.sessions
		set last_seen_at = now(), expires_at = least(now() + @idle::interval, started_at + @length::interval)
		where id = @id and not link and last_seen_at <= now() - @every::interval
		returning set_config('synchronous_commit', 'off', true)`,
		store.Args{"id": id, "idle": IdleLimit, "length": SessionLength, "every": noteUseEvery})
	if err != nil {
		return fmt.Errorf("note the session's use: %w", err)
	}
	return nil
}
