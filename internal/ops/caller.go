package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/ops/errcode"
	"example.com/settlebatch/settlement"
)

// Caller is who asks for an operation: a key, a session of the console, or the user at a shell. Only this package
// can make one, and the zero value may do nothing.
type Caller struct {
	name string
	// person is who stands behind the name. Compare two with keys.SamePerson. It is empty for a caller who could be
	// anyone: the user at a shell with no key, a sign-in link, or a sign-in that the first release made.
	person string
	role   keys.Role
	// payers is empty for a caller that may act for every payer.
	payers []string
	isKey  bool
	// mayCancelOwn is keys.Key's MayCancel.
	mayCancelOwn bool
	// sessionID is set only for a session of the console.
	sessionID int64
	// shell is set only for the user at a shell.
	shell *shell
}

type shell struct {
	// user is their name on the host, such as ana@desk.
	user      string
	keySecret func() (string, error)
}

// ShellUser is whoever runs the command. They have the database's address, so they may do anything.
//
// keySecret fetches the secret of their own key. That says who sent an import, who is named in the audit record, and
// who acts in a book that has the four-eyes rule. It may be nil.
func ShellUser(name string, keySecret func() (string, error)) Caller {
	if keySecret == nil {
		keySecret = func() (string, error) { return "", nil }
	}
	return Caller{name: name, shell: &shell{user: name, keySecret: keySecret}}
}

// Authenticate returns the caller that has a key's secret. The error for any other text is of the kind UnknownKey.
func (s *Service) Authenticate(ctx context.Context, secret string) (Caller, error) {
	key, err := s.keys.Check(ctx, secret)
	if err != nil {
		return Caller{}, err
	}
	return Caller{
		name:         key.Actor(),
		person:       key.Actor(),
		role:         key.Role,
		payers:       key.Payers,
		isKey:        true,
		mayCancelOwn: key.MayCancel,
	}, nil
}

// Name is who the caller is in the audit record, such as key:ana.
func (c Caller) Name() string { return c.name }

// SessionID is 0 unless the caller is a session of the console.
func (c Caller) SessionID() int64 { return c.sessionID }

// Role is empty for the user at a shell.
func (c Caller) Role() keys.Role { return c.role }

// May reports whether the caller has a permission.
func (c Caller) May(permission keys.Permission) bool {
	return c.shell != nil || c.role.May(permission) || (permission == keys.Cancel && c.mayCancelOwn)
}

// Check returns an error of the kind Forbidden unless the caller has the permission. Every operation checks for
// itself, but a front end may ask first, to refuse a request before it reads the body.
func (c Caller) Check(permission keys.Permission) error {
	if c.May(permission) {
		return nil
	}
	if c.role == keys.Submitter && permission == keys.Cancel {
		return forbidden("a key with the role %s may not %s, unless it was made with --may-cancel", c.role, permission)
	}
	if c.isKey {
		return forbidden("a key with the role %s may not %s", c.role, permission)
	}
	return forbidden("the role %s may not %s", c.role, permission)
}

// CheckForAll is Check for something that concerns every payer.
func (c Caller) CheckForAll(permission keys.Permission) error {
	if err := c.Check(permission); err != nil {
		return err
	}
	if len(c.payers) > 0 {
		return withCode(errcode.PayerForbidden, errors.New("this is about all payers, and the key is limited to some"))
	}
	return nil
}

// checkFor is Check for something that concerns one payer, given in any letter case.
func (c Caller) checkFor(permission keys.Permission, payer string) error {
	if err := c.Check(permission); err != nil {
		return err
	}
	code, err := settlement.NormalizePayer(payer)
	// Text that is no payer's code names nothing in the book, so the operation goes on to find nothing.
	isCode := err == nil
	if isCode && !c.covers(code) {
		return payerForbidden(code)
	}
	return nil
}

const notYourPayer = "this key may not act for payer %s"

// covers takes a payer's code in its normal form.
func (c Caller) covers(payer string) bool {
	return len(c.payers) == 0 || slices.Contains(c.payers, payer)
}

// identify returns the caller for an operation that the four-eyes rule applies to. Under that rule it always has
// a person. Anyone can call themselves anything on their own machine, so the user at a shell then acts as their key.
func (s *Service) identify(ctx context.Context, caller Caller) (Caller, error) {
	// The user at a shell may bear a key's name, but has more rights than the key.
	if caller.person != "" && caller.shell == nil {
		return caller, nil
	}
	settings, err := s.book.Settings(ctx)
	if err != nil {
		return Caller{}, err
	}
	if !settings.FourEyes {
		return caller, nil
	}
	if caller.shell == nil {
		return Caller{}, forbidden("this book has the four-eyes rule, and this sign-in doesn't say who you are; " +
			"sign out, and sign in with your own key or through the identity provider")
	}
	secret, err := caller.shell.keySecret()
	if err != nil {
		return Caller{}, err
	}
	const advice = "this book has the four-eyes rule, so set SETTLEBATCH_API_KEY to your own operator's key"
	if secret == "" {
		return Caller{}, withKind(UnknownKey, errors.New(advice))
	}
	key, err := s.Authenticate(ctx, secret)
	if err != nil {
		return Caller{}, fmt.Errorf("%s: %w", advice, err)
	}
	return key, nil
}

// CreditToKey gives the caller for a command. If the user at a shell has set an operator's or an admin's key, all that
// they do is recorded under that key, as if they had done it in the console.
func (s *Service) CreditToKey(ctx context.Context, user Caller) (Caller, error) {
	named, err := s.namedByKey(ctx, user)
	// Some commands run on a database that has no book or an older one, and some with a role that can't read keys.
	for _, code := range []string{undefinedTable, undefinedColumn, insufficientPrivilege} {
		if postgres.Is(err, code) {
			return user, nil
		}
	}
	return named, err
}

// The SQLSTATEs of a query that comes before its migration.
const (
	undefinedTable  = "42P01"
	undefinedColumn = "42703"
)

// namedByKey gives the user at a shell the name and the person of their key. They keep their own rights.
//
// Stopping a payment must not depend on a key. With none, or one that isn't an operator's, the user stays as they are.
func (s *Service) namedByKey(ctx context.Context, caller Caller) (Caller, error) {
	if caller.shell == nil || caller.person != "" {
		return caller, nil
	}
	secret, err := caller.shell.keySecret()
	if err != nil || secret == "" {
		return caller, nil //nolint:nilerr // A key that can't be read is as good as none.
	}
	key, err := s.Authenticate(ctx, secret)
	if err != nil && KindOf(err) != UnknownKey {
		return Caller{}, err
	}
	if key.May(keys.Operate) {
		caller.name, caller.person = key.name, key.person
	}
	return caller, nil
}

// withoutKey undoes namedByKey.
func (c Caller) withoutKey() Caller {
	if c.shell != nil {
		c.name, c.person = c.shell.user, ""
	}
	return c
}
