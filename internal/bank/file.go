package bank

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// FileTimeout is how long the transaction that applies one file may take.
const FileTimeout = 15 * time.Minute

// maxBreaksShown limits the breaks that an Outcome lists.
const maxBreaksShown = 100

// Applied is what a file did in its transaction.
type Applied struct {
	// AlreadyRead is true if the book had a file that says the same. Nothing changed then.
	AlreadyRead bool
	OrderChanges
	NewBreaks int

	fileID int64
}

// Outcome is what a file did to the book.
type Outcome struct {
	// AlreadyRead is true if the book had a file that says the same. Nothing changed then.
	AlreadyRead bool `json:"already_read"`
	OrderChanges
	// OpenBreaks counts the file's breaks that are open, and Breaks has the first of them.
	OpenBreaks int           `json:"open_breaks"`
	Breaks     []store.Break `json:"breaks" nullable:"false"`
}

// Outcome adds the file's open breaks, including those from an earlier reading. Call it after the commit.
func (a Applied) Outcome(ctx context.Context, pool *pgxpool.Pool) (Outcome, error) {
	out := Outcome{AlreadyRead: a.AlreadyRead, OrderChanges: a.OrderChanges}
	err := postgres.SnapshotTx.InTx(ctx, pool, func(tx pgx.Tx) error {
		page, err := store.ListBreaks(ctx, tx, store.BreakQuery{FileID: a.fileID, Limit: maxBreaksShown})
		out.OpenBreaks = page.Count
		out.Breaks = page.Breaks
		return err
	})
	return out, err
}

// digestOf identifies what was read from a file, however the file was spelled. Books store these digests, so the
// JSON of the content, and the list around it, must never change.
func digestOf(content any) ([]byte, error) {
	hash := sha256.New()
	err := json.NewEncoder(hash).Encode([]any{content})
	return hash.Sum(nil), err
}

// Apply saves what a file changes, unless the book has read the same content before. payer may be empty. If set, an
// order's id with no batch beside it is taken to be that payer's.
func Apply(ctx context.Context, tx pgx.Tx, actor string, f bankfile.File, payer string) (_ Applied, err error) {
	var content any = f.Statements
	apply := func(c *changeSet) error { return c.applyStatements(ctx, f, payer) }
	if len(f.Answers) > 0 {
		content = f.Answers
		apply = func(c *changeSet) error { return c.applyAnswers(ctx, f.Answers) }
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", f.Name, err)
		}
	}()
	digest, err := digestOf(content)
	if err != nil {
		return Applied{}, err
	}
	changes, err := beginChanges(ctx, tx, actor)
	if err != nil {
		return Applied{}, err
	}
	fileID, err := store.FindBankFile(ctx, tx, digest)
	if err == nil {
		return Applied{AlreadyRead: true, fileID: fileID}, nil
	}
	if !errors.Is(err, store.ErrNotFound) {
		return Applied{}, err
	}
	fileID, err = store.AddBankFile(ctx, tx, digest, f.Name)
	if err != nil {
		return Applied{}, err
	}
	changes.fileID = &fileID
	if err := apply(changes); err != nil {
		return Applied{}, err
	}
	orders, err := changes.save(ctx)
	return Applied{OrderChanges: orders, NewBreaks: len(changes.breaks), fileID: fileID}, err
}
