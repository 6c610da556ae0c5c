package ops

import (
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/store"
)

// KeyInUse is a key, with what would end if it were revoked.
type KeyInUse struct {
	keys.Key
	// Sessions counts those of the console that began with the key, and Requests those of its own that wait.
	Sessions, Requests int64
	// Version is for IfUnchanged. It leaves the counts out, or whoever has stolen the key could keep it from being
	// revoked by using it.
	Version string
}

// KeyInUse looks up a key, live or not.
func (s *Service) KeyInUse(ctx context.Context, caller Caller, name string) (KeyInUse, error) {
	if err := caller.CheckForAll(keys.Administer); err != nil {
		return KeyInUse{}, err
	}
	key, err := keys.Named(ctx, s.pool, name)
	if err != nil {
		return KeyInUse{}, err
	}
	inUse := KeyInUse{Key: key, Version: keyVersion(key, key.RevokedAt != nil)}
	if inUse.Sessions, err = keys.CountSessionsOfKey(ctx, s.pool, name); err != nil {
		return KeyInUse{}, err
	}
	err = s.pool.QueryRow(ctx, `
		select count(*) from settlement.approval_requests r
		where status = 'WAITING' and actor = @actor and settlement.why_lapsed(r) is null`,
		store.Args{"actor": key.Actor()}).Scan(&inUse.Requests)
	return inUse, err
}

// keyVersion has the only two things about a key that can change.
func keyVersion(key keys.Key, isRevoked bool) string {
	return versionOfTexts(key.Name, key.Owner, strconv.FormatBool(isRevoked))
}

// RevokeKey ends a key, with its sessions and its requests for approval. Revoking it again changes nothing. It needs no
// second person, since it can only take access away.
func (s *Service) RevokeKey(ctx context.Context, caller Caller, name, reason string) (keys.Key, error) {
	if err := caller.CheckForAll(keys.Administer); err != nil {
		return keys.Key{}, err
	}
	reason, err := CheckOptionalReason(reason)
	if err != nil {
		return keys.Key{}, err
	}
	var key keys.Key
	err = s.commit(ctx, caller, reason, func(tx pgx.Tx, record *record) (err error) {
		var changed bool
		if key, changed, err = keys.Revoke(ctx, tx, name); err != nil {
			return err
		}
		if changed {
			record.audit("key.revoke", key.Actor(), detail{"role": key.Role, "payers": key.Payers, "owner": key.Owner})
		}
		wasRevoked := !changed
		return checkUnchanged(ctx, keyVersion(key, wasRevoked))
	})
	if err != nil {
		return keys.Key{}, err
	}
	return key, nil
}
