package keys

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/store"
)

// Past either limit, a session's oldest items are dropped.
const (
	maxItems     = 1000
	maxItemBytes = 256 << 20
)

var (
	// ErrNoItem is an item that the session never had, or has no longer.
	ErrNoItem = errors.New("the session has no such item")
	// ErrNotFilled is an item whose name has been claimed, and that has no content yet.
	ErrNotFilled = errors.New("the item has no content yet")
)

// withoutStandby ends a statement whose commit needn't wait for a standby, so that the console can still answer while
// that is down. A claim is safe all the same: it is in the log before the change that it guards, so whatever keeps
// the change keeps the claim.
const withoutStandby = " returning set_config('synchronous_commit', 'off', true)"

// Items are what the console remembers for one session. They are encrypted with its secret, and end with it.
type Items struct {
	pool    *pgxpool.Pool
	session []byte
	cipher  cipher.AEAD
}

// ItemsOf gives the items of the session that has the secret.
func ItemsOf(pool *pgxpool.Pool, secret string) (Items, error) {
	key, err := hkdf.Key(sha256.New, []byte(secret), nil, "settlebatch session items", 32)
	if err != nil {
		return Items{}, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return Items{}, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	return Items{pool: pool, session: digest(secret), cipher: gcm}, err
}

// Seal encrypts content, so that only this session can open it, and only under this name.
func (i Items) Seal(name string, content []byte) []byte {
	return i.cipher.Seal(nil, nil, content, []byte(name))
}

// Open undoes Seal.
func (i Items) Open(name string, sealed []byte) ([]byte, error) {
	return i.cipher.Open(nil, nil, sealed, []byte(name))
}

// Claim takes a name for an item that is still to come. Of all who claim one name, it reports true to one.
func (i Items) Claim(ctx context.Context, name string) (bool, error) {
	claimed, err := i.pool.Exec(ctx, `
		insert into settlement.session_items (session, name) values (@session, @name)
		on conflict do nothing`+withoutStandby,
		store.Args{"session": i.session, "name": name})
	if err != nil {
		return false, fmt.Errorf("claim an item of the session: %w", err)
	}
	return claimed.RowsAffected() == 1, nil
}

// Put stores an item, in place of any other of that name. If the session has ended, it stores nothing.
func (i Items) Put(ctx context.Context, name string, content []byte) error {
	_, err := i.pool.Exec(ctx, `
		with too_old as (
			delete from settlement.session_items
			where session = @session and name in (
				select name
				from (
					select name, count(*) over newer as items, sum(octet_length(content)) over newer as bytes
					from settlement.session_items
					where session = @session and name <> @name
					window newer as (order by stored_at desc)) item
				where items >= @max_items or bytes > @max_bytes))
		insert into settlement.session_items (session, name, content)
		select sha256, @name, @content from settlement.sessions where sha256 = @session for key share
		on conflict (session, name) do update set content = excluded.content, stored_at = excluded.stored_at`+
		withoutStandby,
		store.Args{
			"session": i.session, "name": name, "content": i.Seal(name, content),
			"max_items": maxItems, "max_bytes": maxItemBytes - len(content),
		})
	if err != nil {
		return fmt.Errorf("store an item of the session: %w", err)
	}
	return nil
}

// Get gives an item's content, or ErrNoItem or ErrNotFilled.
func (i Items) Get(ctx context.Context, name string) ([]byte, error) {
	var sealed []byte
	err := i.pool.QueryRow(ctx,
		"select content from settlement.session_items where (session, name) = (@session, @name)",
		store.Args{"session": i.session, "name": name}).Scan(&sealed)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, ErrNoItem
	case err != nil:
		return nil, fmt.Errorf("read an item of the session: %w", err)
	case sealed == nil:
		return nil, ErrNotFilled
	}
	return i.Open(name, sealed)
}

// Drop removes an item or a claim, if there is one.
func (i Items) Drop(ctx context.Context, name string) error {
	_, err := i.pool.Exec(ctx,
		"delete from settlement.session_items where (session, name) = (@session, @name)"+withoutStandby,
		store.Args{"session": i.session, "name": name})
	if err != nil {
		return fmt.Errorf("drop an item of the session: %w", err)
	}
	return nil
}
