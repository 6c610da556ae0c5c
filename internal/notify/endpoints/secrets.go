package endpoints

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// This file has the SQL of the table endpoint_secrets.

// The time for which a retired secret goes on signing.
const (
	DefaultOverlap = 24 * time.Hour
	MaxOverlap     = 30 * 24 * time.Hour
)

const (
	secretPrefix = "whsec_"
	secretBytes  = 32
	// maxSecrets is how many may sign at once.
	maxSecrets = 5
)

// stillSigns is true of a secret that is not retired, or is in its overlap. The lower bound ends an overlap that began
// while the database's clock was far ahead.
const stillSigns = `(
	retired_at is null or clock_timestamp() between retired_at - overlap and retired_at + overlap)`

// ErrTooManySecrets is the error for a rotation that would leave more than maxSecrets signing.
var ErrTooManySecrets = errors.New(
	"five secrets sign already; wait until an overlap has ended, or rotate with an overlap of 0s to end them all")

func (e *Endpoint) addSecret(ctx context.Context, tx pgx.Tx) (string, error) {
	key := make([]byte, secretBytes)
	_, _ = rand.Read(key) // It never fails.
	secret := secretPrefix + base64.StdEncoding.EncodeToString(key)
	_, err := tx.Exec(ctx, "insert into settlement.endpoint_secrets (endpoint_id, secret) values (@id, @secret)",
		store.Args{"id": e.id, "secret": secret})
	return secret, err
}

// Rotate gives a locked endpoint another secret. Every earlier one goes on signing for the overlap, or until its own
// overlap ends if that is sooner. So a rotation that is repeated, because its answer was lost, doesn't end the secret
// that the receiver has.
func (e *Endpoint) Rotate(ctx context.Context, tx pgx.Tx, overlap time.Duration) (secret string, err error) {
	_, err = tx.Exec(ctx, `
		update settlement.endpoint_secrets
		set retired_at = @now, overlap = @overlap
		where endpoint_id = @id and `+stillSigns+`
		  and (retired_at is null or retired_at + overlap > @now::timestamptz + @overlap::interval)`,
		store.Args{"id": e.id, "now": e.now, "overlap": overlap})
	if err != nil {
		return "", err
	}
	if err := forgetEndedSecrets(ctx, tx); err != nil {
		return "", err
	}
	retired, err := e.signers(ctx, tx)
	if err != nil {
		return "", err
	}
	if len(retired) >= maxSecrets {
		return "", ErrTooManySecrets
	}
	e.OverlapUntil = nil
	if overlap > 0 {
		e.OverlapUntil = new(e.now.Add(overlap))
	}
	return e.addSecret(ctx, tx)
}

// forgetEndedSecrets deletes, of every endpoint, the secrets that sign no more.
func forgetEndedSecrets(ctx context.Context, db postgres.DB) error {
	_, err := db.Exec(ctx, `
		delete from settlement.endpoint_secrets
		where id in (select id from settlement.endpoint_secrets where not `+stillSigns+` for update skip locked)`)
	return err
}

// signers has one for each secret that still signs, the newest first.
func (e *Endpoint) signers(ctx context.Context, db postgres.DB) ([]*standardwebhooks.Webhook, error) {
	rows, _ := db.Query(ctx, // CollectRows reports the error.
		"select secret from settlement.endpoint_secrets where endpoint_id = @id and "+stillSigns+" order by id desc",
		store.Args{"id": e.id})
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*standardwebhooks.Webhook, error) {
		var secret string
		if err := row.Scan(&secret); err != nil {
			return nil, err
		}
		return standardwebhooks.NewWebhook(secret)
	})
}
