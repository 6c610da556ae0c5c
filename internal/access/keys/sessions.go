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

// SessionLength is how long a sign-in to the console lasts.
const SessionLength = 12 * time.Hour

// Session is somebody who is signed in.
type Session struct {
	// Name is who they are in the audit record.
	Name string
	Role Role
	// KeyName is the key that they signed in with, or nil.
	KeyName *string
	// Link allows the secret to be given in a URL.
	Link bool
	// Person is empty in a link's session, and in one that the first release made through an identity provider.
	Person string
}

// Session is that of somebody who has shown the key.
func (k Key) Session() Session {
	return Session{Name: k.Actor(), Role: k.Role, KeyName: &k.Name, Person: k.Actor()}
}

// SignIn stores the session and returns its secret. It also clears away the sessions that have expired.
func SignIn(ctx context.Context, db postgres.DB, s Session) (string, error) {
	secret := rand.Text()
	_, err := db.Exec(ctx, `
		with expired as (delete from settlement.sessions where expires_at < now())
		insert into settlement.sessions (sha256, name, role, key_name, link, person, expires_at)
		values (@sha256, @name, @role, @key_name, @link, nullif(@person, ''), now() + @length::interval)`,
		store.Args{
			"sha256":   digest(secret),
			"name":     s.Name,
			"role":     s.Role,
			"key_name": s.KeyName,
			"link":     s.Link,
			"person":   s.Person,
			"length":   SessionLength,
		})
	if err != nil {
		return "", fmt.Errorf("store the session: %w", err)
	}
	return secret, nil
}

// FindSession returns the live session that has the secret, or ErrUnknown. A session ends with its key.
func FindSession(ctx context.Context, db postgres.DB, secret string) (Session, error) {
	rows, _ := db.Query(ctx, `
		select name, role, key_name, link, coalesce(person, 'key:' || key_name, '')
		from settlement.sessions s
		where sha256 = @sha256
		  and s.expires_at > now()
		  -- One that began while the clock was ahead would last too long.
		  and s.expires_at <= now() + @longest::interval
		  and (key_name is null
		       or exists (select from settlement.api_keys where name = s.key_name and `+keyIsLive+`))`,
		store.Args{"sha256": digest(secret), "longest": SessionLength + store.ClockTolerance})
	session, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Session])
	if errors.Is(err, pgx.ErrNoRows) {
		return Session{}, ErrUnknown
	}
	return session, err
}

// SignOut ends a session.
func SignOut(ctx context.Context, db postgres.DB, secret string) error {
	_, err := db.Exec(ctx, "delete from settlement.sessions where sha256 = @sha256",
		store.Args{"sha256": digest(secret)})
	return err
}
