package ops

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
)

// NewKey is a key that is to be made.
type NewKey struct {
	Name string
	// Role may be given in any letter case.
	Role string
	// Owner is empty for a key that is an identity of its own.
	Owner string
	// Payers is empty for a key that may act for every payer.
	Payers []string
	// ExpiresIn is nil for a key that lasts until it is revoked.
	ExpiresIn *time.Duration
	// MayCancel lets a submitter cancel its own pending orders.
	MayCancel bool
}

// Check returns an error if the key can't be made. It needs no connection.
func (n NewKey) Check() error {
	_, err := n.key()
	return err
}

func (n NewKey) key() (keys.Key, error) {
	key := keys.Key{Name: n.Name, Role: keys.Role(strings.ToLower(n.Role)), Owner: n.Owner, Payers: n.Payers}
	key.MayCancel = n.MayCancel
	key, err := key.Normalize()
	if err != nil {
		return keys.Key{}, withKind(Invalid, err)
	}
	if n.ExpiresIn != nil {
		if *n.ExpiresIn <= 0 {
			return keys.Key{}, invalid("expires_in", "must be above zero")
		}
		key.ExpiresAt = new(time.Now().Add(*n.ExpiresIn).UTC())
	}
	return key, nil
}

// OwnedKey is a key that has just been made, or given its owner.
type OwnedKey struct {
	keys.Key
	// SameAs are the sign-ins and the other keys that its owner could be, and that it therefore counts as.
	SameAs []keys.Match `json:"same_as,omitempty"`
}

func withMatches(ctx context.Context, tx pgx.Tx, key keys.Key) (OwnedKey, error) {
	matches, err := keys.PeopleNamed(ctx, tx, key.Owner)
	isItself := func(m keys.Match) bool { return m.Person == key.Actor() }
	return OwnedKey{Key: key, SameAs: slices.DeleteFunc(matches, isItself)}, err
}

// CreatedKey is a new key with its secret, which can't be had again.
type CreatedKey struct {
	OwnedKey
	Secret string `json:"key"`
}

// CreateKey makes a key. No role may: a key with no owner is a second person for whoever holds it.
func (s *Service) CreateKey(ctx context.Context, caller Caller, n NewKey) (CreatedKey, error) {
	if err := caller.Check(keys.Manage); err != nil {
		return CreatedKey{}, err
	}
	key, err := n.key()
	if err != nil {
		return CreatedKey{}, err
	}
	var created CreatedKey
	err = s.commit(ctx, caller, "", func(tx pgx.Tx, record *record) error {
		created.Key, created.Secret, err = keys.Create(ctx, tx, key)
		if err != nil {
			return err
		}
		terms := detail{"role": key.Role, "payers": key.Payers, "expires_at": key.ExpiresAt}
		if key.Owner != "" {
			terms["owner"] = key.Owner
		}
		if key.MayCancel {
			terms["may_cancel"] = true
		}
		record.audit("key.create", key.Actor(), terms)
		created.OwnedKey, err = withMatches(ctx, tx, created.Key)
		return err
	})
	if err != nil {
		return CreatedKey{}, err
	}
	return created, nil
}

// SetKeyOwner gives an owner to a key that has none. From then on the key counts as that person, also in the requests
// that it has made and the orders that it has sent. Giving it the same owner again changes nothing.
func (s *Service) SetKeyOwner(ctx context.Context, caller Caller, name, owner string) (OwnedKey, error) {
	if err := caller.Check(keys.Manage); err != nil {
		return OwnedKey{}, err
	}
	owner, err := keys.NormalizeOwner(owner)
	if err != nil {
		return OwnedKey{}, withKind(Invalid, err)
	}
	var owned OwnedKey
	err = s.commit(ctx, caller, "", func(tx pgx.Tx, record *record) error {
		key, changed, err := keys.SetOwner(ctx, tx, name, owner)
		if err != nil {
			return err
		}
		if changed {
			record.audit("key.set_owner", key.Actor(), detail{"owner": owner})
		}
		owned, err = withMatches(ctx, tx, key)
		return err
	})
	return owned, err
}

// Keys lists every key, revoked ones too, in order of name.
func (s *Service) Keys(ctx context.Context, caller Caller) ([]keys.Key, error) {
	if err := caller.Check(keys.Manage); err != nil {
		return nil, err
	}
	return keys.List(ctx, s.pool)
}
