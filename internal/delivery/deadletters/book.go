package deadletters

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// The functions here ask nothing of Kafka.

// The longest texts that the book stores of a letter, in characters.
const (
	maxNameLength    = 255
	maxMessageLength = 1000
)

// rowOf cuts and cleans a letter, since anyone who can write to the topic can put any text in one.
func rowOf(l consumer.DeadLetter) store.DeadLetter {
	storable := func(text string, length int) string {
		return fmt.Sprintf("%.*s", length, strings.ReplaceAll(text, "\x00", "?"))
	}
	return store.DeadLetter{
		Group:        storable(l.Group, maxNameLength),
		SHA256:       storable(l.SHA256, maxNameLength),
		Source:       storable(l.Source, maxNameLength),
		BatchID:      storable(l.BatchID, maxNameLength),
		ErrorType:    storable(l.ErrorType, maxNameLength),
		ErrorMessage: storable(l.ErrorMessage, maxMessageLength),
		At:           l.Time,
	}
}

// letterOf gives a letter with no place on a topic.
func letterOf(row store.DeadLetter) Letter {
	return Letter{DeadLetter: consumer.DeadLetter{
		Schema:       consumer.DeadLetterSchema,
		Partition:    store.Nowhere.Partition,
		Offset:       store.Nowhere.Offset,
		Group:        row.Group,
		SHA256:       row.SHA256,
		Source:       row.Source,
		BatchID:      row.BatchID,
		ErrorType:    row.ErrorType,
		ErrorMessage: row.ErrorMessage,
		Time:         row.At.UTC(),
	}}
}

// ReadOpen lists open letters, one for each batch and group. If there are more, next is the After of the next page.
func ReadOpen(
	ctx context.Context, pool *pgxpool.Pool, q store.OpenDeadLetterQuery,
) (listing Listing, next *store.OpenDeadLetter, err error) {
	limit := q.Limit
	q.Limit++ // One more shows whether there is a next page.
	rows, err := listOpen(ctx, pool, q)
	if err != nil {
		return Listing{}, nil, err
	}
	if len(rows) > limit {
		rows = rows[:limit]
		last := rows[limit-1]
		next = &store.OpenDeadLetter{Payer: last.Payer, Sequence: last.Sequence}
		next.Group = last.Group
	}
	for _, row := range rows {
		listing.Letters = append(listing.Letters, letterOf(row.DeadLetter))
	}
	err = listing.judge(ctx, pool)
	return listing, next, err
}

func listOpen(
	ctx context.Context, pool *pgxpool.Pool, q store.OpenDeadLetterQuery,
) (rows []store.OpenDeadLetter, err error) {
	err = postgres.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
		rows, err = store.ListOpenDeadLetters(ctx, tx, q)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("list the open dead letters: %w", err)
	}
	return rows, nil
}

// ReadCopies lists the book's copies in every state, the newest first. If there are more, next is the after of the
// next page.
func ReadCopies(
	ctx context.Context, pool *pgxpool.Pool, after store.DeadLetter, limit int,
) (listing Listing, next *store.DeadLetter, err error) {
	var rows []store.DeadLetter
	err = postgres.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
		rows, err = store.ListDeadLetters(ctx, tx, after, limit+1)
		return err
	})
	if err != nil {
		return Listing{}, nil, fmt.Errorf("list the dead letters: %w", err)
	}
	if len(rows) > limit {
		rows = rows[:limit]
		last := rows[limit-1]
		next = &store.DeadLetter{At: last.At, Group: last.Group, SHA256: last.SHA256}
	}
	for _, row := range rows {
		listing.Letters = append(listing.Letters, letterOf(row))
	}
	err = listing.judge(ctx, pool)
	return listing, next, err
}

// judge reads the blocks, and gives each letter its facts, its state and its step.
func (l *Listing) judge(ctx context.Context, pool *pgxpool.Pool) (err error) {
	if l.Blocks, err = consumer.Holds(ctx, pool); err != nil {
		return err
	}
	rows := make([]store.DeadLetter, len(l.Letters))
	for i := range l.Letters {
		rows[i] = rowOf(l.Letters[i].DeadLetter)
	}
	var factsOf map[int]store.LetterFacts
	err = postgres.InTx(ctx, pool, func(tx pgx.Tx) (err error) {
		factsOf, err = store.ReadLetterFacts(ctx, tx, rows)
		return err
	})
	if err != nil {
		return fmt.Errorf("look up the dead letters' batches: %w", err)
	}
	for i := range l.Letters {
		letter := &l.Letters[i]
		facts, inBook := factsOf[i]
		batch := batchFacts{inBook: inBook, confirmed: facts.GroupIsDone, blocksElsewhere: facts.BlocksElsewhere}
		letter.Batch = facts
		letter.State, letter.Step = judge(letter.DeadLetter, batch, l.Blocks)
	}
	return nil
}
