// Package keys makes, checks and revokes API keys and the console's sessions. The book stores only their hashes.
package keys

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

const (
	secretPrefix = "sbk_"
	// secretLength is that of the prefix and 32 random bytes in base64.
	secretLength = len(secretPrefix) + 43
	maxPayers    = 1000
)

// ErrUnknown is the answer to a secret that belongs to no key or session, or to one that has ended.
var ErrUnknown = errors.New("the key is unknown, expired or revoked")

// validName is compiled at its first use, which spares the start of every command some milliseconds.
var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pN ._@-]{0,63}$`) })

// Key is what the book knows of an API key.
type Key struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Payers is empty for a key that may act for every payer.
	Payers    []string   `json:"payers"`
	CreatedAt time.Time  `json:"created_at"`
	ExpiresAt *time.Time `json:"expires_at"`
	RevokedAt *time.Time `json:"revoked_at"`
	// Owner is the person whom the key counts as. It is empty for a key that is an identity of its own.
	Owner string `json:"owner,omitempty"`
	// MayCancel gives a submitter the permission Cancel, for its own pending orders only.
	MayCancel bool `json:"may_cancel,omitempty" doc:"It is a submitter's, and may cancel its own pending orders."`
}

const (
	selectKeys = `
		select name, role, payers, created_at, expires_at, revoked_at, coalesce(owner, ''), may_cancel
		from settlement.api_keys`
	// keyIsLive is the condition for a key that may be used.
	keyIsLive = "revoked_at is null and coalesce(expires_at > now(), true)"
)

// Actor is the key's name in the audit record. It also stands for the key's person: see SamePerson.
func (k Key) Actor() string { return "key:" + k.Name }

// Normalize checks a key that is to be made.
func (k Key) Normalize() (Key, error) {
	if !validName().MatchString(k.Name) {
		return k, fmt.Errorf("the name %.80q must be 1 to 64 letters, digits, spaces and . _ @ -", k.Name)
	}
	if _, known := permissions[k.Role]; !known {
		return k, fmt.Errorf("the role %.40q is none of submitter, operator, auditor, screener and admin", k.Role)
	}
	if k.MayCancel && k.Role != Submitter {
		return k, errors.New("only a submitter's key can be given the right to cancel its own orders; " +
			"operators and admins may cancel any order already")
	}
	if k.Owner != "" {
		owner, err := NormalizeOwner(k.Owner)
		if err != nil {
			return k, err
		}
		k.Owner = owner
	}
	if len(k.Payers) > maxPayers {
		return k, fmt.Errorf("a key can name up to %d payers", maxPayers)
	}
	codes := make([]string, len(k.Payers))
	for i, payer := range k.Payers {
		code, err := settlement.NormalizePayer(payer)
		if err != nil {
			return k, err
		}
		codes[i] = code
	}
	slices.Sort(codes)
	k.Payers = slices.Compact(codes)
	return k, nil
}

func digest(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// Create stores a key and returns its secret, which can't be had again.
func Create(ctx context.Context, db postgres.DB, key Key) (created Key, secret string, err error) {
	key, err = key.Normalize()
	if err != nil {
		return Key{}, "", err
	}
	var random [32]byte
	_, _ = rand.Read(random[:]) // It is documented never to fail.
	secret = secretPrefix + base64.RawURLEncoding.EncodeToString(random[:])

	err = db.QueryRow(ctx, `
		insert into settlement.api_keys (name, sha256, role, payers, expires_at, owner, owner_folded, may_cancel)
		values (@name, @sha256, @role, @payers, @expires_at, nullif(@owner, ''), nullif(@folded, ''), @may_cancel)
		returning created_at`,
		store.Args{
			"name":       key.Name,
			"sha256":     digest(secret),
			"role":       key.Role,
			"payers":     key.Payers,
			"expires_at": key.ExpiresAt,
			"owner":      key.Owner,
			"folded":     fold(key.Owner),
			"may_cancel": key.MayCancel,
		}).Scan(&key.CreatedAt)
	if postgres.Is(err, postgres.UniqueViolation) {
		const advice = "a name is never used twice, so choose another"
		return Key{}, "", fmt.Errorf("there is already a key named %q; %s", key.Name, advice)
	}
	if err != nil {
		return Key{}, "", fmt.Errorf("store the key: %w", err)
	}
	return key, secret, nil
}

// Find returns the live key that has the secret, or ErrUnknown.
func Find(ctx context.Context, db postgres.DB, secret string) (Key, error) {
	if len(secret) != secretLength || !strings.HasPrefix(secret, secretPrefix) {
		return Key{}, ErrUnknown
	}
	rows, _ := db.Query(ctx, selectKeys+" where sha256 = @sha256 and "+keyIsLive, store.Args{"sha256": digest(secret)})
	key, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Key])
	if errors.Is(err, pgx.ErrNoRows) {
		return Key{}, ErrUnknown
	}
	if err != nil {
		return Key{}, fmt.Errorf("look up the key: %w", err)
	}
	return key, nil
}

// List gives every key, revoked ones too, in order of name.
func List(ctx context.Context, db postgres.DB) ([]Key, error) {
	rows, _ := db.Query(ctx, selectKeys+" order by name")
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Key])
	if err != nil {
		return nil, fmt.Errorf("list the keys: %w", err)
	}
	return all, nil
}

// Named gives a key, live or not. The error for an unknown name wraps store.ErrNotFound.
func Named(ctx context.Context, db postgres.DB, name string) (Key, error) {
	return byName(ctx, db, name, "")
}

// lock is Named for a key that the transaction is about to change.
func lock(ctx context.Context, tx postgres.DB, name string) (Key, error) {
	return byName(ctx, tx, name, " for update")
}

func byName(ctx context.Context, db postgres.DB, name, locking string) (Key, error) {
	if !postgres.Storable(name) {
		return Key{}, noKeyError{name}
	}
	rows, _ := db.Query(ctx, selectKeys+" where name = @name"+locking, store.Args{"name": name})
	key, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Key])
	if errors.Is(err, pgx.ErrNoRows) {
		return Key{}, noKeyError{name}
	}
	if err != nil {
		return Key{}, fmt.Errorf("look up the key: %w", err)
	}
	return key, nil
}

type noKeyError struct{ name string }

func (e noKeyError) Error() string {
	return fmt.Sprintf("there is no key named %.80q; see `settlebatch keys list`", e.name)
}

func (noKeyError) Unwrap() error { return store.ErrNotFound }

// Revoke ends a key, and locks it for the rest of the transaction. changed is false if it was revoked already.
func Revoke(ctx context.Context, tx postgres.DB, name string) (key Key, changed bool, err error) {
	if !postgres.Storable(name) {
		return Key{}, false, noKeyError{name}
	}
	err = tx.QueryRow(ctx, "select settlement.revoke_key(@name)", store.Args{"name": name}).Scan(&changed)
	if err != nil {
		return Key{}, false, fmt.Errorf("revoke the key: %w", err)
	}
	key, err = Named(ctx, tx, name)
	return key, changed && err == nil, err
}
