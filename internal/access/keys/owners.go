package keys

import (
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// NormalizeOwner checks the owner that a key is to have, and drops the space around it.
func NormalizeOwner(owner string) (string, error) {
	owner = strings.TrimSpace(owner)
	isText := postgres.Storable(owner) && !strings.ContainsFunc(owner, unicode.IsControl)
	if !isText || fold(owner) == "" || utf8.RuneCountInString(owner) > maxNameLength {
		return "", fmt.Errorf("the owner %.80q must be a person's email address, subject or name, "+
			"of up to %d characters", owner, maxNameLength)
	}
	return owner, nil
}

// SetOwner gives an owner to a key that has none. changed is false if it has this one already.
func SetOwner(ctx context.Context, tx postgres.DB, name, owner string) (key Key, changed bool, err error) {
	owner, err = NormalizeOwner(owner)
	if err != nil {
		return Key{}, false, err
	}
	key, err = lock(ctx, tx, name)
	if err != nil {
		return Key{}, false, err
	}
	if key.Owner != "" {
		if fold(key.Owner) == fold(owner) {
			return key, false, nil
		}
		return Key{}, false, fmt.Errorf("the key %s belongs to %s, and an owner is never changed; "+
			"revoke it and create another", key.Name, key.Owner)
	}
	_, err = tx.Exec(ctx, "update settlement.api_keys set owner = @owner, owner_folded = @folded where name = @name",
		store.Args{"name": name, "owner": owner, "folded": fold(owner)})
	if err != nil {
		return Key{}, false, fmt.Errorf("store the key's owner: %w", err)
	}
	key.Owner = owner
	return key, true, nil
}
