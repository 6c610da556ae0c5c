package consumer

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Hold is a conflict that no person has looked at yet: a batch id arrived with other bytes than
// those that took effect. While it stands, the group dead-letters the payer's new batches.
type Hold struct {
	Group   string `json:"group"`
	Source  string `json:"source"`
	Payer   string `json:"payer"`
	BatchID string `json:"batch_id"`
	// KnownSHA256 took effect; OtherSHA256 was refused.
	KnownSHA256 string    `json:"known_sha256"`
	OtherSHA256 string    `json:"other_sha256"`
	Since       time.Time `json:"since"`
}

// Holds lists the holds of every group whose inbox is in db, oldest first.
func Holds(ctx context.Context, db *pgxpool.Pool) ([]Hold, error) {
	rows, err := db.Query(ctx, `
		SELECT consumer_group, source, payer, batch_id, known_sha256, other_sha256, held_at
		FROM settlement_consumer.holds WHERE released_at IS NULL ORDER BY held_at`)
	if err != nil {
		return nil, inboxError("list holds", err)
	}
	holds, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Hold])
	return holds, inboxError("list holds", err)
}

// ReleaseHold records who looked at a hold that Holds listed, and what they found. The batches
// that were dead-lettered meanwhile must then be sent again. The refused bytes stay refused.
func ReleaseHold(ctx context.Context, db *pgxpool.Pool, hold Hold, by, reason string) error {
	if strings.TrimSpace(by) == "" || strings.TrimSpace(reason) == "" {
		return errors.New("releasing a hold needs a name and a reason")
	}
	tag, err := db.Exec(ctx, `
		UPDATE settlement_consumer.holds SET released_at = clock_timestamp(), released_by = $5, reason = $6
		WHERE other_sha256 = $4 AND released_at IS NULL AND `+whereBatch,
		hold.Group, hold.Source, hold.BatchID, hold.OtherSHA256, by, reason)
	if err == nil && tag.RowsAffected() == 0 {
		return fmt.Errorf("group %q has no such hold for batch %q; it may be released already", hold.Group, hold.BatchID)
	}
	return inboxError("release the hold", err)
}

// holdPayer commits the hold before it returns the rejection, so that no crash leaves a conflict
// dead-lettered and its payer free.
func (c *Consumer) holdPayer(ctx context.Context, tx *inboxTx, d *delivery, knownSHA256 string) error {
	err := exec(ctx, tx, `
		INSERT INTO settlement_consumer.holds (consumer_group, source, batch_id, payer, known_sha256, other_sha256)
		VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT ON CONSTRAINT holds_conflict_once DO NOTHING`,
		c.cfg.Group, d.Source, d.BatchID, d.Payer, knownSHA256, d.SHA256)
	if err == nil {
		err = tx.commit(ctx)
	}
	if err != nil {
		return inboxError("hold the payer", err)
	}
	return &rejection{ErrorTypeConflict, fmt.Errorf("batch %s took effect with other bytes (sha256 %s)", d.BatchID, knownSHA256)}
}
