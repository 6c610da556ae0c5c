package ops

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
)

// SessionCaller returns the caller that has a session's secret, and starts the session's idle time again. The error for
// any other text is of the kind UnknownKey.
func (s *Service) SessionCaller(ctx context.Context, secret string) (Caller, error) {
	session, err := keys.FindSession(ctx, s.pool, secret)
	if err != nil {
		return Caller{}, err
	}
	if err := keys.NoteUse(ctx, s.pool, session.ID); err != nil {
		return Caller{}, err
	}
	return callerOf(session), nil
}

// SessionItems gives what the console remembers for the session that has the secret.
func (s *Service) SessionItems(secret string) (keys.Items, error) {
	return keys.ItemsOf(s.pool, secret)
}

func callerOf(session keys.Session) Caller {
	return Caller{name: session.Name, person: session.Person, role: session.Role, sessionID: session.ID}
}

// SignInWithKey starts a session of the console for whoever has a key's secret, and returns the session's secret.
// The session ends with the key.
func (s *Service) SignInWithKey(ctx context.Context, keySecret string) (string, error) {
	// A session outlasts the time for which a key is trusted, so this asks the book afresh.
	key, err := keys.Find(ctx, s.pool, strings.TrimSpace(keySecret))
	if err != nil {
		return "", err
	}
	if !key.Role.May(keys.Inspect) || len(key.Payers) > 0 {
		return "", forbidden("the console shows every payer, so it takes the key of an operator, auditor or admin " +
			"that is not limited to some")
	}
	return s.signIn(ctx, key.Session())
}

// SignInWithProvider starts a session for a person whose token the console has verified, and returns the session's
// secret. groups are the values of the claim that gives their role.
func (s *Service) SignInWithProvider(ctx context.Context, who keys.Identity, groups []string) (string, error) {
	session := keys.Session{Name: who.Actor(), Person: who.Person(), ProviderSession: who.ProviderSession}
	isMember := func(group string) bool { return group != "" && slices.Contains(groups, group) }
	switch {
	case slices.ContainsFunc(s.file.OIDC.Admins, isMember):
		session.Role = keys.Admin
	case slices.ContainsFunc(s.file.OIDC.Operators, isMember):
		session.Role = keys.Operator
	case slices.ContainsFunc(s.file.OIDC.Auditors, isMember):
		session.Role = keys.Auditor
	default:
		return "", forbidden("you are in none of the groups that may use the console")
	}
	// This comes first, so that the session can never act while its person's keys count as someone else's.
	if err := keys.Remember(ctx, s.pool, who); err != nil {
		return "", err
	}
	return s.signIn(ctx, session)
}

// CreateSignInLink returns the token of a link that signs the caller in as an admin. Anyone may hold the link, so its
// session has no person, and can take no part in four eyes.
func (s *Service) CreateSignInLink(ctx context.Context, caller Caller) (string, error) {
	if err := caller.Check(keys.Manage); err != nil {
		return "", err
	}
	return s.signIn(ctx, keys.Session{Name: caller.withoutKey().name, Role: keys.Admin, Link: true})
}

// SignInWithLink starts a session for whoever has a link's token, and returns the session's secret.
func (s *Service) SignInWithLink(ctx context.Context, token string) (string, error) {
	session, err := keys.FindSession(ctx, s.pool, token)
	if err != nil {
		return "", err
	}
	if !session.Link {
		return "", keys.ErrUnknown
	}
	session.Link = false
	return s.signIn(ctx, session)
}

func (s *Service) signIn(ctx context.Context, session keys.Session) (string, error) {
	var secret string
	err := s.commit(ctx, callerOf(session), "", func(tx pgx.Tx, record *record) (err error) {
		secret, err = keys.SignIn(ctx, tx, session)
		record.audit("console.sign_in", "console", detail{"role": session.Role})
		return err
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// SignOut ends the session that has the secret, if one does.
func (s *Service) SignOut(ctx context.Context, secret string) error {
	session, err := keys.FindSession(ctx, s.pool, secret)
	if errors.Is(err, keys.ErrUnknown) {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = s.endSessions(ctx, callerOf(session), keys.SessionFilter{ID: session.ID}, "console.sign_out", "")
	return err
}

// SignOutByProvider ends the sessions of a logout token that the console has verified.
func (s *Service) SignOutByProvider(ctx context.Context, sessions keys.SessionFilter) error {
	const reason = "the person was signed out at the identity provider"
	_, err := s.endSessions(ctx, Caller{name: "identity provider"}, sessions, "session.end", reason)
	return err
}
